"""Simulates the time that a real serial line would take, for a virtual board."""

import math
from collections import deque
from dataclasses import dataclass, field

from earlyvision_hdl.spec.coding import BLOCK_WORDS
from earlyvision_hdl.spec.packets import (
    BITS_PER_BYTE,
    CODED_READS,
    CODED_WRITES,
    HEADER_BYTES,
    QUIET,
    READ_UNIT_WORDS,
    WORD_BYTES,
    Command,
    Identity,
    JobState,
    MemoryState,
    Request,
    Status,
    Unframer,
    frame,
)
from earlyvision_hdl.spec.transport import Transport

LATENCY_SECONDS = 0.016
"""The time for which a USB adapter holds back a reply."""
_READ_SECONDS = 0.02


@dataclass
class _Wire:
    """One direction of the line."""

    baud: int
    spans: list[tuple[float, float]] = field(default_factory=list)

    @property
    def free(self) -> float:
        return self.spans[-1][1] if self.spans else 0.0

    def carry(self, data: bytes, ready: float) -> tuple[float, float]:
        start = max(ready, self.free)
        self.spans.append((start, start + len(data) * BITS_PER_BYTE / self.baud))
        return self.spans[-1]


@dataclass
class _Reply:
    line: bytes
    ready: float
    sent: float = math.inf


class LinkClock:
    """A transport and a clock for the driver. Every reply is the board's; only its moment is worked out.

    Bytes take their time at the board's baud rate, and replies `LATENCY_SECONDS` more. Those to coded reads
    give way to the others. Any other request waits in the packet FIFO while its server has a reply to send,
    and is lost if the FIFO is full. A job runs for as long as its cycles take at the board's clock. The
    host's own work, and the board's on a packet, take no time.
    """

    def __init__(self, port: Transport) -> None:
        self._port, self._unframer = port, Unframer()
        self._identity = Identity.unpack(self._ask(Request(Command.IDENTIFY).pack(0))[0][HEADER_BYTES:])
        while self._status().memory == MemoryState.STARTING:  # a real one is ready long before a host is
            self._port.read()
        self._now = self._started = self._halts = 0.0
        self._up, self._down = _Wire(self._identity.baud), _Wire(self._identity.baud)
        # Each request in the packet FIFO has its size, and the reply that it waits for.
        self._queued: deque[tuple[int, _Reply | None]] = deque()
        self._unsent: dict[str, deque[_Reply]] = {server: deque() for server in ("plain", "write", "read")}
        self._sent: deque[_Reply] = deque()

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds

    def write(self, data: bytes) -> None:
        """Send `data`, which must be exactly one framed request."""
        [packet], (_, arrival) = Unframer().feed(data), self._up.carry(data, self._now)
        while self._send_next(arrival):
            pass
        while self._queued and not ((awaited := self._queued[0][1]) and awaited.sent > arrival):
            self._queued.popleft()
        if len(packet) + sum(size for size, _ in self._queued) > self._identity.fifo_bytes:
            return
        server = "read" if packet[0] in CODED_READS else "write" if packet[0] in CODED_WRITES else "plain"
        unsent = self._unsent[server]
        self._queued.append((len(packet), unsent[-1] if unsent and server != "read" else None))
        unsent.extend(_Reply(frame(reply), arrival) for reply in self._serve(packet, arrival))

    def read(self) -> bytes:
        deadline = self._now + _READ_SECONDS
        if not self._sent:
            self._send_next(deadline - LATENCY_SECONDS)
        if self._sent and (due := self._sent[0].sent + LATENCY_SECONDS) <= deadline:
            self._now = max(self._now, due)
            return self._sent.popleft().line
        self._now = deadline
        return b""

    def busy(self, since: float = 0.0) -> float:
        """Return the share of the time in which either direction carries a byte, from `since` on."""
        spans = sorted(span for wire in (self._up, self._down) for span in wire.spans if span[0] >= since)
        reached, idle = spans[0][0], 0.0
        for start, end in spans:
            idle, reached = idle + max(0, start - reached), max(reached, end)
        return 1 - idle / (reached - spans[0][0])

    def _send_next(self, by: float) -> bool:
        """Put the next reply on the line if it starts `by` that time, and say whether it does."""
        starts = {name: max(self._down.free, each[0].ready) for name, each in self._unsent.items() if each}
        if min(starts.values(), default=math.inf) > by:
            return False
        server = min(starts, key=starts.__getitem__)
        reply = self._unsent[server].popleft()
        _, reply.sent = self._down.carry(reply.line, reply.ready)
        self._sent.append(reply)
        return True

    def _serve(self, packet: bytes, when: float) -> list[bytes]:
        replies = self._ask(packet)
        if packet[0] == Command.RUN and when >= self._halts:
            while (status := self._status()).job == JobState.RUNNING:
                self._port.read()  # a pause
            self._started, self._halts = when, when + status.cycles / self._identity.clock_hz
        if packet[0] == Command.STATUS and when < self._halts:
            done = Status.unpack(replies[0][HEADER_BYTES:])
            cycles = int((when - self._started) * self._identity.clock_hz)
            return [packet[:HEADER_BYTES] + Status(JobState.RUNNING, done.memory, done.token, cycles).pack()]
        return replies

    def _status(self) -> Status:
        return Status.unpack(self._ask(Request(Command.STATUS).pack(0))[0][HEADER_BYTES:])

    def _ask(self, packet: bytes) -> list[bytes]:
        """Return all the replies to a request."""
        self._port.write(frame(packet))
        replies: list[bytes] = []
        while not _is_answered(packet, replies):
            replies += self._unframer.feed(self._port.read())
        return replies


def _is_answered(packet: bytes, replies: list[bytes]) -> bool:
    if replies and packet[0] in CODED_READS:
        blocks = int.from_bytes(replies[-1][-WORD_BYTES:], "little")
        return blocks * BLOCK_WORDS == packet[1] * READ_UNIT_WORDS
    return bool(replies or packet[0] & QUIET)
