"""The lossless code in which words cross the link. `docs/reference/protocol.md` explains it.

Each word becomes a *residual*, which is small where the word was predicted well. A *block* of residuals is
packed at the width of its largest, and a block with several zeros leaves those out behind a mask. Bits are
packed from the low end of each byte. The functions here take whole planes, and do no work for each word.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .job import WORD_BITS, Coding, Words

BLOCK_WORDS = 16
WIDTH_BITS = 5
HEADER_BITS = WIDTH_BITS + 1
"""A block starts with the width of its residuals, and then with a flag that says whether a mask follows."""
MIN_MASKED_ZEROS, MIN_MASKED_WIDTH = 3, 2
"""A block has a mask if it has this many zeros and is this wide."""
MAX_BLOCK_BITS = HEADER_BITS + BLOCK_WORDS * WORD_BITS
MAX_BLOCKS = 128
"""The most in one reply."""

Counts = NDArray[np.intp]

_ALL = (1 << BLOCK_WORDS) - 1
_BYTES = np.arange(256)
_WORDS = np.arange(1 << WORD_BITS, dtype=np.uint16)
_WIDTHS = np.frexp(_WORDS)[1].astype(np.uint8)


def _fold(steps: NDArray[np.signedinteger]) -> NDArray[np.signedinteger]:
    """Number the steps 0, −1, 1, −2… from 0 up."""
    return steps << 1 ^ steps >> 8 * steps.itemsize - 1


def _weave(lanes: Sequence[NDArray[np.integer]]) -> Words:
    """Return words that take a bit from each of the `lanes` in turn. Such a word is small if they all are."""
    woven = np.zeros_like(_WORDS)
    for bit in range(WORD_BITS):
        woven |= (lanes[bit % len(lanes)] >> bit // len(lanes) & 1).astype(np.uint16) << bit
    return woven


_WOVEN = _weave([_fold((_WORDS >> shift).astype(np.int8)) for shift in (0, 8)])
_UNWOVEN = np.argsort(_WOVEN).astype(np.uint16)
_WOVEN_NIBBLES = _weave([_WORDS >> shift for shift in range(0, WORD_BITS, 4)])
"""This table is its own inverse."""


def _differences(values: NDArray[np.unsignedinteger], lag: int = 1) -> NDArray[np.unsignedinteger]:
    steps = values.copy()
    steps[lag:] -= values[:-lag]
    return steps


def to_residuals(words: Words, coding: Coding) -> Words:
    """The words before the first are taken to be 0."""
    if coding == Coding.BYTES:
        return _WOVEN.take(_differences(words.astype("<u2", copy=False).view(np.uint8)).view("<u2"))
    if coding == Coding.NIBBLES:
        return _WOVEN_NIBBLES.take(words)
    for lag in _LAGS[coding]:
        words = _differences(words, lag)
    return _fold(words.view(np.int16)).view(np.uint16)


def from_residuals(residuals: Words, coding: Coding) -> Words:
    """Undo `to_residuals`, for whole blocks."""
    if coding == Coding.BYTES:
        return np.cumsum(_UNWOVEN.take(residuals).astype("<u2").view(np.uint8), dtype=np.uint8).view("<u2")
    if coding == Coding.NIBBLES:
        return _WOVEN_NIBBLES.take(residuals)
    words: Words = (residuals >> 1 ^ -(residuals & 1)).view(np.uint16)
    for lag in _LAGS[coding]:
        for lane in range(lag):
            np.cumsum(words[lane::lag], out=words[lane::lag])
    return words


_LAGS = {Coding.SPARSE: (), Coding.STEPS: (1,), Coding.SLOPES: (1, 1), Coding.PAIRS: (2,)}
"""The differences that each coding takes, one after another."""


class Blocks:
    """Residuals, padded with zeros to whole blocks. `bits` is the length of each block's code."""

    def __init__(self, residuals: Words) -> None:
        self._values = np.concatenate([residuals, np.zeros(-residuals.size % BLOCK_WORDS, np.uint16)])
        ored = self._values.view(np.uint64)
        for _ in range(2):
            ored = ored[::2] | ored[1::2]
        ored |= ored >> 32
        self._widths = _WIDTHS.take((ored | ored >> 16).astype(np.uint16))

        masks = np.packbits(self._values != 0, bitorder="little").view("<u2")
        sparse = np.bitwise_count(masks) <= BLOCK_WORDS - MIN_MASKED_ZEROS
        self._masked = sparse & (self._widths >= MIN_MASKED_WIDTH)
        self._masks = np.where(self._masked, masks, np.uint16(_ALL))
        self.bits = _header_bits(self._masked) + self._widths * np.bitwise_count(self._masks).astype(np.intp)

    def pack(self, starts: Counts) -> list[bytes]:
        """Return a code of whole words for each run of blocks. `starts` has their first blocks, from 0 up."""
        padded = self.bits.copy()
        lengths = np.add.reduceat(padded, starts)
        padded[np.append(starts[1:], 0) - 1] += -lengths % WORD_BITS
        places = np.cumsum(padded) - padded

        # Neighbours join into pairs and then into fours, of up to 64 bits, so that few tokens need placing.
        tokens: NDArray[Any] = self._values
        sizes = _flags(self._masks) * self._widths.repeat(BLOCK_WORDS)
        for wider in (np.uint32, np.uint64):
            tokens = tokens[::2] | np.left_shift(tokens[1::2], sizes[::2], dtype=wider)
            sizes = sizes[::2] + sizes[1::2]
        headers = self._widths | self._masked * (1 | self._masks.astype(np.uint64) << 1) << WIDTH_BITS

        code = np.zeros((places[-1] + padded[-1]) // 64 + 2, "<u8")
        at = places
        columns = (tokens.reshape(places.size, -1).T, sizes.reshape(places.size, -1).T)
        for token, size in [(headers, _header_bits(self._masked)), *zip(*columns, strict=True)]:
            index, shift = at >> 6, (at & 63).astype(np.uint8)
            np.add.at(code, index, token << shift)
            np.add.at(code, index + 1, token >> 64 - shift)
            at = at + size
        data, edges = code.tobytes(), (np.append(places[starts], places[-1] + padded[-1]) // 8).tolist()
        return [data[start:end] for start, end in pairwise(edges)]


def unpack(codes: Sequence[bytes], blocks: Sequence[int]) -> Words:
    """Return the residuals of all the `codes`, of which each holds so many `blocks`."""
    data = np.frombuffer(b"".join([*codes, bytes(16)]), np.uint8)
    sizes, counts = np.array([len(code) for code in codes], np.intp), np.array(blocks, np.intp)
    # For each byte, the 32 bits from there on.
    windows = np.ndarray(data.size - 3, "<u4", data, strides=(1,)).copy()

    def read(places: NDArray[np.integer]) -> NDArray[np.uint32]:
        return windows.take(places >> 3, mode="clip") >> (places.astype(np.uint8) & 7)

    # Only a block's header says where the next one starts, so all the codes are walked in step.
    places = np.empty((counts.max(initial=0), counts.size), np.intp)
    at = 8 * (np.cumsum(sizes) - sizes)
    for row in places:
        row[:] = at
        header = read(at)
        kept = np.bitwise_count((header >> HEADER_BITS).astype(np.uint16))
        at = at + _BLOCK_BITS[header.astype(np.uint8), kept]
    starts = places.T[np.arange(len(places)) < counts[:, None]]

    headers = read(starts)
    widths, masked = (headers % (1 << WIDTH_BITS)).astype(np.uint8), headers >> WIDTH_BITS & 1 != 0
    masks = np.where(masked, (headers >> HEADER_BITS).astype(np.uint16), np.uint16(_ALL))
    residuals = np.empty((starts.size, BLOCK_WORDS), np.uint16)
    at, ones = starts + _header_bits(masked), ((np.uint32(1) << widths) - 1).astype(np.uint16)
    for word in range(BLOCK_WORDS):
        present = (masks >> word).astype(np.uint8) & 1
        residuals[:, word] = read(at).astype(np.uint16) & ones * present
        at += widths * present
    return residuals.ravel()


def _header_bits(masked: NDArray[np.bool_]) -> Counts:
    return HEADER_BITS + BLOCK_WORDS * masked.astype(np.intp)


def _flags(masks: Words) -> NDArray[np.uint8]:
    return np.unpackbits(masks.astype("<u2", copy=False).view(np.uint8), bitorder="little")


_MASKED = (_BYTES >> WIDTH_BITS & 1 != 0)[:, None]
_BLOCK_BITS = _header_bits(_MASKED) + (_BYTES % (1 << WIDTH_BITS))[:, None] * np.where(
    _MASKED, np.arange(BLOCK_WORDS + 1), BLOCK_WORDS
)
"""A block's length, by its first byte and by the number of ones where a mask would be."""
