"""The line processor: the neuron on a link, which switches smoothing off across an edge."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine import RegisterBus
from ..fixed import lookup, saturate, shape, struct
from ..pipeline import Pipeline
from ..registers import Registers
from ..spec.surface import formats
from ..spec.surface.registers import Register

BIAS = signed(7)


def _normalise(pipe: Pipeline, name: str, value: Value, digit_bits: int) -> tuple[Signal, Signal]:
    """The place of the leading digit, and that digit with a mantissa's worth of the bits under it.

    `value` is four digits over such a mantissa.
    """
    place, leading = Const(0, 2), value[: digit_bits + formats.MANTISSA_BITS]
    for digit in range(1, 4):
        window = value[digit * digit_bits :][: len(leading)]
        found = window[formats.MANTISSA_BITS :].any()
        place, leading = Mux(found, digit, place), Mux(found, window, leading)
    return pipe.register(f"{name}_place", place), pipe.register(f"{name}_leading", leading)


class LineCell(wiring.Component):
    """From a link's strain and bias, its line processor V and its resistance R. One link a beat.

    U = drive[log strain − threshold] + bias, and V and R are the sigmoid table's for U. The host loads both
    tables. A link that is not `joined` has V = 0 and R = `OPEN`. `bias` and `joined` follow their strain by
    `bias_lag` and `joined_lag` beats.
    """

    bias_lag = 5
    joined_lag = 8
    latency = 9

    registers: stream.Interface
    threshold: Signal
    advance: Signal
    strain: Signal
    bias: Signal
    joined: Signal
    line: Signal
    resistance: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "registers": In(RegisterBus),
                "threshold": In(shape(formats.THRESHOLD)),
                "advance": In(1),
                "strain": In(shape(formats.STRAIN)),
                "bias": In(BIAS),
                "joined": In(1),
                "line": Out(shape(formats.LINE)),
                "resistance": Out(shape(formats.RESISTANCE)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers = Pipeline(m, self.advance), Registers(m, self.registers)
        drives = registers.table("drives", Register.DRIVE_TABLE, shape(formats.DRIVE), formats.DRIVE_ENTRIES)
        sigmoid = registers.table(
            "sigmoid", Register.SIGMOID_TABLE, struct(formats.SIGMOID_ENTRY), formats.SIGMOID_ENTRIES
        )
        m.d.comb += [drives.en.eq(self.advance), sigmoid.en.eq(self.advance)]

        # The logarithm: find the leading nibble, then the leading bit.
        nibble, leading = _normalise(pipe, "nibble", self.strain.shift_left(formats.MANTISSA_BITS), 4)
        bit, leading = _normalise(pipe, "bit", leading, 1)
        fraction = lookup(formats.MANTISSA_CODES, leading[: formats.MANTISSA_BITS])
        over = pipe.register("over", Cat(fraction, bit, pipe.register("nibble", nibble)) - self.threshold)

        coarse = over[1:-1] + formats.FINE_ENTRIES // 2
        entry = Mux(over < formats.FINE_ENTRIES, over, Mux(over < formats.DRIVE_SPAN, coarse, -1))
        m.d.comb += drives.addr.eq(pipe.register("entry", Mux(over < 0, 0, entry)[: len(drives.addr)]))

        u = pipe.register("u", drives.data + self.bias)
        saturated = pipe.register("saturated", saturate(u, formats.SIGMOID_INPUT))
        m.d.comb += sigmoid.addr.eq(Cat(saturated[:-1], ~saturated[-1]))
        ramp = pipe.delay("ramp", Mux(u < 0, 0, u[:-1]), 2)

        resistance = pipe.register("r", Mux(self.joined, ramp + sigmoid.data.excess, formats.OPEN))
        line = pipe.register("v", Mux(self.joined, sigmoid.data.line, 0))
        m.d.comb += [self.resistance.eq(resistance), self.line.eq(line)]
        return m
