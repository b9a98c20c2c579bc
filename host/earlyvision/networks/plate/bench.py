"""The plate's benchmark: a roof with a step in it, from 5% samples."""

from functools import partial

from numpy.typing import NDArray

from earlyvision_sim import scenes

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from ..surface.api import surface
from ..surface.peers import as_frame, triangles


def benchmarks() -> list[Benchmark]:
    scene = scenes.roof(480, 640, slope=2)
    samples = scene.measure(share=0.05, noise=1)

    def solve(effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = surface(samples, plate=True, device=device, effort=effort)
        return result.depth, result.report

    peers = {"griddata linear": partial(triangles, as_frame(samples))}
    return [
        Benchmark(
            "640×480 of a roof with a step, from 5% samples",
            "units",
            scene.error,
            {effort: partial(solve, effort) for effort in EFFORTS},
            peers,
        )
    ]
