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
from ..raster import BOND, CUT
from .plan import Pass
from .program import compile_program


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
    bonds: NDArray[np.uint8] | None = None
    """The guide's codes for each pixel's north bond and west bond: 2×H×W."""

    def __post_init__(self) -> None:
        if self.samples.ndim != 2 or self.samples.dtype != np.uint16 or not self.samples.size:
            raise InputError("samples must be a two-dimensional uint16 array of at least one pixel")
        if self.bonds is not None and (
            self.bonds.shape != (2, *self.samples.shape) or self.bonds.max() >= CUT
        ):
            raise InputError(f"there must be two bond codes a pixel, each under {CUT}")
        if not self.passes or self.passes[0].field or not any(each.kept for each in self.passes):
            raise InputError("a job must begin with a pass over the depth, and keep at least one")
        STATE.check(self.background, "background")

    def compile(self, limits: Limits) -> Program:
        codes = (
            np.zeros_like(self.samples) if self.bonds is None else self.bonds[0] | self.bonds[1] << BOND.bits
        )
        return compile_program(np.dstack([self.samples, codes]), self.passes, self.background, limits)

    def decode(self, reads: Sequence[Words]) -> PlateResult:
        states, words = np.moveaxis(np.reshape(reads, (-1, *self.samples.shape, 2)), -1, 0)
        west, north = (words >> n * lattice.LINE.bits & lattice.LINE_FULL for n in range(2))
        return PlateResult(states, np.stack([north, west], axis=1).astype(np.uint8))
