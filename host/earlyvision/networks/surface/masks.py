"""Dilates masks and reduces them to tiles, by operations on whole rows, which are quicker than scipy's."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

Mask = NDArray[np.bool_]


def grow(mask: Mask, radius: int) -> Mask:
    """Return the dilation of `mask` by a square of this radius."""
    return _widen(_widen(mask, radius).T, radius).T


def solid(mask: Mask, radius: int) -> Mask:
    """Return the morphological opening of `mask` by a square of this radius."""
    return grow(~grow(~mask, radius), radius)


def within(known: Mask, distance: float) -> Mask:
    """Return a mask of the pixels that are no further than `distance` from a sample."""
    height, width = known.shape
    if distance >= np.hypot(height, width):
        return np.ones_like(known)
    near, widened, radius = np.zeros_like(known), known, 0
    for y in reversed(range(min(int(distance) + 1, height))):  # the rows of a disc, from the shortest
        reach = int(np.count_nonzero(np.sqrt(y**2 + np.arange(1, width) ** 2) <= distance))
        widened, radius = _widen(widened, reach - radius), reach
        near[y:] |= widened[: height - y]
        near[: height - y] |= widened[y:]
    return near


def tile_sums(mask: Mask, side: int, dtype: DTypeLike) -> NDArray:
    """Count the pixels of `mask` in each square tile. As `bool`, a count says whether there are any."""
    sums: NDArray = mask
    for _ in mask.shape:
        whole = len(sums) // side * side
        bands = [sums[:whole].reshape(-1, side, sums.shape[1]), sums[np.newaxis, whole:]]
        sums = np.concatenate([band.sum(axis=1, dtype=dtype) for band in bands if band.size]).T.copy()
    return sums


def _widen(mask: Mask, radius: int) -> Mask:
    """Dilate each row. Each shift is one more than the radius so far, so the radius doubles."""
    done, radius = 0, min(radius, mask.shape[1] - 1)
    while shift := min(done + 1, radius - done):
        wider = mask.copy(order="K")
        wider[:, shift:] |= mask[:, :-shift]
        wider[:, :-shift] |= mask[:, shift:]
        mask, done = wider, done + shift
    return mask
