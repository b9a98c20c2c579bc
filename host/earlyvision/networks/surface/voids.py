"""Chooses how far from the samples the surface reaches. Beyond that lie voids, which stay missing."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]

USUAL_MASKING_LEVEL = 3
"""The gateware masks at a level of the pyramid. From level n, a sample reaches 2^(n+1) − 1 pixels or more."""

_SAMPLES_A_BLOCK = 1
"""With this many random samples to a pixel of the masking level, about one pixel in a million is a void."""
_FIRST_LEVEL = 2
_MIN_SPARSE_TILES = 8
"""Isolated samples in fewer tiles than this count as speckle in a void, and not as a sparse region."""
_MIN_SPARSE_SHARE = 1 / 8
"""A sparse region sets the level for the whole frame only if it has this share of the occupied tiles."""


def masking_level(known: Mask, density: float) -> int:
    """Return the lowest level, from the usual one up, at which the gateware leaves no holes between samples.

    A region's spacing is the radius at which its dilated samples merge into a solid patch. Samples at the rim
    of a void merge with those behind them, so a void never raises the level.
    """
    tiles = _occupied(known, 1 << _FIRST_LEVEL)
    extent = max(np.ptp(axis) for axis in np.nonzero(tiles))
    # A profile has few samples in a patch, so it needs longer patches for the same evidence.
    patch = 3 if min(known.shape) > 2 << USUAL_MASKING_LEVEL else 12
    needed = USUAL_MASKING_LEVEL
    if tiles.sum() >= _MIN_SPARSE_TILES:
        needed = max(needed, int(np.ceil(np.log2(_SAMPLES_A_BLOCK / density) / 2)))
    apart, level = tiles, _FIRST_LEVEL
    while (radius := 1 << level - _FIRST_LEVEL) < extent:
        apart = apart & ~_solid(_grow(tiles, radius), patch * radius)
        sparse, occupied = (_occupied(each, 2 * radius).sum() for each in (apart, tiles))
        if sparse < min(_MIN_SPARSE_TILES, _MIN_SPARSE_SHARE * occupied):
            break
        level += 1
        if sparse >= _MIN_SPARSE_SHARE * occupied:
            needed = max(needed, level)
    return needed


def within(known: Mask, distance: float) -> Mask:
    """Return a mask of the pixels that are no further than `distance` from a sample."""
    return np.ones_like(known) if np.isinf(distance) else ndimage.distance_transform_edt(~known) <= distance


def _grow(mask: Mask, radius: int) -> Mask:
    return ndimage.maximum_filter(mask, [2 * min(radius, side) + 1 for side in mask.shape], mode="nearest")


def _solid(mask: Mask, radius: int) -> Mask:
    """Return the morphological opening of `mask` by a square of this radius."""
    return _grow(~_grow(~mask, radius), radius)


def _occupied(mask: Mask, side: int) -> Mask:
    """Return which square tiles hold some of `mask`."""
    for axis, length in enumerate(mask.shape):
        mask = np.logical_or.reduceat(mask, np.arange(0, length, side), axis)
    return mask
