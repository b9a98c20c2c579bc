"""The surface's demo: the Motorcycle scene, from one noisy pixel in twenty and its colour image."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import griddata

from earlyvision_sim import scenes

from ...choices import Effort
from ...demos import Demo
from ...devices import Device
from .api import Problem
from .plot import plot

SHARE = 0.05
NOISE = 0.25
"""In pixels of disparity."""


def run(device: Device, effort: Effort) -> Demo:
    scene = scenes.motorcycle()
    samples = scene.measure(share=SHARE, noise=NOISE)
    height, width = samples.shape
    title = f"Middlebury Motorcycle, {width}x{height}, from {SHARE:.0%} noisy samples and the colour image"

    problem = Problem.pose(samples, scene.guide, effort=effort, lines=True)
    ran = device.run(problem.job)
    result = problem.answer(ran)

    nearest, linear = (_interpolate(samples, method) for method in ("nearest", "linear"))
    errors = {
        "earlyvision": scene.error(result.depth),
        "griddata nearest": scene.error(nearest),
        # Linear interpolation has no answer outside the samples' hull.
        "griddata linear": scene.error(np.where(np.isnan(linear), nearest, linear)),
    }
    picture = plot(samples, result, truth=scene.truth, title=title, unit="disparity (pixels)")
    return Demo(title, ran.report, errors, "pixels", picture)


def _interpolate(samples: NDArray[np.float64], method: str) -> NDArray[np.float64]:
    known = np.isfinite(samples)
    return griddata(np.argwhere(known), samples[known], tuple(np.indices(samples.shape)), method)
