"""Cuts runs of words into requests, and puts the replies together again."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np

from earlyvision_hdl.spec import coding
from earlyvision_hdl.spec.coding import BLOCK_WORDS, Blocks
from earlyvision_hdl.spec.ethernet import OVERHEAD_BYTES
from earlyvision_hdl.spec.job import Coding, Extent, Words
from earlyvision_hdl.spec.packets import (
    BURST_WORDS,
    HEADER_BYTES,
    LENGTH_BITS,
    MAX_PACKET_BYTES,
    MAX_WORDS,
    READ_UNIT_WORDS,
    SHIFT_BITS,
    WORD_BYTES,
    WRITE_CODINGS,
    WRITE_UNIT_WORDS,
    Command,
    Request,
)

_PLAIN_WORDS = MAX_WORDS // BURST_WORDS * BURST_WORDS
_MAX_WRITTEN_WORDS = (1 << LENGTH_BITS) - 1
_TWO_WORDS = struct.Struct("<HH")
_UNIT_BYTES = WRITE_UNIT_WORDS * WORD_BYTES
_CODE_BITS = 8 * (MAX_PACKET_BYTES - HEADER_BYTES - _TWO_WORDS.size)
_SAMPLE_RUNS, _SAMPLE_WORDS = 61, 128
"""A plane's coding is chosen on so many runs of words, spread evenly through it."""


def _plain_runs(address: int, length: int) -> Iterator[tuple[int, int]]:
    """Cut a run where a burst ends."""
    end = address + length
    while address < end:
        length = min(_PLAIN_WORDS - address % BURST_WORDS, end - address)
        yield address, length
        address += length


def plain_writes(address: int, words: Words) -> list[Request]:
    return [
        Request(Command.WRITE, at, length, words[at - address :][:length].astype("<u2").tobytes())
        for at, length in _plain_runs(address, words.size)
    ]


def coded_writes(address: int, words: Words, bytes_a_word: float) -> list[Request]:
    """Return writes in the shortest coding, each padded to take `bytes_a_word` of an Ethernet's time."""
    if not words.size:
        return []
    ones = int(np.bitwise_or.reduce(words)) | 1 << (1 << SHIFT_BITS) - 1
    shift = (ones & -ones).bit_length() - 1
    words = words >> np.uint16(shift) if shift else np.ascontiguousarray(words)
    sample = _sample(words)
    chosen = min(WRITE_CODINGS, key=lambda each: Blocks(coding.to_residuals(sample, each)).bits.sum())

    blocks = Blocks(coding.to_residuals(words, chosen))
    paceable = (MAX_PACKET_BYTES + OVERHEAD_BYTES) / bytes_a_word if bytes_a_word else _MAX_WRITTEN_WORDS
    most = int(min(paceable, _MAX_WRITTEN_WORDS)) // BLOCK_WORDS
    spent, starts = np.cumsum(np.append(0, blocks.bits)), [0]
    while starts[-1] < blocks.bits.size:
        full = int(spent.searchsorted(spent[starts[-1]] + _CODE_BITS, "right")) - 1
        starts.append(min(full, starts[-1] + most))

    requests = []
    for block, end, code in zip(starts, starts[1:], blocks.pack(np.array(starts[:-1])), strict=False):
        first = block * BLOCK_WORDS
        length = min(end * BLOCK_WORDS, words.size) - first
        payload = _TWO_WORDS.pack(length | shift << LENGTH_BITS, words[first - 1] if first else 0) + code
        paced = int(length * bytes_a_word) - OVERHEAD_BYTES - HEADER_BYTES
        units = -(-max(len(payload), paced) // _UNIT_BYTES)
        requests.append(
            Request(Command.WRITE, address + first, units, payload.ljust(units * _UNIT_BYTES), chosen)
        )
    return requests


def _sample(words: Words) -> Words:
    stride = words.size // _SAMPLE_RUNS
    if stride < _SAMPLE_WORDS:
        return words
    return words[: _SAMPLE_RUNS * stride].reshape(_SAMPLE_RUNS, stride)[:, :_SAMPLE_WORDS].ravel()


@dataclass
class _Run:
    """What one request has brought: plain words, or a code in several parts."""

    request: Request
    words: int = 0
    parts: list[bytes] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)


class Download:
    """The `requests` that read `extents`, and the replies to them, which may overlap and come in any order.

    Each extent is read in its coding, or as `STEPS` if it has none. With no `words_a_read`, all are plain.
    """

    def __init__(
        self, extents: Sequence[Extent], codings: Sequence[Coding], words_a_read: int | None
    ) -> None:
        self._extents = extents
        self._runs: list[_Run] = []
        self.refused = False
        """Whether the board could not read its memory."""
        self.requests: list[Request] = []
        for extent, chosen in zip(extents, chain(codings, repeat(Coding.STEPS)), strict=False):
            start, length = extent.address, extent.length
            if words_a_read is None:
                self.requests += [Request(Command.READ, *run) for run in _plain_runs(start, length)]
                continue
            for offset in range(0, length, words_a_read):  # the last may reach past the extent's end
                units = -(-min(words_a_read, length - offset) // READ_UNIT_WORDS)
                self.requests.append(Request(Command.READ, start + offset, units, coding=chosen))

    @property
    def words(self) -> int:
        """How many the requests ask for."""
        return sum(each.count * (READ_UNIT_WORDS if each.coding else 1) for each in self.requests)

    def store(self, request: Request, payload: bytes) -> int:
        """Keep a reply, and return how many words it has. Those to one request must be stored in order."""
        if request.coding == Coding.PLAIN:
            words = len(payload) // WORD_BYTES
            self._runs.append(_Run(request, words, [payload]))
        else:
            first, end = _TWO_WORDS.unpack(payload[:WORD_BYTES] + payload[-WORD_BYTES:])
            if first == 0:
                self._runs.append(_Run(request))
            run, words = self._runs[-1], (end - first) * BLOCK_WORDS
            run.words += words
            run.parts.append(payload[WORD_BYTES:-WORD_BYTES])
            run.blocks.append(end - first)
        self.refused |= not words
        return words

    def decode(self) -> list[Words]:
        """Return the words of each extent."""
        coded = [run for run in self._runs if run.blocks]
        residuals = coding.unpack(
            [part for run in coded for part in run.parts], [count for run in coded for count in run.blocks]
        )
        reads = [np.empty(extent.length, np.uint16) for extent in self._extents]
        for run in self._runs:
            if run.blocks:
                words, residuals = (
                    coding.from_residuals(residuals[: run.words], run.request.coding),
                    residuals[run.words :],
                )
            else:
                words = np.frombuffer(run.parts[0], "<u2")
            for extent, read in zip(self._extents, reads, strict=True):
                if 0 <= (offset := run.request.argument - extent.address) < extent.length:
                    read[offset : offset + run.words] = words[: extent.length - offset]
        return reads
