"""Samples the second frame where the flow points."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from ..lib.fixed import round_off, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo
from ..raster.block import FrameBlock
from ..raster.counter import RasterCounter
from ..spec.flow import formats
from ..spec.flow.formats import REACH, WARP_FRACTION
from ..spec.layout import SIDE
from .pixels import VECTOR, WARPED
from .row_cache import SLOTS, RowCache

_TAPS = 4
_MAX_LEAD = REACH + 3
"""The rows by which filling may lead sampling. What the row cache has to spare covers the flags' latency."""
assert _MAX_LEAD + REACH + 5 <= SLOTS

# The clocks from a tap's turn to its weighted grey level.
_TERM_AGE = 3 + RowCache.latency + Multiplier.latency
_FIFO_DEPTH, _ON_THEIR_WAY = 16, _TERM_AGE // _TAPS + 4


class Warp(FrameBlock):
    """After `start`, takes the second `frame` and a frame of flow, and interpolates bilinearly.

    A pixel takes four clocks, one for each of the pixels around its target. It is `seen` if all those that
    have any weight lie in the frame, and within `REACH` rows. Gaps and stalls lose nothing.
    """

    frame: stream.Interface

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, VECTOR, WARPED, frame=In(stream.Signature(formats.GREY.bits)))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.cache = cache = RowCache(self.line_width)
        m.submodules.fifo = fifo = Fifo(WARPED, _FIFO_DEPTH)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        filling, fill_slot = self._add_row_counter(m, "filling")
        sampling, slot = self._add_row_counter(m, "sampling")

        lead, filled_row, sampled_row = Signal(range(SLOTS)), Signal(), Signal()
        may_fill, may_sample = Signal(), Signal()
        m.d.sync += [
            filled_row.eq(filling.step & filling.last_column),
            sampled_row.eq(sampling.step & sampling.last_column),
            lead.eq(lead + filled_row - sampled_row),
            may_fill.eq(lead < _MAX_LEAD),
            may_sample.eq(
                sampling.active
                & ((lead > REACH) | ~filling.active)
                & (fifo.level < fifo.depth - _ON_THEIR_WAY)
            ),
        ]
        m.d.comb += [
            self.frame.ready.eq(filling.active & may_fill),
            filling.step.eq(self.frame.valid & self.frame.ready),
            cache.write.eq(filling.step),
            cache.write_place.column.eq(filling.column),
            cache.write_place.slot.eq(fill_slot),
            cache.write_grey.eq(self.frame.payload),
        ]

        # A pixel is taken on the clock of the last one's last tap. `taken` follows it down the pipeline.
        tap, taken = Signal(range(_TAPS)), Signal(_TERM_AGE + _TAPS + 2)
        m.d.sync += [
            tap.eq(tap + 1),
            taken.eq(Cat(sampling.step, taken)),
            sampling.step.eq((tap == _TAPS - 2) & may_sample & self.i.valid),
        ]
        m.d.comb += self.i.ready.eq(sampling.step)
        pipe, pixels = Pipeline(m, Const(1)), Pipeline(m, sampling.step)
        flow = pipe.enter(pixels.register("flow", self.i.payload))
        row = Signal(shape(SIDE), reset_less=True)
        with m.If(self.start):
            m.d.sync += row.eq(0)
        with m.Elif(sampling.step & sampling.last_column):
            m.d.sync += row.eq(row + 1)

        across, share_across = _axis(pipe, "across", flow.u, tap[0])
        down, share_down = _axis(pipe, "down", flow.v, tap[1])
        x, y, turned = (
            pipe.register(f"{name}_target", pipe.delay(name, pixels.register(f"own_{name}", own), 2) + offset)
            for name, own, offset in (("x", sampling.column, across), ("y", row, down), ("slot", slot, down))
        )
        m.d.comb += [
            cache.read_place.column.eq(x),
            cache.read_place.slot.eq(
                Mux(turned < 0, turned + SLOTS, Mux(turned < SLOTS, turned, turned - SLOTS))
            ),
        ]
        reached = pipe.register("reached", (down >= -REACH) & (down <= REACH))
        within = (x.as_unsigned() < self.width, y.as_unsigned() < self.height, reached)
        inside = pipe.register("within", Cat(within)).all()

        weight = pipe.multiply("weight", share_across, share_down)
        missed = pipe.delay_to("missed", weight.any() & ~inside, _TERM_AGE)
        found = pipe.enter(cache.read_grey, pipe.age(x) + cache.latency)
        term = pipe.multiply("term", found, pipe.delay_to("late_weight", weight, pipe.age(found)))
        pipe.check(term, _TERM_AGE)
        total, seen = Signal.like(term, reset_less=True), Signal(reset_less=True)
        m.d.sync += [
            total.eq(Mux(taken[_TERM_AGE], 0, total) + term),
            seen.eq((taken[_TERM_AGE] | seen) & ~missed),
        ]
        grey = round_off(total, 2 * WARP_FRACTION - formats.GREY_FRACTION)
        m.d.comb += [
            fifo.i.valid.eq(taken[-1]),
            fifo.i.payload.second.eq(pipe.register("grey", Mux(seen, grey, 0))),
            fifo.i.payload.seen.eq(pipe.register("was_seen", seen)),
        ]
        late_flow = pipe.delay("late_flow", flow, len(taken) - 1)
        m.d.comb += [fifo.i.payload.u.eq(late_flow.u), fifo.i.payload.v.eq(late_flow.v)]
        return m

    def _add_row_counter(self, m: Module, name: str) -> tuple[RasterCounter, Signal]:
        """Add a raster counter, and return it with its row's slot in the row cache."""
        raster = self.add_raster(m, name)
        slot = Signal(range(SLOTS), name=f"{name}_slot", reset_less=True)
        with m.If(self.start):
            m.d.sync += slot.eq(0)
        with m.Elif(raster.step & raster.last_column):
            m.d.sync += slot.eq(Mux(slot == SLOTS - 1, 0, slot + 1))
        return raster, slot


def _axis(pipe: Pipeline, name: str, flow: Value, further: Value) -> tuple[Signal, Signal]:
    """Return the offset and the weight of the nearer or the `further` pixel on an axis, two clocks later."""
    target = pipe.register(f"{name}_rounded", round_off(flow, formats.WARP_DROPPED_BITS))
    further = pipe.register(f"{name}_further", further)
    fraction = target[:WARP_FRACTION]
    share = Mux(further, fraction, (1 << WARP_FRACTION) - fraction)[: WARP_FRACTION + 1]
    return pipe.register(name, target.shift_right(WARP_FRACTION) + further), pipe.register(
        f"{name}_share", share
    )
