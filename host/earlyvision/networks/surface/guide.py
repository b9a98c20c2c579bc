"""Reduces a guide to its bond codes: four bits for each bond, at each level of the pyramid."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.raster import CUT


def contrasts(guide: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    """Yield, for each pyramid level, the largest difference in red, green or blue along each bond.

    Each array is 2×H×W, with the north bonds and then the west bonds. The finest level comes first, and the
    iterator never ends. A coarse pixel has the mean colour of its 2×2 block.
    """
    planes = np.ascontiguousarray(guide.transpose(2, 0, 1), np.float32)
    while True:
        _, height, width = planes.shape
        contrast = np.zeros((2, height, width), np.uint8)
        contrast[0, 1:] = np.abs(np.diff(planes, axis=1)).max(axis=0).round()
        contrast[1, :, 1:] = np.abs(np.diff(planes, axis=2)).max(axis=0).round()
        yield contrast
        planes = np.pad(planes, ((0, 0), (0, height % 2), (0, width % 2)), "edge")
        planes = planes[:, ::2] + planes[:, 1::2]
        planes = (planes[:, :, ::2] + planes[:, :, 1::2]) / 4


def bond_codes(contrast: NDArray[np.uint8], gain: float, knee: float) -> NDArray[np.uint8]:
    """Quantise each bond's bias g·log2(1 + e/g0), where e is `contrast`, g is `gain` and g0 is `knee`."""
    octaves = gain * np.log2(1 + np.arange(256) / knee)
    codes = np.rint(octaves * lattice.QUARTERS / lattice.BIAS_PER_CODE).clip(max=CUT - 1)
    return codes.astype(np.uint8)[contrast]
