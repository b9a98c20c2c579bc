"""Imports what `module:Class` or `path/to/file.py:Class` names."""

import hashlib
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from earlyvision_hdl.spec.errors import InputError

from .checks import blame


def resolve(reference: str) -> object:
    """The current folder becomes importable, and so does a file's own, but neither hides a package."""
    place, _, attribute = reference.rpartition(":")
    if not place or not all(part.isidentifier() for part in attribute.split(".")):
        raise InputError(f"the board {reference} names no class; write module:Class or file.py:Class")
    file = Path(place).expanduser().resolve() if place.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"there is no file {place} for the board {reference}; check the path")
    for folder in map(str, [file.parent, Path.cwd()] if file else [Path.cwd()]):
        if folder not in sys.path:
            sys.path.append(folder)
    with blame(reference):
        module = _import_file(file) if file else import_module(place)
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        raise InputError(f"{place} has no {attribute}; name a subclass of Board that it defines") from None


def _import_file(file: Path) -> ModuleType:
    """Once, like any import, but under a name that no module or other file has."""
    name = f"earlyvision_board_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
