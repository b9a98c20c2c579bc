"""The sequencer's language: a script in the frame store that sets an engine's registers and launches it."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .job import Extent, Words
from .registers import Entry, RegisterMap

COUNT_BITS = 14
"""An instruction is one word: the opcode in the top two bits, and a count below."""


class Opcode(IntEnum):
    HALT = 0
    """End the run. The unused opcode halts too."""
    SET = 1
    """The next word is a register address; the `count` words after it go to consecutive registers."""
    LAUNCH = 2
    """Start the engine, and wait until it is idle again."""


class Script:
    """Assembles a script. Writes to consecutive addresses share one instruction."""

    def __init__(self) -> None:
        self._words: list[int] = []
        self._open_set = 0
        """The index of the last `SET`."""
        self._next_address: int | None = None
        """The address that would continue it, unless a launch has come since."""

    def write(self, entry: Entry, value: Any = None, /, **fields: ArrayLike) -> None:
        """Give an entry of a register map its value, or its fields by name. Fields left out are 0."""
        self.set(entry.address, entry.words(value, **fields))

    def write_channels(self, registers: RegisterMap, /, **extents: Extent | None) -> None:
        """Give the channels that are named their extents, and leave all the others idle."""
        if unknown := extents.keys() - {channel.name for channel in registers.channels}:
            raise TypeError(f"{type(registers).__name__} has no channel {', '.join(sorted(unknown))}")
        for channel in registers.channels:
            self.write(channel, extents.get(channel.name))

    def set(self, address: int, values: Iterable[int]) -> None:
        """Write plain words to consecutive addresses."""
        words = list(values)
        if address != self._next_address:
            self._open_set = len(self._words)
            self._words += [Opcode.SET << COUNT_BITS, address]
        self._words[self._open_set] += len(words)
        self._words += words
        self._next_address = address + len(words)

    def launch(self) -> None:
        self._next_address = None
        self._words.append(Opcode.LAUNCH << COUNT_BITS)

    def assemble(self) -> Words:
        """Return the script so far, followed by a halt."""
        return np.array([*self._words, Opcode.HALT << COUNT_BITS], dtype=np.uint16)


class SparingScript(Script):
    """Leaves out each write that would not change its entry."""

    def __init__(self) -> None:
        super().__init__()
        self._held: dict[Entry, list[int]] = {}

    def write(self, entry: Entry, value: Any = None, /, **fields: ArrayLike) -> None:
        self.load({entry: entry.words(value, **fields)})

    def load(self, settings: Mapping[Entry, list[int]]) -> None:
        """Give some entries their words."""
        for entry, words in settings.items():
            if words != self._held.get(entry):
                self._held[entry] = words
                self.set(entry.address, words)
