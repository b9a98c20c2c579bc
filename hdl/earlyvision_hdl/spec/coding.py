"""The lossless codes in which words may cross the line. `docs/reference/protocol.md` explains them.

A code is a string of hexadecimal digits, high digit of a byte first. Each token is an opcode digit, and as
many more digits as that opcode takes. A token that the packet leaves unfinished means nothing.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from .job import WORD_BITS, Coding, Words

DIGIT_BITS = 4
WORD_DIGITS = WORD_BITS // DIGIT_BITS
PADDING = 0xF
"""The digit that pads a code to whole words. Three of them finish no word in any coding."""


class Kind(IntEnum):
    """What a token's number means."""

    REPEAT = 0
    """The number counts words whose step is 0."""
    GAP = 1
    """The number counts words of 0, which later steps pass over."""
    STEP = 2
    """The number is one word's step from the one before: 1, 2, 3… stand for −1, 1, −2… Words wrap."""


@dataclass(frozen=True)
class Form:
    """Consecutive numbers of one kind, on consecutive opcodes."""

    kind: Kind
    digits: int
    """The number of digits after the opcode."""
    opcode: int
    least: int
    most: int

    @property
    def offset(self) -> int:
        """A token, read as one hexadecimal number, is its own number plus this."""
        return (self.opcode << DIGIT_BITS * self.digits) - self.least


def _forms(*rows: tuple[Kind, int, int]) -> list[Form]:
    forms, most = [], dict.fromkeys(Kind, 0)
    for (kind, digits, opcodes), opcode in zip(
        rows, accumulate((row[2] for row in rows), initial=0), strict=False
    ):
        forms.append(
            Form(kind, digits, opcode, most[kind] + 1, most[kind] + (opcodes << DIGIT_BITS * digits))
        )
        most[kind] = forms[-1].most
    return forms


FORMS = _forms(  # kind, digits, and how many opcodes
    (Kind.REPEAT, 0, 2),
    (Kind.REPEAT, 1, 1),
    (Kind.GAP, 2, 1),
    (Kind.STEP, 0, 6),
    (Kind.STEP, 1, 3),
    (Kind.STEP, 2, 1),
    (Kind.STEP, 3, 1),
    (Kind.STEP, 4, 1),
)
OPCODE_FORMS = [[form for form in FORMS if form.opcode <= opcode][-1] for opcode in range(1 << DIGIT_BITS)]
LONGEST: dict[Kind, int] = {form.kind: form.most for form in FORMS if form.kind != Kind.STEP}
"""A longer run is cut into runs of this length, and a last one."""

BOND_ESCAPE = PADDING
"""In `Coding.BONDS`, a byte follows in two digits. Any other opcode is a byte, as two bits of each half."""

_TOKEN = re.compile("|".join(f"{code:x}.{{{form.digits}}}" for code, form in enumerate(OPCODE_FORMS)) + "|.+")
_KINDS, _DIGITS, _OFFSETS = np.array([(form.kind, form.digits, form.offset) for form in OPCODE_FORMS]).T

Numbers = NDArray[np.int64]


def encode(words: Words, coding: Coding) -> bytes:
    """Return a packet's payload. The word before the first is taken to be 0."""
    if coding == Coding.PLAIN:
        return words.astype("<u2").tobytes()
    _, tokens, lengths = _tokens(words, coding)
    places = np.repeat(np.cumsum(lengths), lengths) - np.arange(1, lengths.sum() + 1)
    digits = np.repeat(tokens, lengths) >> DIGIT_BITS * places & 0xF
    digits = np.append(digits, [PADDING] * (-digits.size % WORD_DIGITS)).astype(np.uint8)
    return (digits[::2] << DIGIT_BITS | digits[1::2]).tobytes()


def costs(words: Words, coding: Coding) -> Numbers:
    """Return the number of digits that each word takes. A run's digits are charged to its first word."""
    if coding == Coding.PLAIN:
        return np.full(words.size, WORD_DIGITS)
    starts, _, lengths = _tokens(words, coding)
    return np.bincount(starts, lengths, words.size).astype(np.int64)


def decode(payload: bytes, coding: Coding) -> Words:
    """Return the words of a reply. Bonds are never read, and so have no decoder here."""
    if coding == Coding.PLAIN:
        return np.frombuffer(payload, "<u2")
    texts = _TOKEN.findall(payload.hex())
    if texts and len(texts[-1]) <= _DIGITS[int(texts[-1][0], 16)]:
        texts.pop()
    tokens = np.array([int(text, 16) for text in texts], np.int64)
    opcodes = tokens >> DIGIT_BITS * (np.fromiter(map(len, texts), np.int64) - 1)
    kinds, numbers = _KINDS[opcodes], (tokens - _OFFSETS[opcodes]).astype(np.uint16)
    counts = np.where(kinds == Kind.STEP, 1, numbers)
    words = np.repeat(np.where(kinds == Kind.STEP, numbers >> 1 ^ -(numbers & 1), 0), counts)
    stepped, lanes = np.flatnonzero(np.repeat(kinds != Kind.GAP, counts)), _lanes(coding)
    for lane in range(lanes):
        words[stepped[lane::lanes]] = np.cumsum(words[stepped[lane::lanes]], dtype=np.uint16)
    return words


def _lanes(coding: Coding) -> int:
    return 2 if coding == Coding.PAIRS else 1


def _tokens(words: Words, coding: Coding) -> tuple[Numbers, Numbers, Numbers]:
    """Return, for each token, the first word that it covers, its value and its length in digits."""
    if coding == Coding.BONDS:
        octets = words.astype("<u2").view(np.uint8).astype(np.int64)
        opcodes = np.where(octets & 0xCC, BOND_ESCAPE, octets >> 2 | octets & 3)
        escaped = opcodes == BOND_ESCAPE
        return np.arange(octets.size) // 2, np.where(escaped, opcodes << 8 | octets, opcodes), 1 + 2 * escaped

    lanes, steps = _lanes(coding), np.zeros(words.size, np.int16)
    stepped = (words != 0) | (coding == Coding.PAIRS)
    known = np.concatenate([np.zeros(lanes, np.uint16), words[stepped]])
    steps[stepped] = (known[lanes:] - known[:-lanes]).view(np.int16)
    kinds = np.where(steps != 0, Kind.STEP, np.where(stepped, Kind.REPEAT, Kind.GAP))

    places = np.arange(words.size)
    run_starts = np.maximum.accumulate(np.where(np.diff(kinds, prepend=-1) != 0, places, 0))
    starts = np.flatnonzero(
        (places - run_starts) % np.array([LONGEST.get(kind, 1) for kind in Kind])[kinds] == 0
    )
    kinds, folded = kinds[starts], (steps << 1 ^ steps >> WORD_BITS - 1).view(np.uint16)[starts]
    numbers = np.where(kinds == Kind.STEP, folded, np.diff(starts, append=words.size))

    firsts = [form.kind << WORD_BITS | form.least for form in FORMS]
    opcodes = np.array([form.opcode for form in FORMS])[np.digitize(kinds << WORD_BITS | numbers, firsts) - 1]
    return starts, numbers + _OFFSETS[opcodes], 1 + _DIGITS[opcodes]
