"""Estimates a frame's noise, density and range. They scale the schedule, so the user sets no parameters."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..common.steady import Steady

_TILE = 16
_MIN_PAIRS = 200
_MEDIAN_DIFFERENCE = 0.954
"""The median absolute difference of two samples of Gaussian noise, in standard deviations."""
_MEDIAN_BEND = 0.826
"""The median distance of one such sample from the line between two others, in standard deviations."""
_SCAN_LINE_GAPS = 3
_SOME_ROWS, _SOME_SAMPLES = 32, 20_000
_ROUNDING = 2
_EDGE_SHARE = 0.08
"""If under this share of the samples differ from their neighbours, those are edges and not noise."""
_CLOSE = 3
_ROAD_QUARTILE = 1.15
"""On an open road, the upper quartile of the rises is this many times their median."""
_SCAN_LINE_RATIO = 2
"""On scan lines, samples within `_CLOSE` pixels are this many times as common one way as the other."""
_SHADOW_ROWS, _MIN_HIDDEN_JUMPS = 128, 10
_SPECKLE_WINDOW = 5
_ALL_HIDDEN = 0.9


def density(samples: NDArray[np.uint16]) -> float:
    """The share of pixels that hold a sample, within those 16×16 tiles that hold any."""
    rows, columns = (np.arange(0, side, _TILE) for side in samples.shape)
    counts = np.add.reduceat(np.add.reduceat(samples > 0, rows, dtype=np.int32), columns, axis=1)
    areas = np.outer(np.diff(rows, append=samples.shape[0]), np.diff(columns, append=samples.shape[1]))
    return float(counts.sum() / areas[counts > 0].sum())


def _neighbours_in_rows(samples: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The gap, and the absolute difference, from each sample to the next in its row."""
    y, x = np.nonzero(samples)
    same_row = y[1:] == y[:-1]
    return np.abs(np.diff([x, samples[y, x]]))[:, same_row]


def _bends_in_rows(samples: NDArray[np.uint16]) -> NDArray[np.float64]:
    """How far each sample is from the straight line between the two beside it in its row."""
    y, x = np.nonzero(samples)
    same_row = y[2:] == y[:-2]
    (gap, rise), (next_gap, next_rise) = (
        np.diff([x, samples[y, x]])[:, part][:, same_row] for part in (np.s_[:-1], np.s_[1:])
    )
    return np.asarray(np.abs(rise * next_gap - next_rise * gap) / (gap + next_gap))


def _closest(pairs: NDArray[np.intp]) -> tuple[int, NDArray[np.intp]]:
    """Return the smallest gap in pixels that takes in enough pairs, and the differences of those pairs."""
    gaps, differences = pairs
    gap = np.partition(gaps, _MIN_PAIRS)[_MIN_PAIRS]
    return int(gap), differences[gaps <= gap]


def _typical(sizes: NDArray) -> float:
    """Return the median of the nonzero `sizes`, times the square root of their share.

    A depth camera repeats most values exactly, which would make a plain median 0. Very few changes are
    edges, and count for nothing.
    """
    changes = sizes[sizes > 0]
    return (
        float(np.median(changes) * np.sqrt(changes.size / sizes.size))
        if changes.size > _EDGE_SHARE * sizes.size
        else 0.0
    )


def noise(samples: NDArray[np.uint16]) -> float:
    """Estimate the noise's standard deviation σ, as 1 or more, from nearby samples in rows and columns."""
    axes = [_neighbours_in_rows(each) for each in (samples, samples.T)]
    pairs = np.hstack(axes)
    if pairs.shape[1] <= _MIN_PAIRS:  # with so few, differences are mostly shape, not noise
        bends = np.concatenate([_bends_in_rows(each) for each in (samples, samples.T)])
        return max(1.0, min(_typical(pairs[1]) / _MEDIAN_DIFFERENCE, _typical(bends) / _MEDIAN_BEND))

    gap, differences = _closest(pairs)
    sizes = [_typical(differences)]
    # From one scan line to the next a slope rises far more than along one, and that is no edge.
    for axis_gap, across in (_closest(each) for each in axes if each.shape[1] > _MIN_PAIRS):
        if axis_gap >= _SCAN_LINE_GAPS * gap:
            sizes.append(_typical(across))
    return max(1.0, max(sizes) / _MEDIAN_DIFFERENCE)


def is_exact(samples: NDArray[np.uint16]) -> bool:
    """Whether nearly every sample lies on the line between its neighbours, so that there is no noise."""
    bends = _bends_in_rows(samples[:: 1 + len(samples) // _SOME_ROWS])
    return bool(np.count_nonzero(bends > _ROUNDING) < _EDGE_SHARE * bends.size)


def scan_axis(samples: NDArray[np.uint16]) -> int | None:
    """Return the axis that crosses the scan lines, or `None` if the samples lie evenly both ways."""
    known = samples != 0
    across_rows, across_columns = _close_pairs(known.T), _close_pairs(known)
    if min(samples.shape) <= _CLOSE or max(across_rows, across_columns) < _MIN_PAIRS / 4:
        return None
    if across_columns > _SCAN_LINE_RATIO * across_rows:
        return 0
    return 1 if across_rows > _SCAN_LINE_RATIO * across_columns else None


def _close_pairs(known: NDArray[np.bool_]) -> int:
    """Count the pairs of samples that are a few pixels apart in one row."""
    return sum(int(np.count_nonzero(known[:, gap:] & known[:, :-gap])) for gap in range(1, _CLOSE + 1))


def rise(samples: NDArray[np.uint16], axis: int) -> float:
    """Return the ground's change in a pixel from one scan line to the next, as 1 or more.

    It comes from the upper quartile, so walls, which do not change, may fill most of the frame.
    """
    gaps, differences = _neighbours_in_rows(samples if axis else samples.T)
    if not (between := gaps >= _SCAN_LINE_GAPS).any():
        return noise(samples)
    between &= gaps <= 2 * np.quantile(gaps[between], 0.25)
    return max(1.0, float(np.quantile(differences[between] / gaps[between], 0.75)) / _ROAD_QUARTILE)


def shadow_share(samples: NDArray[np.uint16], jump: float) -> float | None:
    """Return the share of the jumps that lie in holes, for the direction in which it is greatest.

    A projector's shadow hides every jump that faces one way, and other holes hide only those that they happen
    to cover. A jump counts by its size. The result is `None` if hardly any jumps are hidden. It is 0 if the
    jumps in every direction are hidden, as they are around glass, because a shadow has only one side.
    """
    shares, count = [], 0
    for frame in (samples, samples.T):
        rows = frame[:: 1 + len(frame) // _SHADOW_ROWS]
        y, x = np.nonzero(rows)
        rises = np.diff(ndimage.median_filter(rows[y, x].astype(np.int32), _SPECKLE_WINDOW))
        jumps = (np.abs(rises) > jump) & (y[1:] == y[:-1])
        sizes, hidden = rises[jumps], np.diff(x)[jumps] > 1
        shares += [sizes[way & hidden].sum() / (sizes[way].sum() or 1) for way in (sizes > 0, sizes < 0)]
        count += int(np.count_nonzero(hidden))
    if count < _MIN_HIDDEN_JUMPS:
        return None
    return 0.0 if min(shares) > _ALL_HIDDEN else float(max(shares))


def spike_share(samples: NDArray[np.uint16], jump: float) -> float:
    """Return the share of the samples that have eight neighbours, and lie a `jump` beyond all of them."""
    around = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)
    least, most = (
        extreme(samples, footprint=around, mode="constant").astype(np.int32)
        for extreme in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    spikes = (samples > 0) & (least > 0) & ((samples < least - jump) | (samples > most + jump))
    return float(np.count_nonzero(spikes) / np.count_nonzero(samples))


def mean(samples: NDArray[np.uint16]) -> int:
    return round(float(samples[samples > 0].mean()))


def background(samples: NDArray[np.uint16], steady: Steady) -> int:
    """Return the samples' mean, or an earlier frame's mean while that lies within their range."""
    known = samples[samples > 0]
    return steady.keep("background", mean(samples), lambda held: known.min() <= held <= known.max())


def span(samples: NDArray[np.uint16]) -> float:
    """Return the range of the samples from the 1st percentile to the 99th."""
    known = samples[samples > 0]
    return float(np.ptp(np.quantile(known[:: 1 + known.size // _SOME_SAMPLES], [0.01, 0.99])))
