"""What becomes of a row's sum: an output, an error to learn from, or the move of a neuron."""

from amaranth import Cat, Const, Module, Shape, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.fixed import narrow, round_off, saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..spec.matrix import formats
from ..spec.matrix.registers import REGISTERS


def _shifted(pipe: Pipeline, name: str, value: Value, bits: Value) -> Value:
    """To nearest, with ties up, two clocks later."""
    return pipe.register(name, round_off(pipe.register(f"{name}_halves", (value << 1) >> bits), 1))


class Neuron(wiring.Component):
    """A row a clock: y = total >> shift, and `next_state` = state + ((y + bias − state) >> rate).

    `state` and `bias` follow `total` by `state_lag`. `v` is the sigmoid of `sigmoid_input`.
    """

    y_latency = 3
    state_lag = y_latency - 1
    latency = y_latency + 6
    sigmoid_latency = 3 + Multiplier.latency + 2

    registers: stream.Interface
    total: Signal
    state: Signal
    bias: Signal
    y: Signal
    next_state: Signal
    sigmoid_input: Signal
    v: Signal

    def __init__(self, total: Shape) -> None:
        super().__init__(
            {
                "registers": In(RegisterBus),
                "total": In(total),
                **dict.fromkeys(["state", "bias", "sigmoid_input"], In(shape(formats.STATE))),
                "y": Out(shape(formats.OUTPUT)),
                "next_state": Out(shape(formats.STATE)),
                "v": Out(shape(formats.INPUT)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers = Pipeline(m, Const(1)), Registers(m, self.registers)
        shift = registers[REGISTERS.shift]
        rate = registers[REGISTERS.rate]

        y = pipe.register("output", saturate(_shifted(pipe, "scaled", self.total, shift), formats.OUTPUT))
        drive = pipe.register("drive", y + pipe.register("offset", self.bias - self.state))
        move = _shifted(pipe, "move", pipe.register("clipped", saturate(drive, formats.DRIVE)), rate)
        moved = pipe.register(
            "moved", pipe.delay("old", self.state, self.latency - 2 - self.state_lag) + move
        )
        m.d.comb += [self.y.eq(y), self.next_state.eq(pipe.register("state", saturate(moved, formats.STATE)))]

        u = pipe.register("u", saturate(self.sigmoid_input, formats.SIGMOID_INPUT))
        found = []
        for entry in (REGISTERS.sigmoid, REGISTERS.rises):
            table = registers.table(entry)
            m.d.comb += table.addr.eq(Cat(u[formats.BETWEEN_BITS : -1], ~u[-1]))
            found.append(pipe.register(f"from_{entry.name}", table.data))
        rise = pipe.multiply("rise", found[1], pipe.delay("between", u[: formats.BETWEEN_BITS], 2))
        v = pipe.delay("value", found[0], Multiplier.latency + 1) + pipe.register(
            "part", round_off(rise, formats.BETWEEN_BITS)
        )
        m.d.comb += self.v.eq(pipe.register("interpolated", narrow(v, shape(formats.INPUT))))
        return m
