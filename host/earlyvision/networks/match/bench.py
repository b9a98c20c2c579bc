"""The match engine's benchmark: random dots that move up to their spacing."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from earlyvision_sim import dots

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from .api import match

Pairs = tuple[NDArray[np.int64], NDArray[np.int64]]


def optimum(scene: dots.Dots) -> Pairs:
    return linear_sum_assignment(cdist(scene.first, scene.second, "sqeuclidean"))


def _task(count: int) -> Benchmark:
    scene = dots.wandering(count, reach=1)
    best = dots.Dots(scene.first, scene.second, optimum(scene)[1])

    def solve(effort: Effort, device: Device) -> tuple[Pairs, Report]:
        matches = match(scene.first, scene.second, device=device, effort=effort)
        return (matches.first, matches.second), matches.report

    return Benchmark(
        f"{count} dots that move up to their spacing",
        "% off optimum",
        lambda pairs: 100 * (1 - best.share_right(*pairs)),
        {effort: partial(solve, effort) for effort in EFFORTS},
        {"scipy linear_sum_assignment": partial(optimum, scene)},
    )


def benchmarks() -> list[Benchmark]:
    return [_task(30), _task(256)]
