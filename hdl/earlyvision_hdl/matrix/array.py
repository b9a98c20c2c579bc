"""The lanes, and the counter that feeds them."""

from functools import partial

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..copies import add_copies
from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.counters import NestedCounter
from ..lib.fixed import saturate, shape
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..lib.streams import Fifo
from ..spec.job import WORD_BITS
from ..spec.matrix import formats
from ..spec.matrix.registers import REGISTERS, Operation
from .lane import INDEX_BITS, PRODUCT, READ, WRITE, Lane
from .neuron import Neuron
from .phases import Phases

_FIFO_DEPTH = 64


class Array(wiring.Component):
    """After `start`, carries out the operation in its registers. It waits for inputs, and for room in `o`.

    A row's products take a clock for each block of as many columns as there are lanes.
    """

    registers: stream.Interface
    start: Signal
    busy: Signal
    words: stream.Interface
    pairs: stream.Interface
    o: stream.Interface

    def __init__(self, lanes: int, neurons: int) -> None:
        self._lanes, self._neurons = lanes, neurons
        super().__init__(
            {
                "registers": In(RegisterBus),
                "start": In(1),
                "busy": Out(1),
                "words": In(stream.Signature(WORD_BITS)),
                "pairs": In(stream.Signature(2 * WORD_BITS)),
                "o": Out(stream.Signature(2 * WORD_BITS)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers, low = Pipeline(m, Const(1)), Registers(m, self.registers), exact_log2(self._lanes)
        m.submodules.phases = phases = Phases()
        m.submodules.counter = counter = NestedCounter(2, INDEX_BITS)
        m.submodules.neuron = neuron = Neuron(signed(PRODUCT.width + INDEX_BITS))
        m.submodules.fifo = fifo = Fifo(2 * WORD_BITS, _FIFO_DEPTH)
        wiring.connect(m, wiring.flipped(self.registers), neuron.registers)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        operation = registers[REGISTERS.operation]
        last_column = registers[REGISTERS.last_column]
        last_row = registers[REGISTERS.last_row]
        applying, settling = (
            pipe.register(each.name.lower(), operation == each)
            for each in (Operation.APPLY, Operation.SETTLE)
        )
        phase, (column, row) = phases.phase, counter.index

        # Ages are in clocks from a step of the counter.
        sum_age = 1 + Lane.latency + 1 + low + 1
        state_age = sum_age + Neuron.latency
        v_age = state_age + 1 + Neuron.sigmoid_latency

        # The counter runs over what each phase takes, or gives, or multiplies.
        by_blocks, by_rows = phase.products | phase.update, phase.targets | phase.states | phase.biases
        by_words = pipe.register("by_words", phase.inputs | phase.targets)
        by_pairs = pipe.register("by_pairs", phase.weights | phase.states | phase.biases)
        room = pipe.register("room", fifo.level < _FIFO_DEPTH - v_age - 4)
        stepping = counter.active & counter.step
        m.d.sync += [
            counter.last[0].eq(Mux(by_blocks, last_column >> low, Mux(by_rows, 0, last_column))),
            counter.last[1].eq(Mux(phase.inputs, 0, last_row)),
        ]
        m.d.comb += [
            counter.start.eq(phases.begin),
            counter.step.eq(Mux(by_words, self.words.valid, Mux(by_pairs, self.pairs.valid, room))),
            self.words.ready.eq(counter.active & by_words),
            self.pairs.ready.eq(counter.active & by_pairs),
        ]

        # `pending` follows each step that needs the long pipeline, and `ended` each that ends a row.
        pending, ended = Signal(v_age + 3), Signal(v_age)
        m.d.sync += [
            pending.eq(Cat(stepping & ~by_words, pending)),
            ended.eq(Cat(stepping & counter.ending[0], ended)),
        ]
        with m.If(by_words):
            m.d.sync += ended.eq(0)
        m.d.comb += [
            phases.operation.eq(operation),
            phases.last_repeat.eq(registers[REGISTERS.last_repeat]),
            phases.start.eq(self.start),
            phases.working.eq(counter.active | pending[0] | pipe.register("draining", pending.any())),
            self.busy.eq(phase.as_value().any()),
        ]

        # Into the lanes.
        word, pair = self.words.payload.as_signed(), self.pairs.payload.as_signed()
        read, write = Signal(READ), Signal(WRITE)
        m.d.sync += [
            read.row.eq(row),
            read.block.eq(Mux(phase.dump, column >> low, column)),
            read.updating.eq(phase.update),
            read.dumping.eq(phase.dump),
            write.row.eq(row),
            write.column.eq(column),
            write.value.eq(Mux(by_words, word, Mux(by_pairs, pair, 0))),
            write.sets_weight.eq(stepping & (phase.weights | phase.clear)),
            write.sets_input.eq(stepping & phase.inputs),
        ]
        feeding_back = pipe.register("feeding_back", phase.states | (phase.products & settling))
        with m.If(feeding_back):
            m.d.sync += [
                write.column.eq(pipe.delay("fed_back_row", row, v_age)),
                write.value.eq(neuron.v),
                write.sets_input.eq(ended[v_age - 1]),
            ]
        with m.If(pipe.delay("turning", phases.end & (phase.inputs | feeding_back), 1)):
            m.d.sync += read.half.eq(~read.half)

        bits = ceil_log2(self._neurons)
        states, biases = (Ram(m, name, shape(formats.STATE), bits) for name in ("states", "biases"))
        factor = pipe.register("factor", saturate(states.read(row), formats.FACTOR))
        uses_lanes = pipe.register("uses_lanes", by_blocks | phase.dump)
        lanes = add_copies(m, platform, "lane", partial(Lane, self._lanes, self._neurons), self._lanes)
        for number, lane in enumerate(lanes):
            enabled = Mux(
                phase.dump, column[:low] == number, ~counter.ending[0] | (last_column[:low] >= number)
            )
            m.d.comb += [
                lane.number.eq(number),
                lane.read.eq(read),
                lane.write.eq(write),
                lane.enabled.eq(pipe.register(f"enabled_{number}", stepping & uses_lanes & enabled)),
                lane.factor.eq(factor),
            ]

        # Out of them. A lane that is not enabled gives 0, so the sum may run on between steps.
        block = pipe.add_up(
            "lanes", [pipe.register(f"from_lane_{n}", lane.o) for n, lane in enumerate(lanes)]
        )
        anew = pipe.register("anew", ended[sum_age - 2] | phase.dump | phases.begin)
        m.d.sync += neuron.total.eq(Mux(anew, 0, neuron.total) + block)
        own_row = pipe.delay("own_row", row, sum_age + Neuron.state_lag - 1 - Ram.READ_LATENCY)
        m.d.sync += [
            neuron.state.eq(Mux(settling, states.read(own_row), 0)),
            neuron.bias.eq(biases.read(own_row)),
        ]

        taken = pipe.delay("taken", pair[: formats.STATE.bits].as_signed(), state_age)
        state = pipe.register("state", Mux(phase.states, taken, neuron.next_state))
        stores = pipe.register("stores", ended[state_age - 1] & (phase.states | phase.products))
        states.write(pipe.delay("moved_row", row, state_age + 1), state, stores)
        bias = pipe.register("bias", Mux(by_words, -word.shift_left(formats.TARGET_SHIFT), pair))
        biases.write(
            read.row,
            saturate(bias, formats.STATE),
            pipe.register("biasing", stepping & (phase.targets | phase.biases)),
        )
        m.d.comb += neuron.sigmoid_input.eq(state)

        m.d.sync += fifo.i.payload.eq(Mux(phase.dump, neuron.total, Mux(settling, neuron.v, neuron.y)))
        m.d.sync += fifo.i.valid.eq(
            (phase.dump & pending[sum_age - 1])
            | (phase.products & applying & ended[sum_age + Neuron.y_latency - 1])
            | (phase.products & settling & phases.final & ended[v_age - 1])
        )
        return m
