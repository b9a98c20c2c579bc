"""The requests in flight. A board has three servers, and each answers its own *lane* in order.

So a reply shows that whatever went before it in that lane, and is still unanswered, has been lost.
"""

import secrets
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from earlyvision_hdl.spec.coding import BLOCK_WORDS
from earlyvision_hdl.spec.job import Coding
from earlyvision_hdl.spec.packets import (
    HEADER_BYTES,
    MAX_PACKET_BYTES,
    QUEUED_READS,
    READ_UNIT_WORDS,
    TAG_BITS,
    WORD_BYTES,
    Command,
    Request,
)

from .links import Link

_TAGS = 1 << TAG_BITS
_WORD = struct.Struct("<H")


@dataclass(slots=True)
class Pending:
    """A request that has yet to be answered in full."""

    request: Request
    owner: Any
    losses: int = 0
    tag: int = 0
    cost: int = 0
    """The bytes of the window that it takes."""
    blocks: int = 0
    """How many of a coded read's have arrived."""


Outcome = tuple[Pending, bytes | None, bool]
"""A request, its reply's payload or `None` if it is lost, and whether that is the last to be said of it."""


class Lane:
    probe: ClassVar[Request]
    """It does nothing but draw a reply, which shows what has been lost."""

    def __init__(self) -> None:
        self.pending: dict[bytes, Pending] = {}  # by header, in the order sent
        self.held = 0
        self._tag = secrets.randbits(TAG_BITS)  # a board may still be answering a host that was killed

    def has_room(self, request: Request, link: Link) -> bool:
        raise NotImplementedError

    def enter(self, sent: Pending, *, more: bool) -> bytes:
        """Return the packet to send. It has a new tag each time. `more` says that another will follow it."""
        sent.tag = self._tag = (self._tag + 1) % _TAGS
        sent.cost, sent.blocks = self._cost(sent.request), 0
        packet = sent.request.pack(sent.tag, quiet=self._is_quiet(sent, more))
        self.pending[packet[:HEADER_BYTES]] = sent
        self.held += sent.cost
        return packet

    def settle(self, header: bytes, payload: bytes) -> Iterator[Outcome]:
        """Yield what a reply to the pending `header` says of each request."""
        for sent in self._take_before(header):
            yield sent, None, True
        yield self._take(header), payload, True

    def abandon(self) -> list[Pending]:
        return [self._take(header) for header in list(self.pending)]

    def _cost(self, request: Request) -> int:
        return HEADER_BYTES + len(request.payload)

    def _is_quiet(self, sent: Pending, more: bool) -> bool:
        return False

    def _take(self, header: bytes) -> Pending:
        sent = self.pending.pop(header)
        self.held -= sent.cost
        return sent

    def _take_before(self, header: bytes) -> Iterator[Pending]:
        while (oldest := next(iter(self.pending))) != header:
            yield self._take(oldest)


class PlainLane(Lane):
    """Every request that is not coded. While the board sends a reply, these wait in its packet FIFO."""

    probe = Request(Command.IDENTIFY)
    fifo_bytes = HEADER_BYTES

    _SPARE_BYTES = 256
    """Writes leave this much of the window free for other requests."""

    def has_room(self, request: Request, link: Link) -> bool:
        if not self.pending:
            return True
        held = sum(HEADER_BYTES + len(each.payload) for each in (request, *self._requests()))
        asking = [each for each in self._requests() if each.command != Command.WRITE]
        if request.command != Command.WRITE:
            return held <= self.fifo_bytes and sum(map(self._cost, asking)) < link.read_window
        # A board clears writes faster than the link brings them. Only longer replies make requests queue.
        return held + self._SPARE_BYTES <= (self.fifo_bytes if asking else link.write_window)

    def _requests(self) -> Iterator[Request]:
        return (sent.request for sent in self.pending.values())

    def _cost(self, request: Request) -> int:
        return HEADER_BYTES + request.count * WORD_BYTES


class WriteLane(Lane):
    """Coded writes. Most go quietly, and the streak in a later one's reply answers for them.

    A loss may mean that a switch has too small a buffer, so it halves the window, which then grows again.
    """

    probe = Request(Command.WRITE, coding=Coding.STEPS)

    _REPLIES_A_WINDOW = 4
    _MIN_WINDOW_BYTES = 2 * MAX_PACKET_BYTES

    def __init__(self) -> None:
        super().__init__()
        self._window = 1 << 30
        self._quiet_bytes = 0
        self._answered = False  # until then, a streak may reach back into the writes of an earlier host

    def has_room(self, request: Request, link: Link) -> bool:
        self._window = min(self._window, link.write_window)
        # With none but quiet ones in flight, no reply would come to make room.
        return self.held + self._cost(request) <= self._window or self.held <= self._quiet_bytes

    def settle(self, header: bytes, payload: bytes) -> Iterator[Outcome]:
        [streak], tag, lost = _WORD.unpack(payload), self.pending[header].tag, False
        for sent in self._take_before(header):
            served = self._answered and (tag - sent.tag) % _TAGS < streak
            lost |= not served
            yield sent, b"" if served else None, True
        self._answered = True
        self._window = max(
            self._MIN_WINDOW_BYTES, self._window // 2 if lost else self._window + MAX_PACKET_BYTES
        )
        yield self._take(header), b"", True

    def _is_quiet(self, sent: Pending, more: bool) -> bool:
        unanswered = self._quiet_bytes + sent.cost
        settled = self._answered and not sent.losses
        quiet = more and settled and unanswered < self._window // self._REPLIES_A_WINDOW
        self._quiet_bytes = unanswered if quiet else 0
        return quiet


class ReadLane(Lane):
    """Coded reads. Each reply needs those before it to be decoded, so a loss spoils the rest of its read."""

    probe = Request(Command.READ, coding=Coding.STEPS)

    _UNIT_BLOCKS = READ_UNIT_WORDS // BLOCK_WORDS
    _MIN_BYTES_A_WORD, _DECAY = 0.25, 0.9
    """The estimate of a code's length rises at once and decays slowly.

    That keeps few requests in flight when a void, which compresses well, gives way to real data.
    """

    def __init__(self) -> None:
        super().__init__()
        self._bytes_a_word = 1.0

    def has_room(self, request: Request, link: Link) -> bool:
        return self.held < link.read_window and len(self.pending) < QUEUED_READS * 3 // 4

    def settle(self, header: bytes, payload: bytes) -> Iterator[Outcome]:
        for earlier in self._take_before(header):
            yield self._remainder(earlier), None, True
        sent, [first], [end] = self.pending[header], _WORD.unpack_from(payload), _WORD.unpack(payload[-2:])
        last = end in (first, sent.request.count * self._UNIT_BLOCKS)
        if first == sent.blocks:
            sent.blocks = end
            if end > first:
                rate = len(payload) / ((end - first) * BLOCK_WORDS)
                self._bytes_a_word = max(self._MIN_BYTES_A_WORD, rate, self._DECAY * self._bytes_a_word)
            yield self._take(header) if last else sent, payload, last
        elif last:
            yield self._remainder(self._take(header)), None, True

    def abandon(self) -> list[Pending]:
        return [self._remainder(sent) for sent in super().abandon()]

    def _cost(self, request: Request) -> int:
        return HEADER_BYTES + int(request.count * READ_UNIT_WORDS * self._bytes_a_word)

    def _remainder(self, sent: Pending) -> Pending:
        if units := sent.blocks // self._UNIT_BLOCKS:
            asked = sent.request
            address, count = asked.argument + units * READ_UNIT_WORDS, asked.count - units
            sent.request, sent.losses = replace(asked, argument=address, count=count), 0
        return sent
