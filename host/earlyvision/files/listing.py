"""Finds the frames of a recording, puts them in order, and pairs them with another camera's."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError


def is_sequence(paths: Sequence[Path], usual: int = 1) -> bool:
    """Whether `paths` are more than the `usual` files of one frame."""
    return len(paths) > usual or any(path.is_dir() for path in paths)


def listed(paths: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    """The files named, and those with one of `suffixes` in the folders named, in natural order."""
    files = [file for path in paths for file in (_contents(path, suffixes) if path.is_dir() else [path])]
    return sorted(files, key=_natural)


def partners(frames: Sequence[Path], others: Sequence[Path], what: str) -> list[Path]:
    """One of `others` for each frame: by name if most names are shared, and otherwise by order.

    A frame whose namesake is absent gets the path that it should have, and so fails alone.
    """
    by_name = {path.stem: path for path in others}
    if len(by_name) == len(others) and 2 * sum(frame.stem in by_name for frame in frames) > len(frames):
        return [by_name.get(frame.stem, others[0].with_stem(frame.stem)) for frame in frames]
    if len(others) != len(frames):
        raise InputError(
            f"{len(frames)} frames cannot be paired with {len(others)} {what}; "
            "give each pair one name, or give as many of each"
        )
    return list(others)


def _contents(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from error
    if files := [path for path in visible if path.suffix.lower() in suffixes]:
        return files
    raise InputError(f"{folder} holds no {', '.join(suffixes)} file; name the folder that holds the frames")


def _natural(path: Path) -> tuple[list[str | Decimal], str]:
    """Numbers go by value: 9 before 10, and a time stamp of 1.25 before one of 1.5."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", str(path).casefold())
    return [Decimal(part) if number % 2 else part for number, part in enumerate(parts)], str(path)
