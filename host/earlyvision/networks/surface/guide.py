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
    planes: NDArray = np.ascontiguousarray(guide.transpose(2, 0, 1))
    while True:
        _, height, width = planes.shape
        contrast = np.zeros((2, height, width), np.uint8)
        contrast[0, 1:] = distance(planes[:, 1:], planes[:, :-1]).max(axis=0).round()
        contrast[1, :, 1:] = distance(planes[:, :, 1:], planes[:, :, :-1]).max(axis=0).round()
        yield contrast
        planes = _pair_sums(_pair_sums(planes).swapaxes(1, 2)).swapaxes(1, 2) / np.float32(4)


def distance(values: NDArray, others: NDArray) -> NDArray:
    """Return the absolute differences in the arrays' own type, which may be unsigned."""
    differences: NDArray = np.maximum(values, others)
    differences -= np.minimum(values, others)
    return differences


def _pair_sums(planes: NDArray) -> NDArray:
    """Add each two rows. An odd one at the end counts twice."""
    sums = planes[:, ::2].astype(np.uint16 if planes.dtype.kind == "u" else planes.dtype)
    pairs = planes.shape[1] // 2
    sums[:, :pairs] += planes[:, 1::2]
    sums[:, pairs:] *= 2
    return sums


def bond_codes(contrast: NDArray[np.uint8], gain: float, knee: float) -> NDArray[np.uint8]:
    """Quantise each bond's bias g·log2(1 + e/g0), where e is `contrast`, g is `gain` and g0 is `knee`."""
    octaves = gain * np.log2(1 + np.arange(256) / knee)
    codes = np.rint(octaves * lattice.QUARTERS / lattice.BIAS_PER_CODE).clip(max=CUT - 1)
    coded = bytearray(contrast.data).translate(codes.astype(np.uint8).data)  # numpy would widen each index
    return np.frombuffer(coded, np.uint8).reshape(contrast.shape)
