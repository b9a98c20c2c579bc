"""The surface's demo: the Motorcycle scene, from one noisy pixel in twenty and its colour image."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import griddata

from earlyvision_sim import scenes

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from .api import Problem
from .plot import plot_comparison

SHARE = 0.05
NOISE = 0.25
"""The standard deviation of the samples' noise, in pixels of disparity."""
MAX_ERROR = 3.0
"""The top of the error maps' colour scale, in pixels of disparity."""


def run(device: Device, effort: Effort) -> Demo:
    scene = scenes.motorcycle()
    samples = scene.measure(share=SHARE, noise=NOISE)
    height, width = samples.shape
    title = f"Middlebury Motorcycle, {width}x{height}, from {SHARE:.0%} noisy samples and the colour image"

    problem = Problem.pose(samples, scene.guide, effort=effort, lines=True)
    ran = device.run(problem.job)
    result = problem.answer(ran)

    peers = {f"griddata {method}": interpolate(samples, method) for method in ("nearest", "linear")}
    errors = {name: scene.error(depth) for name, depth in {"earlyvision": result.depth, **peers}.items()}
    best = min(peers, key=errors.__getitem__)
    shown = {"earlyvision": result.depth, f"SciPy's {best}, unguided": peers[best]}
    maps = {name: np.abs(depth - scene.truth) for name, depth in shown.items()}
    picture = plot_comparison(
        samples, scene.guide, result, maps, max_error=MAX_ERROR, title=title, unit="disparity (pixels)"
    )
    return Demo(title, ran.report, errors, "pixels", picture)


def interpolate(samples: NDArray[np.float64], method: str) -> NDArray[np.float64]:
    """Fill a frame with SciPy's `griddata`. Outside the samples' convex hull, use the nearest sample."""
    known = np.isfinite(samples)
    filled = griddata(np.argwhere(known), samples[known], tuple(np.indices(samples.shape)), method)
    return (
        np.where(np.isnan(filled), interpolate(samples, "nearest"), filled) if method != "nearest" else filled
    )
