"""The parts of a surface job: the rounds of steps to make at each level. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..errors import InputError
from ..formats import check_table
from ..raster import CUT
from ..registers import Entry
from ..steps import Action, Step
from ..tables import Tables
from . import formats
from .registers import REGISTERS, Seeding

Settings = dict[Entry, list[int]]
"""The words for some entries of the register map."""

_COUNTS = 1 << formats.COUNT.bits


def data_resistance(conductance: float) -> int:
    """Return the data resistance that is nearest to a conductance C_d."""
    quarter_octaves = round(-lattice.QUARTERS * np.log2(conductance))
    return int(np.clip(quarter_octaves, lattice.DATA_RESISTANCE.lowest, lattice.DATA_RESISTANCE.highest))


@dataclass(frozen=True)
class Coupling:
    """How the bonds conduct, besides what the tables and the steps say. The registers give the meanings."""

    sample_bias: int = 0
    eta: int = 0
    nearer: int = 0
    vertical: int = 0

    def __post_init__(self) -> None:
        formats.SAMPLE_BIAS.check(self.sample_bias, "sample_bias")
        formats.ETA.check(self.eta, "eta")
        formats.OFFSET.check([self.nearer, self.vertical], "an offset")


@dataclass(frozen=True)
class Trust:
    """How far each sample is believed. By default all are believed alike."""

    tolerance: int = 0
    """Two values agree if they differ by no more than this."""
    doubts: NDArray[np.int64] = field(default_factory=lambda: np.zeros((2, 2, _COUNTS, _COUNTS), np.int64))
    """By whether a sample is mixed and lone, and by how many neighbours are nearer and how many agree."""
    releases: NDArray[np.int64] = field(default_factory=lambda: np.zeros((2, formats.MISFITS), np.int64))
    """By whether a sample is behind the surface, and by its misfit."""

    def __post_init__(self) -> None:
        lattice.STATE.check(self.tolerance, "tolerance")
        check_table("doubts", self.doubts.ravel(), formats.DOUBT, len(formats.DOUBT_FIELDS) * _COUNTS**2)
        check_table("releases", self.releases.ravel(), formats.RELEASE, 2 * formats.MISFITS)


@dataclass(frozen=True)
class Round:
    """Steps that share their tables."""

    steps: Sequence[Step]
    data_resistances: Sequence[int]
    """One for each step."""
    tables: Tables
    coupling: Coupling = field(default_factory=Coupling)
    trust: Trust = field(default_factory=Trust)
    seeding: Seeding = Seeding.NONE

    def __post_init__(self) -> None:
        if len(self.data_resistances) != len(self.steps):
            raise InputError("a round needs a data resistance for each of its steps")
        lattice.DATA_RESISTANCE.check([0, *self.data_resistances], "a data resistance")

    @cached_property
    def settings(self) -> Settings:
        """What all of the round's trips share."""
        tables, coupling, trust = self.tables, self.coupling, self.trust
        doubts = zip(formats.DOUBT_FIELDS, trust.doubts.reshape(len(formats.DOUBT_FIELDS), -1), strict=True)
        return {
            REGISTERS.sigmoid: REGISTERS.sigmoid.words(excess=tables.excess, line=tables.line),
            REGISTERS.drives: REGISTERS.drives.words(tables.drive),
            REGISTERS.releases: REGISTERS.releases.words(trust.releases.ravel()),
            REGISTERS.doubts: REGISTERS.doubts.words(**dict(doubts)),
            REGISTERS.coupling: REGISTERS.coupling.words(sample_bias=coupling.sample_bias, eta=coupling.eta),
            REGISTERS.offsets: REGISTERS.offsets.words(nearer=coupling.nearer, vertical=coupling.vertical),
            REGISTERS.tolerance: REGISTERS.tolerance.words(trust.tolerance),
        }


@dataclass(frozen=True)
class Level:
    rounds: Sequence[Round]
    bonds: NDArray[np.uint8] | None = None
    """The guide's codes for each pixel's north bond and west bond: 2×H×W."""
    masking: bool = False
    """Make a void of each pixel that has no sample in its 3×3 window. Finer levels inherit the voids."""

    def __post_init__(self) -> None:
        if not self.rounds:
            raise InputError("a level needs at least one round")
        if self.bonds is not None and (self.bonds.dtype != np.uint8 or self.bonds.max() >= CUT):
            raise InputError(f"bond codes must be uint8, and under {CUT}")


@dataclass(frozen=True)
class Assessment:
    """Asks for each pixel's confidence: its credit, less the logarithm of its steepest bond and a penalty."""

    credits: NDArray[np.int64]
    """By the range of the pixel's state."""
    unsampled: int = 0
    gap_shift: int = 0

    def __post_init__(self) -> None:
        check_table("credits", self.credits, formats.CREDIT, formats.RANGES)
        formats.PENALTY.check(self.unsampled, "unsampled")
        formats.GAP_SHIFT.check(self.gap_shift, "gap_shift")

    @property
    def settings(self) -> Settings:
        return {
            REGISTERS.credits: REGISTERS.credits.words(self.credits),
            REGISTERS.penalties: REGISTERS.penalties.words(
                unsampled=self.unsampled, gap_shift=self.gap_shift
            ),
        }


@dataclass(frozen=True)
class Readout:
    """Asks for the line processors of the finished surface, as its depth alone drives them."""

    threshold: int
    tables: Tables

    @property
    def round(self) -> Round:
        return Round([Step(self.threshold, action=Action.READ_LINES)], [0], self.tables)
