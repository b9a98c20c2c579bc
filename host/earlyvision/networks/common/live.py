"""Keeps a sequence up with a live source, by dropping the frames and results that would have to wait.

source → thread → newest frame → device → thread → newest result → consumer
"""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import repeat
from numbers import Number
from threading import Condition, Semaphore, Thread
from typing import Any, Generic, TypeVar

import numpy as np

from ...devices.worker import SOURCE_PATIENCE_SECONDS, WAKE_SECONDS

T = TypeVar("T")
FrameT = TypeVar("FrameT")
Numbered = tuple[int, T]

MAX_IN_FLIGHT = 3
"""A board uploads one frame, computes another and downloads a third. A fourth would only wait."""


class _Newest(Generic[T]):
    """Passes items from one thread to another. Each replaces the last, if that has not been taken."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._held: list[T] = []
        self._ended = False
        self._failure: BaseException | None = None

    def fill(self, items: Generator[T, None, None]) -> None:
        """Pass on `items`, and then their end or their exception. It stops early after `cancel`."""
        failure = None
        try:
            with closing(items):
                for item in items:
                    with self._changed:
                        if self._ended:
                            return
                        self._held = [item]
                        self._changed.notify()
        except BaseException as error:
            failure = error
        with self._changed:
            self._ended, self._failure = True, failure
            self._changed.notify()

    def cancel(self) -> None:
        with self._changed:
            self._ended, self._held = True, []
            self._changed.notify()

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        with self._changed:
            while not self._changed.wait_for(lambda: self._held or self._ended, WAKE_SECONDS):
                pass
            if self._held:
                return self._held.pop()
            raise self._failure or StopIteration


def newest_answers(
    source: Iterable[FrameT],
    solve: Callable[[Iterable[Numbered[FrameT]]], Generator[Numbered[T], None, None]],
    *,
    copy: bool = True,
) -> Generator[T | None, None, None]:
    """Yield an item for each frame: its answer, or `None` if a newer frame or answer took its place.

    `solve` gives an answer for each frame that it takes. Closing waits for the one that it is working on.
    Frames are copied as they come, unless `copy` is false.
    """
    frames, answers = _Newest[Numbered[FrameT]](), _Newest[Numbered[T]]()
    room = Semaphore(MAX_IN_FLIGHT)

    def admitted() -> Iterator[Numbered[FrameT]]:
        while room.acquire() and (frame := next(frames, None)):
            yield frame

    def solved() -> Generator[Numbered[T], None, None]:
        with closing(solve(admitted())) as results:
            try:
                for result in results:
                    room.release()
                    yield result
            finally:
                stop_admitting()

    def stop_admitting() -> None:
        frames.cancel()
        room.release()

    copies = ((number, _copied(frame) if copy else frame) for number, frame in enumerate(source))
    reader = Thread(target=frames.fill, args=[copies], name="earlyvision-source", daemon=True)
    solver = Thread(target=answers.fill, args=[solved()], name="earlyvision-results", daemon=True)
    reader.start()
    solver.start()
    try:
        given = 0
        for number, answer in answers:
            yield from repeat(None, number - given)
            yield answer
            given = number + 1
    finally:
        if not sys.is_finalizing():  # by then the threads are frozen
            answers.cancel()
            stop_admitting()
            solver.join()
            reader.join(SOURCE_PATIENCE_SECONDS)


def _copied(frame: Any) -> Any:
    """Copy a frame's arrays, since a camera may reuse its buffers."""
    if isinstance(frame, tuple | list):
        return (tuple if isinstance(frame, tuple) else list)(map(_copied, frame))
    return frame if frame is None or isinstance(frame, Number) else np.array(frame, subok=True)
