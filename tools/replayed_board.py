"""Plays a virtual board's recorded replies back in real time, so that a host can be timed at full rate.

A virtual board is hundreds of times slower than a real one, so it cannot show whether the host keeps up. This
stands in for timing only: it computes nothing, and its results are never used.
"""

import socket
import struct
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import get_context
from select import select

from earlyvision_hdl.spec.ethernet import BITS_PER_SECOND, MAX_DATAGRAM_BYTES, OVERHEAD_BYTES, unwrap, wrap
from earlyvision_hdl.spec.packets import (
    CODED_READS,
    CODED_WRITES,
    HEADER_BYTES,
    QUIET,
    Command,
    JobState,
    MemoryState,
    Status,
)

_LONGEST_STREAK = struct.pack("<H", 255)
_TICK_SECONDS = 0.0002
"""It wakes no more often than this, as a network card interrupts no more often."""


def _untagged(packet: bytes) -> bytes:
    return packet[:2] + packet[4:HEADER_BYTES]


@dataclass
class Recording:
    replies: dict[bytes, list[bytes]] = field(default_factory=dict)
    """The payloads of the latest replies to each read, and to the request for the identity."""
    cycles: int = 0
    clock_hz: int = 0

    def hear(self, datagram: bytes) -> list[bytes]:
        """Note a datagram from the board, and pass it on."""
        *_, packet = unwrap(datagram)
        key, payload = _untagged(packet), packet[HEADER_BYTES:]
        if packet[0] == Command.IDENTIFY or (packet[0] in CODED_READS and payload[:2] == bytes(2)):
            self.replies[key] = [payload]
        elif packet[0] in CODED_READS:
            self.replies[key].append(payload)
        return [datagram]


class _Board:
    """Each direction of the wire carries a frame at a time, and a job takes its recorded cycles."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._up_free = self._down_free = 0.0
        self._arrivals: deque[tuple[float, int, bytes]] = deque()
        self._short: deque[tuple[float, bytes]] = deque()
        self._long: deque[tuple[float, bytes]] = deque()
        self._sequence = self._token = 0
        self._started: float | None = None

    def take(self, datagram: bytes, now: float) -> None:
        _, sequence, packet = unwrap(datagram)
        self._up_free = max(self._up_free, now) + _wire_seconds(packet)
        self._arrivals.append((self._up_free, sequence, packet))

    def give(self, now: float) -> Iterator[bytes]:
        while self._arrivals and self._arrivals[0][0] <= now:
            when, self._sequence, packet = self._arrivals.popleft()
            replies = self._long if packet[0] in CODED_READS else self._short
            replies.extend((when, packet[:HEADER_BYTES] + payload) for payload in self._serve(packet, when))
        while waiting := [each for each in (self._short, self._long) if each]:
            replies = min(
                waiting, key=lambda each: max(self._down_free, each[0][0])
            )  # a short one wins a tie
            ready, reply = replies[0]
            if (sent := max(self._down_free, ready) + _wire_seconds(reply)) > now:
                return
            self._down_free = sent
            replies.popleft()
            yield wrap(self._sequence, int(sent * self._recording.clock_hz) % (1 << 32), reply)

    @property
    def busy(self) -> bool:
        return bool(self._arrivals or self._short or self._long)

    def _serve(self, packet: bytes, when: float) -> list[bytes]:
        opcode, recording = packet[0], self._recording
        if opcode in CODED_WRITES:
            return [] if opcode & QUIET else [_LONGEST_STREAK]
        if opcode in CODED_READS and not packet[1]:
            return [bytes(4)]
        if opcode in (Command.IDENTIFY, *CODED_READS):
            return recording.replies[_untagged(packet)]
        if opcode == Command.STATUS:
            cycles = 0 if self._started is None else int((when - self._started) * recording.clock_hz)
            ran = JobState.RUNNING if cycles < recording.cycles else JobState.DONE
            job = JobState.OPEN if self._started is None else ran
            return [Status(job, MemoryState.READY, self._token, min(cycles, recording.cycles)).pack()]
        if opcode == Command.ABORT:
            self._token = int.from_bytes(packet[4:6], "little")
        self._started = when if opcode == Command.RUN else None
        return [b""]


def _wire_seconds(packet: bytes) -> float:
    return 8 * (len(packet) + OVERHEAD_BYTES) / BITS_PER_SECOND


def _play(recording: Recording, port: socket.socket) -> None:
    board, host = _Board(recording), None
    port.setblocking(False)
    while True:
        if board.busy:
            time.sleep(_TICK_SECONDS)
        else:
            select([port], [], [])
        with suppress(BlockingIOError):
            while True:
                datagram, host = port.recvfrom(MAX_DATAGRAM_BYTES)
                board.take(datagram, time.monotonic())
        for datagram in board.give(time.monotonic()):
            port.sendto(datagram, host)


@contextmanager
def replay(recording: Recording) -> Iterator[tuple[socket.AddressFamily, tuple[str, int]]]:
    """Yield the route to a process that plays `recording`."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as port:
        port.bind(("127.0.0.1", 0))
        process = get_context("fork").Process(target=_play, args=(recording, port), daemon=True)
        process.start()
        try:
            yield socket.AF_INET, port.getsockname()
        finally:
            process.kill()
            process.join()
