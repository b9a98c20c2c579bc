"""Fills each gap in a row from the trusted cells at its ends."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .lanes import least
from .rows import PingPong
from .uniqueness import CHECKED, GUIDE

FILLED = data.StructLayout(
    {"disparity": formats.DISPARITY.bits, "trusted": 1, **GUIDE.members, "occluded": 1}
)
_NONE = formats.DISPARITY.highest
"""No cell has this disparity."""


class Filler(wiring.Component):
    """Takes rows from right to left, a cell every other clock, and gives them from left to right.

    A cell notes the nearest trusted disparity to its right on the way in, and meets the one to its left on
    the way out. If the two agree, it takes their mean. Otherwise it is occluded, and takes the lesser, or the
    only one, or 0. A row in which no trusted cell has texture matched only noise, and so none is trusted.
    """

    registers: stream.Interface
    i: stream.Interface
    o: stream.Interface

    def __init__(self, line_width: int) -> None:
        self._line_width = line_width
        super().__init__(
            {
                "registers": In(RegisterBus),
                "i": In(stream.Signature(CHECKED)),
                "o": Out(stream.Signature(FILLED)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        registers, rows = Registers(m, self.registers), PingPong(m)
        width, _ = registers.frame_size(self._line_width)
        bridge, last_cell = registers[REGISTERS.bridge], Signal(len(width) - 1, reset_less=True)
        m.d.sync += last_cell.eq(width - 1 >> 1)

        cells, entering = Ram(m, "cells", CHECKED, len(last_cell) + 1), Signal(CHECKED, reset_less=True)
        index, writing = rows.take(self.i, last_cell)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += entering.eq(self.i.payload)
            with m.If(~self.i.payload.trusted):
                m.d.sync += entering.disparity.eq(Mux(index == 0, _NONE, entering.disparity))
        cells.write(Cat(index, rows.write_bank), entering, writing)
        evidence, found = Signal(2, reset_less=True), entering.trusted & GUIDE(entering.guide).textured
        with m.If(writing):
            own = evidence.bit_select(rows.write_bank, 1)
            m.d.sync += own.eq(found | (own & (index != 0)))

        def fill(pipe: Pipeline, place: data.View) -> Value:
            cell = pipe.register("cell", pipe.read(cells.read_port(), Cat(place.index, rows.read_bank)))
            begins = pipe.delay_to("begins", place.begins, pipe.age(cell))
            known = evidence.bit_select(rows.read_bank, 1)
            east, trusted = pipe.register("east", Mux(known, cell.disparity, _NONE)), cell.trusted & known
            west = pipe.enter(Signal.like(east, name="west"), pipe.age(east))
            pipe.load(west, Mux(trusted, cell.disparity, Mux(begins, _NONE, west)))
            gap, both = (
                pipe.register("gap", west - east),
                pipe.register("both", (west != _NONE) & (east != _NONE)),
            )
            bridged = pipe.register("bridged", both & (abs(gap) <= bridge))
            mean = pipe.delay("mean", (west + east)[1:], 2)
            lesser = pipe.register("lesser", least(west, east))
            farther = pipe.register("farther", Mux(lesser == _NONE, 0, lesser))
            filled = pipe.register("filled", Mux(bridged, mean, farther))
            kept = pipe.delay_to("kept", Cat(trusted, cell.guide), pipe.age(filled))
            return Cat(filled, kept, pipe.register("occluded", ~bridged))

        rows.read_backwards(last_cell, fill, self.o)
        return m
