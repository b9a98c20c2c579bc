"""Measures the physical signs that tell depth, disparity and height apart, in a frame of positive values."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .transects import Floats, Transects, bends

_BINS, _MIN_BIN = 8, 16
"""Roughness is compared between up to this many ranges of value, each with at least this many samples."""
_NARROW_RANGE = 0.05
"""If the logarithms of the values deviate by less than this, their roughness shows little of its growth."""
_FLAT, _FLATTER = 0.06, 3
"""A run is straight if it bends by under this share of its rise, and this many times less than its rival."""
_CLEAR_NOISES, _CLEAR_RANGES = 5, 0.04
"""A difference is clear if it exceeds both this many times the noise and this share of the values' range."""
_JUMP_SLOPES = 4
"""A jump is clearly more than this many times as steep as the surface on either side of it."""


class Evidence:
    """The signs in one frame. Each is measured when it is first asked for, and is 0 if the frame lacks it."""

    def __init__(self, frame: NDArray, known: NDArray[np.bool_]) -> None:
        lines = [Transects.of_rows(frame, known), Transects.of_rows(frame.T, known.T)]
        self._rows, self._columns = (each.outlines() for each in lines)
        places, values = np.concatenate([each.runs(3) for each in lines], axis=2)
        self._middles, self._roughness = values.mean(axis=0), np.abs(bends(places, values)[0])
        self.noise = _typical(self._roughness)
        """How far a sample typically lies from the straight line between its neighbours."""
        ordered = np.sort(np.concatenate([self._rows.value, self._columns.value]))
        extremes = ordered.size // 80
        self.low, self.span = float(ordered[extremes]), float(ordered[-1 - extremes] - ordered[extremes])
        """The least value and the range of the values, without their outliers."""
        self._clear = max(_CLEAR_NOISES * self.noise, _CLEAR_RANGES * self.span)

    @property
    def growth(self) -> float:
        """The power of the value by which roughness grows. It is 2 for the depth from a stereo camera."""
        values, roughness = self._logarithms
        return float(np.mean(values * roughness) / (values.var() + _NARROW_RANGE**2))

    @property
    def square_law(self) -> float:
        """Up to 1 if roughness closely follows the square of the value, and 0 if it is far from that."""
        values, roughness = self._logarithms
        misfit = np.var(roughness - 2 * values) + _NARROW_RANGE**2
        return float(max(0, 1 - misfit / max(misfit, min(roughness.var(), np.var(2 * values)) / 2)))

    @cached_property
    def _logarithms(self) -> Floats:
        """The logarithms of some values and of the roughness at each, less their means.

        Runs that are exactly straight are left out, so that a clean frame shows its quantisation.
        """
        rough = self._roughness > 1e-9 * self._middles
        bins = min(_BINS, int(rough.sum()) // _MIN_BIN)
        if bins < 3:
            return np.zeros((2, 1))
        order = np.argsort(self._middles[rough])
        binned = order[: order.size // bins * bins].reshape(bins, -1)
        values = np.log(self._middles[rough][binned[:, binned.shape[1] // 2]])
        roughness = np.log(np.sort(self._roughness[rough][binned])[:, : binned.shape[1] // 2].mean(axis=1))
        return np.array([values - values.mean(), roughness - roughness.mean()])

    @cached_property
    def perspective(self) -> float:
        """Towards 1 if long runs are straight in 1/d, as planes are in depth, and towards −1 if in d."""
        places, values = self._runs(5, 0.2, 0.45)
        with np.errstate(all="ignore"):
            linear, inverse = (
                np.abs(bends(places, each)).max(axis=0) / np.abs(each[-1] - each[0])
                for each in (values, 1 / values)
            )
        return _lead(
            inverse < np.minimum(_FLAT, linear / _FLATTER), linear < np.minimum(_FLAT, inverse / _FLATTER)
        )

    @cached_property
    def bottom(self) -> float:
        """Towards 1 if values are greater lower in the picture, and towards −1 if they are less."""
        _, (upper, lower) = self._columns.runs(2, 0.35)
        return _lead(lower - upper > self._clear / 2, upper - lower > self._clear / 2, quorum=0.2)

    @cached_property
    def enclosed(self) -> float:
        """Towards 1 if what interrupts a level background has greater values, and towards −1 if less."""
        _, (first, middle, last) = self._runs(3, 0.2, 0.45, 0.75)
        rise, margin = middle - (first + last) / 2, self._clear + 3 * np.abs(last - first)
        return _lead(rise > margin, -rise > margin)

    @cached_property
    def rounded(self) -> float:
        """Towards 1 if the greater side of a jump slopes into it more, as an object does at its outline."""
        _, values = self._runs(6, 0)
        rises = np.diff(values, axis=0)
        before, jump, after = rises[:2].sum(axis=0), rises[2], rises[3:].sum(axis=0)
        at_jump = 2 * np.abs(jump) > self._clear + np.abs(rises).sum(axis=0)
        return _lead(at_jump & (after > before), at_jump & (after < before), quorum=0.01)

    @cached_property
    def jumps(self) -> float:
        """The share of the clear rises and falls that happens in jumps."""
        gaps, rises = (np.abs(np.diff(each[::2], axis=0)) for each in self._runs(7, 0))
        beside = (rises / gaps)[::2].max(axis=0) * gaps[1]
        clear, sudden = (rises[1][rises[1] > self._clear + more] for more in (0, _JUMP_SLOPES * beside))
        return float(sudden.sum() / clear.sum()) if clear.size else 0.0

    @cached_property
    def relief(self) -> float:
        """The share of long runs that are not straight."""
        bent = np.abs(bends(*self._runs(5, 0.45))).max(axis=0) > self._clear / 2
        return float(bent.sum() / (bent.size + _MIN_BIN))

    def _runs(self, points: int, *shares: float) -> Floats:
        runs = [each.runs(points, share) for each in (self._rows, self._columns) for share in shares]
        return np.concatenate(runs, axis=2)


def _typical(sizes: Floats) -> float:
    """Return the mean without the largest fifth. A median would be 0 for a sensor that repeats its values."""
    return float(np.sort(sizes)[: sizes.size - sizes.size // 5].mean()) if sizes.size else 0.0


def _lead(ayes: NDArray[np.bool_], noes: NDArray[np.bool_], quorum: float = 0.02) -> float:
    """Return the lead of the ayes, from −1 to 1. It is halved if only the `quorum` share of the runs vote."""
    aye, no = np.count_nonzero(ayes), np.count_nonzero(noes)
    return float((aye - no) / (aye + no + quorum * ayes.size + 4))
