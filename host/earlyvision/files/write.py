"""Writes a command's outputs all together or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before a job runs, outputs that cannot be written or would replace an input or each other."""
    sources = {_identity(path) for path in inputs if path and os.path.exists(path)}  # noqa: PTH110  # it never raises
    targets: set[Path] = set()
    for path in filter(None, outputs):
        with _writing(path):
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
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file under a temporary name beside it, and rename them once all are whole.

    A failure or an interrupt leaves none of the new files.
    """
    with ExitStack() as undo:
        drafts = {}
        for path, content in contents.items():
            with _writing(path):
                draft = drafts[path] = path.resolve().with_name(f".earlyvision-{secrets.token_hex(8)}")
                with draft.open("xb") as stream:
                    undo.callback(draft.unlink, missing_ok=True)
                    stream.write(content)
        for path, draft in drafts.items():
            with _writing(path):
                undo.callback(draft.replace(path.resolve()).unlink)
        undo.pop_all()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error
