"""Takes frames through a device one after another, over one connection, and holds only a few at a time."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Job

from ...devices.opening import Device, opened

log = logging.getLogger(__name__)

FrameT = TypeVar("FrameT")
AnswerT = TypeVar("AnswerT")


@dataclass(frozen=True)
class Task(Generic[AnswerT]):
    """The jobs for one frame, and the function that makes the frame's result from their runs."""

    jobs: Sequence[Job[Any]]
    answer: Callable[..., AnswerT]

    def solve(self, device: Device) -> AnswerT:
        return self.answer(*map(device.run, self.jobs))


def as_pair(frame: Any, what: str) -> tuple[Any, Any]:
    if not isinstance(frame, tuple | list) or len(frame) != 2:
        raise InputError(f"it is not a pair of {what}; yield a tuple of the two")
    return frame[0], frame[1]


def solve_all(
    frames: Iterable[FrameT], pose: Callable[[FrameT], Task[AnswerT]], device: Device
) -> Generator[AnswerT | InputError, None, None]:
    """Yield each frame's result in order, or the `InputError` that says why it has none."""
    posed: deque[Task[AnswerT] | None] = deque()

    def jobs() -> Iterator[Job[Any] | InputError]:
        for frame in frames:
            try:
                task = pose(frame)
            except InputError as error:
                posed.append(None)
                yield error
            else:
                posed.append(task)
                yield from task.jobs

    with closing(device.run_all(jobs())) as runs:
        for first in runs:
            task = posed.popleft()
            own = [first, *islice(runs, len(task.jobs) - 1 if task else 0)]
            if errors := [run for run in own if isinstance(run, InputError)]:
                yield errors[0]
            elif task:
                yield task.answer(*own)


def answers(
    frames: Iterable[FrameT],
    pose: Callable[[FrameT], Task[AnswerT]],
    engine: str,
    device: str | Device,
    board: str,
) -> Generator[AnswerT | None, None, None]:
    """Run `solve_all` for the Python API, where an unusable frame logs a warning and gives `None`."""
    with opened(device, engine, board=board, progress=False) as ready:
        with closing(solve_all(frames, pose, ready)) as solved:
            for number, answer in enumerate(solved):
                if isinstance(answer, InputError):
                    log.warning("frame %d has no result: %s", number, answer)
                yield None if isinstance(answer, InputError) else answer
