"""Chooses the scenes that are held out of a fit."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from earlyvision_hdl.spec.errors import InputError

from .examples import Example

_HELD_OUT_SHARE = 0.25


def usual_scenes(examples: Sequence[Example], sets: Sequence[str]) -> set[str]:
    """Return a quarter of the scenes that use the same `sets`, and at least one wherever there are two.

    The choice depends only on names, so a later fit on the same examples holds out the same scenes.
    """
    used, alike = defaultdict(set), defaultdict(list)
    for example, name in zip(examples, sets, strict=True):
        used[example.scene].add(name)
    for scene in sorted(used, key=lambda scene: zlib.crc32(scene.encode(errors="replace"))):
        alike[frozenset(used[scene])].append(scene)
    groups = (scenes for scenes in alike.values() if len(scenes) > 1)
    return {scene for scenes in groups for scene in scenes[: max(1, round(_HELD_OUT_SHARE * len(scenes)))]}


def named_scenes(examples: Sequence[Example], patterns: Sequence[str]) -> set[str]:
    """Return each scene whose name, or the name of one of whose folders, matches a shell pattern."""
    scenes = set()
    for pattern in patterns:
        found = {
            example.scene
            for example in examples
            if fnmatchcase(example.scene, pattern) or fnmatchcase(example.folder.name, pattern)
        }
        if not found:
            names = ", ".join(sorted({example.scene for example in examples}))
            raise InputError(f"there is no scene {pattern} to hold out; choose from {names}")
        scenes |= found
    if all(example.scene in scenes for example in examples):
        raise InputError("every scene is held out, which leaves none to fit; hold out fewer")
    return scenes
