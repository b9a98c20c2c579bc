"""Finds the frames of a recording, puts them in order, and pairs them with another camera's."""

import logging
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations, pairwise
from pathlib import Path
from statistics import median

from earlyvision_hdl.spec.errors import InputError

log = logging.getLogger(__name__)

_WHOLE, _DECIMAL = re.compile(r"([0-9]+)"), re.compile(r"([0-9]+(?:\.[0-9]+)?)")
_MIN_STAMP = 10**7
"""A whole number this large in a file's name is a timestamp, and not a frame number."""

Numbers = tuple[Decimal, ...]


def is_sequence(paths: Sequence[Path], usual: int = 1) -> bool:
    """Whether `paths` are more than the `usual` files of one frame."""
    return len(paths) > usual or any(path.is_dir() for path in paths)


def listed(paths: Sequence[Path], suffixes: Sequence[str], but: Sequence[Path] = ()) -> list[Path]:
    """Return the files named, and those with one of `suffixes` in the folders named, in natural order.

    Files in `but` are left out of a folder's listing.
    """
    if len(paths) == 1 and not paths[0].exists():
        raise InputError(f"cannot read {paths[0]}: there is no such file or folder; check the path")
    taken = {path.resolve() for path in but}
    files = [
        file for path in paths for file in (_contents(path, suffixes, taken) if path.is_dir() else [path])
    ]
    number = _number_pattern(files)

    def natural(path: Path) -> tuple[list[str | Decimal], str]:
        parts = number.split(str(path).casefold())
        return [Decimal(part) if place % 2 else part for place, part in enumerate(parts)], str(path)

    return sorted(files, key=natural)


def partners(frames: Sequence[Path], others: Sequence[Path], what: str) -> list[Path | InputError]:
    """Pair each frame with one of `others`, or with an error that says why it has no partner.

    Files are paired by name, frame number or timestamp, and failing those by their order.
    """
    if len(frames) == len(others) == 1:
        return [*others]
    for found in (_by_name(frames, others), _by_number(frames, others)):
        if any(found):
            return [path or InputError(f"none of the {what} has its name, number or time") for path in found]
    if len(others) != len(frames):
        raise InputError(
            f"{len(frames)} frames cannot be paired with {len(others)} {what}; "
            "give each pair one name or number, or give as many of each"
        )
    log.warning("the %s share no name or number with their frames, so they are paired by order", what)
    return [*others]


def _by_name(frames: Sequence[Path], others: Sequence[Path]) -> list[Path | None]:
    """Pair files by name if most names are shared. A few equal names may be timestamps that coincide."""
    by_name = {path.stem: path for path in others}
    found = [by_name.get(frame.stem) for frame in frames]
    return found if len(by_name) == len(others) and 2 * sum(map(bool, found)) > len(frames) else []


def _by_number(frames: Sequence[Path], others: Sequence[Path]) -> list[Path | None]:
    """Pair files by equal frame numbers, or by timestamps within half of the median frame interval."""
    own, theirs = _varying(frames), _varying(others)
    by_number = dict(zip(theirs, others, strict=True))
    if (
        len(set(own)) < len(frames)
        or len(by_number) < len(others)
        or {*map(len, own + theirs)} != {len(own[0])}
    ):
        return []
    if len(own[0]) == 1 and len(own) > 1 and any(time % 1 or time >= _MIN_STAMP for (time,) in own):
        reach = median(later - earlier for (earlier,), (later,) in pairwise(sorted(own))) / 2
        times = sorted(time for (time,) in theirs)
        for place, (time,) in enumerate(own):
            after = bisect(times, time)
            distance, nearest = min(
                (abs(other - time), other) for other in times[max(0, after - 1) : after + 1]
            )
            own[place] = (nearest if distance <= reach else time,)
    return [by_number.get(numbers) for numbers in own]


def _varying(paths: Sequence[Path]) -> list[Numbers]:
    """Return the numbers in each name, without those that all share. A single name gives its last number."""
    number = _number_pattern(paths)
    found = [tuple(map(Decimal, number.findall(path.stem))) for path in paths]
    if len(found) == 1:
        return [found[0][-1:]]
    constant = {place for place, column in enumerate(zip(*found, strict=False)) if len(set(column)) == 1}
    return [tuple(value for place, value in enumerate(each) if place not in constant) for each in found]


def _number_pattern(paths: Sequence[Path]) -> re.Pattern[str]:
    """Return a pattern for numbers. A dot is a decimal point unless a counter follows, as in `take1.10`."""
    tails = {tail for path in paths for tail in re.findall(r"[0-9]\.([0-9]+)", path.stem)}
    long = [tail for tail in tails if len(tail) > 1]
    counts = (
        len({*map(len, tails)}) > 1 and any(t[-1] == "0" for t in long) and all(t[0] != "0" for t in long)
    )
    return _WHOLE if counts else _DECIMAL


def _contents(folder: Path, suffixes: Sequence[str], taken: set[Path]) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from error
    files = [path for path in visible if path.suffix.lower() in suffixes and path.resolve() not in taken]
    if not files:
        other = (
            " but the frames themselves" if taken and any(path.resolve() in taken for path in visible) else ""
        )
        raise InputError(f"{folder} holds no {', '.join(suffixes)} file{other}; name the right folder")

    streams = defaultdict[str, set[tuple[str, ...]]](set)
    for path in files:
        streams[_DECIMAL.sub("*", path.name)].add(tuple(_DECIMAL.findall(path.name)))
    numbered = sorted(name for name, numbers in streams.items() if len(numbers) > 1)
    for one, another in combinations(numbered, 2):
        if streams[one] & streams[another]:
            raise InputError(
                f"{folder} holds two recordings, {one} and {another}; name one, as in {folder / one}"
            )
    return files
