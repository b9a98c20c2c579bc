"""Keeps the results of slow builds in the user's cache folder, which may be deleted at any time."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cached(name: str, inputs: Iterable[bytes], make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled, now or in an earlier call with the same `inputs`.

    A second process that wants the same folder waits for the first. A failed build leaves no entry.
    """
    key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in inputs)).hexdigest()[:20]
    entry = user_cache_path("earlyvision", ensure_exists=True) / f"{name}-{key}"
    partial = entry.with_suffix(".partial")
    with FileLock(entry.with_suffix(".lock")):
        if not entry.exists():
            shutil.rmtree(partial, ignore_errors=True)  # left by a build that was killed
            partial.mkdir()
            try:
                make(partial)
                partial.rename(entry)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return entry
