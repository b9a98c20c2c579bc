"""The stereo benchmark: the Motorcycle pair, cropped to 640×480, and stretched to the size of KITTI's."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision_hdl.spec.colours import luma
from earlyvision_sim import pairs

from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from .api import stereo
from .peers import TEXTURED, semi_global

_WINDOW = np.s_[10:490, 50:690]
_WIDE = 375, 1242


def benchmarks() -> list[Benchmark]:
    scene = pairs.motorcycle()
    cropped, zoom = (
        pairs.Pair(*(plane[_WINDOW] for plane in vars(scene).values())),
        np.divide(_WIDE, scene.truth.shape),
    )
    left, right = (ndimage.zoom(picture, (*zoom, 1), order=1) for picture in (scene.left, scene.right))
    stretched = pairs.Pair(left, right, zoom[1] * ndimage.zoom(scene.truth, zoom, order=0))
    return [_benchmark(cropped, 64), _benchmark(stretched, 128)]


def _benchmark(scene: pairs.Pair, disparities: int) -> Benchmark:
    """The peer was tuned on four scenes like this one."""

    def solve(device: Device) -> tuple[NDArray, Report]:
        result = stereo(scene.left, scene.right, disparities=disparities, device=device)
        return result.disparity, result.report

    peers = {
        "SGBM, filled, median": partial(
            semi_global, luma(scene.left), luma(scene.right), disparities, TEXTURED
        )
    }
    height, width = scene.truth.shape
    task = f"{width}×{height} with {disparities} disparities"
    return Benchmark(task, "% over 1 px", scene.percent_wrong, {"": solve}, peers)
