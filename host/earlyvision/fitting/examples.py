"""Finds the examples in a folder, reads their files, and tells which are frames of one scene."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..files.errors import reading
from ..files.read import PICTURE_SUFFIXES, read_image

log = logging.getLogger(__name__)

_SUFFIXES = {*PICTURE_SUFFIXES, ".flo"}


@dataclass(frozen=True)
class Example:
    """A folder that holds the inputs of one run and its ground truth."""

    folder: Path
    scene: str
    """Examples of one scene are fitted or held out together."""

    def find(self, *stems: str) -> Path | None:
        """Return the file with the first of these names that is there, in any format that can be read."""
        paths = sorted(path for path in self.folder.iterdir() if path.suffix.lower() in _SUFFIXES)
        for stem in stems:
            if len(found := [path for path in paths if path.stem.lower() == stem]) > 1:
                raise InputError(f"it has both {found[0].name} and {found[1].name}; keep one of them")
            if found:
                return found[0]
        return None

    def file(self, *stems: str) -> Path:
        """The same, for a file that the example must have."""
        if (path := self.find(*stems)) is None:
            raise InputError(f"it has no {' or '.join(f'{stem}.*' for stem in stems)}; add one")
        return path

    def picture(self, *stems: str) -> NDArray:
        return read_image(self.file(*stems))

    def options(self, *allowed: str) -> dict[str, Any]:
        """Return the keyword arguments that the example's `options.json` gives for its run, if it has one."""
        if not (path := self.folder / "options.json").exists():
            return {}
        with reading(path, "a JSON object"):
            options = dict(json.loads(path.read_bytes()).items())
        if unknown := sorted(options.keys() - allowed):
            raise InputError(f"{path} has the unknown option {unknown[0]}; it may have {', '.join(allowed)}")
        return options


def find_examples(folder: Path) -> list[Example]:
    """Return an example for each folder in `folder`, or for `folder` itself if it has none."""
    try:
        folders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}; name a folder of examples") from error
    folders = folders or [folder.resolve()]
    return [*map(Example, folders, scene_names([path.name for path in folders]))]


def scene_names(names: Sequence[str]) -> list[str]:
    """Name each folder's scene, which ends at the first hyphen after any words that all the folders share."""
    words = [name.split("-") for name in names]
    shared = len([*takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))])
    if len(names) == 1:
        return words[0][:1]
    if shared:
        log.warning(
            f"every folder's name starts with {'-'.join(words[0][:shared])}, so the next word tells "
            "the scenes apart; if they are frames of one scene, the held-out error will be too low"
        )
    return ["-".join(each[: shared + 1]) for each in words]
