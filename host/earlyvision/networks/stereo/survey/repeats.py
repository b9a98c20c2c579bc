"""Finds the patches that lie on a repeated pattern, from their correlations along the row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .patches import Grey, Places, Profiles

_MIN_CORRELATION = 0.85
_NEARLY = 0.05
"""A peak is a rival if it falls short of the best by no more than this."""
_TROUGH = 0.4
"""The correlation must fall under this between two peaks, which it does not on a ramp or a level edge."""
_MAX_PERIOD = 64
_NEAR_SHARE = 0.75
"""A pattern's ends are found only roughly, so its disparity is the one that this share of them lie under."""


class Repeats(NamedTuple):
    share: float
    """The share of the patches that have two rivals at even steps, in both pictures."""
    disparity: int
    """About that of the nearest pattern, from where it starts and ends in each picture."""


def measure_repeats(profiles: Profiles) -> Repeats:
    (right_first, right_last), (left_first, left_last) = map(_extent, profiles)
    repeated = (right_last > right_first) & (left_last > left_first)
    if not repeated.any():
        return Repeats(0, 0)
    # An end that the picture's side cuts off gives too small a disparity.
    shifts = np.maximum(left_first - right_first, left_last - right_last)[repeated]
    return Repeats(float(repeated.mean()), int(np.sort(shifts)[int(_NEAR_SHARE * len(shifts))]))


def _extent(scores: Grey) -> tuple[Places, Places]:
    """Return the first and last of each patch's evenly spaced peaks, or the width and 0 if it has none."""
    count, width = scores.shape
    first, last = np.full(count, width), np.zeros(count, np.intp)
    peaks = _peak_places(scores)
    if len(peaks) > 2:
        patches, columns = np.divmod(peaks, width)
        steps, troughs = np.diff(columns), np.minimum.reduceat(scores.ravel(), peaks)[:-1]
        linked = (np.diff(patches) == 0) & (steps <= _MAX_PERIOD) & (troughs < _TROUGH)
        even = linked[:-1] & linked[1:] & (np.abs(np.diff(steps)) <= 1 + steps[1:] // 16)
        np.minimum.at(first, patches[:-2][even], columns[:-2][even])
        np.maximum.at(last, patches[2:][even], columns[2:][even])
    return first, last


def _peak_places(scores: Grey) -> NDArray[np.intp]:
    """Return the flat index of the middle of each run of scores that are nearly the best of their patch."""
    best = scores.max(axis=1, keepdims=True, initial=0)
    high = scores > np.where(best > _MIN_CORRELATION, best - _NEARLY, np.inf)
    high[:, :1] = high[:, -1:] = False
    edges = np.flatnonzero(np.diff(high.ravel()))
    return (edges[::2] + edges[1::2] + 1) // 2
