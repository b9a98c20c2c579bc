"""Guards against a full disk, on which some tools cut their output short and report no failure."""

import errno
import shutil
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError

MEGABYTE = 10**6
MIN_BUILD_BYTES = 10 * MEGABYTE
"""The smallest build needs about this much, so none is begun with less."""


def require_space(folder: Path, needed: int = MIN_BUILD_BYTES) -> None:
    if shutil.disk_usage(folder).free < needed:
        raise disk_full(folder)


def write_whole(path: Path, content: bytes) -> None:
    """Write under a temporary name and then rename, so that a failure leaves no part of a file at `path`."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(path.parent) from error
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error
    finally:
        draft.unlink(missing_ok=True)


def disk_full(folder: Path) -> InputError:
    return InputError(f"the disk that holds {folder} is full; free some space on it")
