"""Surveys a pair, and corrects its rows and its exposures."""

import logging
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...common.steady import Steady
from . import exposure, rows
from .noise import Grain, measure_grain
from .patches import REACH, Matches, channel_sum, contrasts, detail_correlations, match
from .repeats import measure_repeats

log = logging.getLogger(__name__)

Correction = TypeVar("Correction", rows.RowOffset, exposure.Exposure)

_MAX_SIDE = 1400
"""A larger pair is matched at a fraction of its size."""
_ROW_GRID, _RANGE_GRID = (10, 16), (18, 28)
"""The bands, and the patches in each, that measure the rows and the range."""
_NEIGHBOURHOOD = 2.5
"""Matches within this many cells of the grid can confirm each other."""
_SAME_DETAIL = 0.55
"""A match that no other confirms is believed if its gradients correlate this well."""
_FAINT = 2
"""Dust on the sensors gives patches with less contrast than this, in grey levels."""
_SAME_ROWS, _SAME_EXPOSURE, _SAME_GRAIN = 0.12, 5, 1.3
_REPEATING, _STILL_REPEATING = 0.08, 0.04
"""A pair is repeating from this share of its patches, and a sequence stays so down to the second."""


@dataclass(frozen=True)
class Survey:
    pair: NDArray[np.uint8]
    """The pictures, with their rows aligned and their exposures alike."""
    offset: rows.RowOffset
    levels: exposure.Exposure
    """With `offset`, what was corrected."""
    grain: Grain
    disparities: NDArray[np.intp]
    """The whole disparities of the patches that were matched, in rising order."""
    lone_disparities: NDArray[np.intp]
    """Those of good matches that are nearer than all of these, as on a small or thin object."""
    repeating: bool
    """Whether a fair part of the scene bears a repeated pattern."""
    pattern_disparity: int | None
    """A rough disparity for that pattern, whose own patches cannot be matched."""


def survey(pair: NDArray[np.uint8], steady: Steady) -> Survey:
    """Measure a `pair`, 2×H×W×3 or for grey 2×H×W×1, and correct it in place."""
    step = -(-max(pair.shape[1:3]) // _MAX_SIDE) if min(pair.shape[1:3]) > 100 else 1
    greys = _greys(pair, step)
    found = rows.measure_rows(greys, match(greys, *_ROW_GRID, aligned=False)[0])
    found = found and rows.RowOffset(*(step * each for each in found))
    offset = _held(steady, "rows", found, rows.RowOffset(), _SAME_ROWS)
    if any(offset):
        pair[1] = rows.realign(pair[1], offset)
        greys[1] = _greys(pair[1], step)

    matches, profiles = match(greys, *_RANGE_GRID, aligned=True)
    repeats = measure_repeats(profiles)
    repeating = steady.update(
        "repeating", lambda held: repeats.share >= (_STILL_REPEATING if held else _REPEATING)
    )
    candidates = _without_dust(_in_view(matches, greys.shape[2]), greys[0])
    matches = _confirmed(candidates, greys.shape[1:])
    # On a repeated pattern, a false match has the right detail too.
    nearer = candidates.where((candidates.disparities > matches.disparities.max(initial=0)) & (not repeating))
    lone = step * nearer.disparities[detail_correlations(greys, nearer) > _SAME_DETAIL]
    matches = Matches(*(step * each for each in vars(matches).values()))
    fitted = exposure.measure_exposure(pair, matches) or exposure.mean_exposure(greys)
    levels = _held(steady, "exposure", fitted, exposure.Exposure(), _SAME_EXPOSURE)
    own = measure_grain(pair, matches, exposure.scales(levels))
    grain = Grain(*(steady.size(name, size, factor=_SAME_GRAIN) for name, size in own._asdict().items()))
    exposure.even_out(pair, levels)

    log.debug("The pair's noise is %.2f grey levels, and its speckle %.1f.", *grain)
    log.debug("Left = %.3f × right %+.1f, in grey levels.", *np.mean(levels, axis=1))
    log.debug("The right rows lie %.2f pixels lower, changing by %.2f across and %.2f down.", *offset)
    log.debug("%.0f%% of the patches lie on a repeated pattern.", 100 * repeats.share)
    pattern = step * repeats.disparity if repeating else None
    return Survey(pair, offset, levels, grain, np.sort(matches.disparities), lone, repeating, pattern)


def _greys(colours: NDArray[np.uint8], step: int) -> NDArray[np.uint16]:
    """Return R + 2G + B for one row in every `step`, averaged over as many columns."""
    greys = channel_sum(colours[..., ::step, : colours.shape[-2] // step * step, :])
    return greys if step == 1 else np.asarray(sum(greys[..., n::step] for n in range(step))) // step


def _held(steady: Steady, name: str, own: Correction | None, default: Correction, same: float) -> Correction:
    """A frame that has no measurement of its `own` keeps that of the frames before."""
    return steady.keep(name, own or default, lambda held: own is None or held.distance(own) <= same)


def _in_view(matches: Matches, width: int) -> Matches:
    """Drop each match of an unusual disparity that starts or ends in a margin which only one camera sees.

    Nothing there has a true match, so the check for a mutual one does not find it out.
    """
    if not len(matches):
        return matches
    disparity = matches.disparities
    low, high = np.sort(disparity)[[len(matches) // 5, -1 - len(matches) // 5]]
    unseen = (np.minimum(matches.left_x, width - matches.right_x) < high + 2 * REACH) & (
        disparity < low - REACH
    )
    if np.median(disparity) > 0:  # so many may join one margin to the other that they do not seem unusual
        unseen |= (np.maximum(matches.left_x, width - matches.right_x) < high + 2 * REACH) & (
            disparity < -REACH
        )
    if high < 0:
        unseen = (np.minimum(width - matches.left_x, matches.right_x) < 2 * REACH - low) & (
            disparity > high + REACH
        )
    return matches.where(~unseen)


def _without_dust(matches: Matches, grey: NDArray[np.uint16]) -> Matches:
    """Drop each faint match with a negative disparity, if most are bold and all of those are nearer."""
    bold = contrasts(grey, matches) >= _FAINT
    if 2 * bold.sum() <= len(matches):
        return matches
    return matches.where(matches.disparities >= matches.disparities[bold].min(initial=-1))


def _confirmed(matches: Matches, shape: tuple[int, ...]) -> Matches:
    """Keep each match that has two others nearby with about the same disparity."""
    x, y = matches.left_x.astype(np.int16), matches.left_y.astype(np.int16)
    disparity = x - matches.right_x.astype(np.int16)
    down, across = (
        max(24, int(_NEIGHBOURHOOD * side / n)) for side, n in zip(shape, _RANGE_GRID, strict=True)
    )
    rise = np.abs(y - y[:, None])
    near = (rise <= down) & (np.abs(x - x[:, None]) <= across)
    # The ground's disparity changes quickly from row to row.
    alike = np.abs(disparity - disparity[:, None]) <= 2 + rise // 4
    return matches.where((near & alike).sum(axis=1) > 2)
