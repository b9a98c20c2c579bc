"""Shows that a slow step of a build is under way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def step(title: str, shown: bool) -> Iterator[None]:
    """Keep `title` and a running clock on standard error while the block runs."""
    finished = threading.Event()
    with tqdm(desc=title, bar_format="{desc} [{elapsed}]", disable=not shown) as line:

        def tick() -> None:
            while not finished.wait(1):
                line.refresh()

        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()
