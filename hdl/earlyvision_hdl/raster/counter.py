"""Keeps the place in a frame that goes by in raster order."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..spec.layout import SIDE


class RasterCounter(wiring.Component):
    """`start` moves to the first pixel and `step` to the next; `active` is high until a step off the last.

    Every output is a register. The sizes are at least 1, and hold still from `start` on.
    """

    width: Signal
    height: Signal
    start: Signal
    step: Signal
    active: Signal
    column: Signal
    odd_row: Signal
    first_column: Signal
    last_column: Signal
    first_row: Signal
    last_row: Signal

    def __init__(self, line_width: int, max_rows: int = SIDE.highest) -> None:
        flags = ["active", "odd_row", "first_column", "last_column", "first_row", "last_row"]
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(range(max_rows + 1)),
                "start": In(1),
                "step": In(1),
                "column": Out(range(line_width)),
                **dict.fromkeys(flags, Out(1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # These count from 2, to say a step ahead of time whether the next pixel ends its row or column.
        columns_by_next = Signal.like(self.width, reset_less=True)
        rows_by_next = Signal.like(self.height, reset_less=True)

        with m.If(self.start | (self.step & self.last_column)):
            m.d.sync += [
                self.column.eq(0),
                columns_by_next.eq(2),
                self.first_column.eq(1),
                self.last_column.eq(self.width == 1),
            ]
        with m.Elif(self.step):
            m.d.sync += [
                self.column.eq(self.column + 1),
                columns_by_next.eq(columns_by_next + 1),
                self.first_column.eq(0),
                self.last_column.eq(columns_by_next == self.width),
            ]

        with m.If(self.start):
            m.d.sync += [
                self.active.eq(1),
                self.odd_row.eq(0),
                rows_by_next.eq(2),
                self.first_row.eq(1),
                self.last_row.eq(self.height == 1),
            ]
        with m.Elif(self.step & self.last_column):
            m.d.sync += [
                self.active.eq(self.active & ~self.last_row),
                self.odd_row.eq(~self.odd_row),
                rows_by_next.eq(rows_by_next + 1),
                self.first_row.eq(0),
                self.last_row.eq(rows_by_next == self.height),
            ]
        return m
