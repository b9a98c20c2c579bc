"""Keeps the results of slow builds in the user's cache folder, which may be deleted at any time."""

import hashlib
import shutil
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from earlyvision_hdl.spec.errors import InputError

from .disk import require_space


def cached(name: str, inputs: Iterable[bytes], make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled, now or in an earlier call with the same `inputs`.

    A manifest beside the folder lists its files' checksums, and a folder that no longer matches is made
    again. A second process that wants the same folder waits for the first. A failed build leaves no entry.
    """
    key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in inputs)).hexdigest()[:20]
    root = user_cache_path("earlyvision")
    entry = root / f"{name}-{key}"
    if _is_intact(entry):  # without the lock, so that a read-only cache still serves
        return entry
    try:
        root.mkdir(parents=True, exist_ok=True)
        require_space(root)
        with FileLock(entry.with_suffix(".lock")):
            if not _is_intact(entry):
                _rebuild(entry, make)
    except OSError as error:
        raise InputError(
            f"cannot build {name} into the cache: {error.filename or root}: {error.strerror or error}; "
            "make that a writable folder on a disk with free space"
        ) from error
    return entry


def _rebuild(entry: Path, make: Callable[[Path], None]) -> None:
    manifest, partial = entry.with_suffix(".manifest"), entry.with_suffix(".partial")
    for stale in (manifest, entry, partial):
        if stale.is_dir() and not stale.is_symlink():
            shutil.rmtree(stale)
        else:
            stale.unlink(missing_ok=True)
    partial.mkdir()
    try:
        make(partial)
        manifest.write_bytes(_manifest_of(partial))
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_intact(entry: Path) -> bool:
    try:
        return entry.is_dir() and entry.with_suffix(".manifest").read_bytes() == _manifest_of(entry)
    except OSError:
        return False


def _manifest_of(folder: Path) -> bytes:
    """Each file's checksum, whether it is executable, and its name. A file browser's hidden files are not."""
    lines = []
    for file in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
        with file.open("rb") as stream:
            checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        mode = "x" if file.stat().st_mode & stat.S_IXUSR else "-"
        lines.append(f"{checksum} {mode} {file.relative_to(folder).as_posix()}\n")
    return "".join(lines).encode()
