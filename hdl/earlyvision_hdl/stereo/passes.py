"""Makes the beats of the two passes over each row."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.raster import BOND, CUT
from ..spec.stereo.registers import REGISTERS
from .features import DESCRIBED
from .lanes import BEAT, BLOCK_BITS
from .path import SHORTEST_PERIOD

_LATENCY = 5
"""The clocks from the making of a beat until its gates have been looked up."""


class Passes(wiring.Component):
    """Takes a row of pixels as it makes the forward pass, and makes the backward one when there is `room`.

    A pixel has a beat for each block, and lasts at least `SHORTEST_PERIOD`. A pass begins, with a pulse of
    `clear`, only `drain` clocks after the last beat of the one before. `pixel` and `read_column` come
    with the beats. Beats from before a reset are still on their way until `live` rises.
    """

    registers: stream.Interface
    last_column: Signal
    last_block: Signal
    room: Signal
    clear: Signal
    live: Signal
    i: stream.Interface
    beat: data.View
    pixel: data.View
    read_column: Signal

    def __init__(self, line_width: int, drain: int) -> None:
        self._drain = drain
        super().__init__(
            {
                "registers": In(RegisterBus),
                "last_column": In(range(line_width)),
                "last_block": In(BLOCK_BITS),
                "room": In(1),
                "clear": Out(1),
                "live": Out(1),
                "i": In(stream.Signature(DESCRIBED)),
                "beat": Out(BEAT),
                "pixel": Out(DESCRIBED),
                "read_column": Out(range(line_width)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, beat = Pipeline(m, Const(1)), Signal(BEAT)
        pixel, column = Signal(DESCRIBED, reset_less=True), Signal.like(self.last_column)
        pipe.enter(Cat(beat, pixel))

        # A pixel's time. `free` is high on its last clock, and from then until the next `begin`.
        begin, free, age = Signal(), Signal(init=1), Signal(BLOCK_BITS)
        last_age = pipe.register(
            "last_age", Mux(self.last_block < SHORTEST_PERIOD, SHORTEST_PERIOD - 1, self.last_block)
        )
        m.d.sync += [age.eq(age + 1), beat.block.eq(beat.block + 1), beat.begins.eq(0), self.clear.eq(0)]
        m.d.sync += beat.ends.eq(beat.block + 1 == self.last_block)
        with m.If(age + 1 == last_age):
            m.d.sync += free.eq(1)
        with m.If(beat.ends):
            m.d.sync += [beat.valid.eq(0), beat.priming.eq(0)]
        with m.If(begin):
            m.d.sync += [
                free.eq(0),
                age.eq(0),
                beat.block.eq(0),
                beat.begins.eq(1),
                beat.ends.eq(self.last_block == 0),
            ]
            m.d.sync += [beat.column.eq(column), pixel.eq(self.i.payload)]

        quiet, drained = Signal(range(self._drain + _LATENCY + 1)), Signal()
        m.d.sync += [quiet.eq(quiet + ~drained), drained.eq(drained | (quiet == self._drain + _LATENCY))]
        with m.If(begin | beat.valid):
            m.d.sync += [quiet.eq(0), drained.eq(0)]

        at_left, at_right = (
            pipe.register("at_left", column == 0),
            pipe.register("at_right", column == self.last_column),
        )
        with m.FSM():
            with m.State("PRIME"), m.If(drained & self.i.valid):
                m.d.comb += begin.eq(1)
                m.d.sync += [beat.priming.eq(1), beat.backward.eq(0), self.clear.eq(1), self.live.eq(1)]
                m.next = "FORWARD"
            with m.State("FORWARD"), m.If(free & self.i.valid):
                m.d.comb += [begin.eq(1), self.i.ready.eq(1)]
                m.d.sync += [beat.valid.eq(1), beat.priming.eq(0)]
                with m.If(at_right):
                    m.next = "TURN"
                with m.Else():
                    m.d.sync += column.eq(column + 1)
            with m.State("TURN"), m.If(drained & self.room):
                m.d.sync += self.clear.eq(1)
                m.next = "BACKWARD"
            with m.State("BACKWARD"), m.If(free):
                m.d.comb += begin.eq(1)
                m.d.sync += [beat.valid.eq(1), beat.backward.eq(1), beat.begins_row.eq(at_right)]
                with m.If(at_left):
                    m.next = "PRIME"
                with m.Else():
                    m.d.sync += column.eq(column - 1)

        # Going back, the bond to the last pixel is the west bond of the next column.
        wests = Ram(m, "wests", BOND.bits, len(column))
        wests.write(beat.column, pixel.west, beat.valid & ~beat.backward)
        east = pipe.read_ram(wests, pipe.register("next_column", beat.column + 1))
        beat, pixel = (
            pipe.delay_to("coding_beat", beat, pipe.age(east)),
            pipe.delay_to("coding_pixel", pixel, pipe.age(east)),
        )
        codes = {
            "across": Mux(beat.backward, Mux(beat.begins_row, CUT, east), pixel.west),
            "down": pixel.north,
        }

        ahead = beat.valid & ~beat.backward & (beat.column != self.last_column)
        m.d.comb += [
            self.beat.eq(pipe.delay_to("gated_beat", beat, _LATENCY)),
            self.pixel.eq(pipe.delay_to("gated_pixel", pixel, _LATENCY)),
            self.read_column.eq(
                pipe.register("read", pipe.register("own", beat.column) + pipe.register("ahead", ahead))
            ),
        ]
        for name, code in codes.items():
            table = Registers(m, self.registers).table(REGISTERS.gates, name)
            gates = pipe.read(table, pipe.register(f"{name}_code", code))
            m.d.comb += self.beat.gates[name].eq(pipe.check(gates[name], _LATENCY))
        return m
