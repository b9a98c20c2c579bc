"""A flow job and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..errors import InputError
from ..job import Limits, Program, Words
from ..raster import halved
from . import formats
from .plan import MAX_LEVELS, Level, Outlines
from .program import compile_program
from .search import BLOCK_BITS


@dataclass(frozen=True)
class FlowResult:
    flow: NDArray[np.int16]
    """The flow from the first frame to the second, H×W×2, with u to the right and v down."""
    confidence: NDArray[np.uint8]
    """For each pixel, the confidence that the job's last search gave to its block."""
    lines: NDArray[np.uint8] | None
    """The line processors of each pixel's north bond and west bond, from 0 to `LINE_FULL`: 2×H×W."""


@dataclass(frozen=True)
class FlowJob:
    engine: ClassVar[str] = "flow"

    frames: NDArray[np.uint8]
    """The two grey frames, 2×H×W."""
    levels: Sequence[Level]
    """The pyramid, finest first. The coarsest starts from no flow, each other from twice the last one's."""
    outlines: Outlines | None = None
    """If this is given, the result also has the line processors."""
    strip_width: int = formats.LATTICE_WIDTH
    """The widest strip that goes through the chains. It decides the speed, and never the result."""

    def __post_init__(self) -> None:
        if self.frames.shape[:-2] != (2,) or self.frames.dtype != np.uint8 or not self.frames.size:
            raise InputError("frames must be a uint8 array of two frames, of at least one pixel")
        if len(self.levels) > MAX_LEVELS:
            raise InputError(f"a job has {MAX_LEVELS} levels at most, not {len(self.levels)}")
        if self._searched_levels[:1] in ([], [0]):
            raise InputError("a job needs a search, and has room for none at level 0")
        for number, level in enumerate(self.levels):
            if not 1 <= level.reach <= (most := formats.greatest_reach(halved(self._shape, number)[1])):
                raise InputError(f"the reach of level {number} must be from 1 to {most}, not {level.reach}")

    @property
    def _shape(self) -> tuple[int, int]:
        return self.frames.shape[1], self.frames.shape[2]

    @property
    def _searched_levels(self) -> list[int]:
        return [n for n, level in enumerate(self.levels) if any(each.search for each in level.rounds)]

    def compile(self, limits: Limits) -> Program:
        return self.compile_after(None, limits)

    def compile_after(self, previous: Program | None, limits: Limits) -> Program:
        """If `previous` had the first frame as its second, that is neither sent nor halved again."""
        return compile_program(self.frames, self.levels, self.outlines, self.strip_width, limits, previous)

    def decode(self, reads: Sequence[Words]) -> FlowResult:
        height, width = self._shape
        block_bits = self._searched_levels[0] + BLOCK_BITS
        blocks = reads[1].astype(np.uint8).reshape(halved(self._shape, block_bits))
        confidence = blocks.repeat(1 << block_bits, 1).repeat(1 << block_bits, 0)[:height, :width]
        lines = None
        if self.outlines:
            west, north = np.divmod(reads[2].astype(np.uint8), 1 << lattice.LINE.bits)
            lines = np.reshape([north, west], (2, height, width))
        return FlowResult(reads[0].view(np.int16).reshape(height, width, 2), confidence, lines)
