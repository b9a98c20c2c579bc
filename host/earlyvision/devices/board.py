"""A board as a device: it lays jobs out for its image, and overlaps those of a sequence."""

import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_hdl.spec.job import FollowingJob, Job, Program
from earlyvision_hdl.spec.packets import Identity

from ..link.driver import Driver, JobProgress
from .runs import Report, ResultT, Run


@dataclass(frozen=True)
class _Placed:
    """A job of a sequence, laid out in one half of the frame store, or `alone` in all of it."""

    job: Job[Any]
    job_progress: JobProgress
    alone: bool


_Slot = _Placed | InputError | None


class BoardDevice:
    """A board, real or virtual, behind its driver."""

    def __init__(self, name: str, driver: Driver | None) -> None:
        """A subclass that connects later gives no `driver`, and overrides both properties."""
        self._driver = driver
        self._name = name
        self._in_sequence = False

    @property
    def driver(self) -> Driver:
        assert self._driver is not None
        return self._driver

    @property
    def identity(self) -> Identity:
        return self.driver.identity

    def require(self, engine: str) -> None:
        if engine != self.identity.engine:
            raise DeviceError(
                f"{self._name} holds the {self.identity.engine} engine, not {engine}: "
                f"load that with `earlyvision flash {self.identity.board} {engine}`"
            )

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        self._require_free()
        self.require(job.engine)
        driver, start = self.driver, time.perf_counter()
        return self._run_of(job, driver.run(job.compile(self.identity.limits)), start)

    def run_all(self, jobs: Iterable[Job[Any] | InputError]) -> Generator[Run[Any] | InputError, None, None]:
        """One job goes up while the last runs and comes back, so it draws on `jobs` two ahead of its results.

        A thread serves the line meanwhile. A run's `seconds` are those since the run before it.
        """
        failure: list[Exception] = []
        loaded: _Slot = None
        finishing: _Slot = None
        relay: Future[None] | None = None
        with self._line_thread() as thread:
            since = time.perf_counter()
            for coming in self._slots(jobs, failure):
                if relay:
                    relay.result()
                relay = thread.submit(self._relay, loaded, coming)
                finished, finishing, loaded = finishing, loaded, coming
                if isinstance(finished, _Placed):
                    run = self._run_of(finished.job, finished.job_progress, since)
                    since += run.report.seconds
                    yield run
                elif finished:
                    yield finished
        if failure:
            raise failure[0]

    def _slots(self, jobs: Iterable[Job[Any] | InputError], failure: list[Exception]) -> Iterator[_Slot]:
        """Two empty ones push the last job out, even if `jobs` ends in a failure."""
        previous = None
        try:
            for number, job in enumerate(jobs):
                slot = job if isinstance(job, InputError) else self._place(job, number % 2, previous)
                previous = slot.job_progress.program if isinstance(slot, _Placed) and not slot.alone else None
                yield slot
        except Exception as error:
            failure.append(error)
        yield from (None, None)

    def _place(self, job: Job[Any], half: int, previous: Program | None) -> _Placed | InputError:
        self.require(job.engine)
        whole = self.identity.limits
        words = whole.memory_words // 2
        for limits in (replace(whole, memory_words=words, origin=half * words), whole):
            try:
                if previous and limits is not whole and isinstance(job, FollowingJob):
                    return _Placed(job, JobProgress(job.compile_after(previous, limits)), alone=False)
                return _Placed(job, JobProgress(job.compile(limits)), alone=limits is whole)
            except InputError as error:
                refusal = error
        return refusal

    def _relay(self, *slots: _Slot) -> None:
        loaded, coming = (slot.job_progress if isinstance(slot, _Placed) else None for slot in slots)
        if any(isinstance(slot, _Placed) and slot.alone for slot in slots):
            self.driver.relay(loaded, None)
            self.driver.relay(None, coming)
        else:
            self.driver.relay(loaded, coming)

    @contextmanager
    def _line_thread(self) -> Iterator[ThreadPoolExecutor]:
        self._require_free()
        driver, progress = self.driver, self.driver.progress
        self._in_sequence, driver.progress = True, False
        thread = ThreadPoolExecutor(1, "earlyvision-line")
        try:
            yield thread
        finally:
            driver.exchange.cancelled.set()
            thread.shutdown()
            driver.exchange.cancelled.clear()
            self._in_sequence, driver.progress = False, progress

    def _require_free(self) -> None:
        if self._in_sequence:
            raise DeviceError(f"{self._name} is busy with a sequence: finish that, or close its iterator")

    def _run_of(self, job: Job[ResultT], job_progress: JobProgress, start: float) -> Run[ResultT]:
        result = job.decode(job_progress.reads)
        report = Report(
            device=self._name,
            seconds=time.perf_counter() - start,
            cycles=job_progress.cycles,
            clock_hz=self.identity.clock_hz,
            bytes_sent=job_progress.tally.sent,
            bytes_received=job_progress.tally.received,
            baud=self.identity.baud,
        )
        return Run(result, report)
