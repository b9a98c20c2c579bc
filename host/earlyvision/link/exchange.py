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
from earlyvision_hdl.spec.transport import Transport

ATTEMPTS = 10
"""How many times the requests are sent, within the timeout, while the board is silent."""
MAX_LOSSES = 40
"""How many times one request may be lost while later ones get through."""
WINDOW_BYTES = 8192
"""The bytes in flight each way. This covers a USB adapter's 16 ms of latency, and fits the system's buffers.
"""
_FIRST_CODE_BYTES, _MIN_CODE_BYTES, _CODE_DECAY = 1024, 256, 0.8
"""The estimate of a compressed reply's length rises at once and decays slowly.

That keeps few requests in flight when a void, which compresses well, gives way to real data.
"""
_SPARE_BYTES = 256
"""Writes leave this much of the window free for other requests."""
_NAP_SECONDS = 0.02

T = TypeVar("T")


class Clock(Protocol):
    """The `time` module, or a simulated line's own time."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


@dataclass
class Tally:
    """The bytes sent and received, including those that were lost or sent again."""

    sent: int = 0
    received: int = 0


@dataclass(frozen=True)
class Batch:
    """Requests that may be carried out in any order, after `delay` seconds."""

    requests: Iterable[Request]
    on_reply: Callable[[Request, bytes], None] = lambda *_: None
    """This is called once for each request, with the reply's payload, in the order of the replies."""
    delay: float = 0.0


Transaction = Generator[Batch, None, T]
"""Yields a batch, and goes on once all of it has been answered."""


class _Session:
    """A transaction, and how far its batch has got."""

    def __init__(self, transaction: Transaction[Any], tally: Tally) -> None:
        self.tally = tally
        self.finished = False
        self.result: Any = None
        self.due = 0.0
        self.unanswered = 0
        self.upcoming: Request | None = None
        self._transaction = transaction
        self._requests: Iterator[Request] = iter(())

    def catch_up(self, now: float) -> None:
        while not (self.upcoming or self.unanswered or self.finished):
            try:
                self.batch = next(self._transaction)
            except StopIteration as end:
                self.finished, self.result = True, end.value
            else:
                self._requests, self.due = iter(self.batch.requests), now + self.batch.delay
                self.upcoming = next(self._requests, None)

    def take(self) -> None:
        self.upcoming = next(self._requests, None)
        self.unanswered += 1


@dataclass
class _PendingRequest:
    """A request that has been sent and not yet answered."""

    request: Request
    session: _Session
    reply_bytes: int
    packet: bytes
    losses: int = 0


@dataclass
class Exchange:
    """Sends requests through a sliding window, and repeats those that get no reply.

    Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time.
    """

    transport: Transport
    name: str
    baud: int
    patience: float
    """How long the board may be silent, beyond the time that the bytes take on the line."""
    clock: Clock = time
    fifo_bytes: int = HEADER_BYTES
    requests_resent: int = 0
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Another thread can set this to make `run` fail."""

    def __post_init__(self) -> None:
        self._unframer = Unframer()
        self._answered = False
        self._tag = secrets.randbits(TAG_BITS)  # a board may still be answering a host that was killed
        self._code_bytes = _FIRST_CODE_BYTES
        self._pending: dict[bytes, _PendingRequest] = {}  # by header, in the order sent

    def run(self, *transactions: tuple[Transaction[Any], Tally]) -> list[Any]:
        """Run the transactions concurrently, and return their results. The first has priority."""
        sessions = [_Session(*transaction) for transaction in transactions]
        self._code_bytes = _FIRST_CODE_BYTES
        try:
            while not self.cancelled.is_set():
                while any([self._advance(session) for session in sessions]):  # noqa: C419  # advance every session
                    pass
                if self._pending:
                    for reply in self._await_replies():
                        self._settle(reply)
                elif dues := [session.due for session in sessions if not session.finished]:
                    self.clock.sleep(min(_NAP_SECONDS, max(0, min(dues) - self.clock.monotonic())))
                else:
                    return [session.result for session in sessions]
            raise DeviceError(f"the job on {self.name} was cancelled")
        finally:
            self._pending.clear()
            for transaction, _ in transactions:
                transaction.close()

    def _advance(self, session: _Session) -> bool:
        """Send the session's next request if it is due and the window has room, and say whether it went."""
        session.catch_up(self.clock.monotonic())
        if (request := session.upcoming) is None or session.due > self.clock.monotonic():
            return False
        tag = (self._tag + 1) % (1 << TAG_BITS)
        sent = _PendingRequest(request, session, self._reply_bytes(request), request.pack(tag))
        if not self._has_room(sent):
            return False
        self._tag = tag
        self._send(sent)
        session.take()
        return True

    def _reply_bytes(self, request: Request) -> int:
        if request.command != Command.READ:
            return HEADER_BYTES
        return HEADER_BYTES + (
            request.count * WORD_BYTES if request.coding == Coding.PLAIN else self._code_bytes
        )

    def _has_room(self, another: _PendingRequest) -> bool:
        pending = self._pending.values()
        held = sum(len(sent.packet) for sent in (*pending, another))
        asking = [sent for sent in pending if sent.request.command != Command.WRITE]
        if another.request.command != Command.WRITE:
            return held <= self.fifo_bytes and sum(sent.reply_bytes for sent in asking) < WINDOW_BYTES
        # A board clears writes faster than the line brings them. Only longer replies make requests queue.
        return held + _SPARE_BYTES <= (self.fifo_bytes if asking else WINDOW_BYTES)

    def _send(self, sent: _PendingRequest) -> None:
        self._pending[sent.packet[:HEADER_BYTES]] = sent
        data = bytes([FLAG]) + frame(sent.packet)  # the first flag ends any garbage
        self.transport.write(data)
        sent.session.tally.sent += len(data)

    def _resend(self, header: bytes) -> None:
        self.requests_resent += 1
        self._send(self._pending.pop(header))

    def _settle(self, reply: bytes) -> None:
        header, payload = reply[:HEADER_BYTES], reply[HEADER_BYTES:]
        if header not in self._pending:
            return
        # The board answers in order, so whatever was sent before this request is lost.
        while (oldest := next(iter(self._pending))) != header:
            self._pending[oldest].losses += 1
            if self._pending[oldest].losses > MAX_LOSSES:
                raise DeviceError(f"the line to {self.name} loses too much: try another cable")
            self._resend(oldest)
        sent = self._pending.pop(header)
        if sent.request.command == Command.READ and sent.request.coding != Coding.PLAIN:
            self._code_bytes = max(_MIN_CODE_BYTES, len(payload), int(_CODE_DECAY * self._code_bytes))
        sent.session.unanswered -= 1
        sent.session.batch.on_reply(sent.request, payload)

    def _await_replies(self) -> list[bytes]:
        """Return packets of which one or more answer a pending request. On a timeout, resend them all."""
        pending = self._pending
        max_bytes = 2 * sum(len(sent.packet) + sent.reply_bytes for sent in pending.values())
        timeout = self.patience / ATTEMPTS + max_bytes * BITS_PER_BYTE / self.baud
        tally, silences = next(iter(pending.values())).session.tally, 0
        # Damaged replies from a board that is known to be there are losses, and not silence.
        for attempt in range(MAX_LOSSES if self._answered else ATTEMPTS):
            if attempt:
                for header in list(pending):
                    self._resend(header)
            deadline, before = self.clock.monotonic() + timeout, tally.received
            while self.clock.monotonic() < deadline:
                data = self.transport.read()
                tally.received += len(data)
                replies = self._unframer.feed(data)
                if self.cancelled.is_set() or any(reply[:HEADER_BYTES] in pending for reply in replies):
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
