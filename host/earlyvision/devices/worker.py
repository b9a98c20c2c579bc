"""A thread for work that may never return, such as drawing on a camera that has hung."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

WAKE_SECONDS = 0.1
"""On Windows, Ctrl-C does not interrupt a wait that has no timeout."""
SOURCE_PATIENCE_SECONDS = 0.25
"""How long closing waits for a source to give what it was asked for. A camera may have hung."""


class Worker:
    """Makes the calls that it is given, in turn. Unlike an executor's thread, it does not hold up an exit."""

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._calls.put((call, future))
        return future

    def stop(self, patience: float | None = None) -> None:
        """Wait for the calls so far, for so many seconds at most."""
        self._calls.put(None)
        self._thread.join(patience)

    def _serve(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)


def taken(queue: SimpleQueue[T]) -> T:
    while True:
        with suppress(Empty):
            return queue.get(timeout=WAKE_SECONDS)


def awaited(future: Future[T]) -> T:
    done: SimpleQueue[Future[T]] = SimpleQueue()
    future.add_done_callback(done.put)
    return taken(done).result()
