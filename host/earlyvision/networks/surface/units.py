"""Quantises depth in the user's units to the 16-bit values of the lattice, called levels here, and back."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from ..common.steady import Steady
from .outliers import narrow_gaps

STEPS = 65534
"""The number of quantisation steps from level 1 to level 65535. Level 0 marks a missing sample."""


def is_sample(depth: NDArray) -> NDArray[np.bool_]:
    return np.isfinite(depth) & (depth != 0)


def spare_bits(span: float, steps: int) -> int:
    """Return how many fractional bits fit when integers with a range of `span` may take `steps` steps."""
    return math.floor(math.log2(steps / span))


@dataclass(frozen=True)
class Units:
    """A linear map that takes `low` to `low_level` and rises by one level for each `step` of depth."""

    low: float
    high: float
    step: float
    low_level: float

    @classmethod
    def fit(cls, samples: NDArray) -> "Units":
        """Return the finest quantisation that covers `samples`, of which none is missing.

        A neuron holds an integer, so on unscaled millimetres its small updates would round to zero. Integers
        are scaled by a power of two, which is exact, and centred, which leaves room for overshoot.
        """
        if samples.size == 0:
            raise InputError("the depth has no samples: every pixel is 0, NaN or infinite; check its source")
        low, high = float(samples.min()), float(samples.max())
        whole, span = samples.dtype.kind != "f", high - low
        if max(-low, high) >= (2**53 if whole else 1e300):
            raise InputError(f"the depth runs from {low:g} to {high:g}, which is too large; scale it down")
        if span == 0:
            step = 1.0
        elif whole and span <= STEPS:
            step = 2.0 ** -spare_bits(span, STEPS)
        else:
            step = max(span / STEPS, float(np.finfo(float).tiny))
        return cls(low, high, step, 1 + (STEPS - round(span / step)) // 2)

    def following(self, last: "Units", *, exact: bool) -> "Units":
        """Align this quantisation with that of the `last` frame, so that a still scene keeps its values.

        If the last frame's step does not suit this frame, the new step differs from it by a power of two.
        With `exact`, every whole number must stay exactly representable.
        """
        if self.low == self.high:
            return self
        octaves, span = math.log2(last.step) - math.log2(self.step), self.high - self.low
        step = last.step if 0 <= octaves < 2 else self.step * 2 ** (octaves % 1)
        if exact and (1 / step) % 1:
            return self
        low_level = last.low_level + (self.low - last.low) / step
        if step != last.step or not 1 <= low_level <= 1 + STEPS - span / step:
            low_level = 1 + (STEPS - math.ceil(span / step)) // 2
        return replace(self, step=step, low_level=max(1, low_level))

    @property
    def tolerance(self) -> float:
        """The error of the finest quantisation. An output file may round by as much."""
        return (self.high - self.low or abs(self.high)) / STEPS

    def to_levels(self, depth: NDArray, known: NDArray[np.bool_] | None = None) -> NDArray[np.uint16]:
        """Quantise the `known` pixels, which by default are those that are finite and not 0."""
        known = is_sample(depth) if known is None else known
        levels = np.zeros(depth.shape, np.uint16)
        exact = self._rises(depth[known].astype(float)) / self.step + self.low_level
        levels[known] = np.rint(exact).clip(max=1 + STEPS)
        return levels

    def to_depth(self, levels: NDArray[np.uint16], no_data: float = 0) -> NDArray[np.float64]:
        """Convert levels to depth, which is clipped to the samples' range and is never `no_data`."""
        depth = self._depths((levels.astype(float) - self.low_level) * self.step).clip(self.low, self.high)
        return np.where(depth == no_data, no_data + _gap(np.float64(no_data)), depth)

    def _rises(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        return samples - self.low

    def _depths(self, rises: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.low + rises


@dataclass(frozen=True)
class NarrowedUnits(Units):
    """A quantisation that spends few levels on the empty ranges of depth between outliers and the rest."""

    knots: NDArray[np.float64]
    """The piecewise linear map that `narrow_gaps` returns."""

    @property
    def tolerance(self) -> float:
        return self.step

    def _rises(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.interp(samples, *self.knots))

    def _depths(self, rises: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.interp(rises, *self.knots[::-1]))


def fit_units(samples: NDArray, steady: Steady | None = None) -> Units:
    """Choose the quantisation for `samples`. It is linear unless a few of them are outliers."""
    units, knots = Units.fit(samples), narrow_gaps(samples)
    if knots is not None:
        return NarrowedUnits(units.low, units.high, knots[1, -1] / STEPS, 1, knots)
    exact = samples.dtype.kind != "f"
    return (steady or Steady()).follow("units", units, partial(units.following, exact=exact))


def narrow(depth: NDArray[np.float64], dtype: DTypeLike, no_data: float = 0) -> NDArray:
    """Round to the nearest value of `dtype` (ties to even), but never round a filled pixel to `no_data`."""
    whole = np.issubdtype(dtype, np.integer)
    narrowed: NDArray = (np.rint(depth) if whole else depth).astype(dtype)
    lost = (narrowed == no_data) & (depth != no_data)
    if lost.any():
        gap = 1 if whole else _gap(narrowed.dtype.type(no_data))
        narrowed[lost] = no_data + np.copysign(gap, depth[lost] - no_data)
    return narrowed


def _gap(value: np.floating) -> float:
    """The distance to the next normal number of the same type."""
    return float(max(abs(np.spacing(value)), np.finfo(value.dtype).tiny))
