"""The surface's demo: the Motorcycle scene, from one noisy pixel in twenty and its colour image."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import griddata

from earlyvision_sim import scenes

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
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

    errors = {"earlyvision": scene.error(result.depth)}
    for method in ("nearest", "linear"):
        errors[f"griddata {method}"] = scene.error(interpolate(samples, method))
    picture = plot(samples, result, truth=scene.truth, title=title, unit="disparity (pixels)")
    return Demo(title, ran.report, errors, "pixels", picture)


def interpolate(samples: NDArray[np.float64], method: str) -> NDArray[np.float64]:
    """By scipy's `griddata`. Outside the samples' hull, only "nearest" has an answer, so that is used."""
    known = np.isfinite(samples)
    filled = griddata(np.argwhere(known), samples[known], tuple(np.indices(samples.shape)), method)
    return (
        np.where(np.isnan(filled), interpolate(samples, "nearest"), filled) if method != "nearest" else filled
    )
