"""Stops a few outliers from using up the 16-bit range, which would quantise the other samples coarsely."""

import numpy as np
from numpy.typing import NDArray

_MIN_SAMPLES = 20
_OUTLIER_SHARE = 0.01
"""The share of samples at each end that may be outliers. The range of the others is called the span."""
_GAP_SPANS = 32
"""The wide gaps between depths are shrunk to this many spans in all, but each keeps at least one."""


def narrow_gaps(samples: NDArray) -> NDArray[np.float64] | None:
    """Return a piecewise linear map that shrinks the ranges of depth in which no sample lies.

    Its knots are a row of depths and a row of mapped values. Between the gaps its slope is 1, so a small,
    distant object keeps its shape. The result is `None` if the map would gain little.
    """
    if samples.size < _MIN_SAMPLES:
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
