"""The match engine's demo: a rotation that proximity gets wrong and rigidity mends, and a turning object."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
from matplotlib.figure import Figure

from earlyvision_sim import dots

from ...choices import Effort
from ...demos import Demo, run_checked
from ...devices import Device
from ...plots import to_png
from .api import answer, pose
from .plot import draw_depths, draw_matches
from .structure import Problem


def run(opening: AbstractContextManager[Device], effort: Effort) -> Demo:
    scene, tracks = dots.rotated(32, degrees=40, missing=3), dots.turning(12, frames=73)
    problem = Problem.pose(tracks.frame, tracks.xy, effort=effort)
    figure = Figure((15, 5.5), layout="constrained")
    *panels, history = figure.subplots(1, 3)

    errors, checks = {}, []
    with opening as device:
        for axes, (method, rigid) in zip(panels, {"proximity": False, "rigidity": True}.items(), strict=True):
            ran, *check = run_checked(
                nullcontext(device), pose(scene.first, scene.second, rigid=rigid, effort=effort)
            )
            checks.append(check)
            matches = answer(ran)
            errors[method] = 100 * (1 - scene.share_right(matches.first, matches.second))
            draw_matches(
                axes, scene.first, scene.second, matches, f"By {method}: {errors[method]:.0f}% wrong"
            )
        deepened, *check = run_checked(nullcontext(device), problem.job)
    draw_depths(history, tracks.frame, problem.answer(deepened))

    title = "Dots turned by 40°, with some missing; and 12 unlabelled points that turn 10° a frame"
    compared, differences = np.sum([*checks, check], axis=0).tolist()
    return Demo(title, ran.report, compared, differences, errors, "% of matches", to_png(figure, title))
