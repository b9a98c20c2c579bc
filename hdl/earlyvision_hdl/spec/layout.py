"""Lays a job's planes and its script out in the frame store."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import FrameSizeError, InputError
from .formats import Format
from .job import Coding, Extent, Limits, Program, Words
from .script import Script

SIDE = Format(16)
"""A frame's width or height in a register."""

_CYCLES_A_SCRIPT_WORD = 100


def pack_bytes(values: NDArray[np.uint8]) -> Words:
    """Pack bytes two to a word, low byte first."""
    return np.pad(values.ravel(), (0, values.size % 2)).view("<u2").astype(np.uint16)


class Layout:
    """Hands out the frame store from its origin up, and gathers what the host must write there."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._used = 0
        self._writes: list[tuple[int, Words]] = []

    def check_frame(self, height: int, width: int) -> None:
        if width > self._limits.line_width or height > SIDE.highest:
            raise FrameSizeError(
                f"the frame is {width}×{height}, but this device takes up to {self._limits.line_width} "
                f"columns and {SIDE.highest} rows: crop or shrink it, or use an image with longer lines"
            )

    def reserve(self, length: int) -> Extent:
        self._used += length
        return Extent(self._limits.origin + self._used - length, length)

    def store(self, words: Words, room: int = 0) -> Extent:
        """Return an extent that starts with `words`, and has `room` for more after them."""
        extent = self.reserve(words.size + room)
        self._writes.append((extent.address, words.ravel()))
        return extent

    def finish(
        self, script: Script, reads: Sequence[Extent], engine_cycles: int, codings: Sequence[Coding] = ()
    ) -> Program:
        """Store the script last. `engine_cycles` bounds the time of all its launches."""
        code = self.store(script.assemble())
        if self._used > self._limits.memory_words:
            raise InputError(
                f"the job needs {2 * self._used:,} bytes of frame store, but this device has "
                f"{2 * self._limits.memory_words:,}: crop or shrink the input, or use a larger board"
            )
        max_cycles = engine_cycles + _CYCLES_A_SCRIPT_WORD * code.length
        return Program(self._writes, code.address, reads, max_cycles, codings)
