"""What every engine's job has in common, so that a device can run one without knowing its network."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

WORD_BITS = 16
"""The frame store is addressed in words of this width."""

MAX_STAGES = 64
"""A register map has room for this many stages."""

Words = NDArray[np.uint16]
ResultT_co = TypeVar("ResultT_co", covariant=True)


class Coding(IntEnum):
    """How each word is predicted as it crosses the link. `spec.coding` packs what the prediction leaves."""

    PLAIN = 0
    """The words are not coded."""
    STEPS = 1
    """By the word before it."""
    BYTES = 2
    """Each of its bytes by the byte before, which suits pictures."""
    SPARSE = 3
    """As 0. This coding is for writes only."""
    NIBBLES = 4
    """Each of its four nibbles as 0, which suits a guide's bond codes. It is for writes only."""
    SLOPES = 5
    """By the line through the two words before it, which suits smooth surfaces. It is for reads only."""
    PAIRS = 6
    """By the last word but one, which suits vectors. It is for reads only."""


@dataclass(frozen=True)
class Limits:
    """The size of an image's engine and frame store. It decides speed and frame size, never a result."""

    stages: int
    """The length of a lattice's chain, or the number of lanes in another engine."""
    line_width: int
    """The widest frame, in pixels; or the most points, or neurons."""
    memory_words: int
    origin: int = 0
    """The address of a job's first word. The frames of a sequence take the store's thirds in turn."""

    @property
    def address_bits(self) -> int:
        return (self.origin + self.memory_words - 1).bit_length()

    def lanes_for(self, engine: str, most: int, what: str) -> tuple[int, int]:
        """Check and return the lanes and the size of an engine that holds up to `most` of `what`."""
        if self.stages.bit_count() != 1 or not 2 <= self.line_width <= most:
            raise InputError(
                f"the {engine} engine has a power of two of lanes, for 2 to {most} {what}; "
                f"not {self.stages} for {self.line_width}"
            )
        return self.stages, self.line_width


@dataclass(frozen=True)
class Extent:
    """A run of words in the frame store."""

    address: int
    length: int

    def following(self, length: int) -> "Extent":
        return Extent(self.address + self.length, length)

    def last(self, length: int) -> "Extent":
        """Return the end of the run. A coarse level may lie there, since writing trails reading."""
        return Extent(self.address + self.length - length, length)


@dataclass(frozen=True)
class Program:
    """A job laid out in one device's frame store."""

    writes: Sequence[tuple[int, Words]]
    """What to store first: addresses, and the flat arrays that go there."""
    entry: int
    """The address of the sequencer's script, which is among the writes."""
    reads: Sequence[Extent]
    """Where the result lies once the script halts."""
    max_cycles: int
    """A generous bound on the run. A cycle counter that passes it belongs to a hung engine."""
    read_codings: Sequence[Coding] = ()
    """What suits each of the first `reads`, on a board that has a codec. The others are read as `STEPS`."""
    kept: Any = None
    """What it leaves in the frame store that the next job of a sequence may use, in the job's own terms."""


class Job(Protocol[ResultT_co]):
    """Integer frames, tables and a schedule for one engine."""

    engine: ClassVar[str]

    def compile(self, limits: Limits) -> Program:
        """Lay the job out for a device, or raise `InputError` if it does not fit."""

    def decode(self, reads: Sequence[Words]) -> ResultT_co:
        """Give the words of `Program.reads` their shapes."""


@runtime_checkable
class FollowingJob(Protocol):
    """A job that can use what the one before it left in the frame store."""

    def compile_after(self, previous: Program, limits: Limits) -> Program:
        """Lay the job out to run straight after `previous`, and to be uploaded while that runs."""
