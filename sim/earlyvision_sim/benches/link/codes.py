"""Coded requests and replies for benches, made by `spec.coding`."""

import struct

import numpy as np

from earlyvision_hdl.spec.coding import BLOCK_WORDS, MIN_MASKED_ZEROS, Blocks, to_residuals
from earlyvision_hdl.spec.job import WORD_BITS, Coding, Words
from earlyvision_hdl.spec.packets import LENGTH_BITS, WORD_BYTES, WRITE_UNIT_WORDS, Command, Request

_UNIT_BYTES = WRITE_UNIT_WORDS * WORD_BYTES


def every_block(seed: int) -> Words:
    """Return residuals of every width: with one zero too few for a mask, with just enough, and with many."""
    chance, blocks = np.random.default_rng(seed), [np.zeros(BLOCK_WORDS, int)]
    for width in range(1, WORD_BITS + 1):
        for zeros in (MIN_MASKED_ZEROS - 1, MIN_MASKED_ZEROS, chance.choice([0, 8, BLOCK_WORDS - 1])):
            block = chance.integers(1, 1 << width, BLOCK_WORDS)
            block[:zeros], block[-1] = 0, chance.choice([1 << width - 1, (1 << width) - 1])
            blocks.append(chance.permutation(block))
    return chance.permutation(blocks).ravel().astype(np.uint16)


def pack(residuals: Words) -> bytes:
    return Blocks(residuals).pack(np.array([0]))[0]


def write_of(
    address: int, length: int, code: bytes, coding: Coding, seed: int = 0, shift: int = 0
) -> Request:
    """Return the write that has this `code`, whatever it stands for."""
    payload = struct.pack("<HH", length | shift << LENGTH_BITS, seed) + code
    units = -(-len(payload) // _UNIT_BYTES)
    return Request(Command.WRITE, address, units, payload.ljust(units * _UNIT_BYTES, b"\xa5"), coding)


def coded_write(
    address: int, words: Words, coding: Coding, *, seed: int = 0, shift: int = 0, spare: int = 0
) -> Request:
    """Return the write of `words` that follow the word `seed`, with `spare` bytes after their code."""
    residuals = to_residuals(np.append(seed, words).astype(np.uint16), coding)[1:]
    return write_of(address, words.size, pack(residuals) + b"\xff" * spare, coding, seed, shift)


def split_reply(payload: bytes) -> tuple[int, bytes, int]:
    """Return the number of a reply's first block, its code, and the number of the block after its last."""
    first, end = struct.unpack("<HH", payload[:WORD_BYTES] + payload[-WORD_BYTES:])
    return first, payload[WORD_BYTES:-WORD_BYTES], end
