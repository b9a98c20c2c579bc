"""Brings the states of a field to the level of the pyramid that is being relaxed."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ..lib.fixed import shape
from ..lib.streams import SkidBuffer
from ..raster.block import FrameBlock, set_frame
from ..raster.upsampler import Upsampler
from ..spec.lattice import STATE
from ..spec.plate.formats import FLAT
from ..spec.plate.registers import Source


class FieldReader(FrameBlock):
    """Gives the states from `i` as they are or upsampled, or gives a constant, as `source` says.

    An upsampled `slope` is halved, because a pixel is half as long. A fresh slope is 0, and a fresh depth is
    `background`. The settings must be steady from the clock before `start`. Up to a pixel a clock.
    """

    source: Signal
    slope: Signal
    background: Signal

    def __init__(self, line_width: int) -> None:
        state = shape(STATE)
        super().__init__(
            line_width, state, state, source=In(range(len(Source))), slope=In(1), background=In(state)
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.upsampler = upsampler = Upsampler(self.line_width)
        m.submodules.arriving = arriving = SkidBuffer(shape(STATE))
        m.submodules.leaving = leaving = SkidBuffer(shape(STATE))
        upsampling, fresh, slope = Signal(), Signal(), Signal()
        m.d.sync += [
            upsampling.eq(self.source == Source.UPSAMPLED),
            fresh.eq(self.source == Source.FRESH),
            slope.eq(self.slope),
        ]
        set_frame(m, upsampler, self.width, self.height, self.start & upsampling)

        wiring.connect(m, wiring.flipped(self.i), arriving.i)
        stored, finer = arriving.o, upsampler.o
        upsampled = Mux(slope, (finer.payload >> 1) + FLAT // 2, finer.payload)
        m.d.comb += [
            upsampler.i.payload.eq(stored.payload),
            upsampler.i.valid.eq(stored.valid),
            stored.ready.eq(Mux(upsampling, upsampler.i.ready, leaving.i.ready)),
            leaving.i.payload.eq(Mux(upsampling, upsampled, stored.payload)),
            leaving.i.valid.eq(Mux(upsampling, finer.valid, stored.valid)),
            finer.ready.eq(leaving.i.ready),
            self.o.payload.eq(Mux(fresh, Mux(slope, FLAT, self.background), leaving.o.payload)),
            self.o.valid.eq(fresh | leaving.o.valid),
            leaving.o.ready.eq(self.o.ready),
        ]
        return m
