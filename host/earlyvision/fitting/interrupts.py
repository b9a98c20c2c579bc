"""Lets Ctrl-C end a long search without losing its result."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_REPEAT_SECONDS = 1.0
"""Interrupts this close to the first count as the same one, as from a held key or from `timeout`."""


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Yield a function that says whether Ctrl-C was pressed. Only a second press raises its exception."""
    times: list[float] = []

    def note(*_: object) -> None:
        times.append(time.monotonic())
        if times[-1] - times[0] > _REPEAT_SECONDS:
            raise KeyboardInterrupt
        if len(times) == 1:
            log.warning("\nfinishing with the constants found so far; press Ctrl-C again to discard them")

    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield lambda: False
        return
    usual = signal.signal(signal.SIGINT, note)
    try:
        yield lambda: bool(times)
    finally:
        signal.signal(signal.SIGINT, usual)
