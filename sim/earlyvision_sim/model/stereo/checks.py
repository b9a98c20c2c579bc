"""Decides which winners to trust, and fills the gaps between those."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob

from ..common.fixed import Integers, round_off
from .volume import Winners

Flags = NDArray[np.bool_]


def shifted(plane: NDArray, axis: int, reach: int) -> list[NDArray]:
    """Return the views of `plane` from `reach` before each place to `reach` after, with 0 past its ends."""
    padded = np.pad(plane, [(reach * (each == axis % plane.ndim),) * 2 for each in range(plane.ndim)])
    return [*np.moveaxis(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis), -1, 0)]


def unique(winners: Winners, job: StereoJob) -> Flags:
    """Whether each winner is in range, lies on the right picture, and agrees with the best of its rivals.

    Its rivals are the winners that point to the same two right pixels. A tie goes to the first in the sweep.
    """
    whole = round_off(winners.disparity, formats.FRACTION)
    (height, length), lead = whole.shape, formats.MAX_DISPARITIES // 2
    rows, cells = np.ogrid[:height, :length]
    targets = 2 * cells - whole
    bins = (rows * (length + lead) + lead + (targets >> 1)).ravel()
    # The rivals' disparities rise from left to right.
    ranks = winners.cost.astype(np.int32) << formats.WHOLE.bits | whole ^ rows % 2 * formats.WHOLE.highest
    best = np.full(height * (length + lead), ranks.max())
    np.minimum.at(best, bins, ranks.ravel())
    rival = best[bins].reshape(whole.shape) & formats.WHOLE.highest ^ rows % 2 * formats.WHOLE.highest
    seen = (targets >= job.min_disparity) & (targets < job.min_disparity + job.pair.shape[2])
    return seen & (whole < job.disparities) & (np.abs(rival - whole) <= 1)


def supported(disparity: Integers, matched: Flags, constants: Constants) -> Flags:
    """Whether each cell is matched, and enough of its window is matched at about the same disparity."""
    planes = np.array([disparity, matched, np.ones_like(matched)], np.int16)
    agreeing, inside = np.zeros_like(planes[:2])
    for row in shifted(planes, -2, formats.SUPPORT_REACH[0]):
        for value, sound, present in shifted(row, -1, formats.SUPPORT_REACH[1]):
            agreeing += sound & (np.abs(value - disparity) <= constants.support["tolerance"])
            inside += present
    return matched & (agreeing << formats.SHARE.bits >= constants.support["share"] * inside)


def fill(disparity: Integers, trusted: Flags, constants: Constants) -> tuple[Integers, Flags]:
    """Fill each gap in a row from the trusted cells at its ends. Return that, and which cells are occluded.

    If the ends agree, the gap is one surface and takes their mean. Otherwise it is occluded, and takes the
    farther end, or the only one, or 0.
    """
    length, none = disparity.shape[1], formats.DISPARITY.highest
    walled, places = np.pad(disparity, ((0, 0), (1, 1)), constant_values=none), np.arange(1, length + 1)
    before = np.maximum.accumulate(np.where(trusted, places, 0), axis=1)
    after = np.minimum.accumulate(np.where(trusted, places, length + 1)[:, ::-1], axis=1)[:, ::-1]
    west, east = (np.take_along_axis(walled, end, 1) for end in (before, after))
    bridged = (np.abs(west - east) <= constants.bridge) & (west != none) & (east != none)
    return np.where(bridged, west + east >> 1, np.minimum(west, east) % none), ~bridged
