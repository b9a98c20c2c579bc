"""Decides which pixels are near enough to a sample to be filled. The others are voids, and stay missing."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]

USUAL_FILL_DISTANCE = 16

_MIN_SPARSE_TILES = 8
"""Isolated samples in fewer tiles than this count as speckle in a void, and not as a sparse region."""


def fillable(known: Mask, fill_distance: float | None) -> Mask:
    """Return a mask of the pixels within `fill_distance` of a sample.

    The default distance is 16 pixels, and more in regions whose samples are too sparse for that. A region's
    spacing is the radius at which its dilated samples merge into a solid patch. Samples at the rim of a void
    merge with those behind them, so a void never increases the distance.
    """
    if fill_distance is not None:
        return _near(known, fill_distance)

    filled = _near(known, USUAL_FILL_DISTANCE)
    extent = max(np.ptp(axis) for axis in np.nonzero(known))
    # A profile has few samples in a patch, so it needs longer patches for the same evidence.
    patch = 3 if min(known.shape) > USUAL_FILL_DISTANCE else 12
    apart, radius = known, 1
    while radius < extent and not filled.all():
        apart = apart & ~_solid(_grow(known, radius), patch * radius)
        radius *= 2
        if _occupied_tiles(apart, radius) < min(
            _MIN_SPARSE_TILES, _occupied_tiles(known, radius) / _MIN_SPARSE_TILES
        ):
            break
        if 2 * radius > USUAL_FILL_DISTANCE:
            filled |= _near(apart, 2 * radius)
    return filled


def _near(mask: Mask, distance: float) -> Mask:
    return ndimage.distance_transform_edt(~mask) <= distance


def _grow(mask: Mask, radius: int) -> Mask:
    return ndimage.maximum_filter(mask, _square(mask, radius), mode="nearest")


def _solid(mask: Mask, radius: int) -> Mask:
    """Return the morphological opening of `mask` by a square of this radius."""
    return _grow(~_grow(~mask, radius), radius)


def _square(mask: Mask, radius: int) -> list[int]:
    return [2 * min(radius, side) + 1 for side in mask.shape]


def _occupied_tiles(mask: Mask, side: int) -> int:
    """How many square tiles hold some of `mask`."""
    for axis, length in enumerate(mask.shape):
        mask = np.logical_or.reduceat(mask, np.arange(0, length, side), axis)
    return int(mask.sum())
