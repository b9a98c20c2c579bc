"""A plate job and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..errors import InputError
from ..job import Limits, Program, Words
from ..lattice import STATE
from ..raster import CUT, Shape, halved
from .plan import Pass
from .program import compile_program
from .registers import Data


@dataclass(frozen=True)
class PlateResult:
    """Each has an entry for each pass that was `kept`."""

    states: NDArray[np.uint16]
    lines: NDArray[np.uint8]
    """The line processors of each pixel's north bond and west bond, from 0 to `LINE_FULL`: N×2×H×W."""


@dataclass(frozen=True)
class PlateJob:
    engine: ClassVar[str] = "plate"

    samples: NDArray[np.uint16]
    passes: Sequence[Pass]
    background: int
    """The state from which the depth starts. The slopes start at zero."""
    bonds: Sequence[NDArray[np.uint8]] | None = None
    """For each level from 0 up, the guide's codes for each pixel's north bond and west bond: 2×H×W."""

    def __post_init__(self) -> None:
        if self.samples.ndim != 2 or self.samples.dtype != np.uint16 or not self.samples.size:
            raise InputError("samples must be a two-dimensional uint16 array of at least one pixel")
        if not self.passes or self.passes[0].field or not any(each.kept for each in self.passes):
            raise InputError("a job must begin with a pass over the depth, and keep at least one")
        _check_levels(self.passes)
        if self.bonds is not None and (
            [codes.shape for codes in self.bonds] != [(2, *shape) for shape in self.shapes]
            or any(codes.dtype != np.uint8 or codes.max() >= CUT for codes in self.bonds)
        ):
            raise InputError(f"there must be two uint8 bond codes a pixel at each level, each under {CUT}")
        STATE.check(self.background, "background")

    @property
    def shapes(self) -> list[Shape]:
        """The shape of each level, from 0 up."""
        return [halved(self.samples.shape, level) for level in range(self.passes[0].level + 1)]

    def compile(self, limits: Limits) -> Program:
        return compile_program(self.samples, self.bonds, self.passes, self.background, limits)

    def decode(self, reads: Sequence[Words]) -> PlateResult:
        states, words = np.reshape(reads, (-1, 2, *self.samples.shape)).swapaxes(0, 1)
        west, north = (words >> n * lattice.LINE.bits & lattice.LINE_FULL for n in range(2))
        return PlateResult(states, np.stack([north, west], axis=1).astype(np.uint8))


def _check_levels(passes: Sequence[Pass]) -> None:
    levels = dict[Data, int]()
    for each in passes:
        if any(level - each.level not in (0, 1) for level in levels.values()):
            raise InputError("every field must be at a pass's own level, or at the one above it")
        levels[each.field] = each.level
        if levels[Data.SAMPLES] != each.level:
            raise InputError("each level must begin with a pass over the depth")
