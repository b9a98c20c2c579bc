"""Cuts runs of words into requests, at block boundaries so that a board can move them in bursts."""

from collections.abc import Iterator, Sequence

import numpy as np

from earlyvision_hdl.spec import coding
from earlyvision_hdl.spec.job import Coding, Extent, Words
from earlyvision_hdl.spec.packets import BLOCK_WORDS, MAX_WORDS, WORD_BYTES, Command, Request

_PLAIN_WORDS = MAX_WORDS // BLOCK_WORDS * BLOCK_WORDS
_CODED_READ_WORDS = 1536
"""The words in one compressed read. Headers are then under 1%, and a reply still survives a lossy line."""
_CODED_WRITE_WORDS = 4096
"""The most words in one compressed write, so that no request keeps a board busy for long."""
_SPARE_DIGITS = 16
"""Room for a packet's first differences, which start from 0, and for a run that is split between packets."""


def writes(address: int, words: Words, *, coded: bool) -> Iterator[tuple[Request, int]]:
    """Yield write requests in the shortest coding, each with the number of words that it stores."""
    costs = {each: coding.costs(words, each) for each in (Coding if coded else [Coding.PLAIN])}
    chosen = min(costs, key=lambda each: costs[each].sum())
    spent, start = np.cumsum(np.append(0, costs[chosen])), 0
    while start < words.size:
        budget = spent[start] + MAX_WORDS * coding.WORD_DIGITS - _SPARE_DIGITS
        end = min(int(np.searchsorted(spent, budget, "right")) - 1, start + _CODED_WRITE_WORDS)
        if end < words.size:
            end -= (address + end) % BLOCK_WORDS
        payload = coding.encode(words[start:end], chosen)
        yield (
            Request(Command.WRITE, address + start, len(payload) // WORD_BYTES, payload, chosen),
            end - start,
        )
        start = end


def _reads(extent: Extent, chosen: Coding) -> Iterator[Request]:
    """Coded reads are of whole blocks, and so may reach past either end of `extent`."""
    address, end = extent.address, extent.address + extent.length
    if chosen != Coding.PLAIN:
        for first in range(address - address % BLOCK_WORDS, end, _CODED_READ_WORDS):
            yield Request(
                Command.READ, first, -(-min(_CODED_READ_WORDS, end - first) // BLOCK_WORDS), b"", chosen
            )
        return
    while address < end:
        length = min(_PLAIN_WORDS - address % BLOCK_WORDS, end - address)
        yield Request(Command.READ, address, length)
        address += length


class Download:
    """The `requests` that read `extents`, and the `reads` that their replies fill, in any order."""

    def __init__(self, extents: Sequence[Extent], chosen: Coding) -> None:
        self.reads = [np.empty(extent.length, np.uint16) for extent in extents]
        self.missing = sum(extent.length for extent in extents)
        self.requests: dict[Request, list[tuple[Words, int]]] = {}  # two extents may share their blocks
        for extent, words in zip(extents, self.reads, strict=True):
            for request in _reads(extent, chosen):
                self.requests.setdefault(request, []).append((words, request.argument - extent.address))

    def store(self, request: Request, payload: bytes) -> int:
        """Returns how many words are no longer missing. A board that cannot read its memory sends none."""
        decoded, before = coding.decode(payload, request.coding), self.missing
        for words, start in self.requests[request]:
            part = decoded[max(0, -start) : words.size - start]
            words[max(0, start) :][: part.size] = part
            self.missing -= part.size
        return before - self.missing
