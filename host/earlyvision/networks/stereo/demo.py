"""The stereo demo: the Motorcycle pair."""

from earlyvision_sim import pairs

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..common.call import Call
from .api import answer, pose
from .plot import plot
from .ranges import Request

DISPARITIES = 64


def run(device: Device, effort: Effort) -> Demo:
    scene, title = pairs.motorcycle(), f"Middlebury Motorcycle, 741x500, with {DISPARITIES} disparities"
    call = Call.on(device)
    job = pose(scene.left, scene.right, Request(DISPARITIES))
    result = call.finish(answer(job, call.run(job)))
    errors = {"earlyvision": scene.percent_wrong(result.disparity)}
    picture = plot(scene.left, scene.right, result, truth=scene.truth, title=title)
    return Demo(title, result.report, errors, "% wrong by over a pixel", picture)
