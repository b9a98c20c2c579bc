"""The surface's benchmark: 640×480 of the Motorcycle scene with its colour image, sparse and dense.

The peers' constants were tuned on four Middlebury scenes, this one among them.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision_sim import scenes

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from . import peers
from .api import surface

_WINDOW = np.s_[10:490, 50:690]


def benchmarks() -> list[Benchmark]:
    whole = scenes.motorcycle()
    scene = scenes.Scene(whole.truth[_WINDOW], np.ascontiguousarray(whole.guide[_WINDOW]))
    guide = scene.guide
    sparse = peers.as_frame(scene.measure(share=0.05, noise=0.25))
    patches = ndimage.gaussian_filter(np.random.default_rng(0).random(sparse.shape), 4)
    dense = peers.as_frame(scene.measure(noise=1) * (patches > np.quantile(patches, 0.1)))

    def solve(depth: NDArray, effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = surface(depth, guide, device=device, effort=effort)
        return result.depth, result.report

    return [
        Benchmark(
            "640×480 with a guide, from 5% samples with noise of 0.25",
            "pixels",
            scene.error,
            {effort: partial(solve, sparse, effort) for effort in EFFORTS},
            {
                "fast global smoother": partial(peers.smoother, sparse, guide, 21.6, 5.71),
                "smoother, weighted median, bilateral": partial(peers.smoother_and_median, sparse, guide),
            },
        ),
        Benchmark(
            "640×480 with a guide, from 90% samples with noise of 1",
            "pixels",
            scene.error,
            {effort: partial(solve, dense, effort) for effort in EFFORTS},
            {
                "fast global smoother": partial(peers.smoother, dense, guide, 15, 8),
                "nearest, total variation, bilateral": partial(peers.total_variation, dense),
            },
        ),
    ]
