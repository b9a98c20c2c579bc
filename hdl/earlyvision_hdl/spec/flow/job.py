"""A flow job and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..job import Limits, Program, Words
from ..steps import unpack_lines
from .plan import Level
from .program import compile_program


@dataclass(frozen=True)
class FlowResult:
    flow: NDArray[np.int16]
    """The flow from the first frame to the second, H×W×2, with u to the right and v down."""
    lines: NDArray[np.uint8] | None
    """The line processors of each pixel's north bond and west bond, from 0 to `LINE_FULL`: 2×H×W."""


@dataclass(frozen=True)
class FlowJob:
    engine: ClassVar[str] = "flow"

    frames: NDArray[np.uint8]
    """The two grey frames, 2×H×W."""
    levels: Sequence[Level]
    """The pyramid, finest first. The coarsest starts from no flow, each other from twice the last one's."""
    line_threshold: int | None = None
    """If this is given, the result also has the line processors, at this threshold."""

    def __post_init__(self) -> None:
        if self.frames.shape[:-2] != (2,) or self.frames.dtype != np.uint8 or not self.frames.size:
            raise InputError("frames must be a uint8 array of two frames, of at least one pixel")
        if not self.levels:
            raise InputError("a job needs at least one level")

    @property
    def readout(self) -> Level | None:
        return None if self.line_threshold is None else self.levels[0].readout(self.line_threshold)

    def compile(self, limits: Limits) -> Program:
        return compile_program(self.frames, self.levels, self.readout, limits)

    def decode(self, reads: Sequence[Words]) -> FlowResult:
        shape = self.frames.shape[1:]
        lines = None if self.line_threshold is None else unpack_lines(reads[1], shape)
        return FlowResult(reads[0].view(np.int16).reshape(*shape, 2), lines)
