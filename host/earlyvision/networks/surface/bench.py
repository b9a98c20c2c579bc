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
from ...diagnostics.benchmark import Benchmark, opencv
from ..common.nearest import fill_from_nearest
from .api import surface

Frame = NDArray[np.float32]

_WINDOW = np.s_[10:490, 50:690]


def benchmarks() -> list[Benchmark]:
    whole = scenes.motorcycle()
    scene = scenes.Scene(whole.truth[_WINDOW], np.ascontiguousarray(whole.guide[_WINDOW]))
    guide = scene.guide
    sparse = np.nan_to_num(scene.measure(share=0.05, noise=0.25)).astype(np.float32)
    patches = ndimage.gaussian_filter(np.random.default_rng(0).random(sparse.shape), 4)
    dense = (np.nan_to_num(scene.measure(noise=1)) * (patches > np.quantile(patches, 0.1))).astype(np.float32)

    def solve(depth: Frame, effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = surface(depth, guide, device=device, effort=effort)
        return result.depth, result.report

    return [
        Benchmark(
            "640×480 with a guide, from 5% samples with noise of 0.25",
            "pixels",
            scene.error,
            {effort: partial(solve, sparse, effort) for effort in EFFORTS},
            {
                "fast global smoother": partial(_smoother, sparse, guide, 21.6, 5.71),
                "smoother, weighted median, bilateral": partial(_median_chain, sparse, guide),
            },
        ),
        Benchmark(
            "640×480 with a guide, from 90% samples with noise of 1",
            "pixels",
            scene.error,
            {effort: partial(solve, dense, effort) for effort in EFFORTS},
            {
                "fast global smoother": partial(_smoother, dense, guide, 15, 8),
                "nearest, total variation, bilateral": partial(_variation_chain, dense),
            },
        ),
    ]


def _smoother(depth: Frame, guide: NDArray[np.uint8], strength: float, colour: float) -> Frame:
    """Filter the samples and their mask with the fast global smoother, and divide one by the other."""
    smooth = opencv().ximgproc.createFastGlobalSmootherFilter(guide, strength, colour).filter
    reached = smooth((depth != 0).astype(np.float32))
    return np.divide(
        smooth(depth), reached, out=np.full_like(depth, depth[depth != 0].mean()), where=reached > 0
    )


def _median_chain(depth: Frame, guide: NDArray[np.uint8]) -> Frame:
    filled = _smoother(depth, guide, 4.8, 5.71)
    return _bilateral(opencv().ximgproc.weightedMedianFilter(guide, filled, 4, sigma=70))


def _variation_chain(depth: Frame) -> Frame:
    from skimage.restoration import denoise_tv_chambolle

    return _bilateral(denoise_tv_chambolle(fill_from_nearest(depth, depth == 0), 0.8, 2e-5, 100))


def _bilateral(depth: Frame) -> Frame:
    return opencv().bilateralFilter(depth, 27, 0.6, 6)
