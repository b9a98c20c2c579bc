"""The left-right check, which finds occluded pixels and gives them the background's disparity."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.counters import NestedCounter
from ..lib.fixed import struct
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..lib.streams import Fifo
from ..spec.stereo import formats
from .lanes import least
from .winner import CHOICE, WHOLE_BITS

RESULT = struct(formats.RESULT)
_NONE = formats.DISPARITY.highest
"""No pixel has this disparity."""
_READ_AGE = 1 + Ram.READ_LATENCY
_CHECK_AGE = _READ_AGE + 2 + Ram.READ_LATENCY + 2
_FIFO_DEPTH = 16


class OcclusionFiller(wiring.Component):
    """While it has `room`, takes a row of choices from right to left. It gives the row from left to right.

    A pixel is occluded unless its match has the same disparity, give or take one. It then takes the lesser
    of the nearest visible disparities on either side, or 0 if there is none. That is a pass to the right
    and one to the left, each a pixel a clock.
    """

    last_column: Signal
    room: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, line_width: int) -> None:
        super().__init__(
            {
                "last_column": In(range(line_width)),
                "room": Out(1),
                "i": In(stream.Signature(CHOICE, always_ready=True)),
                "o": Out(stream.Signature(RESULT)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, bits, choice = Pipeline(m, Const(1)), len(self.last_column), self.i.payload
        m.submodules.counter = counter = NestedCounter(1, bits)
        m.submodules.fifo = fifo = Fifo(RESULT, _FIFO_DEPTH)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        row, rights = Ram(m, "row", RESULT, bits), Ram(m, "rights", WHOLE_BITS, bits)
        rights.write(choice.column, choice.right, self.i.valid)

        checking, returning, giving = Signal(), Signal(), Signal()
        pending = Signal(_CHECK_AGE + 1)
        m.d.sync += [pending.eq(Cat(counter.active & counter.step, pending))]
        has_room = pipe.register("has_room", fifo.level < _FIFO_DEPTH - _READ_AGE - 3)
        m.d.comb += [counter.last[0].eq(self.last_column), counter.step.eq(has_room | ~giving)]
        pipe.enter(counter.index)
        column = pipe.register(
            "column", Mux(returning, self.last_column - counter.index[0], counter.index[0])[:bits]
        )
        pixel = pipe.check(pipe.read_ram(row, column), _READ_AGE)
        m.d.comb += [fifo.i.payload.eq(pixel), fifo.i.valid.eq(giving & pending[_READ_AGE - 1])]

        whole = pipe.register(
            "whole", (pixel.disparity + (1 << formats.FRACTION - 1) - 1)[formats.FRACTION : -1]
        )
        target = pipe.register("target", pipe.delay_to("own_column", column, pipe.age(whole)) - whole)
        partner = pipe.read_ram(rights, target)
        gap = pipe.register("gap", partner - pipe.delay_to("late_whole", whole, pipe.age(partner)))
        off_frame = pipe.delay_to("off", target < 0, pipe.age(gap))
        unmatched = pipe.check(pipe.register("unmatched", off_frame | (gap < -1) | (gap > 1)), _CHECK_AGE)

        # Going right, an occluded pixel takes the last visible disparity. Going left, it takes the lesser.
        pixel = pipe.delay_to("late_pixel", pixel, _CHECK_AGE)
        occluded, nearest = Mux(checking, unmatched, pixel.occluded), Signal(formats.DISPARITY.bits)
        with m.If(counter.start):
            m.d.sync += nearest.eq(_NONE)
        with m.Elif(pending[_CHECK_AGE - 1] & ~occluded):
            m.d.sync += nearest.eq(pixel.disparity)
        lesser = Mux(nearest.all() & pixel.disparity.all(), 0, least(nearest, pixel.disparity))
        filled = pipe.register(
            "filled", Cat(Mux(occluded, Mux(checking, nearest, lesser), pixel.disparity), occluded)
        )
        row.write(
            Mux(self.i.valid, choice.column, pipe.delay_to("late_column", column, pipe.age(filled))),
            Mux(self.i.valid, choice.left, filled),
            self.i.valid | (pending[-1] & ~giving),
        )

        done = ~counter.start & ~counter.active & ~pending.any()
        m.d.sync += counter.start.eq(0)
        with m.FSM():
            with m.State("TAKE"):
                m.d.comb += self.room.eq(1)
                with m.If(self.i.valid & (choice.column == 0)):
                    m.d.sync += [counter.start.eq(1), checking.eq(1)]
                    m.next = "CHECK"
            with m.State("CHECK"), m.If(done):
                m.d.sync += [counter.start.eq(1), checking.eq(0), returning.eq(1)]
                m.next = "RETURN"
            with m.State("RETURN"), m.If(done):
                m.d.sync += [counter.start.eq(1), returning.eq(0), giving.eq(1)]
                m.next = "GIVE"
            with m.State("GIVE"), m.If(done):
                m.d.sync += giving.eq(0)
                m.next = "TAKE"
        return m
