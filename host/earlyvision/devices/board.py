"""A board as a device: it lays jobs out for its image, and overlaps those of a sequence."""

import sys
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from queue import SimpleQueue
from threading import Semaphore
from typing import Any

from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_hdl.spec.job import FollowingJob, Job, Program
from earlyvision_hdl.spec.packets import Identity

from ..link.driver import Driver
from ..link.job_queue import PARTS, JobProgress, JobQueue
from .runs import Report, ResultT, Run
from .worker import SOURCE_PATIENCE_SECONDS, Worker, awaited, taken

_MAX_HELD = PARTS + 2
"""Besides those on the board, one job is being made ready and one is with the caller."""

_Slot = tuple[Job[Any], JobProgress] | InputError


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
        self._suit(job)
        driver, start, before = self.driver, time.perf_counter(), time.thread_time()
        program = job.compile(self.identity.limits)
        compiling, progress = time.thread_time() - before, driver.run(program)
        progress.host_seconds += compiling
        return self._run_of(job, progress, start)

    def run_all(self, jobs: Iterable[Job[Any] | InputError]) -> Generator[Run[Any] | InputError, None, None]:
        """Upload, run and download three jobs at once, and yield each run as soon as it is back.

        One thread draws on `jobs`, a few ahead of the results, and another serves the link. A run's `seconds`
        are those since the run before it.
        """
        self._require_free()
        self._in_sequence, remaining, feeder = True, iter(jobs), Worker("earlyvision-feeder")
        try:
            while first := awaited(feeder.submit(lambda: next(remaining, None))):
                try:
                    if isinstance(first, InputError):
                        raise first
                    self._suit(first)
                except InputError as refusal:
                    yield refusal
                else:
                    with closing(self._overlap(chain([first], remaining), feeder)) as runs:
                        yield from runs
                    return
        finally:
            self._in_sequence = False
            if not sys.is_finalizing():  # by then the threads are frozen
                feeder.stop(SOURCE_PATIENCE_SECONDS)

    def _suit(self, job: Job[Any]) -> None:
        """Get ready for a job, or for a sequence that starts with it."""
        self.require(job.engine)

    def _overlap(
        self, jobs: Iterator[Job[Any] | InputError], feeder: Worker
    ) -> Generator[Run[Any] | InputError, None, None]:
        driver, bars = self.driver, self.driver.progress
        queue, room = JobQueue(driver.exchange.stirred), Semaphore(_MAX_HELD)
        slots: SimpleQueue[_Slot | None] = SimpleQueue()
        closed = False

        def feed() -> None:
            try:
                for slot in self._slots(jobs):
                    slots.put(slot)
                    if not isinstance(slot, InputError):
                        queue.put(slot[1])
                        while not (closed or slot[1].begun.wait(SOURCE_PATIENCE_SECONDS / 4)):
                            pass
                    if closed or not room.acquire() or closed:
                        return
            finally:
                queue.close()
                slots.put(None)

        def serve() -> None:
            try:
                driver.serve(queue)
            except BaseException as error:
                queue.fail(error)

        driver.progress, since, line = False, time.perf_counter(), Worker("earlyvision-link")
        room.acquire()
        try:
            fed = feeder.submit(feed)
            line.submit(serve)
            while slot := taken(slots):
                if isinstance(slot, InputError):
                    yield slot
                else:
                    awaited(slot[1].finished)
                    run = self._run_of(*slot, since)
                    since += run.report.seconds
                    yield run
                room.release()
            awaited(fed)
        finally:
            closed = True
            room.release()
            driver.exchange.cancelled.set()
            if not sys.is_finalizing():
                line.stop()
            driver.exchange.cancelled.clear()
            driver.progress = bars

    def _slots(self, jobs: Iterable[Job[Any] | InputError]) -> Iterator[_Slot]:
        part, previous, driver = 0, None, self.driver
        for job in jobs:
            if isinstance(job, InputError):
                yield job
                continue
            start = time.thread_time()
            try:
                program, fits = self._place(job, part, previous)
            except InputError as refusal:
                yield refusal
                continue
            progress = driver.prepare(program, part if fits else None)
            progress.host_seconds = time.thread_time() - start
            part, previous = (part + 1) % PARTS, program if fits else None
            yield job, progress

    def _place(self, job: Job[Any], part: int, previous: Program | None) -> tuple[Program, bool]:
        """Lay a job out in a part of the frame store, or else in all of it, and say whether the part did."""
        self.require(job.engine)
        whole = self.identity.limits
        words = whole.memory_words // PARTS
        limits = replace(whole, memory_words=words, origin=part * words)
        try:
            if previous and isinstance(job, FollowingJob):
                return job.compile_after(previous, limits), True
            return job.compile(limits), True
        except InputError:
            return job.compile(whole), False

    def _require_free(self) -> None:
        if self._in_sequence:
            raise DeviceError(f"{self._name} is busy with a sequence: finish that, or close its iterator")

    def _run_of(self, job: Job[ResultT], progress: JobProgress, start: float) -> Run[ResultT]:
        before = time.thread_time()
        result = job.decode(progress.reads)
        report = Report(
            device=self._name,
            seconds=time.perf_counter() - start,
            cycles=progress.cycles,
            clock_hz=self.identity.clock_hz,
            bytes_sent=progress.tally.sent,
            bytes_received=progress.tally.received,
            baud=self.identity.baud,
            link=progress.link,
            board_seconds=progress.board_seconds,
            host_seconds=progress.host_seconds + time.thread_time() - before,
        )
        return Run(result, report)
