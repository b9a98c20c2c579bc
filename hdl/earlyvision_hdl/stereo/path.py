"""Aggregates costs along a row, as a message for each disparity from the pixels on one side."""

from functools import reduce
from operator import or_

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import lookup, shape
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .lanes import BEAT, SMOOTHING_LATENCY, BlockStore, absent, least, registered, smoothed

SHORTEST_PERIOD = 3 + SMOOTHING_LATENCY
"""The clocks from one pixel to the next, which is the length of the loop through a path."""


class Path(wiring.Component):
    """path = A + message, where message = the last pixel's smoothed path less its floor, from 0 to the gate.

    The floor should be the least of that path, but that comes too late. So it is the least of the path of the
    pixel before, up to 7, less the floor already taken from it. `clear` readies it for a row.
    """

    message_latency = 2
    latency = 3

    penalty: Signal
    beyond: Signal
    clear: Signal
    beat: data.View
    i: data.View
    messages: data.View
    o: data.View

    def __init__(self, lanes: int) -> None:
        super().__init__(
            {
                "penalty": In(shape(formats.PENALTIES["across"])),
                "beyond": In(lanes),
                "clear": In(1),
                "beat": In(BEAT),
                "i": In(data.ArrayLayout(formats.COLUMN.bits, lanes)),
                "messages": Out(data.ArrayLayout(formats.MESSAGE.bits, lanes)),
                "o": Out(data.ArrayLayout(formats.PATH.bits, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, beats = Pipeline(m, Const(1)), [self.beat]
        pipe.enter(Cat(self.beat, self.i))
        for age in range(1, SHORTEST_PERIOD + 1):
            beats.append(pipe.register(f"beat_{age}", beats[-1]))
        floors = Array(Signal(formats.FLOOR.bits, name=f"floor_{parity}") for parity in range(2))
        floor = pipe.register("floor", floors[self.beat.column[0]])

        stores = [BlockStore(m, f"smoothed_{lane}", formats.PATH.bits) for lane in range(len(self.i))]
        overs = [store.read(beats[1].block) - floor for store in stores]
        messages = [Mux(over < 0, 0, least(over[:-1], beats[1].gates.across)) for over in overs]
        messages = registered(pipe, "message", messages)
        columns = registered(pipe, "column", [*self.i], self.message_latency)
        sums = [column + message for column, message in zip(columns, messages, strict=True)]
        paths = registered(pipe, "path", absent(sums, beats[2], self.beyond))
        for store, value in zip(stores, smoothed(pipe, "path", paths, beats[3], self.penalty), strict=True):
            store.write(beats[-1].block, pipe.check(value, SHORTEST_PERIOD), beats[-1].valid)
        m.d.comb += [
            self.messages.eq(pipe.check(Cat(messages), self.message_latency)),
            self.o.eq(pipe.check(Cat(paths), self.latency)),
        ]

        # A thermometer code, in which bit n says that some value is n or less, needs only OR gates.
        codes = [Cat(path <= level for level in range(formats.FLOOR.highest)) for path in paths]
        groups = [pipe.register(f"lows_{n}", reduce(or_, codes[n : n + 4])) for n in range(0, len(codes), 4)]
        lows = Signal(formats.FLOOR.highest, reset_less=True)
        m.d.sync += lows.eq(reduce(or_, groups) | Mux(beats[4].begins, 0, lows))
        lowest = lookup([formats.FLOOR.highest - code.bit_count() for code in range(1 << len(lows))], lows)
        parity = beats[-1].column[0]
        with m.If(self.clear):
            m.d.sync += [each.eq(0) for each in floors]
        with m.Elif(beats[-1].valid & beats[-1].ends):
            m.d.sync += floors[parity].eq(Mux(lowest < floors[~parity], 0, lowest - floors[~parity]))
        return m
