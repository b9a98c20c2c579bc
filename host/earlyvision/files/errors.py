"""Turns whatever goes wrong in reading a file into one line that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Wrap a block that decodes `path` as `kind`, such as "a .png file". Failures become `InputError`."""
    try:
        if not path.is_file():
            cause = "it is not a file" if path.exists() else "there is no such file"
            raise InputError(f"cannot read {path}: {cause}; check the path")
        yield
    except InputError:
        raise
    except Exception as error:  # the decoders share no narrower class
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot read {path}: {error.strerror}; check the file and its path") from error
        raise InputError(
            f"cannot read {path}: it is damaged or not {kind} ({error}); save it again, or fix its extension"
        ) from error
