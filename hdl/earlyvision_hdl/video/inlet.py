"""Takes frames from an AXI4-Stream, and checks their framing."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.streams import SkidBuffer
from ..raster.block import FrameBlock
from ..spec.video.registers import FRAMING_FAULTS


def marked(bits: int) -> data.StructLayout:
    """Return the layout of one transfer on `axi.video`."""
    return data.StructLayout({"pixel": bits, "first": 1, "last": 1})


class Inlet(FrameBlock):
    """After `start`, gives exactly one frame of pixels, one a clock, whatever comes in.

    From a fault on, they are padding, and `spoiled` is high until the next start. Pixels outside a frame are
    thrown away, and a frame's first waits for `start`, with `waiting` high. `busy` is high from the clock
    after `start` until the last pixel has left. `faults` has a pulse for each of the `FRAMING_FAULTS`.

    `drop` spoils a frame that is still coming in. While `held`, none is `begun`, and `missed` spoils it.
    """

    waiting: Signal
    busy: Signal
    spoiled: Signal
    faults: Signal
    begun: Signal
    skipped_line: Signal
    drop: Signal
    held: Signal
    missed: Signal

    def __init__(self, line_width: int, bits: int) -> None:
        flags = dict.fromkeys(["waiting", "busy", "spoiled", "begun", "skipped_line"], Out(1))
        flags |= dict.fromkeys(["drop", "held", "missed"], In(1))
        super().__init__(line_width, marked(bits), bits, faults=Out(len(FRAMING_FAULTS)), **flags)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.entrance = entrance = SkidBuffer(self.i.payload.shape())
        m.submodules.exit = leaving = SkidBuffer(len(self.o.payload))
        wiring.connect(m, wiring.flipped(self.i), entrance.i)
        wiring.connect(m, leaving.o, wiring.flipped(self.o))
        raster, head = self.add_raster(m), entrance.o
        short_line, long_line, short_frame, long_frame = self.faults

        begun = self.begun
        just_ended = Signal()  # a whole frame, and nothing since
        opening, stray = head.valid & head.payload.first, head.valid & ~head.payload.first
        m.d.comb += [
            self.waiting.eq(opening & ~raster.active),
            self.busy.eq(raster.active | self.o.valid),
            leaving.i.payload.eq(Mux(self.spoiled, 0, head.payload.pixel)),
            self.skipped_line.eq(stray & head.ready & head.payload.last & ~(raster.step & ~self.spoiled)),
            raster.step.eq(leaving.i.valid & leaving.i.ready),
        ]
        m.d.sync += self.faults.eq(0)

        with m.If(~raster.active | self.spoiled | (stray & ~begun)):
            m.d.comb += [head.ready.eq(stray), leaving.i.valid.eq(raster.active & self.spoiled)]
            with m.If(stray):
                m.d.sync += [long_frame.eq(just_ended), just_ended.eq(0)]
        with m.Elif(opening & begun):
            m.d.sync += [short_frame.eq(1), self.spoiled.eq(1)]
        with m.Elif(head.valid & (begun | ~self.held)):
            m.d.comb += [leaving.i.valid.eq(1), head.ready.eq(leaving.i.ready)]
            with m.If(leaving.i.ready):
                m.d.sync += [
                    begun.eq(1),
                    short_line.eq(head.payload.last & ~raster.last_column),
                    long_line.eq(~head.payload.last & raster.last_column),
                    self.spoiled.eq(head.payload.last != raster.last_column),
                    just_ended.eq(Cat(head.payload.last, raster.last_column, raster.last_row).all()),
                ]
        with m.If(raster.active & (self.drop | (self.held & self.missed & ~begun))):
            m.d.sync += [self.spoiled.eq(1), just_ended.eq(0)]
        with m.If(self.start):
            m.d.sync += [begun.eq(0), self.spoiled.eq(0)]
        return m
