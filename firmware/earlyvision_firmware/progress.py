"""Shows on standard error that slow work is under way."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_LOG_SECONDS = 20
"""Between updates, when they go to a file or a pipe."""


def bar(title: str, shown: bool, **options: Any) -> tqdm:
    interval = 0.1 if sys.stderr.isatty() else _LOG_SECONDS
    return tqdm(desc=title, disable=not shown, mininterval=interval, maxinterval=_LOG_SECONDS, **options)


@contextmanager
def step(title: str, shown: bool) -> Iterator[None]:
    """Keep `title` and a running clock on show while the block runs."""
    finished = threading.Event()
    with bar(title, shown, bar_format="{desc} [{elapsed}]") as line:

        def tick() -> None:
            while not finished.wait(1 if sys.stderr.isatty() else _LOG_SECONDS):
                line.refresh()

        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()
