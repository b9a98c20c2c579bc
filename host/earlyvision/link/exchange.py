"""Gets requests answered over a line that may lose or damage bytes, and keeps that line full."""

import secrets
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import Coding
from earlyvision_hdl.spec.packets import (
    BITS_PER_BYTE,
    FLAG,
    HEADER_BYTES,
    TAG_BITS,
    WORD_BYTES,
    Command,
    Request,
    Unframer,
    frame,
)

ATTEMPTS = 10
"""How often requests are sent into silence, within the line's patience."""
MOST_LOSSES = 40
"""How often one request may be lost while later ones get through."""
WINDOW_BYTES = 8192
"""In flight each way. It outlasts a USB adapter's 16 ms of latency, and an operating system can hold it."""
_FIRST_CODE_BYTES, _LEAST_CODE_BYTES, _CODE_DECAY = 1024, 256, 0.8
"""A coded reply's expected length rises at once and falls slowly, so few are in flight as a void ends."""
_SPARE_BYTES = 256
"""Writes leave so much of the window to other requests."""
_NAP_SECONDS = 0.02

T = TypeVar("T")


class Transport(Protocol):
    """A line to a board. Either method raises `DeviceError` if the line is gone."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """The bytes that have arrived. If there are none, wait some milliseconds for one."""


class Clock(Protocol):
    """The `time` module, or a simulated line's own time."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


@dataclass
class Tally:
    """Bytes on the line, with those that were lost or sent again."""

    sent: int = 0
    received: int = 0


@dataclass(frozen=True)
class Batch:
    """Requests that may be carried out in any order, after `delay` seconds."""

    requests: Iterable[Request]
    on_reply: Callable[[Request, bytes], None] = lambda *_: None
    """Called once for each, with its reply's payload, in the order in which the board gave those."""
    delay: float = 0.0


Talk = Generator[Batch, None, T]
"""Yields a batch, and goes on once all of it has been answered."""


class _Talker:
    """A talk, and how far its batch has got."""

    def __init__(self, talk: Talk[Any], tally: Tally) -> None:
        self.tally = tally
        self.finished = False
        self.result: Any = None
        self.due = 0.0
        self.unanswered = 0
        self.upcoming: Request | None = None
        self._talk = talk
        self._requests: Iterator[Request] = iter(())

    def catch_up(self, now: float) -> None:
        while not (self.upcoming or self.unanswered or self.finished):
            try:
                self.batch = next(self._talk)
            except StopIteration as end:
                self.finished, self.result = True, end.value
            else:
                self._requests, self.due = iter(self.batch.requests), now + self.batch.delay
                self.upcoming = next(self._requests, None)

    def take(self) -> None:
        self.upcoming = next(self._requests, None)
        self.unanswered += 1


@dataclass
class _Flight:
    """A request that has been sent and not yet answered."""

    request: Request
    talker: _Talker
    reply_bytes: int
    packet: bytes
    losses: int = 0


@dataclass
class Exchange:
    """Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time."""

    transport: Transport
    name: str
    baud: int
    patience: float
    """How long the board may be silent, beyond the time that the bytes take on the line."""
    clock: Clock = time
    inbox_bytes: int = HEADER_BYTES
    requests_resent: int = 0
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set by another thread, it ends `converse` with a failure."""

    def __post_init__(self) -> None:
        self._unframer = Unframer()
        self._answered = False
        self._tag = secrets.randbits(TAG_BITS)  # a board may still be answering a host that was killed
        self._code_bytes = _FIRST_CODE_BYTES
        self._flying: dict[bytes, _Flight] = {}  # by header, in the order sent

    def converse(self, *talks: tuple[Talk[Any], Tally]) -> list[Any]:
        """Hold the talks all at once, and return what they return. The first has the right of way."""
        talkers = [_Talker(*talk) for talk in talks]
        self._code_bytes = _FIRST_CODE_BYTES
        try:
            while not self.cancelled.is_set():
                while any([self._advance(talker) for talker in talkers]):  # noqa: C419  # each has its turn
                    pass
                if self._flying:
                    for reply in self._await_replies():
                        self._settle(reply)
                elif dues := [talker.due for talker in talkers if not talker.finished]:
                    self.clock.sleep(min(_NAP_SECONDS, max(0, min(dues) - self.clock.monotonic())))
                else:
                    return [talker.result for talker in talkers]
            raise DeviceError(f"the job on {self.name} was cancelled")
        finally:
            self._flying.clear()
            for talk, _ in talks:
                talk.close()

    def _advance(self, talker: _Talker) -> bool:
        """Send its next request, if that is due and has room."""
        talker.catch_up(self.clock.monotonic())
        if (request := talker.upcoming) is None or talker.due > self.clock.monotonic():
            return False
        tag = (self._tag + 1) % (1 << TAG_BITS)
        flight = _Flight(request, talker, self._reply_bytes(request), request.pack(tag))
        if not self._has_room(flight):
            return False
        self._tag = tag
        self._send(flight)
        talker.take()
        return True

    def _reply_bytes(self, request: Request) -> int:
        if request.command != Command.READ:
            return HEADER_BYTES
        return HEADER_BYTES + (
            request.count * WORD_BYTES if request.coding == Coding.PLAIN else self._code_bytes
        )

    def _has_room(self, another: _Flight) -> bool:
        flying = self._flying.values()
        held = sum(len(flight.packet) for flight in (*flying, another))
        asking = [flight for flight in flying if flight.request.command != Command.WRITE]
        if another.request.command != Command.WRITE:
            return held <= self.inbox_bytes and sum(flight.reply_bytes for flight in asking) < WINDOW_BYTES
        # A board clears writes faster than the line brings them. Only longer replies make requests queue.
        return held + _SPARE_BYTES <= (self.inbox_bytes if asking else WINDOW_BYTES)

    def _send(self, flight: _Flight) -> None:
        self._flying[flight.packet[:HEADER_BYTES]] = flight
        data = bytes([FLAG]) + frame(flight.packet)  # the first flag ends any garbage
        self.transport.write(data)
        flight.talker.tally.sent += len(data)

    def _resend(self, header: bytes) -> None:
        self.requests_resent += 1
        self._send(self._flying.pop(header))

    def _settle(self, reply: bytes) -> None:
        header, payload = reply[:HEADER_BYTES], reply[HEADER_BYTES:]
        if header not in self._flying:
            return
        # The board answers in order, so whatever was sent before this request is lost.
        while (oldest := next(iter(self._flying))) != header:
            self._flying[oldest].losses += 1
            if self._flying[oldest].losses > MOST_LOSSES:
                raise DeviceError(f"the line to {self.name} loses too much: try another cable")
            self._resend(oldest)
        flight = self._flying.pop(header)
        if flight.request.command == Command.READ and flight.request.coding != Coding.PLAIN:
            self._code_bytes = max(_LEAST_CODE_BYTES, len(payload), int(_CODE_DECAY * self._code_bytes))
        flight.talker.unanswered -= 1
        flight.talker.batch.on_reply(flight.request, payload)

    def _await_replies(self) -> list[bytes]:
        """Packets of which one at least answers a request in flight. Silence has them all sent again."""
        flying = self._flying
        most_bytes = 2 * sum(len(flight.packet) + flight.reply_bytes for flight in flying.values())
        timeout = self.patience / ATTEMPTS + most_bytes * BITS_PER_BYTE / self.baud
        tally, silences = next(iter(flying.values())).talker.tally, 0
        # Damaged replies from a board that is known to be there are losses, and not silence.
        for attempt in range(MOST_LOSSES if self._answered else ATTEMPTS):
            if attempt:
                for header in list(flying):
                    self._resend(header)
            deadline, before = self.clock.monotonic() + timeout, tally.received
            while self.clock.monotonic() < deadline:
                data = self.transport.read()
                tally.received += len(data)
                replies = self._unframer.feed(data)
                if self.cancelled.is_set() or any(reply[:HEADER_BYTES] in flying for reply in replies):
                    self._answered = True
                    return replies
            if (silences := silences + (tally.received == before)) == ATTEMPTS:
                break
        if self._answered:
            raise DeviceError(
                f"{self.name} has stopped answering, or its line loses too much: check the cable"
            )
        if silences < ATTEMPTS:
            raise DeviceError(
                f"{self.name} sends bytes but no reply at {self.baud} baud: "
                "check the cable, and that the board holds an earlyvision image for that rate"
            )
        raise DeviceError(
            f"{self.name} does not answer at {self.baud} baud: "
            "check the port and the cable, and that the board holds an earlyvision image"
        )
