"""The surface's demo: the Motorcycle scene, from one noisy pixel in twenty and its colour image."""

import numpy as np

from earlyvision_sim import scenes

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..common.call import Call
from . import peers
from .plot import plot_comparison
from .problem import Problem

SHARE = 0.05
NOISE = 0.25
"""The standard deviation of the samples' noise, in pixels of disparity."""
MAX_ERROR = 3.0
"""The top of the error maps' colour scale, in pixels of disparity."""
TUNED_PEER = "OpenCV's filters, tuned"


def run(device: Device, effort: Effort) -> Demo:
    scene = scenes.motorcycle()
    samples = scene.measure(share=SHARE, noise=NOISE)
    height, width = samples.shape
    title = f"Middlebury Motorcycle, {width}x{height}, from {SHARE:.0%} noisy samples and the colour image"

    call = Call.on(device)
    problem = Problem.pose(samples, scene.guide, effort=effort, lines=True)
    result = call.finish(problem.answer(call.run(problem.job)))

    depth = peers.as_frame(samples)
    shown = {"earlyvision": result.depth, TUNED_PEER: peers.smoother_and_median(depth, scene.guide)}
    unguided = {"griddata nearest": peers.nearest(depth), "griddata linear": peers.triangles(depth)}
    errors = {name: scene.error(filled) for name, filled in (shown | unguided).items()}
    maps = {name: np.abs(depth - scene.truth) for name, depth in shown.items()}
    picture = plot_comparison(
        samples, scene.guide, result, maps, max_error=MAX_ERROR, title=title, unit="disparity (pixels)"
    )
    return Demo(title, result.report, errors, "pixels", picture)
