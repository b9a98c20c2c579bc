"""The stereo benchmark: 640×480 of the Motorcycle pair. The peer was tuned on four such scenes."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import luma
from earlyvision_sim import pairs

from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from .api import stereo
from .peers import TEXTURED, semi_global

_WINDOW = np.s_[10:490, 50:690]
_DISPARITIES = 64


def benchmarks() -> list[Benchmark]:
    scene = pairs.Pair(*(plane[_WINDOW] for plane in vars(pairs.motorcycle()).values()))

    def solve(device: Device) -> tuple[NDArray, Report]:
        result = stereo(scene.left, scene.right, disparities=_DISPARITIES, device=device)
        return result.disparity, result.report

    peers = {
        "SGBM, filled, median": partial(
            semi_global, luma(scene.left), luma(scene.right), _DISPARITIES, TEXTURED
        )
    }
    return [
        Benchmark(
            f"640×480 with {_DISPARITIES} disparities", "% over 1 px", scene.percent_wrong, {"": solve}, peers
        )
    ]
