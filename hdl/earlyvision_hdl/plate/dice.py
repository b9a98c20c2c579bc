"""A random number for each link in each step, which no chain's length changes."""

from amaranth import Const, Value

from ..multiplier import Multiplier
from ..pipeline import Pipeline
from ..spec import lattice
from ..spec.plate import formats
from ..spec.plate.formats import DICE_BITS

ROLL_LATENCY = len(formats.DICE_FACTORS) * (1 + Multiplier.latency) + 1


def roll(pipe: Pipeline, link: Value, key: Value) -> Value:
    """From 0 to `LINE_FULL` − 1, `ROLL_LATENCY` beats later. So it is under V with the probability V."""
    for number, factor in enumerate(formats.DICE_FACTORS):
        mixed = pipe.register(f"mixed_{number}", link ^ link[DICE_BITS // 2 :] ^ key)
        link = pipe.multiply(f"dice_{number}", mixed, Const(factor, DICE_BITS))[:DICE_BITS]
    high = link[-formats.ROLL_BITS :]
    return pipe.register(
        "roll", (high.shift_left(lattice.LINE.bits) - high)[formats.ROLL_BITS :][: lattice.LINE.bits]
    )
