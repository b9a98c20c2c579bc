"""Decides which pixels are near enough to the samples for the lattice's answer to mean something."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]

USUAL_FILL_DISTANCE = 16

_STRAYS = 8
"""Lone samples in fewer places than this are specks in a void, not a sparse region."""


def fillable(known: Mask, fill_distance: float | None) -> Mask:
    """The pixels within `fill_distance` of a sample.

    By default each sample reaches 16 pixels, or further where the samples around it are too far apart for
    that. Their spacing is the radius at which they merge into a solid patch when each is grown. Samples at
    the rim of a void merge with those behind them, so a void never lengthens their reach.
    """
    if fill_distance is not None:
        return _near(known, fill_distance)

    filled = _near(known, USUAL_FILL_DISTANCE)
    extent = max(np.ptp(axis) for axis in np.nonzero(known))
    # A profile has few samples in a patch, so its patches must be longer to be as telling.
    patch = 3 if min(known.shape) > USUAL_FILL_DISTANCE else 12
    apart, radius = known, 1
    while radius < extent and not filled.all():
        apart = apart & ~_solid(_grow(known, radius), patch * radius)
        radius *= 2
        if _places(apart, radius) < min(_STRAYS, _places(known, radius) / _STRAYS):
            break
        if 2 * radius > USUAL_FILL_DISTANCE:
            filled |= _near(apart, 2 * radius)
    return filled


def _near(mask: Mask, distance: float) -> Mask:
    return ndimage.distance_transform_edt(~mask) <= distance


def _grow(mask: Mask, radius: int) -> Mask:
    return ndimage.maximum_filter(mask, _square(mask, radius), mode="nearest")


def _solid(mask: Mask, radius: int) -> Mask:
    """The union of the squares of this radius that lie wholly in `mask`."""
    return _grow(~_grow(~mask, radius), radius)


def _square(mask: Mask, radius: int) -> list[int]:
    return [2 * min(radius, side) + 1 for side in mask.shape]


def _places(mask: Mask, side: int) -> int:
    """How many square tiles hold some of `mask`."""
    for axis, length in enumerate(mask.shape):
        mask = np.logical_or.reduceat(mask, np.arange(0, length, side), axis)
    return int(mask.sum())
