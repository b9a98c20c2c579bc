"""Aggregates costs down the frame, by adding a message from the three cells above to each."""

from amaranth import Array, Cat, Const, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.fixed import saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .lanes import BEAT, SMOOTHING_LATENCY, BlockStore, least, least_in_cell, registered, smoothed


class Columns(wiring.Component):
    """A = cost + min(gate, memory · [1 3 1] ∗ smoothed A above), less the least of those for the cell.

    `above` is the last row's A one cell ahead of the beat's, or 0 beyond the frame. `costs` follow by
    `costs_lag`. `o` comes with `o_beat`.
    """

    costs_lag = SMOOTHING_LATENCY + Multiplier.latency + 4

    penalty: Signal
    memory: Signal
    beat: data.View
    above: data.View
    costs: data.View
    o_beat: data.View
    o: data.View

    def __init__(self, lanes: int) -> None:
        self._wait = formats.BLOCKS + exact_log2(lanes) + 2
        self.latency = self.costs_lag + 1 + self._wait + 1
        super().__init__(
            {
                "penalty": In(shape(formats.PENALTIES["down"])),
                "memory": In(shape(formats.MEMORY)),
                "beat": In(BEAT),
                "above": In(data.ArrayLayout(formats.COLUMN.bits, lanes)),
                "costs": In(data.ArrayLayout(formats.COST.bits, lanes)),
                "o_beat": Out(BEAT),
                "o": Out(data.ArrayLayout(formats.COLUMN.bits, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        pipe.enter(Cat(self.beat, self.above))
        pipe.enter(self.costs, self.costs_lag)
        ahead = registered(pipe, "ahead", smoothed(pipe, "above", [*self.above], self.beat, self.penalty))
        beat = pipe.delay_to("blurring_beat", self.beat, pipe.age(ahead[0]))
        gating = pipe.delay_to("gating_beat", beat, self.costs_lag - 1)

        totals = []
        for lane, (newest, cost) in enumerate(zip(ahead, self.costs, strict=True)):
            store = BlockStore(m, f"behind_{lane}", 2 * len(newest))
            own, behind = (store.read(beat.block).word_select(n, len(newest)) for n in range(2))
            store.write(beat.block, Cat(newest, own), beat.valid)
            blurred = pipe.register(f"blurred_{lane}", behind + own + (own << 1) + newest)
            weighted = pipe.multiply(f"weighted_{lane}", blurred[: len(own) + 3], self.memory)
            weighted = pipe.register(f"kept_{lane}", weighted[formats.MEMORY_FRACTION :])
            totals.append(cost + pipe.register(f"message_{lane}", least(weighted, gating.gates.down)))
        totals = registered(pipe, "total", totals)
        beat = pipe.delay_to("total_beat", gating, pipe.age(totals[0]))

        # The least is known only after the last block, so the totals wait for as long as any cell can take.
        running, found = least_in_cell(m, pipe, totals, beat)
        floors = Array(Signal.like(running, name=f"floor_{turn}") for turn in range(1 << len(beat.turn)))
        with m.If(found.valid & found.ends):
            m.d.sync += floors[found.turn].eq(running)

        beat = pipe.delay("waiting_beat", beat, self._wait - 2)
        beat = pipe.register("choosing_beat", beat)
        floor, beat = pipe.register("floor", floors[beat.turn]), pipe.register("floored_beat", beat)
        waited = pipe.register("waited", pipe.delay("waiting", Cat(totals), self._wait - 1))
        over = [
            saturate((waited.word_select(lane, len(floor)) - floor)[: len(floor)], formats.COLUMN)
            for lane in range(len(totals))
        ]
        m.d.comb += [
            self.o.eq(Cat(registered(pipe, "column", over))),
            self.o_beat.eq(pipe.check(pipe.register("last_beat", beat), self.latency)),
        ]
        return m
