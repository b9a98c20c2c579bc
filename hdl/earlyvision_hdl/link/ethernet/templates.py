"""Bytes that depend on a place in a frame: constants, and parts of the board's addresses."""

from collections.abc import Mapping

from amaranth import Value

from ...lib.fixed import lookup
from ...lib.one_hot import select
from ...lib.pipeline import Pipeline

Template = Mapping[int, int | Value]
"""By position, a constant or a byte of some signal."""

LATENCY = 2


def look_up(pipe: Pipeline, name: str, template: Template, position: Value) -> Value:
    """Return the template's byte at `position`, or 0 if it has none, `LATENCY` beats later."""
    constants = [
        byte if isinstance(byte := template.get(n, 0), int) else 0 for n in range(1 << len(position))
    ]
    variables: dict[str, tuple[Value, list[int]]] = {}
    for place, byte in template.items():
        if not isinstance(byte, int):
            variables.setdefault(repr(byte), (byte, []))[1].append(place)
    choices = [
        (pipe.register(f"{name}_{number}", position.matches(*places)), byte)
        for number, (byte, places) in enumerate(variables.values())
    ]
    constant = pipe.register(f"{name}_constant", lookup(constants, position)) if any(constants) else 0
    return pipe.register(name, constant | select(choices))
