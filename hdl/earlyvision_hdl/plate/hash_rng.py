"""A random number for each bond in each step, which no chain's length changes."""

from amaranth import Const, Value

from ..lib.pipeline import Pipeline
from ..spec import lattice
from ..spec.plate import formats
from ..spec.plate.formats import HASH_BITS


def draw(pipe: Pipeline, bond: Value, key: Value) -> Value:
    """Return a number from 0 to `LINE_FULL` − 1, which is therefore under V with the probability V."""
    for number, factor in enumerate(formats.HASH_FACTORS):
        mixed = pipe.register(f"mixed_{number}", bond ^ bond[HASH_BITS // 2 :] ^ key)
        bond = pipe.multiply(f"hash_{number}", mixed, Const(factor, HASH_BITS))[:HASH_BITS]
    high = bond[-formats.DRAW_BITS :]
    return pipe.register(
        "draw", (high.shift_left(lattice.LINE.bits) - high)[formats.DRAW_BITS :][: lattice.LINE.bits]
    )
