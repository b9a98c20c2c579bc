"""Gets requests answered over a link that may lose them, and keeps that link full both ways."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.packets import HEADER_BYTES, Command, Request

from .lanes import Lane, Pending, PlainLane, ReadLane, WriteLane
from .links import Link

ATTEMPTS = 10
"""How many times a silent board is probed, at the least, before it is given up."""
MAX_LOSSES = 40
"""How many times one request may be lost while later ones get through."""
_NOISY_PATIENCE = 4
"""A board whose bytes keep coming is given so many times as long."""
_MIN_TIMEOUT, _LULL_DECAY = 0.03, 0.9
_NAP_SECONDS = 0.02

T = TypeVar("T")


class LinkError(DeviceError):
    """The link has failed, rather than the board behind it."""


class Clock(Protocol):
    """The `time` module, or a simulated line's own time."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


@dataclass
class Tally:
    """The bytes on the wire of some requests and their replies. Those sent again count again."""

    sent: int = 0
    received: int = 0


@dataclass(frozen=True)
class Batch:
    """Requests that may be carried out in any order, after `delay` seconds."""

    requests: Iterable[Request] = ()
    on_reply: Callable[[Request, bytes], None] = lambda *_: None
    """This is called with each reply's payload. A coded read has several, and may be asked again in part."""
    tally: Tally = field(default_factory=Tally)
    delay: float = 0.0
    until: Callable[[], object] = lambda: True
    """The batch lasts until this holds. If another thread makes it hold, it must set `Exchange.stirred`."""


Transaction = Generator[Batch, None, T]
"""Yields a batch, and goes on once all of it has been answered."""


class _Session:
    """A transaction, and how far its batch has got."""

    def __init__(self, transaction: Transaction[Any]) -> None:
        self.finished = False
        self.result: Any = None
        self.batch = Batch()
        self.due = 0.0
        self.unanswered = 0
        self.unsent: deque[Pending] = deque()
        self._transaction = transaction
        self._requests: Iterator[Request] = iter(())

    def catch_up(self, now: float) -> bool:
        """Go on to the next batch for as long as this one is over, and say whether it was."""
        moved = False
        while not (self.unanswered or self.finished) and self.batch.until():
            moved = True
            try:
                self.batch = next(self._transaction)
            except StopIteration as end:
                self.finished, self.result = True, end.value
            else:
                self._requests, self.due = iter(self.batch.requests), now + self.batch.delay
                self.draw()
        return moved

    def draw(self) -> None:
        if not self.unsent and (request := next(self._requests, None)):
            self.unsent.append(Pending(request, self))
            self.unanswered += 1


@dataclass
class _Watch:
    """When a lane was last answered and last probed."""

    lull: float
    """The longest that the lane has lately waited for a reply."""
    heard: float = 0.0
    asked: float = 0.0
    probes: int = 0


@dataclass
class Exchange:
    """Sends requests through sliding windows, and repeats those that are lost.

    Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time.
    """

    link: Link
    name: str
    patience: float
    """How long the board may be silent, beyond the time that the bytes take on the wire."""
    clock: Clock = time
    fall_back: Callable[[LinkError], Link] | None = None
    """If the link fails, this gives another, on which the transactions go on."""
    requests_resent: int = 0
    idle_seconds: float = 0.0
    """The CPU time spent in waking to find nothing, which only a simulated board is slow enough to cause."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Another thread can set this to make `run` fail."""
    stirred: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.plain = PlainLane()
        self._coded: dict[Command, Lane] = {Command.WRITE: WriteLane(), Command.READ: ReadLane()}
        self._watches = {lane: _Watch(self.patience) for lane in (self.plain, *self._coded.values())}
        self._answered = False
        self._last_byte = self._turn = 0.0  # when a byte last came, and when the sessions last had a turn
        self._closed, self._running = False, threading.RLock()

    def run(self, *transactions: Transaction[Any]) -> list[Any]:
        """Run the transactions concurrently, and return their results. The earlier have priority."""
        with self._running:
            return self._run(transactions)

    def close(self) -> None:
        """Make `run` fail from now on, and wait until no other thread is using the link."""
        self._closed = True
        if not sys.is_finalizing():  # by then the threads are frozen
            with self._running:
                pass

    def ask(self, request: Request) -> bytes:
        """Return the payload of the reply to one request."""
        replies: list[bytes] = []
        self.run(batch for batch in [Batch([request], lambda _, payload: replies.append(payload))])
        return replies[0]

    def _run(self, transactions: Sequence[Transaction[Any]]) -> list[Any]:
        sessions = [_Session(transaction) for transaction in transactions]
        try:
            while not self.cancelled.is_set():
                if self._closed:
                    raise DeviceError(f"{self.name} has been closed: use it within the block that opened it")
                start = time.thread_time()
                self.stirred.clear()
                moved, self._turn = False, self.clock.monotonic()
                while any([self._advance(session) for session in sessions]):  # noqa: C419  # advance them all
                    moved = True
                if all(session.finished for session in sessions):
                    return [session.result for session in sessions]
                try:
                    moved |= self._wait(sessions)
                except LinkError as error:
                    self._change_link(error)
                if not moved:
                    self.idle_seconds += time.thread_time() - start
            raise DeviceError(f"the job on {self.name} was cancelled")
        finally:
            for lane in self._watches:
                lane.abandon()
            for transaction in transactions:
                transaction.close()

    def _advance(self, session: _Session) -> bool:
        """Send those of the session's requests that are due and have room, and say whether it got on."""
        now = self.clock.monotonic()
        moved = session.catch_up(now)
        while session.unsent and session.due <= now:
            request = session.unsent[0].request
            lane = self._coded[request.command] if request.coding else self.plain
            if not lane.has_room(request, self.link):
                break
            if not lane.pending:
                watch = self._watches[lane]
                watch.heard, watch.asked, watch.probes = now, now, 0
            sent, moved = session.unsent.popleft(), True
            session.draw()
            session.batch.tally.sent += self.link.send(lane.enter(sent, more=bool(session.unsent)))
        return moved

    def _wait(self, sessions: list[_Session]) -> bool:
        """Wait for replies, or else for a session to fall due. Say whether anything came."""
        now = self.clock.monotonic()
        dues = [session.due - now for session in sessions if session.unsent and session.due > self._turn]
        nap = max(0, min([_NAP_SECONDS, *dues]))
        if not any(lane.pending for lane in self._watches):
            (self.clock.sleep if dues and self.clock is not time else self.stirred.wait)(nap)
            return False

        before = self.link.received
        replies = self.link.receive(nap)
        now = self.clock.monotonic()
        if came := self.link.received != before:
            self._last_byte = now
        for reply in replies:
            self._settle(reply, now)
        for lane, watch in self._watches.items():
            if lane.pending and now - watch.asked > _MIN_TIMEOUT:
                self._watch(lane, watch, now)
        return came

    def _settle(self, reply: bytes, now: float) -> None:
        header = reply[:HEADER_BYTES]
        for lane, watch in self._watches.items():
            if header not in lane.pending:
                continue
            if (session := lane.pending[header].owner) is not None:
                session.batch.tally.received += self.link.wire_bytes(reply)
                watch.lull = max(now - watch.heard, _LULL_DECAY * watch.lull)
            watch.heard, watch.asked, watch.probes, self._answered = now, now, 0, True
            hopeless = False
            for sent, payload, last in lane.settle(header, reply[HEADER_BYTES:]):
                if sent.owner is None:
                    continue
                if payload is None:
                    self._repeat(sent)
                    hopeless |= sent.losses > MAX_LOSSES
                else:
                    sent.owner.unanswered -= last
                    sent.owner.batch.on_reply(sent.request, payload)
            if hopeless:
                raise LinkError(f"the line to {self.name} loses too much: try another cable")

    def _repeat(self, sent: Pending) -> None:
        self.requests_resent += 1
        sent.losses += 1
        sent.owner.unsent.append(sent)

    def _watch(self, lane: Lane, watch: _Watch, now: float) -> None:
        """Probe a lane whose reply is overdue, or give the link up."""
        on_the_wire = 2 * self.link.seconds(sum(each.held for each in self._watches))
        timeout = max(_MIN_TIMEOUT, 3 * watch.lull) * 2 ** min(watch.probes, ATTEMPTS)
        if now - watch.asked < min(timeout, self.patience / ATTEMPTS) + on_the_wire:
            return
        silent = now - max(self._last_byte, watch.heard) > self.patience + on_the_wire
        limit = self.patience * (_NOISY_PATIENCE if self._answered else 1) + on_the_wire
        if watch.probes >= ATTEMPTS and (silent or now - watch.heard > limit):
            raise LinkError(self._silence(silent=self._last_byte < watch.heard))
        watch.asked, watch.probes = now, watch.probes + 1
        self.link.send(lane.enter(Pending(lane.probe, None), more=False))

    def _silence(self, *, silent: bool) -> str:
        baud = self.link.bits_per_second
        if self._answered:
            return f"{self.name} has stopped answering, or its line loses too much: check the cable"
        if not silent:
            return (
                f"{self.name} sends bytes but no reply at {baud} baud: "
                "check the cable, and that the board holds an earlyvision image for that rate"
            )
        return (
            f"{self.name} does not answer at {baud} baud: "
            "check the port and the cable, and that the board holds an earlyvision image"
        )

    def _change_link(self, error: LinkError) -> None:
        if self.fall_back is None:
            raise error
        self.link, self.fall_back = self.fall_back(error), None
        for lane in self._watches:
            for sent in lane.abandon():
                if sent.owner is not None:
                    sent.losses = 0
                    self._repeat(sent)
