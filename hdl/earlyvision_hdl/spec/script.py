"""The sequencer's language: a script in the frame store that sets an engine's registers and launches it."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from .job import Words

COUNT_BITS = 14
"""An instruction is one word: the opcode in the top two bits, and a count below."""

REGISTER_ADDRESS_BITS = 9


class Opcode(IntEnum):
    HALT = 0
    """End the run. The unused opcode halts too."""
    SET = 1
    """The next word is a register address; the `count` words after it go to consecutive registers."""
    LAUNCH = 2
    """Start the engine, and wait until it is idle again."""


class Script:
    """Assembles a script."""

    def __init__(self) -> None:
        self._words: list[int] = []

    def set(self, register: int, values: Iterable[int]) -> None:
        """Write words to consecutive registers."""
        words = list(values)
        self._words += [Opcode.SET << COUNT_BITS | len(words), register, *words]

    def launch(self) -> None:
        self._words.append(Opcode.LAUNCH << COUNT_BITS)

    def assemble(self) -> Words:
        """The script so far, and a halt."""
        return np.array([*self._words, Opcode.HALT << COUNT_BITS], dtype=np.uint16)
