"""The stereo benchmark: 640×480 of the Motorcycle pair. The peer was tuned on four such scenes."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import luma
from earlyvision_sim import pairs

from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark, opencv
from .api import stereo

_WINDOW = np.s_[10:490, 50:690]
_DISPARITIES = 64


def benchmarks() -> list[Benchmark]:
    scene = pairs.Pair(*(plane[_WINDOW] for plane in vars(pairs.motorcycle()).values()))

    def solve(device: Device) -> tuple[NDArray, Report]:
        result = stereo(scene.left, scene.right, disparities=_DISPARITIES, device=device)
        return result.disparity, result.report

    peers = {"SGBM, filled, median": partial(_semi_global, luma(scene.left), luma(scene.right))}
    return [
        Benchmark(
            f"640×480 with {_DISPARITIES} disparities", "% over 1 px", scene.percent_wrong, {"": solve}, peers
        )
    ]


def _semi_global(left: NDArray[np.uint8], right: NDArray[np.uint8]) -> NDArray:
    """Run OpenCV's SGBM with padding, so that it covers the left edge, and fill gaps from the background."""
    cv2 = opencv()
    matcher = cv2.StereoSGBM_create(
        numDisparities=_DISPARITIES,
        blockSize=1,
        P1=16,
        P2=32,
        disp12MaxDiff=1,
        preFilterCap=31,
        speckleWindowSize=200,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    widened = (np.pad(eye, ((0, 0), (_DISPARITIES, 0)), "edge") for eye in (left, right))
    found = matcher.compute(*widened)[:, _DISPARITIES:]
    filled = np.minimum(_carried(found), _carried(found[:, ::-1])[:, ::-1])
    return cv2.medianBlur(filled, 5) / 16


def _carried(found: NDArray[np.int16]) -> NDArray[np.uint16]:
    """Carry the last valid disparity along each row. As unsigned, an invalid one is the largest number."""
    places = np.maximum.accumulate((found >= 0) * np.arange(found.shape[1]), axis=1)
    return np.take_along_axis(found, places, 1).view(np.uint16)
