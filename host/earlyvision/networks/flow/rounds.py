"""How each effort spends its time: the searches and the rounds at each level of the pyramid.

For 640×480 on the ULX3S, a plan takes under 3.3 million clocks at `quick` effort, and 10 million at `full`.
"""

from typing import NamedTuple

from earlyvision_hdl.spec.flow.search import LANES, MAX_PROBES, Probe, Source
from earlyvision_hdl.spec.raster import Shape

MAX_ACROSS, MAX_DOWN = 256, 96
"""The motion that is looked for, in pixels."""
_MAX_RADIUS_ACROSS, _MAX_RADIUS_DOWN = 27, 7
"""As far as a probe's fields go."""


class Leg(NamedTuple):
    """A search, unless it has no probes, and then some rounds."""

    probes: list[Probe]
    rounds: int


def _grid(source: Source, down: int = 0, across: int = 1, offset: int = 0) -> list[Probe]:
    """Return probes for `down` rows each way about a source's vector, and `across` probes wide."""
    lefts = [LANES * number + 1 - LANES * across // 2 for number in range(across)]
    return [Probe(source, offset, left, row) for left in lefts for row in range(-down, down + 1)]


def _prior(down: int = 0, across: int = 1) -> list[Probe]:
    return _grid(Source.PRIOR, down, across)


def _rest(down: int = 0) -> list[Probe]:
    return _grid(Source.REST, down)


def _above(down: int = 0) -> list[Probe]:
    return _grid(Source.ABOVE, down)


def _beside(source: Source, blocks: int, down: int = 0) -> list[Probe]:
    return _grid(source, down, offset=-blocks) + _grid(source, down, offset=blocks)


_DIAGONALS, _WIDE_DIAGONALS = _beside(Source.ABOVE, 1), _beside(Source.ABOVE, 1, down=1)
_SPREADING = _prior(2) + _above(2) + _WIDE_DIAGONALS + _beside(Source.ABOVE, 4)
_WHOLE_RANGE_AT_4 = _prior(1) + _above() + _DIAGONALS + _grid(Source.REST, 6, 4)
_FARTHER = _beside(Source.ABOVE, 3) + _beside(Source.PRIOR, 5)

PLANS = {
    "quick-small": [
        [Leg([], 1)],
        [Leg([], 1), Leg(_prior(), 1)],
        [Leg(_prior(4, 2) + _above() + _rest(1), 2)],
        [Leg(_prior(3, 2) + _above() + _rest(), 5)],
        [Leg([], 5)],
    ],
    "quick-large": [
        [Leg([], 1)],
        [Leg(_prior() + _WIDE_DIAGONALS + _beside(Source.ABOVE, 4), 1)],
        [Leg(_prior(2) + _WIDE_DIAGONALS + _beside(Source.PRIOR, 2) + _rest(1) + _FARTHER, 3)],
        [Leg(_prior(3, 2) + _above(1) + _DIAGONALS + _rest(1), 5)],
        [Leg(_WHOLE_RANGE_AT_4, 5)],
    ],
    "full-small": [
        [Leg([], 4)],
        [Leg([], 3), Leg(_prior(), 1)],
        [Leg(_prior(7, 3) + _above(1) + _rest(2), 6)],
        [Leg(_prior(6, 3) + _above() + _rest(1), 10)],
        [Leg([], 10)],
    ],
    "full-large": [
        [Leg([], 3)],
        [Leg(_SPREADING, 2), Leg(_SPREADING, 2)],
        [Leg(_prior(7, 3) + _WIDE_DIAGONALS + _beside(Source.PRIOR, 2) + _rest(1), 4), Leg(_SPREADING, 4)],
        [Leg(_prior(5, 3) + _above(1) + _DIAGONALS + _rest(1), 10)],
        [Leg(_WHOLE_RANGE_AT_4, 10)],
    ],
}
"""By the name of a set of constants, the legs of each level from level 0."""


def whole_range(number: int, shape: Shape) -> list[Probe]:
    """Return the probes that cover all the motion that is looked for, on a level of this `shape`."""
    across = 2 * min((MAX_ACROSS >> number) + 1, shape[1] // 2 + 1, _MAX_RADIUS_ACROSS) // LANES + 1
    rows = (MAX_PROBES - 1) // across
    down = min((MAX_DOWN >> number) + 1, shape[0] // 2, _MAX_RADIUS_DOWN, (rows - 1) // 2)
    return _grid(Source.REST, down, across) + _above()
