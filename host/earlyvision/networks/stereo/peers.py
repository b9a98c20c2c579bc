"""What a user would run on the CPU instead of the stereo network."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...diagnostics.benchmark import opencv

TEXTURED = {"blockSize": 1, "P1": 16, "P2": 32, "preFilterCap": 31, "speckleWindowSize": 200}
INDOORS = {
    "blockSize": 3,
    "P1": 32,
    "P2": 128,
    "preFilterCap": 7,
    "uniquenessRatio": 3,
    "speckleWindowSize": 400,
}
ROAD = {
    "blockSize": 3,
    "P1": 128,
    "P2": 512,
    "preFilterCap": 63,
    "uniquenessRatio": 8,
    "speckleWindowSize": 400,
}
NOISY = {"blockSize": 3, "P1": 128, "P2": 1024, "preFilterCap": 63, "speckleWindowSize": 400}
"""SGBM's constants, tuned on four textured Middlebury scenes, on fourteen, on KITTI, and on noise."""


def semi_global(
    left: NDArray[np.uint8], right: NDArray[np.uint8], disparities: int, tuning: Mapping[str, int]
) -> NDArray:
    """OpenCV's SGBM on a grey pair, with its gaps filled from the background, and then a median.

    The pictures get a margin, so that it answers at the left edge too.
    """
    cv2 = opencv()
    matcher = cv2.StereoSGBM_create(
        numDisparities=disparities,
        disp12MaxDiff=1,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
        **tuning,
    )
    widened = (np.pad(picture, ((0, 0), (disparities, 0)), "edge") for picture in (left, right))
    found = matcher.compute(*widened)[:, disparities:]
    filled = np.minimum(_carried(found), _carried(found[:, ::-1])[:, ::-1])
    return cv2.medianBlur(filled, 5) / 16


def _carried(found: NDArray[np.int16]) -> NDArray[np.uint16]:
    """The last answer so far in each row. As unsigned, no answer is the greatest number."""
    places = np.maximum.accumulate((found >= 0) * np.arange(found.shape[1]), axis=1)
    return np.take_along_axis(found, places, 1).view(np.uint16)
