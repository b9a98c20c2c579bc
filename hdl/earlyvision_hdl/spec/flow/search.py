"""The search for each block's best match: its formats, its fixed tables, and the plan of one search.

A level is cut into blocks. Each block tries candidate vectors on a patch about its centre, and pays the
patch's mismatch and three penalties for each. The cheapest may then replace the block's *prior*, which is
the flow so far at its centre.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..formats import Format, pack
from ..registers import Choice, choice, number

BLOCK_BITS = 2
BLOCK = 1 << BLOCK_BITS
CENTRE = BLOCK // 2
"""A block's centre is so many pixels down and across from its corner."""
PATCH = 8
"""The patch has the centre in its fifth row and column."""
LANES = 8
"""A probe tries this many vectors side by side, one pixel apart across."""
MAX_PROBES = 64

DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
"""Along each, a pixel's features say if the grey level rises or falls between its two neighbours."""
FEATURES = Format(2 * len(DIRECTIONS))
THRESHOLD = Format(8)
"""A rise or a fall is of more grey levels than this."""

ACROSS, DOWN = Format(8, signed=True), Format(7, signed=True)
"""A block's vector, in whole pixels of its level."""
DISTANCE = Format(5)
"""The |Δu| + |Δv| between two vectors, saturated."""
SLOPE, SLOPE_FRACTION, CAP = Format(8), 4, Format(7)
TOTAL = Format(10)
"""A candidate's price: the number of features that differ in its patch, and its penalties."""
MARGIN = Format(8)

MISFIT, MISFIT_FRACTION = Format(6), 5
"""The number of features that differ, over the number that the patch has. Chance gives a little over 1."""
MISFIT_ALLOWANCE = 8
"""This is added to the features that differ, so that a nearly blank patch never fits well."""
TEXTURE, TEXTURE_DROPPED_BITS = Format(8), 2
"""The number of features that a patch has, saturated."""
RECIPROCAL_FRACTION = 9
_TEXTURES = (np.arange(1 << TEXTURE.bits - TEXTURE_DROPPED_BITS) + 0.5) * (1 << TEXTURE_DROPPED_BITS)
RECIPROCALS = np.rint(2 ** (MISFIT_FRACTION + RECIPROCAL_FRACTION) / _TEXTURES).astype(int)

NEIGHBOUR_DISTANCE = Format(3)
DISAGREEMENT = Format(6)
"""The sum of a block's distances from its eight neighbours, each saturated to `NEIGHBOUR_DISTANCE`."""
CONFIDENCE = Format(8)
"""It is the product of a factor for the disagreement and one for the misfit."""
AGREEMENTS = np.rint(255 / (1 + (np.arange(DISAGREEMENT.highest + 1) / 12) ** 2.5)).astype(int)
FIT_FRACTION = 6
_MISFITS = np.arange(MISFIT.highest + 1) / 2**MISFIT_FRACTION
FITS = np.rint(2**FIT_FRACTION * np.interp(_MISFITS, [0.75, 1.2], [1, 0])).astype(int)


class Source(Choice):
    PRIOR = 0, "The prior of a block in the same row"
    ABOVE = 1, "The vector that a block in the row above chose. The first row has priors instead"
    REST = 2, "No motion"


PROBE = {
    "source": choice(Source, "The vector that the probe starts from"),
    "offset": number(Format(4, signed=True), "How many blocks to the right that vector is taken from"),
    "across": number(Format(6, signed=True), "What is added to its u, for the first of the probe's lanes"),
    "down": number(Format(4, signed=True), "What is added to its v"),
}


@dataclass(frozen=True)
class Probe:
    source: Source
    offset: int = 0
    across: int = 1 - LANES // 2
    down: int = 0

    def __post_init__(self) -> None:
        self.word()

    def word(self) -> int:
        return pack(PROBE, **vars(self))


class Penalty(NamedTuple):
    """It grows with the distance from another vector, by `slope`, up to `cap`."""

    slope: int
    cap: int


class Penalties(NamedTuple):
    prior: Penalty
    rest: Penalty
    """For the distance from no motion. It gives a repeated pattern its least motion."""
    neighbour: Penalty
    """For the distance from each of the two blocks that are diagonally above."""


@dataclass(frozen=True)
class Search:
    probes: Sequence[Probe]
    """Of candidates at one price, the first wins."""
    threshold: int
    penalties: Penalties
    kept_misfit: int
    """Below this misfit the cheapest candidate becomes the block's vector. Otherwise the prior does."""
    good_misfit: int
    margin: int
    max_disagreement: int
    """The block's vector replaces its flow only if its misfit is below `good_misfit`, if it is cheaper than
    the prior by more than `margin`, and if its disagreement is no more than this."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.probes) <= MAX_PROBES:
            raise InputError(f"a search has from 1 to {MAX_PROBES} probes, not {len(self.probes)}")
        slopes, caps = zip(*self.penalties, strict=True)
        for name, form, values in (
            ("threshold", THRESHOLD, self.threshold),
            ("slopes", SLOPE, slopes),
            ("caps", CAP, caps),
            ("misfits", MISFIT, [self.kept_misfit, self.good_misfit]),
            ("margin", MARGIN, self.margin),
            ("disagreement", DISAGREEMENT, self.max_disagreement),
        ):
            form.check(values, f"a search's {name}")
