"""How far apart two vectors are."""

from collections.abc import Sequence

from amaranth import Signal, Value

from ..lib.fixed import saturate
from ..lib.pipeline import Pipeline
from ..spec.formats import Format

DISTANCE_LATENCY = 4


def distance(pipe: Pipeline, name: str, a: Sequence[Value], b: Sequence[Value | int], form: Format) -> Signal:
    """Return |Δu| + |Δv|, saturated to `form`, `DISTANCE_LATENCY` beats later."""
    deltas = [pipe.register(f"{name}_delta_{n}", x - y) for n, (x, y) in enumerate(zip(a, b, strict=True))]
    across, down = (pipe.register(f"{name}_size_{n}", abs(delta)) for n, delta in enumerate(deltas))
    return pipe.register(name, saturate(pipe.register(f"{name}_sizes", across + down), form))
