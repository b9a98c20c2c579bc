"""Chooses which disparities to search, from those that the survey saw, and warns of a range that is wrong."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo.formats import DISPARITY_STEP, MAX_DISPARITIES, OFFSET, padded
from earlyvision_hdl.spec.stereo.job import check_disparities, check_min_disparity

from ..common.steady import Steady
from .survey.pair import Survey

log = logging.getLogger(__name__)

USUAL_DISPARITIES = 128
"""At least this many disparities are searched by default, because the survey may miss a small near object."""

_PATTERN_DISPARITIES = 48
"""A pair with a repeated pattern gets fewer to spare, because each further period is another false match."""
_MIN_MATCHES = 6
_STRAYS, _STRAY_SHARE = 2, 0.01
"""This many matches, or this share of them, may be false. Only more are reason to warn, or to go below 0."""
_MARGIN, _MARGIN_SHARE = 8, 0.25
"""The survey misses small things, so a range goes this many pixels, and this share, beyond what it saw."""
_DIP_SHARE = 0.1
"""Noise puts a few distant matches at −1. If more than this share lie there, the range starts below 0."""
_SLIGHTLY_NEGATIVE = -3
_PATIENCE = 30
"""A sequence narrows its range only after this many frames in a row have needed less."""


@dataclass(frozen=True)
class Request:
    """What the user asked for. `None` leaves a value to be found."""

    disparities: int | None = None
    min_disparity: int | None = None
    unsigned: bool = False
    """Whether the output cannot hold a negative value, so that a slight dip below 0 is not searched."""

    def __post_init__(self) -> None:
        if self.disparities is not None:
            check_disparities(self.disparities)
        if self.min_disparity is not None:
            check_min_disparity(self.min_disparity)


def choose_range(request: Request, found: Survey, steady: Steady) -> range:
    """Return the disparities to search.

    That of a repeated pattern or of a lone match is only a guess, so it may widen the range but gives no
    warning.
    """
    seen, pattern = found.disparities, found.pattern_disparity
    least = None if request.min_disparity is None else int(request.min_disparity)
    seen = seen if len(seen) >= _MIN_MATCHES else seen[:0]
    if request.disparities is not None:
        chosen = range(least or 0, (least or 0) + int(request.disparities))
    else:
        if least is None and request.unsigned and (not len(seen) or _sure(seen)[0] >= _SLIGHTLY_NEGATIVE):
            least = 0
        fewest = USUAL_DISPARITIES if pattern is None else _PATTERN_DISPARITIES
        own = _covering(seen, least, fewest) if len(seen) else None
        for guess in [pattern, *(int(it) for it in found.lone_disparities if own and it >= own[-1])]:
            own = _reaching(own, guess, least or 0)
        # A frame that its file cannot hold is refused, so it must not set the range of those that follow.
        refused = own and request.unsigned and (own.start < 0 or own.stop > MAX_DISPARITIES)
        chosen = _held(own, least or 0, Steady() if refused else steady)
    saw = f"from {seen[0]} to {seen[-1]} in {len(seen)} patches" if len(seen) else "in too few patches"
    log.debug("Disparities were found %s; searching %d to %d.", saw, chosen[0], chosen[-1])
    if len(seen):
        kind, text = _fault(request, seen, chosen)
        if steady.update("range warning", lambda last: (kind, not last or last[0] != kind))[1] and kind:
            log.warning(text)
    return chosen


def _sure(seen: NDArray[np.intp]) -> tuple[int, int]:
    """Return the least and the greatest disparity that too many matches reach for all to be false."""
    strays = min(max(_STRAYS, int(_STRAY_SHARE * len(seen))), (len(seen) - 1) // 2)
    return int(seen[strays]), int(seen[-1 - strays])


def _covering(seen: NDArray[np.intp], least: int | None, fewest: int = USUAL_DISPARITIES) -> range:
    """Return a range with a margin about `seen`. It starts at `least`, or else at 0 if that will do."""
    fewest = MAX_DISPARITIES if np.ptp(_sure(seen)) >= MAX_DISPARITIES else fewest
    if seen[-1] - seen[0] >= MAX_DISPARITIES:  # the range can hold only the largest group
        counts = np.searchsorted(seen, seen + MAX_DISPARITIES) - np.arange(len(seen))
        seen = seen[counts.argmax() :][: counts.max()]
    low, high = _sure(seen)
    nearest = int(seen[-1])
    margin = _MARGIN + int(_MARGIN_SHARE * (nearest - min(low, 0)))
    if least is None:
        dips = low < -1 or np.mean(seen < 0) > _DIP_SHARE
        least = low - _MARGIN - int(_MARGIN_SHARE * (min(high, 0) - low)) if dips else 0
        if high - least >= MAX_DISPARITIES - _MARGIN // 2:  # the spare values are shared between the ends
            spare = max(MAX_DISPARITIES - 1 - (high - low), 0)
            least = max(least, low - spare // 2)
        least = int(np.clip(least, OFFSET.lowest, OFFSET.highest))
    count = padded(max(nearest + margin + 1 - least, fewest))
    return range(least, least + min(count, MAX_DISPARITIES))


def _reaching(own: range | None, guess: int | None, least: int) -> range | None:
    """Extend a range, or the usual one, to a margin beyond the `guess`, unless no range can hold that."""
    known = own or range(least, least + USUAL_DISPARITIES)
    if guess is None or guess - known.start >= MAX_DISPARITIES:
        return own
    count = padded(guess + _MARGIN + int(_MARGIN_SHARE * abs(guess)) + 1 - known.start)
    return range(known.start, known.start + min(count, MAX_DISPARITIES)) if count > len(known) else own


def _held(own: range | None, least: int, steady: Steady) -> range:
    """Widen a sequence's range at once, and narrow it late. A frame without matches keeps the range."""

    def revise(state: tuple[range, int] | None) -> tuple[range, int]:
        if state is None:
            return own or range(least, least + USUAL_DISPARITIES), 0
        held, idle = state
        if own is None:
            return state
        if idle >= _PATIENCE:
            return own, 0
        # A range has margins, so the held one serves until half of a margin is used up.
        slack = _MARGIN // 2
        if held.start <= own.start + slack * (own.start != 0) and own.stop - slack <= held.stop:
            return held, idle + 1 if len(held) - len(own) > DISPARITY_STEP else 0
        start = min(held.start, own.start)
        count = padded(max(held.stop, own.stop) - start)
        return range(start, start + count) if count <= MAX_DISPARITIES else own, 0

    return steady.update("range", revise)[0]


def _fault(request: Request, seen: NDArray[np.intp], chosen: range) -> tuple[str, str]:
    """Return the kind of fault that the pair has, and a warning. Both are empty if it has none."""
    low, high = _sure(seen)
    span = f"the pair's disparities run from about {low} to {high}"
    if high <= 0 and np.median(seen) < _SLIGHTLY_NEGATIVE and (request.min_disparity or 0) >= 0:
        return "swapped", (
            f"{span}, so left and right seem to be swapped; if the cameras converge, give a minimum disparity"
        )
    if chosen.start - 1 <= low and high <= chosen.stop:
        return "", ""
    searched = f"{span}, but {chosen[0]} to {chosen[-1]} were searched"
    if high - low >= MAX_DISPARITIES:
        return "wide", f"{searched}, and the limit is {MAX_DISPARITIES} values; scale the pictures down"
    needed = _covering(seen, None)
    count = min(padded(high + _MARGIN - needed.start), MAX_DISPARITIES)
    remedy = f"give --min-disparity {needed.start} --disparities {count}"
    if request.unsigned and (needed.start < 0 or needed.start + count > MAX_DISPARITIES):
        remedy += ", and write .pfm or .npy"
    return "beyond", f"{searched}; {remedy}"
