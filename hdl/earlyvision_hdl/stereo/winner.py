"""Picks the most active neuron of each pixel, for both eyes."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .lanes import BEAT, BlockStore, least, neighbours, registered

WHOLE_BITS = formats.DISPARITY.bits - formats.FRACTION
CHOICE = data.StructLayout(
    {
        "column": BEAT["column"].width,
        "left": formats.DISPARITY.bits,
        "right": WHOLE_BITS,  # the disparity of the right picture's pixel in this column
    }
)
_TOTAL, _COLUMN = formats.TOTAL.bits, formats.COLUMN.bits
_CANDIDATE = data.StructLayout(
    {"total": _TOTAL, "disparity": WHOLE_BITS, "lower": _COLUMN, "own": _COLUMN, "higher": _COLUMN}
)


def _better(held: Value, rival: Value) -> Value:
    """Return the candidate with the lower total, which is in its low bits. A tie keeps the first."""
    return Mux(rival[:_TOTAL] < held[:_TOTAL], rival, held)


class Winner(wiring.Component):
    """Takes rows from right to left, and gives each pixel's `CHOICE`. Ties go to the lowest disparity.

    The fraction is where two lines of opposite slope meet, through the winner's A and its neighbours'. The
    totals would pull it to whole pixels, since their messages favour the winner alone.
    """

    last: Signal
    beat: data.View
    totals: data.View
    columns: data.View
    o: stream.Interface

    def __init__(self, lanes: int) -> None:
        self.latency = 1 + exact_log2(lanes) + 1 + 2 + formats.FRACTION + 2
        super().__init__(
            {
                "last": In(WHOLE_BITS),
                "beat": In(BEAT),
                "columns": In(data.ArrayLayout(_COLUMN, lanes)),
                "totals": In(data.ArrayLayout(_TOTAL, lanes)),
                "o": Out(stream.Signature(CHOICE, always_ready=True)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, low = Pipeline(m, Const(1)), exact_log2(len(self.totals))
        pipe.enter(Cat(self.beat, self.totals, self.columns))
        beat = pipe.register("near_beat", self.beat)
        around, candidates = neighbours(pipe, "column", [*self.columns], self.beat), []
        for lane, total in enumerate(registered(pipe, "total", [*self.totals])):
            disparity = Cat(Const(lane, low), beat.block, Const(0, WHOLE_BITS))[:WHOLE_BITS]
            candidates.append(Cat(total, disparity, *around[lane]))
        in_block, best = pipe.reduce("best", candidates, _better), Signal(_CANDIDATE, reset_less=True)
        pipe.enter(best, pipe.age(in_block) + 1)
        m.d.sync += best.eq(
            Mux(pipe.delay("begins", beat.begins, low), in_block, _better(best.as_value(), in_block))
        )

        right = self._for_the_right_eye(m, pipe, beat, [each[: _TOTAL + WHOLE_BITS] for each in candidates])
        m.d.comb += [
            self.o.payload.left.eq(pipe.check(_refined(pipe, best, self.last), self.latency)),
            self.o.payload.right.eq(pipe.delay_to("late_right", right, self.latency)),
            self.o.payload.column.eq(pipe.delay_to("late_column", beat.column, self.latency)),
        ]
        due = Signal(self.latency)
        m.d.sync += due.eq(Cat(self.beat.valid & self.beat.ends, due))
        m.d.comb += self.o.valid.eq(due[-1])
        return m

    @staticmethod
    def _for_the_right_eye(m: Module, pipe: Pipeline, beat: data.View, candidates: list[Value]) -> Signal:
        """A right pixel's best so far moves down a disparity with each left pixel, and leaves at 0."""
        stores = [BlockStore(m, f"right_{lane}", len(each)) for lane, each in enumerate(candidates)]
        earlier, bests = pipe.register("right_beat", beat), []
        for lane, (store, candidate) in enumerate(zip(stores, candidates, strict=True)):
            fresh = beat.begins_row | (beat.ends if store is stores[-1] else 0)
            bests.append(
                pipe.register(
                    f"right_best_{lane}", Mux(fresh, candidate, _better(candidate, store.read(beat.block)))
                )
            )
        for store, best in zip(stores, bests[1:], strict=False):
            store.write(earlier.block, best, earlier.valid)
        stores[-1].write(earlier.block - 1, bests[0], earlier.valid & ~earlier.begins)

        held = Signal(WHOLE_BITS, reset_less=True)
        leaving = Mux(earlier.begins, bests[0][_TOTAL:], held)
        m.d.sync += held.eq(leaving)
        return leaving


def _refined(pipe: Pipeline, best: data.View, last: Value) -> Value:
    """Return the disparity with its fraction, which is found by restoring division."""
    tilt = pipe.register("tilt", best.lower - best.higher)
    top = pipe.register("top", Mux(best.lower < best.higher, best.higher, best.lower))
    bottom = pipe.register("bottom", least(best.own, least(best.lower, best.higher)))
    slope = pipe.register("slope", (top - bottom)[:_COLUMN])
    rest, quotient = pipe.register("rest", abs(tilt)[:_COLUMN]), Const(0, 0)
    for place in range(formats.FRACTION):
        short = (rest << 1) - slope
        rest = pipe.register(f"rest_{place}", Mux(short < 0, rest << 1, short)[:_COLUMN])
        quotient = pipe.register(f"quotient_{place}", Cat(short >= 0, quotient))
        slope = pipe.register(f"slope_{place}", slope)

    at_end = pipe.register("at_end", (best.disparity == 0) | (best.disparity == last))
    level = pipe.delay_to("level", at_end | (tilt == 0), pipe.age(quotient))
    shift = pipe.register("shift", Mux(level, 0, (quotient + 1) >> 1))
    whole = pipe.delay_to("whole", best.disparity, pipe.age(shift)) << formats.FRACTION
    downwards = pipe.delay_to("downwards", tilt < 0, pipe.age(shift))
    return pipe.register("refined", Mux(downwards, whole - shift, whole + shift)[: formats.DISPARITY.bits])
