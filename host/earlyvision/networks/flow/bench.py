"""The flow's benchmark: the demo's scene at 640×480."""

from functools import partial

from numpy.typing import NDArray

from earlyvision_sim import motions

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from . import peers
from .api import flow

_SHAPE = 480, 640


def benchmarks() -> list[Benchmark]:
    scene = motions.layers(*_SHAPE)

    def solve(effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = flow(*scene.frames, device=device, effort=effort)
        return result.flow, result.report

    solvers = {
        "DIS at full resolution": peers.dense_inverse_search,
        "TV-L1": peers.total_variation,
        "DeepFlow": peers.deep_flow,
    }
    return [
        Benchmark(
            "640×480, three layers that move up to 15 pixels",
            "pixels",
            scene.error,
            {effort: partial(solve, effort) for effort in EFFORTS},
            {name: partial(peer, scene.frames) for name, peer in solvers.items()},
        )
    ]
