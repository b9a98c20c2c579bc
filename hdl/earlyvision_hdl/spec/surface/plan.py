"""The parts of a surface job: tables, and the steps to make at each level. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import pack
from . import formats
from .registers import COUPLING, STEP, Action


@dataclass(frozen=True)
class Tables:
    drive: NDArray[np.int64]
    """The strain's part of U, at each of `DRIVE_CODES`."""
    excess: NDArray[np.int64]
    """R − max(U, 0), for each value of `SIGMOID_INPUT`."""
    line: NDArray[np.int64]
    """V, likewise."""

    def __post_init__(self) -> None:
        for name, table, form, entries in [
            ("drive", self.drive, formats.DRIVE, formats.DRIVE_ENTRIES),
            ("excess", self.excess, formats.EXCESS, formats.SIGMOID_ENTRIES),
            ("line", self.line, formats.LINE, formats.SIGMOID_ENTRIES),
        ]:
            if table.shape != (entries,):
                raise InputError(f"the {name} table must have {entries} entries")
            form.check(table, f"each entry of the {name} table")

    def drive_words(self) -> list[int]:
        return [pack({"drive": formats.DRIVE}, drive=entry) for entry in self.drive]

    def sigmoid_words(self) -> list[int]:
        entries = zip(self.excess, self.line, strict=True)
        return [pack(formats.SIGMOID_ENTRY, excess=excess, line=line) for excess, line in entries]


@dataclass(frozen=True)
class Step:
    """One update of the pixels of one colour. A level's first step takes colour 0, where x + y is even."""

    threshold: int = 0
    omega: int = 0
    action: Action = Action.RELAX

    def __post_init__(self) -> None:
        self.word(colour=0)

    def word(self, colour: int) -> int:
        return pack(STEP, colour=colour, threshold=self.threshold, omega=self.omega, action=self.action)


@dataclass(frozen=True)
class Coupling:
    """What stays the same through a level's steps."""

    data_resistance: int = 0
    bond: int = 0
    eta_shift: int = 0

    def __post_init__(self) -> None:
        self.word()

    def word(self) -> int:
        return pack(COUPLING, **asdict(self))


@dataclass(frozen=True)
class Level:
    steps: Sequence[Step]
    coupling: Coupling
    links: NDArray[np.uint8] | None = None
    """The guide's codes for each pixel's north link and west link: 2×H×W."""
    seeded: bool = False
    """Start each sampled pixel at its sample, and mark only those as filled for `Action.SPREAD`."""

    def __post_init__(self) -> None:
        if self.links is not None and (self.links.dtype != np.uint8 or self.links.max() >= formats.CUT):
            raise InputError(f"link codes must be uint8, and under {formats.CUT}")


@dataclass(frozen=True)
class Readout:
    """Asks for the line processors of the finished surface, as its depth alone drives them."""

    threshold: int
    eta_shift: int = 0

    @property
    def level(self) -> Level:
        step = Step(self.threshold, action=Action.READ_LINES)
        return Level([step], Coupling(eta_shift=self.eta_shift))
