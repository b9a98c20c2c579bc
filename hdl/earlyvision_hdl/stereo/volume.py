"""A neuron for each pixel of a row and each disparity."""

from functools import partial

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..copies import add_copies
from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .bank import Bank
from .columns import Columns
from .costs import Costs
from .features import DESCRIBED, EYES, FEATURES
from .lanes import absent, registered
from .passes import Passes
from .path import Path
from .winner import CHOICE, Winner

_NEURON = data.StructLayout({"column": formats.COLUMN.bits, "message": formats.MESSAGE.bits})
_LANES_A_BANK = 2
"""The 22 bits of two lanes exactly fill block RAMs of 2-bit words."""


class Volume(wiring.Component):
    """Takes described rows, and gives each one's choices from right to left, once there is `room` for a row.

    The forward pass works out A from the costs and the row above, and stores it with the message from the
    left. The backward pass adds the message from the right. One `Path` serves both. `o` never stalls.
    """

    registers: stream.Interface
    last_column: Signal
    room: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, lanes: int, line_width: int) -> None:
        self._lanes, self._line_width = lanes, line_width
        super().__init__(
            {
                "registers": In(RegisterBus),
                "last_column": In(range(line_width)),
                "room": In(1),
                "i": In(stream.Signature(DESCRIBED)),
                "o": Out(stream.Signature(CHOICE, always_ready=True)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, lanes, low = Pipeline(m, Const(1)), self._lanes, exact_log2(self._lanes)
        m.submodules.costs = costs = Costs(lanes)
        m.submodules.columns = columns = Columns(lanes)
        m.submodules.path = path = Path(lanes)
        m.submodules.winner = winner = Winner(lanes)
        drain = Bank.latency + max(columns.latency, winner.latency) + Path.latency + 6
        m.submodules.passes = passes = Passes(self._line_width, drain)
        bank = partial(Bank, _LANES_A_BANK * _NEURON.size, self._line_width)
        banks = add_copies(m, platform, "bank", bank, lanes // _LANES_A_BANK)

        registers = Registers(m, self.registers)
        last = registers[REGISTERS.last_disparity]
        penalties = registers[REGISTERS.penalties]
        beyond = pipe.register("beyond", Cat(0, (last[:low] < lane for lane in range(1, lanes))))
        wiring.connect(m, wiring.flipped(self.registers), passes.registers)
        wiring.connect(m, wiring.flipped(self.i), passes.i)
        wiring.connect(m, winner.o, wiring.flipped(self.o))
        m.d.comb += [
            passes.last_column.eq(self.last_column),
            passes.last_block.eq(last[low:]),
            passes.room.eq(self.room),
            costs.caps.eq(registers[REGISTERS.caps]),
            columns.penalty.eq(penalties.down),
            columns.beyond.eq(beyond),
            path.penalty.eq(penalties.across),
            path.beyond.eq(beyond),
            winner.last.eq(last),
            path.clear.eq(passes.clear),
        ]

        # Forward.
        stored = data.ArrayLayout(_NEURON, lanes)(Cat(each.read for each in banks))
        read_beat = pipe.delay("read_beat", passes.beat, Bank.latency)
        wait = Bank.latency + Columns.costs_lag - Costs.latency
        pixel = pipe.delay("late_pixel", passes.pixel, wait)
        m.d.comb += [
            costs.beat.eq(pipe.delay("cost_beat", passes.beat, wait)),
            *(getattr(costs, eye)[name].eq(pixel[f"{eye}_{name}"]) for eye in EYES for name, _ in FEATURES),
            columns.beat.eq(read_beat),
            columns.beat.valid.eq(read_beat.valid & ~read_beat.backward),
            columns.above.eq(Cat(neuron.column for neuron in stored)),
            columns.costs.eq(costs.costs),
        ]

        # Both ways.
        backward = pipe.delay("backward", passes.beat.backward, Bank.latency)
        m.d.sync += [
            path.beat.eq(Mux(backward, read_beat, columns.o_beat)),
            path.i.eq(Mux(backward, columns.above, columns.o)),
        ]
        beat = pipe.delay("message_beat", path.beat, Path.message_latency)
        kept = registered(pipe, "kept", [*path.i], Path.message_latency)
        neurons = Cat(Cat(column, message) for column, message in zip(kept, path.messages, strict=True))
        for number, each in enumerate(banks):
            m.d.comb += [
                each.read_place.eq(Cat(passes.beat.block, passes.read_column)),
                each.write.eq(beat.valid & ~beat.backward),
                each.write_place.eq(Cat(beat.block, beat.column)),
                each.written.eq(neurons.word_select(number, len(each.written))),
            ]

        # Backward.
        beat = pipe.delay("path_beat", beat, Path.latency - Path.message_latency)
        from_left = registered(pipe, "from_left", [neuron.message for neuron in stored], 1 + Path.latency)
        totals = [message + value for message, value in zip(from_left, path.o, strict=True)]
        m.d.sync += [
            winner.totals.eq(Cat(absent(totals, beat, beyond))),
            winner.columns.eq(Cat(registered(pipe, "late", kept, Path.latency - Path.message_latency))),
            winner.beat.eq(beat),
            winner.beat.valid.eq(beat.valid & beat.backward & passes.live),
        ]
        return m
