"""The match engine's demo: a rotation that proximity gets wrong and rigidity mends, and a turning object."""

from matplotlib.figure import Figure

from earlyvision_sim import dots

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..common.plots import to_png
from .api import match
from .plot import draw_depths, draw_matches
from .structure import structure


def run(device: Device, effort: Effort) -> Demo:
    scene, tracks = dots.rotated(32, degrees=40, missing=3), dots.turning(12, frames=73)
    figure = Figure((15, 5.5), layout="constrained")
    *panels, history = figure.subplots(1, 3)

    errors = {}
    for axes, method in zip(panels, ("proximity", "rigidity"), strict=True):
        matches = match(scene.first, scene.second, rigid=method == "rigidity", device=device, effort=effort)
        errors[method] = 100 * (1 - scene.share_right(matches.first, matches.second))
        draw_matches(axes, scene.first, scene.second, matches, f"By {method}: {errors[method]:.0f}% wrong")
    draw_depths(history, tracks.frame, structure(tracks.frame, tracks.xy, device=device, effort=effort))

    title = "Dots turned by 40°, with some missing; and 12 unlabelled points that turn 10° a frame"
    return Demo(title, matches.report, errors, "% of matches", to_png(figure, title))
