"""Estimates a frame's noise, density and range. They scale the schedule, so the user sets no parameters."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.steady import Steady
from .masks import tile_sums
from .transects import Floats, Transects

_TILE = 16
_MIN_PAIRS = 200
_MEDIAN_DIFFERENCE = 0.954
"""The median absolute difference of two samples of Gaussian noise, in standard deviations."""
_MEDIAN_BEND = 0.826
"""The median distance of one such sample from the line between two others, in standard deviations."""
_SCAN_LINE_GAPS = 3
_SOME_ROWS, _SOME_SAMPLES = 32, 20_000
_NOISE_SAMPLES = 30_000
"""The noise comes from rows that hold about this many samples in all, and from columns that do."""
_ROUNDING = 2
_EDGE_SHARE = 0.08
"""If under this share of the samples differ from their neighbours, those are edges and not noise."""
_CLOSE = 3
_ROAD_QUARTILE = 1.15
"""On an open road, the upper quartile of the rises is this many times their median."""
_SCAN_LINE_RATIO = 2
"""On scan lines, samples within `_CLOSE` pixels are this many times as common one way as the other."""
_SHADOW_ROWS, _MIN_HIDDEN_JUMPS = 128, 10
_ALL_HIDDEN = 0.9


def density(samples: NDArray[np.uint16]) -> float:
    """The share of pixels that hold a sample, within those 16×16 tiles that hold any."""
    rows, columns = (np.arange(0, side, _TILE) for side in samples.shape)
    counts = tile_sums(samples > 0, _TILE, np.uint16)
    areas = np.outer(np.diff(rows, append=samples.shape[0]), np.diff(columns, append=samples.shape[1]))
    return float(counts.sum() / areas[counts > 0].sum())


class _Pairs(NamedTuple):
    """The gap in pixels, and the absolute difference, from each of some samples to the next in its line."""

    gaps: NDArray[np.intp]
    differences: Floats

    @classmethod
    def of(cls, lines: Transects) -> "_Pairs":
        same_line = lines.line[1:] == lines.line[:-1]
        return cls(np.diff(lines.place)[same_line], np.abs(np.diff(lines.value)[same_line]))

    def closest(self) -> tuple[int, Floats]:
        """Return the smallest gap that takes in enough pairs, and the differences of those pairs."""
        gap = np.sort(self.gaps.astype(np.int32))[_MIN_PAIRS]
        return int(gap), self.differences[self.gaps <= gap]


def _some_rows(samples: NDArray[np.uint16]) -> Transects:
    return Transects.of_rows(samples, samples > 0, _NOISE_SAMPLES)


def _bends(lines: Transects) -> Floats:
    """How far each sample is from the straight line between the two beside it."""
    gaps, rises = np.diff(lines.place), np.diff(lines.value)
    same_line = lines.line[2:] == lines.line[:-2]
    return (
        np.abs(rises[:-1] * gaps[1:] - rises[1:] * gaps[:-1])[same_line] / (gaps[:-1] + gaps[1:])[same_line]
    )


def _typical(sizes: NDArray) -> float:
    """Return the median of the nonzero `sizes`, times the square root of their share.

    A depth camera repeats most values exactly, which would make a plain median 0. Very few changes are
    edges, and count for nothing.
    """
    count = np.count_nonzero(sizes > 0)
    if count <= _EDGE_SHARE * sizes.size:
        return 0.0
    changes = np.sort(sizes)[-count:]  # among so many equal values, this is quicker than `np.median`
    return float((changes[(count - 1) // 2] + changes[count // 2]) / 2 * np.sqrt(count / sizes.size))


def noise(samples: NDArray[np.uint16]) -> float:
    """Estimate the noise's standard deviation σ, as 1 or more, from nearby samples in rows and columns."""
    lines = [_some_rows(each) for each in (samples, samples.T)]
    axes = [_Pairs.of(each) for each in lines]
    pairs = _Pairs(*map(np.concatenate, zip(*axes, strict=True)))
    if pairs.gaps.size <= _MIN_PAIRS:  # with so few, differences are mostly shape, not noise
        bends = np.concatenate([_bends(each) for each in lines])
        return max(1.0, min(_typical(pairs.differences) / _MEDIAN_DIFFERENCE, _typical(bends) / _MEDIAN_BEND))

    gap, differences = pairs.closest()
    sizes = [_typical(differences)]
    # From one scan line to the next a slope rises far more than along one, and that is no edge.
    for axis_gap, across in (each.closest() for each in axes if each.gaps.size > _MIN_PAIRS):
        if axis_gap >= _SCAN_LINE_GAPS * gap:
            sizes.append(_typical(across))
    return max(1.0, max(sizes) / _MEDIAN_DIFFERENCE)


def is_exact(samples: NDArray[np.uint16]) -> bool:
    """Whether nearly every sample lies on the line between its neighbours, so that there is no noise."""
    bends = _bends(Transects.of(samples, samples > 0, np.s_[:: 1 + len(samples) // _SOME_ROWS]))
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
    gaps, differences = _Pairs.of(_some_rows(samples if axis else samples.T))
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
        rows = np.ascontiguousarray(frame[:: 1 + len(frame) // _SHADOW_ROWS])
        known, width = rows > 0, rows.shape[1]
        rises = np.diff(_without_speckles(rows[known]).astype(np.int32))
        jumps, places = np.flatnonzero(np.abs(rises) > int(jump)), np.flatnonzero(known)
        jumps = jumps[places[jumps] // width == places[jumps + 1] // width]
        sizes, hidden = rises[jumps], places[jumps + 1] - places[jumps] > 1
        shares += [sizes[way & hidden].sum() / (sizes[way].sum() or 1) for way in (sizes > 0, sizes < 0)]
        count += int(np.count_nonzero(hidden))
    if count < _MIN_HIDDEN_JUMPS:
        return None
    return 0.0 if min(shares) > _ALL_HIDDEN else float(max(shares))


def _without_speckles(values: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Return the running median of five. The least and the greatest of any four cannot be that median."""
    padded = np.pad(values, 2, "symmetric") if values.size else values
    lows, highs = np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
    one, other = np.maximum(lows[:-3], lows[3:]), np.minimum(highs[:-3], highs[3:])
    return np.maximum(np.minimum(one, other), np.minimum(np.maximum(one, other), values))


def spike_share(samples: NDArray[np.uint16], jump: float) -> float:
    """Return the share of the samples that have eight neighbours, and lie a `jump` beyond all of them."""
    padded, (height, width) = np.pad(samples, 1), samples.shape
    around = [padded[y : y + height, x : x + width] for y, x in np.ndindex(3, 3) if (y, x) != (1, 1)]
    least, most = (reduce(extreme, around).astype(np.int32) for extreme in (np.minimum, np.maximum))
    spikes = (samples > 0) & (least > 0) & ((samples < least - jump) | (samples > most + jump))
    return float(np.count_nonzero(spikes) / np.count_nonzero(samples))


def mean(samples: NDArray[np.uint16]) -> int:
    return round(int(samples.sum(dtype=np.uint64)) / np.count_nonzero(samples))


def extremes(samples: NDArray[np.uint16]) -> tuple[int, int]:
    """Return the least sample and the greatest. Taking 1 from a missing sample wraps it round to the top."""
    return int((samples - 1).min()) + 1, int(samples.max())


def background(samples: NDArray[np.uint16], steady: Steady) -> int:
    """Return the samples' mean, or an earlier frame's mean while that lies within their range."""
    low, high = extremes(samples)
    return steady.keep("background", mean(samples), lambda held: low <= held <= high)


def span(samples: NDArray[np.uint16]) -> float:
    """Return the range of the samples from the 1st percentile to the 99th."""
    known = samples[samples > 0]
    return float(np.ptp(np.quantile(known[:: 1 + known.size // _SOME_SAMPLES], [0.01, 0.99])))
