"""What every engine's job has in common, so that a device can run one without knowing its network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

WORD_BITS = 16
"""The frame store is addressed in words of this width."""

MOST_STAGES = 64
"""Every engine's register map has room for this many."""

Words = NDArray[np.uint16]
ResultT_co = TypeVar("ResultT_co", covariant=True)


@dataclass(frozen=True)
class Limits:
    """The size of an image's engine and frame store. It decides speed and frame size, never a result."""

    stages: int
    """Of a lattice's chain. Other engines have so many lanes."""
    line_width: int
    """The widest frame, in pixels; or the most points, or neurons."""
    memory_words: int

    @property
    def address_bits(self) -> int:
        return (self.memory_words - 1).bit_length()


@dataclass(frozen=True)
class Extent:
    """A run of words in the frame store."""

    address: int
    length: int

    def following(self, length: int) -> "Extent":
        return Extent(self.address + self.length, length)


@dataclass(frozen=True)
class Program:
    """A job laid out in one device's frame store."""

    writes: Sequence[tuple[int, Words]]
    """What to store first: addresses, and the flat arrays that go there."""
    entry: int
    """The address of the sequencer's script, which is among the writes."""
    reads: Sequence[Extent]
    """Where the result lies once the script halts."""
    most_cycles: int
    """A generous bound on the run. A cycle counter that passes it belongs to a hung engine."""


class Job(Protocol[ResultT_co]):
    """Integer frames, tables and a schedule for one engine."""

    engine: ClassVar[str]

    def compile(self, limits: Limits) -> Program:
        """Lay the job out for a device, or raise `InputError` if it does not fit."""

    def decode(self, reads: Sequence[Words]) -> ResultT_co:
        """Give the words of `Program.reads` their shapes."""
