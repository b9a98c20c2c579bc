"""Reads a sequence's files ahead of a device and writes them behind it, each in a thread of its own."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from .provenance import signed
from .write import write_all

FrameT = TypeVar("FrameT")
InputsT = TypeVar("InputsT")

_AHEAD = 2


@contextmanager
def read_ahead(
    frames: Iterable[FrameT], read: Callable[[FrameT], InputsT]
) -> Iterator[Iterator[tuple[FrameT, Future[InputsT]]]]:
    """Give each frame with its reading, while the next few are read. A failure stays with its frame."""

    def readings() -> Iterator[tuple[FrameT, Future[InputsT]]]:
        started: deque[tuple[FrameT, Future[InputsT]]] = deque()
        for frame in frames:
            started.append((frame, thread.submit(read, frame)))
            if len(started) > _AHEAD:
                yield started.popleft()
        yield from started

    thread = ThreadPoolExecutor(1, "earlyvision-reader")
    try:
        yield readings()
    finally:
        thread.shutdown(cancel_futures=True)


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
