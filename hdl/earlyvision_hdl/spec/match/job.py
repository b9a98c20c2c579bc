"""The match engine's two jobs, and their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..job import Limits, Program, Words
from . import formats
from .plan import Frame, Phase, Points, Shapes, check_points
from .program import compile_match, compile_structure


@dataclass(frozen=True)
class MatchResult:
    """Each is N×`SLOTS`, with a row for each point of the first set. An empty slot has a strength of 0."""

    partners: NDArray[np.uint8]
    strengths: NDArray[np.uint8]

    @classmethod
    def unpack(cls, words: Words) -> "MatchResult":
        strengths, partners = np.divmod(words.reshape(-1, formats.SLOTS), 1 << formats.SLOT["partner"].bits)
        return cls(partners.astype(np.uint8), strengths.astype(np.uint8))

    @property
    def predecessors(self) -> NDArray[np.int64]:
        """Return each point's partner in the last slot whose strength is ½ or more, or −1."""
        predecessors = np.full(len(self.partners), -1)
        for partners, strengths in zip(self.partners.T, self.strengths.T, strict=True):
            predecessors = np.where(strengths.view(np.int8) < 0, partners, predecessors)
        return predecessors


@dataclass(frozen=True)
class MatchJob:
    engine: ClassVar[str] = "match"

    first: Points
    second: Points
    phases: Sequence[Phase]
    shapes: Shapes | None = None

    def __post_init__(self) -> None:
        check_points(self.first)
        check_points(self.second)
        if not self.phases or self.phases[0].bonus_shift is not None:
            raise InputError("a job must begin with a phase that needs no matches")
        if self.shapes is None:
            if any(phase.bonus_shift is not None for phase in self.phases):
                raise InputError("bonuses need the sets' shapes")
        elif (self.shapes.first.shape, self.shapes.second.shape) != (self.first.shape, self.second.shape):
            raise InputError("the shapes must have the sets' points")

    def compile(self, limits: Limits) -> Program:
        return compile_match(self.first, self.second, self.phases, self.shapes, limits)

    def decode(self, reads: Sequence[Words]) -> MatchResult:
        return MatchResult.unpack(reads[0])


@dataclass(frozen=True)
class StructureResult:
    """Each has an entry for each point of each frame, in turn."""

    depths: NDArray[np.int16]
    predecessors: NDArray[np.int64]
    """The point's index in the frame before, or −1."""


@dataclass(frozen=True)
class StructureJob:
    engine: ClassVar[str] = "match"

    frames: Sequence[Frame]
    sweeps: int
    gain: int
    phase: Phase | None = None
    """How a frame without predecessors is matched to the predictions from the frame before."""

    def __post_init__(self) -> None:
        if not self.frames or self.frames[0].predecessors is None or self.frames[0].predecessors.max() >= 0:
            raise InputError("a job must begin with a frame whose predecessors are all −1")
        for before, frame in pairwise(self.frames):
            if frame.predecessors is None and self.phase is None:
                raise InputError("a frame without predecessors needs a phase")
            if frame.predecessors is not None and frame.predecessors.max() >= len(before.points):
                raise InputError("a predecessor is no point of the frame before")
        formats.SWEEPS.check(self.sweeps - 1, "the number of sweeps, less one")
        formats.GAIN.check(self.gain, "the gain")

    def compile(self, limits: Limits) -> Program:
        return compile_structure(self.frames, self.sweeps, self.gain, self.phase, limits)

    def decode(self, reads: Sequence[Words]) -> StructureResult:
        """The second read has the reports of only those frames that had no predecessors."""
        found = iter(MatchResult.unpack(reads[1]).predecessors)
        predecessors = [
            [next(found) for _ in frame.points] if frame.predecessors is None else frame.predecessors
            for frame in self.frames
        ]
        return StructureResult(reads[0].view(np.int16), np.concatenate(predecessors))
