"""Takes programs through a board: upload, run and download."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

from tqdm import tqdm

from earlyvision_firmware.progress import bar as progress_bar
from earlyvision_hdl.spec.calibration import Calibration
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import Coding, Extent, Program, Words
from earlyvision_hdl.spec.packets import (
    CYCLE_BITS,
    PROTOCOL_VERSION,
    TOKEN_BITS,
    WORD_BYTES,
    Command,
    Identity,
    JobState,
    MemoryState,
    Request,
    Status,
)
from earlyvision_hdl.spec.transport import Transport

from . import transfers
from .exchange import Batch, Clock, Exchange, Tally, Transaction

PATIENCE_SECONDS = 2.5
"""How long a board may be silent, beyond the time that the bytes take on the line."""
_PAUSE_SHARE, _LONGEST_PAUSE = 0.125, 1.0
"""The pause between polls is this share of the wait so far, so a slow virtual board is polled rarely."""
_QUICK_SECONDS = 0.05
"""For this long at the start of a wait, polls follow each other with no pause."""

T = TypeVar("T")


@dataclass
class JobProgress:
    """A program that is being uploaded, run or read back, and its results so far."""

    program: Program
    tally: Tally = field(default_factory=Tally)
    reads: Sequence[Words] = ()
    cycles: int = 0
    """The board's count of the clocks from run to halt."""


class Driver:
    """Asks the board on `transport` for its identity, and then runs programs on it.

    Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time. A failure does
    not affect the next program. The memory has `start_up` seconds to become ready, by default `patience`.
    """

    def __init__(
        self,
        transport: Transport,
        name: str,
        *,
        baud: int,
        patience: float = PATIENCE_SECONDS,
        start_up: float | None = None,
        progress: bool = False,
        clock: Clock = time,
    ) -> None:
        self.progress = progress
        self.exchange = Exchange(transport, name, baud, patience, clock)
        self._name = name
        self._start_up = start_up or patience
        self._token = 0

        identity = self._ask(Command.IDENTIFY)
        if (version := Identity.version(identity)) != PROTOCOL_VERSION:
            raise DeviceError(
                f"{name} speaks protocol version {version}, not {PROTOCOL_VERSION}: "
                f"load this version's image with `earlyvision flash {Identity.names(identity)}`"
            )
        self.identity = Identity.unpack(identity)
        self.exchange.fifo_bytes = self.identity.fifo_bytes

    def run(self, program: Program) -> JobProgress:
        job_progress = JobProgress(program)
        self.relay(None, job_progress)
        self.relay(job_progress, None)
        return job_progress

    def relay(self, loaded: JobProgress | None, coming: JobProgress | None) -> None:
        """Run `loaded` and read its result, and meanwhile upload `coming`, which lies elsewhere in memory.

        `loaded` is the last call's `coming`. Without one, a new job is opened.
        """
        transactions = [(self._finish(loaded), loaded.tally)] if loaded else []
        if coming:
            if not loaded:
                self.exchange.run((self._open_job(), coming.tally))
            transactions.append(
                (self._upload(coming.program.writes, coded=self.identity.coded), coming.tally)
            )
        self.exchange.run(*transactions)

    def ping(self, arguments: Iterable[int]) -> None:
        """Have the board echo each 32-bit number, which tests the link without the memory or the engine."""
        requests = (Request(Command.STATUS, argument) for argument in arguments)
        self._alone(batch for batch in [Batch(requests)])

    def read_back(self, writes: Sequence[tuple[int, Words]]) -> list[Words]:
        """Store all of `writes`, and then read each. No script runs, and no word is coded."""
        self._alone(self._open_job())
        self._alone(self._upload(writes, coded=False))
        return self._alone(self._download([Extent(at, words.size) for at, words in writes], Coding.PLAIN))

    def calibration(self) -> Calibration | None:
        """Return the SDRAM's read calibration, even after a fault, or `None` for on-chip memory."""
        now = self.exchange.clock.monotonic
        start = now()
        while Status.unpack(self._ask(Command.STATUS, _pause(now() - start))).memory == MemoryState.STARTING:
            if now() - start > self.exchange.patience:
                raise DeviceError(f"the memory of {self._name} does not become ready: reset the board")
        payload = self._ask(Command.CALIBRATION)
        return Calibration.unpack(payload) if payload else None

    def _ask(self, command: Command, delay: float = 0.0) -> bytes:
        replies: list[bytes] = []
        self._alone(batch for batch in [Batch([Request(command)], lambda _, r: replies.append(r), delay)])
        return replies[0]

    def _alone(self, transaction: Transaction[T]) -> T:
        return self.exchange.run((transaction, Tally()))[0]

    def _open_job(self) -> Transaction[None]:
        self._token = secrets.randbits(TOKEN_BITS)
        yield from self._await_open((yield from self._status([Request(Command.ABORT, self._token)])))

    def _await_open(self, status: Status) -> Transaction[None]:
        now = self.exchange.clock.monotonic
        start = now()
        while status.job != JobState.OPEN or status.memory != MemoryState.READY:
            if (waited := now() - start) > self._start_up:
                raise DeviceError(f"the memory of {self._name} does not become ready: reset the board")
            status = yield from self._status(delay=_pause(waited))

    def _upload(self, writes: Sequence[tuple[int, Words]], *, coded: bool) -> Transaction[None]:
        def requests() -> Iterator[Request]:
            for address, words in writes:
                for request, length in transfers.writes(address, words, coded=coded):
                    bar.update(length * WORD_BYTES)
                    yield request

        with self._bar("upload", "B", sum(words.nbytes for _, words in writes)) as bar:
            yield Batch(requests())

    def _finish(self, job_progress: JobProgress) -> Transaction[None]:
        program = job_progress.program
        job_progress.cycles = yield from self._play(program)
        coding = program.read_coding if self.identity.coded else Coding.PLAIN
        job_progress.reads = yield from self._download(program.reads, coding)

    def _play(self, program: Program) -> Transaction[int]:
        """Run the script and return its cycles. Its limit is in cycles, as a virtual board is slow."""
        now, lap = self.exchange.clock.monotonic, 1 << CYCLE_BITS
        cycles, start = 0, now()
        advanced = asked = start
        status = yield from self._status([Request(Command.RUN, program.entry)])
        with self._bar("run", " clocks") as bar:
            while True:
                advance = (status.cycles - cycles + lap // 2) % lap - lap // 2  # the counter wraps
                if advance > 0:
                    cycles, advanced = cycles + advance, now()
                    bar.update(advance)
                if status.job == JobState.DONE:
                    return cycles
                if asked - advanced > self.exchange.patience or cycles > program.max_cycles:
                    raise DeviceError(
                        f"the engine of {self._name} has not finished after {cycles:,} clocks, with "
                        f"{program.max_cycles:,} allowed: load its image again, and repeat the job"
                    )
                asked = now()
                status = yield from self._status(delay=_pause(asked - start))

    def _download(self, extents: Sequence[Extent], coding: Coding) -> Transaction[list[Words]]:
        """Read the results, and leave the job open for another script."""
        download = transfers.Download(extents, coding)
        with self._bar("download", "B", sum(words.nbytes for words in download.reads)) as bar:

            def store(request: Request, payload: bytes) -> None:
                if request.command == Command.READ:
                    bar.update(download.store(request, payload) * WORD_BYTES)

            # The status proves that no reset came between the job's first request and its last.
            status = yield from self._status([Request(Command.REOPEN), *download.requests], store)
        if download.missing:
            raise DeviceError(f"{self._name} could not read its memory: reset the board")
        yield from self._await_open(status)
        return download.reads

    def _status(
        self,
        before: Iterable[Request] = (),
        on_reply: Callable[[Request, bytes], None] = lambda *_: None,
        *,
        delay: float = 0.0,
    ) -> Transaction[Status]:
        """Send the requests `before`, and then return the job's status. Fail if the job has been lost."""
        query, latest = Request(Command.STATUS), b""

        def note(request: Request, payload: bytes) -> None:
            nonlocal latest
            latest = payload if request is query else b""
            on_reply(request, payload)

        yield Batch(chain(before, [query]), note, delay)
        if not latest:  # it overtook a request that was lost
            yield Batch([query], note)

        status = Status.unpack(latest)
        if status.memory == MemoryState.FAULT:
            raise DeviceError(
                f"{self._name} found a fault in its memory at start-up, where no read timing worked: "
                "`earlyvision selftest` names the cause"
            )
        if status.job == JobState.NONE:
            raise DeviceError(f"{self._name} was reset during the job: check its power, and repeat the job")
        if status.token != self._token:
            raise DeviceError(f"another program began a job on {self._name}: close it, and repeat this job")
        return status

    def _bar(self, phase: str, unit: str, total: int | None = None) -> tqdm:
        return progress_bar(phase, self.progress, total=total, unit=unit, unit_scale=True)


def _pause(waited: float) -> float:
    return 0 if waited < _QUICK_SECONDS else min(_LONGEST_PAUSE, _PAUSE_SHARE * waited)
