"""Counts the features in which a probe's patches differ from the block's own."""

from amaranth import Cat, Mux, Signal, Value

from ...lib.pipeline import Pipeline
from ...spec.flow import search
from ...spec.flow.search import LANES, PATCH
from .turns import Turns

_ROW_BITS, _GROUP_BITS = PATCH * search.FEATURES.bits, 16
_COST_BITS = (PATCH * _ROW_BITS).bit_length()


def _count(pipe: Pipeline, turns: Turns, name: str, row: Value) -> Signal:
    """Return the number of ones in the rows of a probe, on the clock after the last of them."""
    groups = [
        pipe.count_ones(f"{name}_{n}", row[n : n + _GROUP_BITS]) for n in range(0, _ROW_BITS, _GROUP_BITS)
    ]
    ones = pipe.add_up(f"{name}_ones", groups)
    total = Signal(_COST_BITS, name=name, reset_less=True)
    pipe.load(total, Mux(turns.first(pipe.age(ones)), 0, total) + ones)
    return pipe.enter(total, pipe.age(ones) + PATCH)


def add_costs(pipe: Pipeline, turns: Turns, own: Value, found: Value) -> tuple[Signal, Signal]:
    """Return the cost of each of a probe's lanes in turn, and the number of features in the block's patch.

    `own` gives the rows of that patch in turn, and `found` the wider rows that hold all of the probe's.
    """
    totals = []
    for lane in range(LANES):
        differing = pipe.register(f"differing_{lane}", own ^ found[lane * search.FEATURES.bits :][:_ROW_BITS])
        totals.append(_count(pipe, turns, f"cost_{lane}", differing))
    texture = turns.hold("texture", _count(pipe, turns, "features", pipe.register("own", own)))

    age = pipe.age(totals[0])
    queue = Signal(LANES * _COST_BITS, reset_less=True)
    pipe.load(queue, Mux(turns.first(age), Cat(totals), queue[_COST_BITS:]))
    return pipe.enter(queue, age + 1)[:_COST_BITS], texture
