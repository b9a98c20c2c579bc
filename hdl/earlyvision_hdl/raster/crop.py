"""Keeps some of a frame's columns."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.hdl import ShapeLike
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.streams import SkidBuffer
from .block import FrameBlock


class Crop(FrameBlock):
    """After `start`, takes a frame and gives `kept` columns of it, from `left` on.

    A pixel a clock, and stalls lose nothing. `left` and `kept` hold still as the frame's size does.
    `busy` is high from the clock after `start` until the last pixel has been taken.
    """

    left: Signal
    kept: Signal
    busy: Signal

    def __init__(self, line_width: int, pixel: ShapeLike) -> None:
        columns = range(line_width + 1)
        super().__init__(line_width, pixel, pixel, left=In(columns), kept=In(columns), busy=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        raster = self.add_raster(m)
        m.submodules.buffer = buffer = SkidBuffer(self.i.payload.shape())
        wiring.connect(m, buffer.o, wiring.flipped(self.o))

        # With `left` at 0, `before` is all ones, which no column is.
        before, last = (Signal.like(self.left, name=name, reset_less=True) for name in ("before", "last"))
        m.d.sync += [before.eq(self.left - 1), last.eq(self.left + self.kept - 1)]
        inside = Signal()
        with m.If(self.start | (raster.step & raster.last_column)):
            m.d.sync += inside.eq(self.left == 0)
        with m.Elif(raster.step):
            m.d.sync += inside.eq((inside & (raster.column != last)) | (raster.column == before))

        m.d.comb += [
            self.busy.eq(raster.active),
            self.i.ready.eq(raster.active & buffer.i.ready),
            raster.step.eq(self.i.valid & self.i.ready),
            buffer.i.payload.eq(self.i.payload),
            buffer.i.valid.eq(self.i.valid & raster.active & inside),
        ]
        return m
