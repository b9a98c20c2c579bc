"""Takes programs through a board: upload, run and download, of three programs at once."""

import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from tqdm import tqdm

from earlyvision_firmware.progress import bar as progress_bar
from earlyvision_hdl.spec.calibration import Calibration
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import Extent, Program, Words
from earlyvision_hdl.spec.packets import (
    CYCLE_BITS,
    TOKEN_BITS,
    WORD_BYTES,
    Command,
    JobState,
    MemoryState,
    Request,
    Status,
)

from . import transfers
from .board_time import BoardTime
from .connection import Connection
from .exchange import Batch, Tally, Transaction
from .job_queue import JobProgress, JobQueue, Phase
from .transfers import Download

_PAUSE_SHARE, _CLOSE_PAUSE_SHARE, _LONGEST_PAUSE = 1 / 8, 1 / 32, 1.0
"""The pause between polls is a share of the wait so far, so a slow virtual board is polled no more often."""
_SURELY_RUNNING = 0.85
"""A job of a sequence is polled rarely until it has had this share of the last one's clocks."""


class Driver:
    """Runs programs on the board behind a connection.

    A failure does not affect the next program. The memory has `start_up` seconds to become ready, by default
    the connection's patience.
    """

    def __init__(
        self, connection: Connection, *, start_up: float | None = None, progress: bool = False
    ) -> None:
        self.connection, self.exchange, self.identity = connection, connection.exchange, connection.identity
        self.progress = progress
        self._name = connection.name
        self._start_up = start_up or self.exchange.patience
        self._token = 0

    def prepare(self, program: Program, part: int | None = None) -> JobProgress:
        """Code a program's writes. Any thread may do so."""
        pace = self.exchange.link.bytes_a_word
        writes = (
            transfers.coded_writes(*write, pace) if self.identity.coded else transfers.plain_writes(*write)
            for write in program.writes
        )
        return JobProgress(program, [*chain.from_iterable(writes)], part)

    def run(self, program: Program) -> JobProgress:
        start = time.thread_time()
        job, queue = self.prepare(program), JobQueue(self.exchange.stirred)
        job.host_seconds = time.thread_time() - start
        queue.put(job)
        queue.close()
        self.serve(queue)
        return job

    def serve(self, queue: JobQueue) -> None:
        """Take the queue's jobs through the board, under one token, until it is closed and empty."""
        self.exchange.run(self._run_each(queue), self._download_each(queue), self._upload_each(queue))

    def ping(self, arguments: Iterable[int]) -> None:
        """Have the board echo each 32-bit number, which tests the link without the memory or the engine."""
        requests = (Request(Command.STATUS, argument) for argument in arguments)
        self.exchange.run(batch for batch in [Batch(requests)])

    def read_back(self, writes: Sequence[tuple[int, Words]]) -> list[Words]:
        """Store all of `writes`, and then read each. No script runs, and no word is coded."""
        download, tally = Download([Extent(at, words.size) for at, words in writes], (), None), Tally()

        def transaction() -> Transaction[None]:
            yield from self._open_job(tally)
            yield Batch(chain.from_iterable(transfers.plain_writes(*write) for write in writes))
            yield from self._download(download, tally)

        self.exchange.run(transaction())
        return download.decode()

    def calibration(self) -> Calibration | None:
        """Return the SDRAM's read calibration, even after a fault, or `None` for on-chip memory."""
        ask, clock = self.exchange.ask, self.exchange.clock
        start = clock.monotonic()
        while Status.unpack(ask(Request(Command.STATUS))).memory == MemoryState.STARTING:
            if (waited := clock.monotonic() - start) > self.exchange.patience:
                raise DeviceError(f"the memory of {self._name} does not become ready: reset the board")
            clock.sleep(_PAUSE_SHARE * waited)
        payload = ask(Request(Command.CALIBRATION))
        return Calibration.unpack(payload) if payload else None

    def _upload_each(self, queue: JobQueue) -> Transaction[None]:
        opened = False
        while job := (yield from _next(queue, queue.to_upload)):
            job.phase = Phase.UPLOADING
            job.begun.set()
            if not opened:
                yield from self._open_job(job.tally)
                job.first_clock, opened = self.exchange.link.board_clocks, True
            yield from self._upload(job)
            job.phase = Phase.LOADED

    def _run_each(self, queue: JobQueue) -> Transaction[None]:
        cycles = 0
        while job := (yield from _next(queue, queue.to_run)):
            status = yield from self._status(job.tally, [Request(Command.RUN, job.program.entry)])
            job.cycles = cycles = yield from self._await_halt(job, status, cycles)
            job.phase = Phase.HALTED
            status = yield from self._status(job.tally, [Request(Command.REOPEN)])
            yield from self._await_open(job.tally, status)

    def _download_each(self, queue: JobQueue) -> Transaction[None]:
        board_time, exchange = BoardTime(self.identity.clock_hz), self.exchange
        spent = time.thread_time() - exchange.idle_seconds
        while job := (yield from _next(queue, queue.to_download)):
            program, words_a_read = job.program, exchange.link.words_a_read if self.identity.coded else None
            job.download = Download(program.reads, program.read_codings, words_a_read)
            yield from self._download(job.download, job.tally)
            before, spent = spent, time.thread_time() - exchange.idle_seconds
            job.host_seconds += spent - before
            job.link, job.board_seconds = exchange.link.name, board_time.add(job, exchange.link)
            queue.finish()

    def _open_job(self, tally: Tally) -> Transaction[None]:
        self._token = secrets.randbits(TOKEN_BITS)
        status = yield from self._status(tally, [Request(Command.ABORT, self._token)])
        yield from self._await_open(tally, status)

    def _await_open(self, tally: Tally, status: Status) -> Transaction[None]:
        now = self.exchange.clock.monotonic
        start = now()
        while status.job != JobState.OPEN or status.memory != MemoryState.READY:
            if (waited := now() - start) > self._start_up:
                raise DeviceError(f"the memory of {self._name} does not become ready: reset the board")
            status = yield from self._status(tally, delay=_PAUSE_SHARE * waited)

    def _upload(self, job: JobProgress) -> Transaction[None]:
        def stored(request: Request, _: bytes) -> None:
            if job.first_clock is None:
                job.first_clock = self.exchange.link.board_clocks
            bar.update(len(request.payload))

        with self._bar("upload", "B", sum(len(request.payload) for request in job.writes)) as bar:
            yield Batch(job.writes, stored, job.tally)

    def _await_halt(self, job: JobProgress, status: Status, expected: int) -> Transaction[int]:
        """Return the script's cycles. Its limit is in cycles, as a virtual board is slow."""
        now, lap, limit = self.exchange.clock.monotonic, 1 << CYCLE_BITS, job.program.max_cycles
        cycles, start = 0, now()
        advanced = asked = start
        with self._bar("run", " clocks") as bar:
            while True:
                advance = (status.cycles - cycles + lap // 2) % lap - lap // 2  # the counter wraps
                if advance > 0:
                    cycles, advanced = cycles + advance, now()
                    bar.update(advance)
                if status.job == JobState.DONE:
                    return cycles
                if asked - advanced > self.exchange.patience or cycles > limit:
                    raise DeviceError(
                        f"the engine of {self._name} has not finished after {cycles:,} clocks, with "
                        f"{limit:,} allowed: load its image again, and repeat the job"
                    )
                asked = now()
                status = yield from self._status(job.tally, delay=_pause(asked - start, cycles, expected))

    def _download(self, download: Download, tally: Tally) -> Transaction[None]:
        with self._bar("download", "B", download.words * WORD_BYTES) as bar:
            yield Batch(
                download.requests, lambda *reply: bar.update(download.store(*reply) * WORD_BYTES), tally
            )
        if not self.exchange.link.exclusive:
            yield from self._status(tally)  # it proves that no reset came between the first request and now
        if download.refused:
            raise DeviceError(f"{self._name} could not read its memory: reset the board")

    def _status(
        self, tally: Tally, before: Iterable[Request] = (), *, delay: float = 0.0
    ) -> Transaction[Status]:
        """Send the requests `before`, and then return the job's status. Fail if the job has been lost."""
        query, latest = Request(Command.STATUS), b""

        def note(request: Request, payload: bytes) -> None:
            nonlocal latest
            latest = payload if request is query else b""

        yield Batch(chain(before, [query]), note, tally, delay)
        if not latest:  # it overtook a request that was lost
            yield Batch([query], note, tally)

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


def _next(queue: JobQueue, ready: Callable[[], JobProgress | None]) -> Transaction[JobProgress | None]:
    """Wait for the job that is `ready`, or return `None` if there will be no more."""
    yield Batch(until=lambda: ready() or queue.exhausted)
    return ready()


def _pause(waited: float, cycles: int, expected: int) -> float:
    share = _PAUSE_SHARE
    if cycles < 2 * expected:
        still_to_run = _SURELY_RUNNING * expected / max(cycles, 1) - 1
        share = min(1, max(_CLOSE_PAUSE_SHARE, still_to_run / 2))
    return min(_LONGEST_PAUSE, share * waited)
