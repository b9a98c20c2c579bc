"""Checks for a full disk, on which some tools cut their output short and report no failure."""

import shutil
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError

MEGABYTE = 10**6
MIN_BUILD_BYTES = 10 * MEGABYTE
"""The smallest build needs about this much, so none is begun with less."""


def require_space(folder: Path, needed: int = MIN_BUILD_BYTES) -> None:
    if shutil.disk_usage(folder).free < needed:
        raise disk_full(folder)


def disk_full(folder: Path) -> InputError:
    return InputError(f"the disk that holds {folder} is full; free some space on it")
