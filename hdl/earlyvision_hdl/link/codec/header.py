"""A request's header, kept for its fields and for its replies."""

from contextlib import AbstractContextManager

from amaranth import Cat, Module, Signal, Value

from ...spec.job import WORD_BITS
from ...spec.packets import CODING_BITS, COMMAND_BITS
from ..packet_fifo import HEADER_WORDS


class Header:
    """Adds a shift register of words to a module. `word` is the one at its far end.

    To give the header out and still keep it, let it `take` each `word` again.
    """

    def __init__(self, m: Module) -> None:
        self._m = m
        self._words = Signal(HEADER_WORDS * WORD_BITS, name="header", reset_less=True)
        self._taken = Signal(range(HEADER_WORDS), name="header_words")
        self.word, self.tag = self._words[:WORD_BITS], self._words[WORD_BITS : 2 * WORD_BITS]
        self.coding = self.word[COMMAND_BITS : COMMAND_BITS + CODING_BITS]
        self.quiet, self.count = self.word[7], self.word[8:]
        self.address = self._words[2 * WORD_BITS :]

    def take(self, word: Value) -> AbstractContextManager[None]:
        """Shift `word` in, and return the `If` that holds when it completes the header."""
        self._m.d.sync += [
            self._words.eq(Cat(self._words[WORD_BITS:], word)),
            self._taken.eq(self._taken + 1),
        ]
        return self._m.If(self._taken == HEADER_WORDS - 1)
