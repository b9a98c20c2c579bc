"""Picks the most active neuron of each cell."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.fixed import shape
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .lanes import BEAT, least, neighbours, registered

_COST, _COLUMN, _WHOLE = formats.PATH.bits, formats.COLUMN.bits, formats.WHOLE.bits
_CANDIDATE = data.StructLayout(
    {"cost": _COST, "place": _WHOLE, "before": _COLUMN, "own": _COLUMN, "after": _COLUMN}
)
_QUOTIENT_BITS = formats.FRACTION - 1


class Winner(wiring.Component):
    """Gives a cell's `disparity` and its path `cost`, `latency` after its last beat. Ties go to the lowest.

    The fraction is where two lines of opposite slope meet, through the winner's A and its neighbours'. The
    paths would pull it to whole pixels, since their messages favour the winner alone.
    """

    last: Signal
    backward: Signal
    beat: data.View
    paths: data.View
    columns: data.View
    disparity: Signal
    cost: Signal

    def __init__(self, lanes: int) -> None:
        self.latency = 1 + exact_log2(lanes) + 1 + 2 + _QUOTIENT_BITS + 1
        super().__init__(
            {
                "last": In(_WHOLE),
                "backward": In(1),
                "beat": In(BEAT),
                "columns": In(data.ArrayLayout(_COLUMN, lanes)),
                "paths": In(data.ArrayLayout(_COST, lanes)),
                "disparity": Out(shape(formats.DISPARITY)),
                "cost": Out(_COST),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, low = Pipeline(m, Const(1)), exact_log2(len(self.paths))
        pipe.enter(Cat(self.beat, self.paths, self.columns))
        beat, backward = pipe.register("near_beat", self.beat), pipe.register("backward", self.backward)

        def better(held: Value, rival: Value) -> Value:
            """The rival comes later, and so on a backward sweep it has the lower disparity and wins a tie."""
            return Mux(Cat(0, rival[:_COST]) < Cat(backward, held[:_COST]), rival, held)

        around, candidates = neighbours(pipe, "column", [*self.columns], self.beat), []
        for lane, cost in enumerate(registered(pipe, "cost", [*self.paths])):
            place = Cat(Const(lane, low), beat.block, Const(0, _WHOLE))[:_WHOLE]
            candidates.append(Cat(cost, place, *around[lane]))
        in_block, best = pipe.reduce("best", candidates, better), Signal(_CANDIDATE, reset_less=True)
        pipe.enter(best, pipe.age(in_block) + 1)
        m.d.sync += best.eq(
            Mux(pipe.delay("begins", beat.begins, low), in_block, better(best.as_value(), in_block))
        )

        highest = self.last | formats.DISPARITY_STEP - 1
        whole = pipe.register("whole", Mux(backward, highest - best.place, best.place)[:_WHOLE])
        tilt = pipe.register("tilt", best.before - best.after)
        size = _fraction(pipe, best, tilt)
        level = pipe.register("level", (whole == 0) | (whole >= self.last) | (tilt == 0))
        downwards = pipe.delay_to("downwards", (tilt < 0) ^ backward, pipe.age(size))
        size = Mux(pipe.delay_to("late_level", level, pipe.age(size)), 0, size)
        whole = pipe.delay_to("late_whole", whole, pipe.age(size)) << formats.FRACTION
        refined = pipe.register("refined", Mux(downwards, whole - size, whole + size)[: len(self.disparity)])
        m.d.comb += [
            self.disparity.eq(pipe.check(refined, self.latency)),
            self.cost.eq(pipe.delay_to("late_cost", best.cost, self.latency)),
        ]
        return m


def _fraction(pipe: Pipeline, best: data.View, tilt: Value) -> Value:
    """Return the size of the fraction, which is under a half, by restoring division."""
    top = pipe.register("top", Mux(best.before < best.after, best.after, best.before))
    bottom = pipe.register("bottom", least(best.own, least(best.before, best.after)))
    slope = pipe.register("slope", (top - bottom)[:_COLUMN])
    rest, quotient = pipe.register("rest", abs(tilt)[:_COLUMN]), Const(0, 0)
    for place in range(_QUOTIENT_BITS):
        short = (rest << 1) - slope
        rest = pipe.register(f"rest_{place}", Mux(short < 0, rest << 1, short)[:_COLUMN])
        quotient = pipe.register(f"quotient_{place}", Cat(short >= 0, quotient))
        slope = pipe.register(f"slope_{place}", slope)
    return quotient
