"""Small filters on the last two axes of an array, with its edges replicated."""

import numpy as np

from .fixed import Integers

DOWN, ACROSS = -2, -1


def neighbours(planes: Integers, axis: int) -> tuple[Integers, Integers]:
    """What lies before each pixel along `axis`, and what lies after."""
    places = np.arange(planes.shape[axis])
    return planes.take(places - 1, axis, mode="clip"), planes.take(places + 1, axis, mode="clip")


def binomial(planes: Integers, axis: int) -> Integers:
    """Filter along `axis` with the kernel [1 2 1]."""
    before, after = neighbours(planes, axis)
    return before + 2 * planes + after


def _sort(a: Integers, b: Integers, c: Integers) -> tuple[Integers, Integers, Integers]:
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.minimum(low, c), np.clip(c, low, high), np.maximum(high, c)


def median(planes: Integers) -> Integers:
    """Return the median of each 3×3 window."""
    ranks = _sort(planes, *neighbours(planes, DOWN))
    least, middle, greatest = (_sort(rank, *neighbours(rank, ACROSS)) for rank in ranks)
    return _sort(least[2], middle[1], greatest[0])[1]
