"""The programs on their way through a board, and when each may take its next step."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum

from earlyvision_hdl.spec.job import Program, Words
from earlyvision_hdl.spec.packets import Request

from .exchange import Tally
from .transfers import Download

PARTS = 3
"""The parts of the frame store that a sequence takes in turn: one fills, one is at work and one drains."""


class Phase(IntEnum):
    WAITING = 0
    UPLOADING = 1
    LOADED = 2
    HALTED = 3


@dataclass(eq=False)
class JobProgress:
    """A program that is being uploaded, run or read back, and its results so far."""

    program: Program
    writes: Sequence[Request]
    part: int | None = None
    """Which of the `PARTS` it lies in, or `None` if it may use them all."""
    phase: Phase = Phase.WAITING
    begun: threading.Event = field(default_factory=threading.Event)
    finished: Future[None] = field(default_factory=Future)
    download: Download | None = None
    tally: Tally = field(default_factory=Tally)
    cycles: int = 0
    """The board's count of the clocks from run to halt."""
    link: str = ""
    first_clock: int | None = None
    """The board's time as its upload began, if the link carries that."""
    board_seconds: float = 0.0
    host_seconds: float = 0.0

    @property
    def reads(self) -> list[Words]:
        """Asking for them decodes them."""
        assert self.download is not None
        return self.download.decode()


class JobQueue:
    """One thread may `put` and `close` while another serves the rest."""

    def __init__(self, stirred: threading.Event) -> None:
        self._stirred = stirred
        self._closed = False
        self._failure: BaseException | None = None
        self._failing = threading.Lock()
        self._arrivals: deque[JobProgress] = deque()
        self._jobs: deque[JobProgress] = deque()

    def put(self, job: JobProgress) -> None:
        self._arrivals.append(job)
        self._stirred.set()
        if self._failure:
            self.fail(self._failure)

    def close(self) -> None:
        self._closed = True
        self._stirred.set()

    @property
    def exhausted(self) -> bool:
        return self._closed and not self._arrivals and not self._jobs

    def to_upload(self) -> JobProgress | None:
        """Return the next job, once its part is free, the last is loaded, and those before that have halted.

        A job may read what the one before left in its part. That part is next filled two jobs after the
        reader, and so not before the reader has halted.
        """
        while self._arrivals:
            self._jobs.append(self._arrivals.popleft())
        earlier: list[JobProgress] = []
        for job in self._jobs:
            if job.phase < Phase.LOADED:
                clash = any(None in (each.part, job.part) or each.part == job.part for each in earlier)
                behind = any(each.phase != Phase.HALTED for each in earlier[:-1])
                return None if clash or behind or job.phase != Phase.WAITING else job
            earlier.append(job)
        return None

    def to_run(self) -> JobProgress | None:
        return next((job for job in self._jobs if job.phase == Phase.LOADED), None)

    def to_download(self) -> JobProgress | None:
        return self._jobs[0] if self._jobs and self._jobs[0].phase == Phase.HALTED else None

    def finish(self) -> None:
        self._jobs.popleft().finished.set_result(None)

    def fail(self, error: BaseException) -> None:
        """End every job with `error`, and also those that are still to be put."""
        with self._failing:
            self._failure = error
            for jobs in (self._jobs, self._arrivals):
                while jobs:
                    jobs.popleft().finished.set_exception(error)
