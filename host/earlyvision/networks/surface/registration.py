"""Tests whether a guide is registered to the depth. One that is not would move the depth's own edges."""

import logging
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..common.steady import Steady
from .guide import distance
from .summary import Summary

log = logging.getLogger(__name__)

_LINES = 128
"""About this many rows are looked at, and as many columns."""
_JUMP_NOISES = 6
_MIN_JUMPS, _SOME_JUMPS = 10, 4000
_REACH = 8
"""The guide's edges are sought this many pixels to each side of the depth's."""
_HYSTERESIS = 0.1
_OCTAVES = np.log2(1 + np.arange(256))

_PAIR_REACH, _SHIFT = 3, 2
"""Sparse samples are paired up to this many pixels apart, and the guide is tried this far to each side."""
_PAIR_STEPS = np.array(
    [(y, x) for y in range(_PAIR_REACH + 1) for x in range(-_PAIR_REACH, _PAIR_REACH + 1) if (y, x) > (0, 0)]
)
_SHIFTS = np.array([*product((0, -_SHIFT, _SHIFT), repeat=2)])
_SOME_SAMPLES = 20_000
_BENEFIT, _ALONG_BENEFIT = 1.5, -1.0
"""The guide has the benefit of this many standard errors. Along scan lines it must clearly lead."""
_JUMP_RISES = 24

_FOR_CAMERAS = "If it is not registered, register it first."
_FOR_SCANS = "That is common with a scan, to which a guide adds little."


def is_registered(
    samples: NDArray[np.uint16], guide: NDArray[np.uint8], summary: Summary, steady: Steady
) -> bool:
    """Return false if the guide's contrast peaks beside the depth's jumps, and not on them."""
    if summary.scan_axis is not None:
        # A scanner sees past the top of an object, so a registered guide has that edge above the depth's.
        shifts = _SHIFTS[_SHIFTS[:, 0] >= 0]
        along = shifts[1:, 1 - summary.scan_axis] != 0
        benefits = np.where(along, _ALONG_BENEFIT, _BENEFIT)
        lead = _lead_of_pairs(samples, guide, _JUMP_RISES * summary.noise, shifts, benefits)
    elif summary.sampling == "sparse":
        lead = _lead_of_pairs(samples, guide, _JUMP_NOISES * summary.noise, _SHIFTS, _BENEFIT)
    else:
        jump = _JUMP_NOISES * summary.noise
        lead = min(_lead(samples, guide, jump), _lead(samples.T, guide.swapaxes(0, 1), jump))

    def revise(held: bool | None) -> bool:
        registered = held if held is not None and abs(lead) < _HYSTERESIS else lead >= 0
        if not registered and held is not False:
            advice = _FOR_CAMERAS if summary.scan_axis is None else _FOR_SCANS
            log.info("The guide is not used, because its edges are not clearly on the depth's. %s", advice)
        return registered

    return steady.update("registered", revise)


def _lead(samples: NDArray[np.uint16], guide: NDArray[np.uint8], jump: float) -> float:
    """Return how many octaves more contrast the rows have at their jumps than at the best other offset."""
    some = np.s_[:: 1 + len(samples) // _LINES]
    rows, colours = np.ascontiguousarray(samples[some]), guide[some]
    left, right = rows[:, _REACH : -_REACH - 1], rows[:, _REACH + 1 : -_REACH]
    jumps = np.flatnonzero((np.minimum(left, right) > 0) & (distance(left, right) > int(jump)))
    if jumps.size < _MIN_JUMPS:
        return np.inf
    y, x = np.divmod(jumps[:: 1 + jumps.size // _SOME_JUMPS], left.shape[1])
    around = colours[y, x + np.arange(2 * _REACH + 2)[:, np.newaxis]]
    profile = _log_contrast(around[1:], around[:-1]).mean(axis=1)
    smooth = np.convolve(profile, [0.25, 0.5, 0.25], "valid")
    return float(smooth[_REACH - 1] - np.delete(smooth, _REACH - 1).max())


def _lead_of_pairs(
    samples: NDArray[np.uint16],
    guide: NDArray[np.uint8],
    jump: float,
    shifts: NDArray,
    benefit: float | NDArray,
) -> float:
    """Return the same for close pairs of samples that span a jump, plus `benefit` standard errors."""
    margin = _PAIR_REACH + _SHIFT
    inner = np.zeros(samples.shape, bool)
    inner[margin:-margin, margin:-margin] = samples[margin:-margin, margin:-margin] > 0
    places, strides = np.flatnonzero(inner), np.array([samples.shape[1], 1])
    places, steps = places[:: 1 + len(places) // _SOME_SAMPLES], _PAIR_STEPS @ strides
    here = samples.take(places)
    there = np.array([samples.take(places + step) for step in steps])
    jumps = np.flatnonzero((there > 0) & (distance(here, there) > int(jump)))
    if (count := jumps.size) < _MIN_JUMPS:
        return np.inf
    first = places[jumps % places.size] + (shifts @ strides)[:, np.newaxis]
    ends = first, first + steps[jumps // places.size]
    contrasts = _log_contrast(*(guide.reshape(-1, 3).take(end, axis=0) for end in ends))
    leads = contrasts[0] - contrasts[1:]
    return float((leads.mean(axis=1) + benefit * leads.std(axis=1) / np.sqrt(count)).min())


def _log_contrast(colours: NDArray[np.uint8], others: NDArray[np.uint8]) -> NDArray[np.float64]:
    red, green, blue = np.moveaxis(distance(colours, others), -1, 0)
    return _OCTAVES.take(np.maximum(np.maximum(red, green), blue))
