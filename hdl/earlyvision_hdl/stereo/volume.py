"""A neuron for each cell of a row and each disparity."""

from functools import partial

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..copies import add_copies
from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .bank import Bank
from .columns import Columns
from .costs import Costs
from .descriptors import DESCRIBED
from .lanes import registered
from .path import Path
from .sweeper import Sweeper
from .uniqueness import CHECKED, Uniqueness
from .winner import Winner

_LANES_A_BANK = 4
"""The 20 bits of four lanes exactly fill block RAMs of 2-bit or 4-bit words."""


class Volume(wiring.Component):
    """After `start`, takes described rows, and gives each one's `CHECKED` cells from right to left.

    A sweep works out A from the costs and the row above, stores it for the next row, adds the message from
    the cell before, and picks the winner. Gaps and stalls lose nothing, since a row waits whole at each end.
    """

    registers: stream.Interface
    start: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, lanes: int, line_width: int) -> None:
        self._lanes, self._line_width = lanes, line_width
        super().__init__(
            {
                "registers": In(RegisterBus),
                "start": In(1),
                "i": In(stream.Signature(DESCRIBED)),
                "o": Out(stream.Signature(CHECKED)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, lanes, registers = Pipeline(m, Const(1)), self._lanes, Registers(m, self.registers)
        m.submodules.costs = costs = Costs(lanes)
        m.submodules.columns = columns = Columns(lanes)
        m.submodules.path = path = Path(lanes)
        m.submodules.winner = winner = Winner(lanes)
        m.submodules.uniqueness = uniqueness = Uniqueness(self._line_width)
        above_age = Bank.latency + 2
        latency = above_age + columns.latency + path.latency + winner.latency
        m.submodules.sweeper = sweeper = Sweeper(lanes, self._line_width, latency + Uniqueness.claim_latency)
        bank_lanes = min(lanes, _LANES_A_BANK)
        bank = partial(Bank, bank_lanes * formats.COLUMN.bits, (self._line_width + 1) // 2)
        banks = add_copies(m, platform, "bank", bank, lanes // bank_lanes)

        for block in (sweeper, uniqueness):
            wiring.connect(m, wiring.flipped(self.registers), block.registers)
        wiring.connect(m, wiring.flipped(self.i), sweeper.i)
        wiring.connect(m, uniqueness.o, wiring.flipped(self.o))
        penalties, beat = registers[REGISTERS.penalties], pipe.enter(sweeper.beat)
        pipe.enter(Cat(sweeper.cell, sweeper.entering, sweeper.ahead, sweeper.ahead_inside))
        m.d.comb += [
            sweeper.start.eq(self.start),
            sweeper.room.eq(uniqueness.room),
            costs.caps.eq(registers[REGISTERS.caps]),
            costs.outside.eq(registers[REGISTERS.outside]),
            columns.penalty.eq(penalties.down),
            columns.memory.eq(registers[REGISTERS.memory]),
            path.penalty.eq(penalties.across),
            winner.last.eq(registers[REGISTERS.last_disparity]),
            winner.backward.eq(sweeper.backward),
            uniqueness.backward.eq(sweeper.backward),
            uniqueness.done.eq(sweeper.done),
        ]

        # The row above was swept the other way, so its blocks and its lanes are read in reverse.
        read_place = pipe.register("read_place", Cat((sweeper.last_block - beat.block)[:-1], sweeper.ahead))
        for number, each in enumerate(banks):
            m.d.comb += [
                each.read_place.eq(read_place),
                each.write.eq(columns.o_beat.valid & columns.o_beat.inside),
                each.write_place.eq(Cat(columns.o_beat.block, columns.o_beat.cell)),
                each.written.eq(columns.o.as_value().word_select(number, len(each.written))),
            ]
        stored = columns.above.shape()(pipe.enter(Cat(each.read for each in banks), above_age - 1))
        there = pipe.delay_to("there", sweeper.ahead_inside, above_age - 1)
        cost_age = above_age + Columns.costs_lag - Costs.latency
        m.d.comb += [
            columns.above.eq(Cat(registered(pipe, "above", [Mux(there, each, 0) for each in stored][::-1]))),
            columns.beat.eq(pipe.delay_to("above_beat", beat, above_age)),
            costs.beat.eq(pipe.delay_to("cost_beat", beat, cost_age)),
            costs.left.eq(pipe.delay_to("left", sweeper.cell.left, cost_age)),
            costs.entering.eq(pipe.delay_to("entering", sweeper.entering, cost_age)),
            columns.costs.eq(costs.costs),
            path.beat.eq(columns.o_beat),
            path.i.eq(columns.o),
            winner.beat.eq(path.o_beat),
            winner.paths.eq(path.o),
            winner.columns.eq(path.columns),
        ]

        beat, choice = pipe.delay("chosen_beat", path.o_beat, winner.latency), uniqueness.i.payload
        guide = Cat(sweeper.cell.left.colour, sweeper.cell.next_colour, sweeper.cell.textured)
        m.d.comb += [
            uniqueness.i.valid.eq(beat.valid & beat.ends),
            choice.cell.eq(beat.cell),
            choice.inside.eq(beat.inside),
            choice.disparity.eq(winner.disparity),
            choice.cost.eq(winner.cost),
            choice.guide.eq(pipe.register("guide", pipe.delay_to("waiting_guide", guide, latency - 1))),
        ]
        return m
