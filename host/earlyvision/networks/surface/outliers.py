"""Keeps a few samples that lie far from the rest from crowding those into a few of the lattice's levels."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_SAMPLES = 20
_OUTLIER_SHARE = 0.01
"""At each end. The range of the others is the *span*."""
_GAP_SPANS = 32
"""The wide gaps between samples share so many spans, and each keeps at least one."""


def narrow_gaps(samples: NDArray) -> NDArray[np.float64] | None:
    """The knots of a map that shortens the depths where no sample lies: a row of depths, and one of places.

    Between gaps its slope is 1, so a small, far object keeps its shape. `None` if it gains little.
    """
    if samples.size < _FEWEST_SAMPLES:
        return None
    few = int(np.ceil(_OUTLIER_SHARE * samples.size))
    ranks = [0, few, samples.size - 1 - few, samples.size - 1]
    least, low, high, most = map(float, np.partition(samples, ranks)[ranks])
    span = high - low
    if not 0 < 2 * _GAP_SPANS * span < most - least:
        return None
    depths = np.unique(samples[(samples <= low) | (samples >= high)]).astype(float)
    gaps = np.diff(depths)
    widest = span * max(1, _GAP_SPANS / max(1, int(np.sum(gaps > span))))
    return np.array([depths, np.cumsum([0, *np.minimum(gaps, widest)])])
