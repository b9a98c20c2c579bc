"""The plate's demo: a roof with a step in it, from one noisy pixel in twenty."""

from earlyvision_sim import scenes

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..surface.api import surface
from ..surface.peers import as_frame, triangles
from ..surface.plot import plot


def run(device: Device, effort: Effort) -> Demo:
    scene, title = scenes.roof(), "A roof with a step, 128x96, from 5% noisy samples"
    samples = scene.measure(share=0.05, noise=1)
    result = surface(samples, plate=True, lines=True, device=device, effort=effort)
    errors = {
        "earlyvision": scene.error(result.depth),
        "griddata linear": scene.error(triangles(as_frame(samples))),
    }
    return Demo(title, result.report, errors, "units", plot(samples, result, truth=scene.truth, title=title))
