"""Takes frames through a device one after another, over one connection, and holds only a few at a time."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Job

from ...choices import Link
from ...devices.opening import Device, opened
from .call import AnswerT, Call, add_host_time
from .live import Numbered, newest_answers

log = logging.getLogger(__name__)

FrameT = TypeVar("FrameT")


@dataclass(frozen=True)
class Task(Generic[AnswerT]):
    """The jobs for one frame, and the function that makes the frame's result from their runs."""

    jobs: Sequence[Job[Any]]
    answer: Callable[..., AnswerT]

    def solve(self, call: Call) -> AnswerT:
        with call.connected(self.jobs[0].engine):
            runs = [*map(call.run, self.jobs)]
        return call.finish(self.answer(*runs))


def as_pair(frame: Any, what: str) -> tuple[Any, Any]:
    if not isinstance(frame, tuple | list) or len(frame) != 2:
        raise InputError(f"it is not a pair of {what}; yield a tuple of the two")
    return frame[0], frame[1]


def solve_all(
    frames: Iterable[Numbered[FrameT]], pose: Callable[[FrameT], Task[AnswerT]], device: Device
) -> Generator[Numbered[AnswerT | InputError], None, None]:
    """Yield each frame's number and result in order, or the `InputError` that says why it has none.

    A board draws on `frames`, and poses them, in a thread of its own. The answers are made in the caller's.
    """
    posed: SimpleQueue[tuple[int, Task[AnswerT] | None, float]] = SimpleQueue()

    def jobs() -> Iterator[Job[Any] | InputError]:
        for number, frame in frames:
            start = time.thread_time()
            try:
                task = pose(frame)
            except InputError as error:
                posed.put((number, None, 0))
                yield error
            else:
                posed.put((number, task, time.thread_time() - start))
                yield from task.jobs

    with closing(device.run_all(jobs())) as runs:
        for first in runs:
            number, task, posing = posed.get_nowait()
            own = [first, *islice(runs, len(task.jobs) - 1 if task else 0)]
            if errors := [run for run in own if isinstance(run, InputError)]:
                yield number, errors[0]
            elif task:
                start = time.thread_time()
                answer = task.answer(*own)
                yield number, add_host_time(answer, posing + time.thread_time() - start)


def answers(
    frames: Iterable[FrameT],
    pose: Callable[[FrameT], Task[AnswerT]],
    engine: str,
    device: str | Device,
    *,
    board: str,
    link: Link,
    drop_frames: bool,
) -> Generator[AnswerT | None, None, None]:
    """Run `solve_all` for the Python API, where an unusable frame logs a warning and gives `None`."""

    def solve(
        numbered: Iterable[Numbered[FrameT]], ready: Device
    ) -> Generator[Numbered[AnswerT | None], None, None]:
        with closing(solve_all(numbered, pose, ready)) as solved:
            for number, answer in solved:
                if isinstance(answer, InputError):
                    log.warning("frame %d has no result: %s", number, answer)
                yield number, None if isinstance(answer, InputError) else answer

    def results() -> Generator[AnswerT | None, None, None]:
        with opened(device, engine, board=board, link=link, progress=False) as ready:
            if drop_frames:
                yield from newest_answers(frames, lambda numbered: solve(numbered, ready))
            else:
                with closing(solve(enumerate(frames), ready)) as solved:
                    yield from (answer for _, answer in solved)

    return results()
