"""Samples the second frame where the flow points."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ..lib.fixed import narrow, round_off
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo
from ..raster.block import FrameBlock
from ..spec.flow import formats
from ..spec.flow.formats import WARP_FRACTION
from .pixels import VECTOR, WARPED
from .row_cache import CachePort

_REQUEST_AGE = 2
_TERM_AGE = _REQUEST_AGE + CachePort.latency + 2 * Multiplier.latency + 2
"""The clocks from a row's turn to its weighted grey level."""
_FIFO_DEPTH, _ON_THEIR_WAY = 32, _TERM_AGE // 2 + 6


class Warp(FrameBlock):
    """After `start`, takes a frame of flow, and interpolates the frame in `cache` bilinearly.

    A pixel takes two clocks, one for each of the rows around its target. It is `seen` if all the pixels that
    have any weight are visible. Gaps and stalls lose nothing.
    """

    cache: wiring.PureInterface

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, VECTOR, WARPED, cache=Out(CachePort(line_width, 2)))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.fifo = fifo = Fifo(WARPED, _FIFO_DEPTH)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        raster, cache = self.add_raster(m), self.cache

        # Bit n of `taken` is high when a pixel's upper row has the age n. Its lower row is a clock behind.
        # After a frame's row, the cache's centre moves on as soon as the last request is made.
        taken, ending = Signal(_TERM_AGE + 4), Signal(_REQUEST_AGE + 2 + CachePort.settling)
        may_sample = Signal()
        m.d.sync += [
            taken.eq(Cat(raster.step, taken)),
            ending.eq(Cat(raster.step & raster.last_column, ending)),
            may_sample.eq(raster.active & (fifo.level < fifo.depth - _ON_THEIR_WAY)),
            raster.step.eq(~raster.step & may_sample & cache.ready & ~ending.any() & self.i.valid),
        ]
        with m.If(self.start):
            m.d.sync += cache.request.centre.eq(0)
        with m.Elif(ending[_REQUEST_AGE + 1]):
            m.d.sync += cache.request.centre.eq(cache.request.centre + 1)
        m.d.comb += self.i.ready.eq(raster.step)

        pipe, pixels = Pipeline(m, Const(1)), Pipeline(m, raster.step)
        flow = pipe.enter(pixels.register("flow", self.i.payload))
        own = pipe.register("own_column", pipe.enter(pixels.register("column", raster.column)))
        across, down = (
            pipe.register(name, round_off(lane, formats.WARP_DROPPED_BITS))
            for name, lane in (("across", flow.u), ("down", flow.v))
        )
        lower = taken[2]
        column = pipe.register("target_column", own + across.shift_right(WARP_FRACTION))
        m.d.comb += [
            cache.request.column.eq(pipe.check(column, _REQUEST_AGE)),
            cache.request.down.eq(pipe.register("target_down", down.shift_right(WARP_FRACTION) + lower)),
        ]

        left, right, *_ = pipe.enter(cache.pixels, _REQUEST_AGE + CachePort.latency)
        fraction = down[:WARP_FRACTION]
        share = pipe.register(
            "share", Mux(lower, fraction, (1 << WARP_FRACTION) - fraction)[: WARP_FRACTION + 1]
        )
        share = pipe.delay_to("late_share", share, pipe.age(left))
        fraction = pipe.delay_to("fraction", across[:WARP_FRACTION], pipe.age(left))
        visible = pipe.enter(cache.visible, pipe.age(left))
        missed = share.any() & ~(visible[0] & (visible[1] | ~fraction.any()))
        missed = pipe.delay_to("missed", missed, _TERM_AGE)

        rise = pipe.multiply(
            "rise", pipe.register("step", right - left), pipe.register("late_fraction", fraction)
        )
        between = pipe.delay_to("left", left, pipe.age(rise)).shift_left(WARP_FRACTION) + rise
        between = pipe.register("between", between[: formats.GREY.bits + WARP_FRACTION])
        term = pipe.multiply("term", between, pipe.delay_to("last_share", share, pipe.age(between)))
        pipe.check(term, _TERM_AGE)
        total = pipe.register("total", pipe.register("upper", term) + term, age=_TERM_AGE + 2)
        seen = pipe.register("seen", ~(pipe.register("upper_missed", missed) | missed), age=_TERM_AGE + 2)
        grey = narrow(round_off(total, 2 * WARP_FRACTION - formats.GREY_FRACTION), WARPED["second"].shape)

        late_flow = pipe.delay("late_flow", flow, len(taken) - 1)
        m.d.comb += [
            fifo.i.valid.eq(taken[-1]),
            fifo.i.payload.second.eq(pipe.register("grey", Mux(seen, grey, 0))),
            fifo.i.payload.seen.eq(pipe.register("was_seen", seen)),
            fifo.i.payload.u.eq(late_flow.u),
            fifo.i.payload.v.eq(late_flow.v),
        ]
        return m
