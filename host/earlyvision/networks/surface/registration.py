"""Tests whether a guide is registered to dense depth. One that is not would move the depth's own edges."""

import logging

import numpy as np
from numpy.typing import NDArray

from ..common.steady import Steady
from .summary import Summary

log = logging.getLogger(__name__)

_LINES = 128
"""About this many rows are looked at, and as many columns."""
_JUMP_NOISES = 6
_MIN_JUMPS = 10
_REACH = 8
"""The guide's edges are sought this many pixels to each side of the depth's."""
_HYSTERESIS = 0.1


def is_registered(
    samples: NDArray[np.uint16], guide: NDArray[np.uint8], summary: Summary, steady: Steady
) -> bool:
    """Return false if the guide's contrast peaks beside the depth's jumps, and not on them.

    Sparse samples do not say where their edges are, so their guide always passes.
    """
    if summary.sampling in ("sparse", "lines"):
        return True
    jump = _JUMP_NOISES * summary.noise
    lead = min(_lead(samples, guide, jump), _lead(samples.T, guide.swapaxes(0, 1), jump))

    def revise(held: bool | None) -> bool:
        registered = held if held is not None and abs(lead) < _HYSTERESIS else lead >= 0
        if not registered and held is not False:
            log.info("The guide is not used, because its edges lie beside the depth's. Register it first.")
        return registered

    return steady.update("registered", revise)


def _lead(samples: NDArray[np.uint16], guide: NDArray[np.uint8], jump: float) -> float:
    """Return how many octaves more contrast the rows have at their jumps than at the best other offset."""
    some = np.s_[:: 1 + len(samples) // _LINES]
    rows, colours = samples[some].astype(np.int32), guide[some]
    jumps = (rows[:, 1:] > 0) & (rows[:, :-1] > 0) & (np.abs(np.diff(rows)) > jump)
    y, x = np.nonzero(jumps[:, _REACH:-_REACH])
    if y.size < _MIN_JUMPS:
        return np.inf
    around = colours[y[:, None], x[:, None] + np.arange(2 * _REACH + 2)].astype(np.int16)
    profile = np.log2(1 + np.abs(np.diff(around, axis=1)).max(axis=2)).mean(axis=0)
    smooth = np.convolve(profile, [0.25, 0.5, 0.25], "valid")
    return float(smooth[_REACH - 1] - np.delete(smooth, _REACH - 1).max())
