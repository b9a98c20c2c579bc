"""Sweeps the rows of descriptors in alternate directions, and makes the beats."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .costs import CANDIDATE
from .descriptors import DESCRIBED, DESCRIPTOR
from .lanes import BEAT, BLOCK_BITS
from .path import SHORTEST_PERIOD
from .rows import PingPong

CELL = data.StructLayout({name: form for name, form in DESCRIBED.members.items() if name != "right"})
_LATENCY = 6
"""The clocks from the making of a beat until its descriptors and its gates have been looked up."""


class Sweeper(wiring.Component):
    """Takes rows of pixels, and sweeps each one once there is `room`. The first after `start` goes right.

    A cell has a beat for each block, and lasts at least `SHORTEST_PERIOD`. `cell` comes with the beats, and
    with the first of them come the two right pixels that are `entering` the lanes. `ahead` is the cell that
    follows the beat's, and `ahead_inside` says whether the frame has it. `done` is a pulse, `drain` clocks
    after a row's last beat. `backward` and `last_block` hold still until then.
    """

    registers: stream.Interface
    start: Signal
    room: Signal
    done: Signal
    backward: Signal
    last_block: Signal
    i: stream.Interface
    beat: data.View
    cell: data.View
    entering: data.View
    ahead: Signal
    ahead_inside: Signal

    def __init__(self, lanes: int, line_width: int, drain: int) -> None:
        self._lanes, self._line_width, self._drain = lanes, line_width, drain + _LATENCY
        super().__init__(
            {
                "registers": In(RegisterBus),
                "start": In(1),
                "room": In(1),
                "done": Out(1),
                "backward": Out(1),
                "last_block": Out(BLOCK_BITS),
                "i": In(stream.Signature(DESCRIBED)),
                "beat": Out(BEAT),
                "cell": Out(CELL),
                "entering": Out(data.ArrayLayout(CANDIDATE, 2)),
                "ahead": Out(BEAT["cell"].shape),
                "ahead_inside": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers, rows = Pipeline(m, Const(1)), Registers(m, self.registers), PingPong(m)
        width, _ = registers.frame_size(self._line_width)
        last_column = pipe.register("last_column", (width - 1)[: len(width)])
        highest = registers[REGISTERS.last_disparity] | formats.DISPARITY_STEP - 1
        m.d.comb += self.last_block.eq(highest >> exact_log2(self._lanes))
        cells, rights = self._take_rows(m, pipe, rows, last_column)
        beat = pipe.enter(self._count(m, pipe, rows, last_column[1:], highest))

        # The first lane's right pixel is read on a cell's first clock, and the second lane's on the next.
        first = pipe.register("first", registers[REGISTERS.min_disparity] + Mux(self.backward, highest, 0))
        step = Mux(beat.begins, 0, Mux(self.backward, 1, -1))
        column = pipe.register(
            "column", pipe.register("shifted", (beat.cell << 1) - first) + pipe.register("step", step)
        )
        banks = [pipe.read_ram(bank, column[: len(width)]) for bank in rights]
        right = Mux(rows.read_bank, banks[1], banks[0])
        inside = pipe.delay_to(
            "right_inside", pipe.register("seen", (column >= 0) & (column < width)), pipe.age(right)
        )
        second = pipe.register("second", Cat(right, inside))
        m.d.comb += self.entering.eq(Cat(pipe.check(pipe.register("candidate", second), _LATENCY), second))

        own = pipe.register("own", beat.cell)
        cell = CELL(pipe.read_ram(cells, Cat(own[: len(width) - 1], rows.read_bank)))
        ahead = pipe.register("ahead", beat.cell + Mux(self.backward, -1, 1))
        ahead_inside = pipe.register("ahead_inside", (ahead >= 0) & (ahead <= last_column[1:]))
        framed = pipe.register("framed", (own >= 0) & (own <= last_column[1:]))
        m.d.comb += [
            self.beat.eq(pipe.delay_to("late_beat", beat, _LATENCY)),
            self.beat.inside.eq(pipe.delay_to("inside", framed, _LATENCY)),
            self.cell.eq(pipe.delay_to("late_cell", cell, _LATENCY)),
            self.ahead.eq(pipe.delay_to("late_ahead", ahead, _LATENCY)),
            self.ahead_inside.eq(pipe.delay_to("late_ahead_inside", ahead_inside, _LATENCY)),
        ]

        # Going leftwards, the bond to the cell before is that cell's west bond.
        east = Signal.like(cell.west, reset_less=True)
        with m.If(pipe.delay_to("ending", beat.valid & beat.ends, pipe.age(cell))):
            m.d.sync += east.eq(cell.west)
        for name, code in {"across": Mux(self.backward, east, cell.west), "down": cell.north}.items():
            gates = pipe.read(registers.table(REGISTERS.gates, name), pipe.register(f"{name}_code", code))
            m.d.comb += self.beat.gates[name].eq(pipe.delay_to(f"{name}_gate", gates[name], _LATENCY))
        return m

    def _take_rows(
        self, m: Module, pipe: Pipeline, rows: PingPong, last_column: Signal
    ) -> tuple[Ram, list[Ram]]:
        """Store the left picture's cells and the right picture's pixels."""
        column, writing = rows.take(self.i, last_column)
        pixel = pipe.register("pixel", self.i.payload)
        cells = Ram(m, "cells", CELL.size, len(column))
        cells.write(
            Cat(column[1:], rows.write_bank), Cat(pixel[name] for name, _ in CELL), writing & ~column[0]
        )
        # One RAM for both rows would be so deep that it needed a multiplexer in its slow read path.
        rights = [Ram(m, f"rights_{bank}", DESCRIPTOR.size, len(column)) for bank in range(2)]
        for bank, ram in enumerate(rights):
            ram.write(column, pixel.right, writing & (rows.write_bank == bank))
        return cells, rights

    def _count(
        self, m: Module, pipe: Pipeline, rows: PingPong, last_cell: Value, highest: Value
    ) -> data.View:
        """Return the beats. A sweep starts half as many cells before the frame as there are disparities."""
        beat, age, due = Signal(BEAT), Signal(BLOCK_BITS), Signal()
        period = Mux(self.last_block < SHORTEST_PERIOD, SHORTEST_PERIOD - 1, self.last_block)
        last_age = pipe.register("last_age", period)
        origin = pipe.register("origin", Mux(self.backward, last_cell + highest[1:] + 1, -1 - highest[1:]))
        finished = pipe.register("finished", beat.cell == Mux(self.backward, 0, last_cell))
        quiet = Signal(range(self._drain + 1))
        begin = [
            age.eq(0),
            beat.block.eq(0),
            beat.valid.eq(1),
            beat.begins.eq(1),
            beat.ends.eq(self.last_block == 0),
        ]

        m.d.sync += [age.eq(age + 1), due.eq(age + 1 == last_age), quiet.eq(quiet + 1), self.done.eq(0)]
        m.d.sync += [
            beat.block.eq(beat.block + 1),
            beat.begins.eq(0),
            beat.ends.eq(beat.block + 1 == self.last_block),
        ]
        with m.If(beat.ends):
            m.d.sync += beat.valid.eq(0)
        m.d.comb += rows.free.eq(self.done)
        with m.FSM():
            with m.State("WAIT"), m.If(rows.filled & self.room):
                m.d.sync += [*begin, due.eq(0), beat.cell.eq(origin)]
                m.next = "SWEEP"
            with m.State("SWEEP"), m.If(due):
                with m.If(finished):
                    m.d.sync += quiet.eq(0)
                    m.next = "DRAIN"
                with m.Else():
                    m.d.sync += [
                        *begin,
                        beat.cell.eq(beat.cell + Mux(self.backward, -1, 1)),
                        beat.turn.eq(beat.turn + 1),
                    ]
            with m.State("DRAIN"), m.If(quiet == self._drain):
                m.d.sync += [self.done.eq(1), self.backward.eq(~self.backward)]
                m.next = "TURN"
            with m.State("TURN"):
                m.next = "WAIT"
        with m.If(self.start):
            m.d.sync += self.backward.eq(0)
        return beat
