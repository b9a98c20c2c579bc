"""The weighted medians that give each pixel its disparity, and the confidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants

from ..common.fixed import Integers
from ..common.neighbours import ACROSS, DOWN
from .checks import Flags, shifted
from .descriptors import Bytes, contrast

Weights = NDArray[np.uint8]


def weighted_median(values: Sequence[Integers], weights: Sequence[Weights]) -> Integers:
    """Return the greatest number that has no more than half of the weight below it."""
    half, median = sum(weights) // 2, np.zeros_like(values[0])
    for bit in reversed(range(int(max(value.max() for value in values)).bit_length())):
        trial = median | 1 << bit
        below = sum((value < trial) * weight for value, weight in zip(values, weights, strict=True))
        median |= (below <= half) * np.int16(1 << bit)
    return median


def _weights(own: Bytes, colours: Bytes, trust: Weights, axis: int, constants: Constants) -> list[Weights]:
    """A neighbour's weight is its `trust`, doubled for each line processor that is off between the two."""
    reach, weights = formats.MEDIAN_REACH[axis], []
    for colour, weight in zip(shifted(colours, axis, reach), shifted(trust, axis, reach), strict=True):
        between = contrast(own, colour)
        for edge in constants.edges:
            weight = weight + weight * (between < edge)
        weights.append(weight)
    return weights


def smooth(disparity: Integers, trusted: Flags, colour: Bytes, constants: Constants) -> Integers:
    """Take the median down each column of cells, and then along the row for each pixel's own `colour`."""
    even, odd = (np.ascontiguousarray(colour[..., first::2]) for first in range(2))
    odd, trust = np.pad(odd, ((0, 0), (0, 0), (0, colour.shape[-1] % 2))), trusted + np.uint8(1)
    values = shifted(disparity, DOWN, formats.MEDIAN_REACH[DOWN])
    upright = weighted_median(values, _weights(even, even, trust, DOWN, constants))
    values = shifted(upright, ACROSS, formats.MEDIAN_REACH[ACROSS])
    # An odd pixel lies between two cells' first pixels, so it leaves out the first cell of the window.
    pixels = [
        weighted_median(values[first:], _weights(own, even, trust, ACROSS, constants)[first:])
        for first, own in enumerate((even, odd))
    ]
    return np.stack(pixels, -1).reshape(len(disparity), -1)[:, : colour.shape[-1]]


def confidence(trusted: Flags, textured: Flags) -> Weights:
    """It counts the trusted cells in the medians' window, and is 0 unless some of those have texture."""
    counts = np.array([trusted, trusted & textured], np.uint8)
    for axis in (DOWN, ACROSS):
        counts = np.asarray(sum(shifted(counts, axis, formats.MEDIAN_REACH[axis])))
    least = np.minimum(counts[0] >> formats.TRUSTED_DROPPED_BITS, counts[1] >> formats.TEXTURED_DROPPED_BITS)
    return least.clip(max=formats.CONFIDENCE.highest)
