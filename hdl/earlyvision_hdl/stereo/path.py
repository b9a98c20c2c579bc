"""Aggregates costs along a row, with a message for each disparity from the cell before."""

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import shape
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .lanes import BEAT, SMOOTHING_LATENCY, BlockStore, least_in_cell, registered, smoothed

SHORTEST_PERIOD = 3 + SMOOTHING_LATENCY
"""The clocks from one cell to the next, which is the length of the loop through a path."""
_READ_AGE = 2


class Path(wiring.Component):
    """path = A + message, where message = the last cell's smoothed path less a floor, from 0 to the gate.

    The floor should be the least of that path, but that comes too late. So it is the least of the path
    `FLOOR_LAG` cells before, less the floors that have been taken from it since. `o` and `columns`, which is
    `i` again, come with `o_beat`. The cells before the frame have paths and floors of 0.
    """

    latency = _READ_AGE + 2

    penalty: Signal
    beat: data.View
    i: data.View
    o_beat: data.View
    columns: data.View
    o: data.View

    def __init__(self, lanes: int) -> None:
        columns = data.ArrayLayout(formats.COLUMN.bits, lanes)
        super().__init__(
            {
                "penalty": In(shape(formats.PENALTIES["across"])),
                "beat": In(BEAT),
                "i": In(columns),
                "o_beat": Out(BEAT),
                "columns": Out(columns),
                "o": Out(data.ArrayLayout(formats.PATH.bits, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, beats, bits = Pipeline(m, Const(1)), [self.beat], formats.PATH.bits
        pipe.enter(Cat(self.beat, self.i))
        for age in range(1, _READ_AGE + SHORTEST_PERIOD):
            beats.append(pipe.register(f"beat_{age}", beats[-1]))
        floors = Array(
            Signal(bits, name=f"floor_{turn}", reset_less=True) for turn in range(formats.FLOOR_LAG + 1)
        )
        chosen = pipe.register("chosen", floors[self.beat.turn])
        floor, ceiling = (
            pipe.register("floor", chosen),
            pipe.register("ceiling", chosen + beats[1].gates.across),
        )

        stores = [BlockStore(m, f"smoothed_{lane}", bits) for lane in range(len(self.i))]
        gate, before = beats[_READ_AGE].gates.across, [store.read(beats[_READ_AGE].block) for store in stores]
        messages = [
            Mux(each < floor, 0, Mux(each > ceiling, gate, (each - floor)[: len(gate)])) for each in before
        ]
        columns = registered(pipe, "column", [*self.i], _READ_AGE + 1)
        sums = [a + b for a, b in zip(columns, registered(pipe, "message", messages), strict=True)]
        paths = registered(pipe, "path", [Mux(beats[self.latency - 1].inside, each, 0) for each in sums])
        beat = beats[self.latency]
        for store, value in zip(stores, smoothed(pipe, "path", paths, beat, self.penalty), strict=True):
            store.write(beats[-1].block, pipe.check(value, len(beats) - 1), beats[-1].valid)
        m.d.comb += [
            self.o.eq(pipe.check(Cat(paths), self.latency)),
            self.columns.eq(Cat(registered(pipe, "late_column", columns))),
            self.o_beat.eq(beat),
        ]

        lowest, found = least_in_cell(m, pipe, paths, beat)
        pending = Signal(data.ArrayLayout(bits, formats.FLOOR_LAG - 1), reset_less=True)
        left = pipe.register("left", lowest - pipe.register("taken", sum(pending)))
        found = pipe.register("found", found)
        with m.If(found.valid & found.ends):
            newest = Mux(found.inside & (left >= 0), left[:bits], 0)
            m.d.sync += [
                floors[(found.turn + formats.FLOOR_LAG)[:-1]].eq(newest),
                pending.eq(Cat(newest, pending)),
            ]
        assert pipe.age(left) <= (formats.FLOOR_LAG - 1) * SHORTEST_PERIOD, "a floor would come too late"
        return m
