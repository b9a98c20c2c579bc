"""Simulates the time that a real serial line would take, for a virtual board."""

from collections import deque
from dataclasses import dataclass, field

from earlyvision_hdl.spec.packets import (
    BITS_PER_BYTE,
    COMMAND_BITS,
    HEADER_BYTES,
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

    def carry(self, data: bytes, ready: float) -> tuple[float, float]:
        start = max(ready, self.spans[-1][1]) if self.spans else ready
        self.spans.append((start, start + len(data) * BITS_PER_BYTE / self.baud))
        return self.spans[-1]


class LinkClock:
    """A transport and a clock for the driver. Every reply is the board's; only its moment is worked out.

    Bytes take their time at the board's baud rate, and replies `LATENCY_SECONDS` more. Requests wait in the
    packet FIFO while the board is sending, and are lost if it is full. A job runs for as long as its cycles
    take at the board's clock. The host's own work, and the board's on a packet, take no time.
    """

    def __init__(self, port: Transport) -> None:
        self._port, self._unframer = port, Unframer()
        self._identity = Identity.unpack(self._ask(Request(Command.IDENTIFY).pack(0))[HEADER_BYTES:])
        while self._status().memory == MemoryState.STARTING:  # a real one is ready long before a host is
            self._port.read()
        self._now = self._started = self._halts = 0.0
        self._up, self._down = _Wire(self._identity.baud), _Wire(self._identity.baud)
        self._queued: deque[tuple[float, int]] = (
            deque()
        )  # when each request leaves the packet FIFO, and its size
        self._replies: deque[tuple[float, bytes]] = deque()

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds

    def write(self, data: bytes) -> None:
        """Send `data`, which must be exactly one framed request."""
        [packet], (_, arrival) = Unframer().feed(data), self._up.carry(data, self._now)
        while self._queued and self._queued[0][0] <= arrival:
            self._queued.popleft()
        if len(packet) + sum(size for _, size in self._queued) > self._identity.fifo_bytes:
            return
        served = max(arrival, self._down.spans[-1][1]) if self._down.spans else arrival
        line = frame(self._serve(packet, served))
        _, sent = self._down.carry(line, served)
        self._queued.append((served, len(packet)))
        self._replies.append((sent + LATENCY_SECONDS, line))

    def read(self) -> bytes:
        if self._replies and self._replies[0][0] <= self._now + _READ_SECONDS:
            due, line = self._replies.popleft()
            self._now = max(self._now, due)
            return line
        self._now += _READ_SECONDS
        return b""

    def busy(self, since: float = 0.0) -> float:
        """Return the share of the time in which either direction carries a byte, from `since` on."""
        spans = sorted(span for wire in (self._up, self._down) for span in wire.spans if span[0] >= since)
        reached, idle = spans[0][0], 0.0
        for start, end in spans:
            idle, reached = idle + max(0, start - reached), max(reached, end)
        return 1 - idle / (reached - spans[0][0])

    def _serve(self, packet: bytes, when: float) -> bytes:
        command, reply = packet[0] % (1 << COMMAND_BITS), self._ask(packet)
        if command == Command.RUN and when >= self._halts:
            while (status := self._status()).job == JobState.RUNNING:
                self._port.read()  # a pause
            self._started, self._halts = when, when + status.cycles / self._identity.clock_hz
        if command == Command.STATUS and when < self._halts:
            done, cycles = (
                Status.unpack(reply[HEADER_BYTES:]),
                (when - self._started) * self._identity.clock_hz,
            )
            return (
                reply[:HEADER_BYTES] + Status(JobState.RUNNING, done.memory, done.token, int(cycles)).pack()
            )
        return reply

    def _status(self) -> Status:
        return Status.unpack(self._ask(Request(Command.STATUS).pack(0))[HEADER_BYTES:])

    def _ask(self, packet: bytes) -> bytes:
        self._port.write(frame(packet))
        while not (replies := self._unframer.feed(self._port.read())):
            pass
        return replies[0]
