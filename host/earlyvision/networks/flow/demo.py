"""The flow's demo: pieces of a photograph that move over the rest of it."""

import numpy as np

from earlyvision_sim import motions

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..common.call import Call
from .api import Problem
from .plot import plot


def run(device: Device, effort: Effort) -> Demo:
    scene = motions.layers(360, 480)
    title = "A square and a disc that move over the Middlebury Motorcycle picture, 480x360"
    call = Call.on(device)
    problem = Problem.pose(*scene.frames, effort=effort, lines=True)
    result = call.finish(problem.answer(call.run(problem.job)))
    errors = {"earlyvision": scene.error(result.flow), "no flow": scene.error(np.zeros_like(result.flow))}
    picture = plot(scene.frames[0], result, truth=scene.truth, title=title)
    return Demo(title, result.report, errors, "pixels", picture)
