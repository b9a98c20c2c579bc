"""Gateware with a fault put in, to see that a bench or a proof notices."""

import inspect
from types import ModuleType


def mutant(module: ModuleType, original: str, replacement: str) -> ModuleType:
    """A copy of a module with one piece of its source replaced."""
    source = inspect.getsource(module)
    if source.count(original) != 1:
        raise LookupError(f"{module.__name__} has {original!r} {source.count(original)} times, not once")
    copy = ModuleType(module.__name__)
    copy.__package__ = module.__package__
    exec(compile(source.replace(original, replacement), "<mutant>", "exec"), vars(copy))
    return copy
