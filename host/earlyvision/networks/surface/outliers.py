"""Stops a few outliers from using up the 16-bit range, which would quantise the other samples coarsely."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_MIN_SAMPLES, _SUBSAMPLE = 20, 4000
_OUTLIER_SHARE = 0.015
"""The share of samples at each end that may be outliers. The range of the others is called the span."""
_GAP_SPANS, _GAP_NOISES = 0.25, 100
"""A gap is narrowed to this share of the span, or to this many times the noise if that is more.

The second keeps a small object well clear of a flat wall, whose span is only its noise.
"""
_MARGIN_GAPS, _TAIL_GAPS = 2, 4
"""Samples within this many such gaps of the span are left alone. Each end's others share this many more."""


def narrow_gaps(
    samples: NDArray, extremes: tuple[float, float], curve: Callable[[ArrayLike], Floats], *, whole: bool
) -> Floats | None:
    """Return a piecewise linear map that shrinks the empty ranges of `curve` between outliers and the rest.

    Its knots are a row of the curve's values and a row of mapped values. It leaves all but the outliers where
    they are. Between the gaps its slope is 1 if there is room, so a small, distant object keeps its shape.
    With `whole`, it takes integers to integers. The result is `None` if there are no outliers.
    """
    if samples.size < _MIN_SAMPLES:
        return None
    count = samples.size - 1  # picked at random, since a stride could keep landing on one column
    picks = (
        np.random.default_rng(0).integers(count, size=_SUBSAMPLE) if count > _SUBSAMPLE else np.arange(count)
    )
    picked, few = curve(samples[picks]), int(np.ceil(_OUTLIER_SHARE * picks.size))
    low, high = np.sort(picked)[[few, -1 - few]]
    noise = np.median(np.abs(curve(samples[picks + 1]) - picked))
    gap = max(_GAP_SPANS * (high - low), _GAP_NOISES * noise)
    low, high = low - _MARGIN_GAPS * gap, high + _MARGIN_GAPS * gap
    least, most = np.sort(curve(extremes))
    if not gap or (low <= least and most <= high):
        return None

    values = curve(_distinct(samples))
    usual, outliers = (
        values[(low <= values) & (values <= high)],
        np.unique(values[(values < low) | (high < values)]),
    )
    first, last = usual.min(), usual.max()
    below = -_narrowed(-np.append(first, outliers[outliers < first][::-1]), gap, whole)[:, ::-1]
    return np.hstack([below, _narrowed(np.append(last, outliers[outliers > last]), gap, whole)])


def _narrowed(tail: Floats, gap: float, whole: bool) -> Floats:
    """Return the knots for ascending values, of which the first stays where it is.

    Only the middle of a gap is steep, so that a result which overshoots a sample stays near it.
    """
    verge = np.ceil(gap / 4) if whole else gap / 4
    wide = np.diff(tail) > 2 * verge
    knots = np.unique(np.concatenate([tail, tail[:-1][wide] + verge, tail[1:][wide] - verge]))
    gaps = np.minimum(np.diff(knots), 2 * verge)
    gaps *= _TAIL_GAPS * gap / max(_TAIL_GAPS * gap, gaps.sum())
    return np.array([knots, knots[0] + np.append(0, np.cumsum(np.ceil(gaps) if whole else gaps))])


def _distinct(samples: NDArray) -> NDArray:
    """Drop the repeats from 16-bit samples, for which that is quick and leaves far less to search."""
    return np.flatnonzero(np.bincount(samples)) if samples.dtype == np.uint16 else samples
