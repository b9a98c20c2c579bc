"""Reads a sequence's files ahead of a device and writes them behind it, each in a thread of its own."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from .provenance import signed
from .write import write_all

FrameT = TypeVar("FrameT")
InputsT = TypeVar("InputsT")

_AHEAD = 2


@contextmanager
def read_ahead(
    frames: Generator[FrameT, None, None], read: Callable[[FrameT], InputsT]
) -> Iterator[Iterator[InputsT]]:
    """Give each frame's reading, while the next few are read. One thread draws on `frames` and closes it."""

    def step() -> list[InputsT]:
        return [read(frame) for frame in islice(frames, 1)]

    def readings() -> Iterator[InputsT]:
        started.extend(thread.submit(step) for _ in range(_AHEAD + 1))
        while reading := started.popleft().result():
            yield reading.pop()
            started.append(thread.submit(step))

    started: deque[Future[list[InputsT]]] = deque()
    with ThreadPoolExecutor(1, "earlyvision-reader") as thread:
        try:
            yield readings()
        finally:
            for waiting in [*started]:
                waiting.cancel()
            with suppress(RuntimeError):  # no thread takes work once Python is exiting
                thread.submit(frames.close)


class Writer:
    """Encodes and writes one frame's files at a time, so nothing is written after a failure."""

    def __init__(self, thread: Executor) -> None:
        self._thread = thread
        self._writing: Future[None] | None = None

    def write(self, files: Callable[[], Mapping[Path, bytes]]) -> None:
        self.wait()
        self._writing = self._thread.submit(lambda: write_all(signed(files())))

    def wait(self) -> None:
        """Return once the last frame's files are whole, or raise the reason why they are not."""
        if self._writing:
            self._writing.result()


@contextmanager
def write_behind() -> Iterator[Writer]:
    """However the block ends, the frame that is being written is finished first."""
    with ThreadPoolExecutor(1, "earlyvision-writer") as thread:
        writer = Writer(thread)
        yield writer
        writer.wait()
