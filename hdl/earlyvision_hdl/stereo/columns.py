"""Aggregates costs down the frame, by adding a message from the three pixels above to each."""

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.fixed import saturate, shape
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .costs import COST_BITS
from .lanes import BEAT, SMOOTHING_LATENCY, BlockStore, absent, least, registered, smoothed


class Columns(wiring.Component):
    """A = cost + min(gate, ¾·[1 2 1]/4 ∗ smoothed A above), less the least of those for the pixel.

    `above` is the last row's A one column ahead of the beat's, or at the row's end that column's own. A
    priming pixel brings the first column. `costs` follow by `costs_lag`. `o` comes with `o_beat`.
    """

    costs_lag = SMOOTHING_LATENCY + 4

    penalty: Signal
    beyond: Signal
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
                "beyond": In(lanes),
                "beat": In(BEAT),
                "above": In(data.ArrayLayout(formats.COLUMN.bits, lanes)),
                "costs": In(data.ArrayLayout(COST_BITS, lanes)),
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
        gating, adding = pipe.delay("gating_beat", beat, 2), pipe.delay("adding_beat", beat, 3)

        totals = []
        for lane, (newest, cost) in enumerate(zip(ahead, self.costs, strict=True)):
            store = BlockStore(m, f"behind_{lane}", 2 * len(newest))
            own, behind = (store.read(beat.block).word_select(n, len(newest)) for n in range(2))
            store.write(beat.block, Cat(newest, Mux(beat.priming, newest, own)), beat.valid | beat.priming)
            blurred = pipe.register(f"blurred_{lane}", behind + (own << 1) + newest)
            weighted = pipe.register(f"weighted_{lane}", blurred + (blurred << 1))
            message = pipe.register(
                f"message_{lane}", least(weighted[formats.ABOVE_DROPPED_BITS :], gating.gates.down)
            )
            totals.append(cost + message)
        totals = registered(pipe, "total", absent(totals, adding, self.beyond))
        beat = pipe.register("total_beat", adding)

        # The least is known only after the last block, so the totals wait for as long as any pixel can take.
        block_least, depth = pipe.reduce("least", totals, least), exact_log2(len(totals))
        found = pipe.delay("min_beat", beat, depth)
        running = Signal.like(block_least, reset_less=True)
        m.d.sync += running.eq(Mux(found.begins, block_least, least(running, block_least)))
        found = pipe.register("running_beat", found)
        floors = Array(Signal.like(running, name=f"floor_{parity}") for parity in range(2))
        with m.If(found.valid & found.ends):
            m.d.sync += floors[found.column[0]].eq(running)

        beat = pipe.delay("waiting_beat", beat, self._wait - 1)
        floor, beat = pipe.register("floor", floors[beat.column[0]]), pipe.register("floored_beat", beat)
        totals = registered(pipe, "waiting", totals, self._wait)
        over = [saturate((total - floor)[: len(floor)], formats.COLUMN) for total in totals]
        m.d.comb += [
            self.o.eq(Cat(registered(pipe, "column", absent(over, beat, self.beyond)))),
            self.o_beat.eq(pipe.check(pipe.register("last_beat", beat), self.latency)),
        ]
        return m
