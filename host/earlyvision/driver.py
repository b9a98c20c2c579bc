"""Runs jobs on a board, over any line that carries bytes and may lose or damage some."""

import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from tqdm import tqdm

from earlyvision_firmware.progress import bar as progress_bar
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import Extent, Program, Words
from earlyvision_hdl.spec.packets import (
    BITS_PER_BYTE,
    BLOCK_WORDS,
    CYCLE_BITS,
    FLAG,
    HEADER_BYTES,
    MOST_WORDS,
    PROTOCOL_VERSION,
    TAG_BITS,
    TOKEN_BITS,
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

PATIENCE_SECONDS = 2.5
"""How long a board may be silent, beyond the time that the bytes take on the line."""
RESEND_SECONDS = 0.25
"""The silence after which requests are sent again. USB adapters alone hold a reply for 16 ms."""
POLL_SECONDS = 0.02
MOST_LOSSES = 20
"""How often one request may be lost while later ones get through."""
MOST_REPLY_BYTES = 8192
"""Enough in flight to keep the line busy, and little enough for the operating system to hold."""
PACKET_WORDS = MOST_WORDS // BLOCK_WORDS * BLOCK_WORDS


class Transport(Protocol):
    """A line to a board. Either method raises `DeviceError` if the line is gone."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """The bytes that have arrived. If there are none, wait some milliseconds for one."""


@dataclass
class _Flight:
    """A request that has been sent and not yet answered."""

    request: Request
    packet: bytes
    sent: bool = False
    losses: int = 0

    @property
    def reply_bytes(self) -> int:
        return HEADER_BYTES + self.request.count * WORD_BYTES * (self.request.command == Command.READ)


def _packets_of(extent: Extent) -> Iterator[Extent]:
    """Cut `extent` at block boundaries, so that the board can move it in bursts."""
    address, end = extent.address, extent.address + extent.length
    while address < end:
        length = min(PACKET_WORDS - address % BLOCK_WORDS, end - address)
        yield Extent(address, length)
        address += length


class Driver:
    """Asks the board on `transport` for its identity, and then runs programs on it.

    Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time. The next program
    runs whatever became of the last.
    """

    def __init__(
        self,
        transport: Transport,
        name: str,
        *,
        baud: int,
        patience: float = PATIENCE_SECONDS,
        progress: bool = False,
    ) -> None:
        self.bytes_sent = 0
        self.bytes_received = 0
        self.requests_resent = 0
        self._transport = transport
        self._name = name
        self._baud = baud
        self._patience = patience
        self.progress = progress
        self._unframer = Unframer()
        self._tag = secrets.randbits(TAG_BITS)  # a board may still be answering a host that was killed
        self._token = 0
        self._inbox_bytes = HEADER_BYTES

        payload = self._ask(Request(Command.IDENTIFY))
        if (version := Identity.version(payload)) != PROTOCOL_VERSION:
            raise DeviceError(
                f"{name} speaks protocol version {version}, not {PROTOCOL_VERSION}: "
                "load this version's image with `earlyvision flash BOARD IMAGE`"
            )
        self.identity = Identity.unpack(payload)
        self._inbox_bytes = self.identity.inbox_bytes

    def run(self, program: Program) -> tuple[list[Words], int]:
        """The words of `program.reads`, and the board's count of the clocks from run to halt."""
        self._open_job()
        self._upload(program.writes)
        cycles = self._play(program)
        reads = self._download(program.reads)
        self._status()  # proves that no reset came between the job's first request and its last
        return reads, cycles

    def ping(self, arguments: Iterable[int]) -> None:
        """Have each 32-bit number echoed by the link alone, without the memory or the engine."""
        deque(self._exchange(Request(Command.STATUS, argument) for argument in arguments), maxlen=0)

    def read_back(self, writes: Sequence[tuple[int, Words]]) -> list[Words]:
        """Store all of `writes`, and then read each. No script runs."""
        self._open_job()
        self._upload(writes)
        return self._download([Extent(address, words.size) for address, words in writes])

    def _open_job(self) -> None:
        self._token = secrets.randbits(TOKEN_BITS)
        self._ask(Request(Command.ABORT, self._token))
        deadline = time.monotonic() + self._patience
        while True:
            late = time.monotonic() > deadline
            status = self._status()
            if status.job == JobState.OPEN and status.memory == MemoryState.READY:
                return
            if late:
                raise DeviceError(f"the memory of {self._name} does not become ready: reset the board")
            time.sleep(POLL_SECONDS)

    def _upload(self, writes: Sequence[tuple[int, Words]]) -> None:
        with self._bar("upload", "B", sum(words.size for _, words in writes) * WORD_BYTES) as bar:
            for address, words in writes:  # one at a time, so that a resend cannot undo a later write
                data = words.astype("<u2").tobytes()
                requests = []
                for part in _packets_of(Extent(address, words.size)):
                    start = (part.address - address) * WORD_BYTES
                    payload = data[start : start + part.length * WORD_BYTES]
                    requests.append(Request(Command.WRITE, part.address, part.length, payload))
                for request, _ in self._exchange(requests):
                    bar.update(len(request.payload))

    def _play(self, program: Program) -> int:
        """Run the script. The board's own clocks judge it, since a virtual board's are slow."""
        self._ask(Request(Command.RUN, program.entry))
        cycles = 0
        lap = 1 << CYCLE_BITS
        deadline = time.monotonic() + self._patience
        with self._bar("run", " clocks") as bar:
            while True:
                late = time.monotonic() > deadline
                status = self._status()
                advance = (status.cycles - cycles + lap // 2) % lap - lap // 2  # the counter wraps
                if advance > 0:
                    cycles += advance
                    bar.update(advance)
                    deadline, late = time.monotonic() + self._patience, False
                if status.job == JobState.DONE:
                    return cycles
                if late or cycles > program.most_cycles:
                    raise DeviceError(
                        f"the engine of {self._name} has not finished after {cycles:,} clocks, with "
                        f"{program.most_cycles:,} allowed: load its image again, and repeat the job"
                    )
                time.sleep(POLL_SECONDS)

    def _download(self, extents: Sequence[Extent]) -> list[Words]:
        reads = [np.empty(extent.length, np.uint16) for extent in extents]
        with self._bar("download", "B", sum(words.nbytes for words in reads)) as bar:
            for extent, words in zip(extents, reads, strict=True):
                requests = (Request(Command.READ, part.address, part.length) for part in _packets_of(extent))
                for request, payload in self._exchange(requests):
                    if len(payload) != request.count * WORD_BYTES:
                        self._status()  # names the cause, if the board knows it
                        raise DeviceError(f"{self._name} could not read its memory: reset the board")
                    start = request.argument - extent.address
                    words[start : start + request.count] = np.frombuffer(payload, "<u2")
                    bar.update(len(payload))
        return reads

    def _status(self) -> Status:
        """The status of the job that this driver opened, unless that job is lost."""
        status = Status.unpack(self._ask(Request(Command.STATUS)))
        if status.memory == MemoryState.FAULT:
            raise DeviceError(
                f"{self._name} found a fault in its memory at start-up, where no read timing worked: load an "
                "image built with --safe, and if that fails too, a line to the chip is broken"
            )
        if status.job == JobState.NONE:
            raise DeviceError(f"{self._name} was reset during the job: check its power, and repeat the job")
        if status.token != self._token:
            raise DeviceError(f"another program began a job on {self._name}: close it, and repeat this job")
        return status

    def _bar(self, phase: str, unit: str, total: int | None = None) -> tqdm:
        return progress_bar(phase, self.progress, total=total, unit=unit, unit_scale=True)

    def _ask(self, request: Request) -> bytes:
        [(_, payload)] = self._exchange([request])
        return payload

    def _exchange(self, requests: Iterable[Request]) -> Iterator[tuple[Request, bytes]]:
        """Yield each request once, with the payload of its reply, keeping as many in flight as fit."""
        waiting = deque(map(self._tagged, requests))
        flying: dict[bytes, _Flight] = {}  # by header, in the order sent
        while waiting or flying:
            while waiting and self._has_room([*flying.values(), waiting[0]]):
                self._send(waiting.popleft(), flying)
            for reply in self._await_replies(flying):
                header = reply[:HEADER_BYTES]
                if header not in flying:
                    continue
                # The board answers in order, so whatever was sent before this request is lost.
                while (oldest := next(iter(flying))) != header:
                    lost = flying.pop(oldest)
                    lost.losses += 1
                    if lost.losses > MOST_LOSSES:
                        raise DeviceError(f"the line to {self._name} loses too much: try another cable")
                    self._send(lost, flying)
                yield flying.pop(header).request, reply[HEADER_BYTES:]

    def _tagged(self, request: Request) -> _Flight:
        self._tag = (self._tag + 1) % (1 << TAG_BITS)
        return _Flight(request, request.pack(self._tag))

    def _has_room(self, flights: Sequence[_Flight]) -> bool:
        return (
            sum(len(flight.packet) for flight in flights) <= self._inbox_bytes
            and sum(flight.reply_bytes for flight in flights) <= MOST_REPLY_BYTES
        )

    def _send(self, flight: _Flight, flying: dict[bytes, _Flight]) -> None:
        flying[flight.packet[:HEADER_BYTES]] = flight
        self.requests_resent += flight.sent
        flight.sent = True
        data = bytes([FLAG]) + frame(flight.packet)  # the first flag ends any garbage
        self._transport.write(data)
        self.bytes_sent += len(data)

    def _await_replies(self, flying: dict[bytes, _Flight]) -> list[bytes]:
        """Packets of which one at least answers a request in flight. Silence has them all sent again."""
        most_bytes = 2 * sum(len(flight.packet) + flight.reply_bytes for flight in flying.values())
        timeout = RESEND_SECONDS + most_bytes * BITS_PER_BYTE / self._baud
        received_before = self.bytes_received
        for attempt in range(max(1, round(self._patience / RESEND_SECONDS))):
            if attempt:
                for flight in list(flying.values()):
                    self._send(flight, flying)
            deadline = time.monotonic() + timeout
            while time.monotonic() < deadline:
                data = self._transport.read()
                self.bytes_received += len(data)
                replies = self._unframer.feed(data)
                if any(reply[:HEADER_BYTES] in flying for reply in replies):
                    return replies
        if self.bytes_received > received_before:
            raise DeviceError(
                f"{self._name} sends bytes but no reply at {self._baud} baud: "
                "check the cable, and that the board holds an earlyvision image for that rate"
            )
        raise DeviceError(
            f"{self._name} does not answer at {self._baud} baud: "
            "check the port and the cable, and that the board holds an earlyvision image"
        )
