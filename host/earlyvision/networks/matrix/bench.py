"""The matrix engine's benchmark: the largest operator applied, and a small one learned."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_sim import examples

from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from .apply import apply
from .learn import learn

_SIZE, _ROWS = 256, 1024


def _applying() -> Benchmark:
    rng = np.random.default_rng(0)
    matrix, rows = rng.normal(size=(_SIZE, _SIZE)), rng.normal(size=(_ROWS, _SIZE))
    exact, singles = rows @ matrix.T, (rows.astype(np.float32), matrix.T.astype(np.float32))

    def solve(device: Device) -> tuple[NDArray, Report]:
        result = apply(matrix, rows, device=device)
        return result.outputs, result.report

    return Benchmark(
        f"{_SIZE}×{_SIZE} weights on {_ROWS} inputs: {_SIZE * _SIZE * _ROWS / 1e6:.1f} million products",
        "% RMS",
        lambda outputs: float(100 * np.std(outputs - exact) / exact.std()),
        {"": solve},
        {"numpy, 32-bit floats": lambda: np.matmul(*singles)},
    )


def _learning() -> Benchmark:
    taught, test = examples.smoothing(4096, seed=0), examples.smoothing(4096, seed=1)

    def solve(device: Device) -> tuple[NDArray, Report]:
        learned = learn(taught.inputs, taught.outputs, device=device)
        return learned.operator.matrix, learned.report

    return Benchmark(
        "learning to smooth 64 samples, from 4,096 examples",
        "RMS",
        lambda matrix: test.error(test.inputs @ matrix.T),
        {"": solve},
        {"numpy's pseudoinverse": lambda: taught.outputs.T @ np.linalg.pinv(taught.inputs.T)},
    )


def benchmarks() -> list[Benchmark]:
    return [_applying(), _learning()]
