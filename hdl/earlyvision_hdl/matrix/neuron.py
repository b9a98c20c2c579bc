"""Turns a row's sum into an output, an error to learn from, or the move of a neuron."""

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
    """Return `value` shifted right by `bits`, two clocks later. It rounds to nearest, with ties up."""
    return pipe.register(name, round_off(pipe.register(f"{name}_halves", (value << 1) >> bits), 1))


class Neuron(wiring.Component):
    """Takes a row a clock: y = total >> shift, and `next_state` = state + ((y + bias − state) >> rate).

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
        pipe.enter(Cat(self.total, self.sigmoid_input))
        pipe.enter(Cat(self.state, self.bias), self.state_lag)
        shift = registers[REGISTERS.shift]
        rate = registers[REGISTERS.rate]

        y = pipe.register("output", saturate(_shifted(pipe, "scaled", self.total, shift), formats.OUTPUT))
        drive = pipe.register("drive", y + pipe.register("offset", self.bias - self.state))
        move = _shifted(pipe, "move", pipe.register("clipped", saturate(drive, formats.DRIVE)), rate)
        moved = pipe.register("moved", pipe.delay_to("old", self.state, pipe.age(move)) + move)
        state = pipe.register("state", saturate(moved, formats.STATE))
        m.d.comb += [
            self.y.eq(pipe.check(y, self.y_latency)),
            self.next_state.eq(pipe.check(state, self.latency)),
        ]

        u = pipe.register("u", saturate(self.sigmoid_input, formats.SIGMOID_INPUT))
        segment = Cat(u[formats.BETWEEN_BITS : -1], ~u[-1])
        base, slope = (
            pipe.register(f"from_{table.name}", pipe.read(registers.table(table), segment))
            for table in (REGISTERS.sigmoid, REGISTERS.rises)
        )
        rise = pipe.multiply(
            "rise", slope, pipe.delay_to("between", u[: formats.BETWEEN_BITS], pipe.age(slope))
        )
        part = pipe.register("part", round_off(rise, formats.BETWEEN_BITS))
        v = narrow(pipe.delay_to("value", base, pipe.age(part)) + part, shape(formats.INPUT))
        m.d.comb += self.v.eq(pipe.check(pipe.register("interpolated", v), self.sigmoid_latency))
        return m
