"""Writes a command's outputs all together or not at all."""

import os
import secrets
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before a job runs, outputs that cannot be written or would replace an input or each other."""
    sources = {_identity(path) for path in inputs if path and os.path.exists(path)}  # noqa: PTH110  # it never raises
    targets: set[Path] = set()
    for path in filter(None, outputs):
        with writing(path):
            target = path.resolve()
            if target in targets:
                raise InputError(f"{path} is named for two outputs; give each a name of its own")
            if target.exists() and not target.is_file():
                raise InputError(f"{path} is a folder or a device; name a file for the output")
            if target.exists() and _identity(target) in sources:
                raise InputError(f"{path} is also an input; choose another name for the output")
            if not target.parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}; create it first")
            if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
                raise InputError(f"cannot write {path}: it is read-only; choose another place")
            targets.add(target)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def make_folder(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file under a temporary name beside it, and rename them once all are whole.

    After a failure the files are all as they were. After an interrupt they are all old or all new.
    """
    with ExitStack() as drafting:
        drafts = {}
        for path, content in contents.items():
            with writing(path):
                draft = drafts[path] = _beside(path)
                drafting.callback(_discard, draft)
                with draft.open("xb") as stream:
                    stream.write(content)
        with _uninterrupted():
            _rename_all(drafts)


def _rename_all(drafts: Mapping[Path, Path]) -> None:
    with ExitStack() as backups, ExitStack() as undo:
        for path, draft in drafts.items():
            with writing(path):
                target, backup = path.resolve(), _beside(path)
                if target.exists():
                    backups.callback(_discard, backup)
                    with suppress(OSError):  # some file systems have no hard links
                        backup.hardlink_to(target)
                        undo.callback(backup.replace, target)
                else:
                    undo.callback(_discard, target)
                draft.replace(target)
        undo.pop_all()


def _beside(path: Path) -> Path:
    return path.resolve().with_name(f".earlyvision-{secrets.token_hex(8)}")


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a request to terminate until the block ends. Only the main thread gets signals."""
    held: list[int] = []
    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    if (usual := signal.getsignal(number)) is not None:
                        handlers.callback(signal.signal, number, usual)
                        signal.signal(number, lambda caught, _: held.append(caught))
            yield
    finally:
        for caught in held:
            signal.raise_signal(caught)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error
