"""Marks the lines and frames of a result, for an AXI4-Stream."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ..lib.streams import SkidBuffer
from ..raster.block import FrameBlock
from .inlet import marked


class Outlet(FrameBlock):
    """After `start`, passes one frame on, a pixel a clock. `busy` is high until its last has left.

    `o` comes from registers that only ever load a real pixel, so in simulation it is never unknown.
    """

    busy: Signal

    def __init__(self, line_width: int, bits: int) -> None:
        super().__init__(line_width, bits, marked(bits), busy=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.entrance = entrance = SkidBuffer(len(self.i.payload))
        wiring.connect(m, wiring.flipped(self.i), entrance.i)
        raster, head = self.add_raster(m), entrance.o
        m.d.comb += [
            head.ready.eq(self.o.ready | ~self.o.valid),
            raster.step.eq(head.valid & head.ready),
            self.busy.eq(raster.active | self.o.valid),
        ]
        with m.If(head.ready):
            m.d.sync += self.o.valid.eq(head.valid)
        with m.If(raster.step):
            m.d.sync += [
                self.o.payload.pixel.eq(head.payload),
                self.o.payload.first.eq(raster.first_row & raster.first_column),
                self.o.payload.last.eq(raster.last_column),
            ]
        return m
