"""One call's use of a device, and the CPU time that the host spends on posing and answering around it."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

from earlyvision_hdl.spec.job import Job

from ...choices import DEFAULT_BOARD, Link
from ...devices.opening import Device, opened
from ...devices.runs import ResultT, Run

AnswerT = TypeVar("AnswerT")
"""A dataclass with a `report`."""


def add_host_time(answer: AnswerT, seconds: float) -> AnswerT:
    """Add to the host time in an answer's report, if its device gives one."""
    fields: Any = answer
    if fields.report is None or fields.report.host_seconds is None:
        return answer
    report = replace(fields.report, host_seconds=fields.report.host_seconds + seconds)
    return replace(fields, report=report)


class Call:
    """Counts this thread's CPU time from its creation to `finish`, except while the device has the thread.

    A device reports its own share, and the time to open it belongs to no job.
    """

    def __init__(self, open_for: Callable[[str], AbstractContextManager[Device]]) -> None:
        """`open_for` takes the name of an engine."""
        self._open_for = open_for
        self._device: Device | None = None
        self._start = time.thread_time()

    @classmethod
    def on(
        cls, device: str | Device, board: str = DEFAULT_BOARD, link: Link = "auto", progress: bool = False
    ) -> Self:
        return cls(partial(opened, device, board=board, link=link, progress=progress))

    @contextmanager
    def connected(self, engine: str) -> Iterator[None]:
        """Keep the device open for all the jobs of a block."""
        with self.paused(), ExitStack() as stack:
            self._device = stack.enter_context(self._open_for(engine))
            stack.callback(setattr, self, "_device", None)
            with self._resumed():
                yield

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        if self._device is None:
            with self.connected(job.engine):
                return self.run(job)
        with self.paused():
            return self._device.run(job)

    def finish(self, answer: AnswerT) -> AnswerT:
        return add_host_time(answer, time.thread_time() - self._start)

    def paused(self) -> AbstractContextManager[None]:
        """Leave a block out of the count."""
        return self._shifted(1)

    def _resumed(self) -> AbstractContextManager[None]:
        """Count a block that lies within a paused one."""
        return self._shifted(-1)

    @contextmanager
    def _shifted(self, sign: int) -> Iterator[None]:
        start = time.thread_time()
        yield
        self._start += sign * (time.thread_time() - start)
