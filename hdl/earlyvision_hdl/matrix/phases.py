"""Takes an operation through its phases, each of which is one run of the counter."""

from itertools import pairwise

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import shape
from ..spec.matrix import formats
from ..spec.matrix.registers import Operation

PHASES = ["clear", "weights", "dump", "inputs", "targets", "states", "biases", "products", "update"]
PHASE = data.StructLayout(dict.fromkeys(PHASES, 1))
"""The current phase, one-hot. Between operations no bit is set."""

_RECIPES = {
    Operation.CLEAR: ["clear"],
    Operation.LOAD: ["weights"],
    Operation.DUMP: ["dump"],
    Operation.APPLY: ["inputs", "products"],
    Operation.LEARN: ["inputs", "targets", "products", "update"],
    Operation.START: ["states", "biases"],
    Operation.SETTLE: ["products"],
}
_SETUP_CLOCKS = 3
"""The clocks that the counter's limits and the lanes' modes take to follow a new phase."""


class Phases(wiring.Component):
    """A phase starts the counter with a pulse of `begin`, and pulses `end` once nothing is `working`."""

    operation: Signal
    last_repeat: Signal
    start: Signal
    working: Signal
    phase: data.View
    final: Signal
    begin: Signal
    end: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "operation": In(range(len(Operation))),
                "last_repeat": In(shape(formats.REPEATS)),
                **dict.fromkeys(["start", "working"], In(1)),
                "phase": Out(PHASE),
                **dict.fromkeys(["final", "begin", "end"], Out(1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        repeat, setting_up = Signal.like(self.last_repeat), Signal(_SETUP_CLOCKS)
        m.d.sync += [
            self.final.eq(repeat == self.last_repeat),
            setting_up.eq(Cat(self.start | self.end, setting_up)),
        ]
        m.d.sync += [self.begin.eq(setting_up[-1] & self.phase.as_value().any()), self.end.eq(0)]

        running = Signal()
        with m.If(self.begin):
            m.d.sync += running.eq(1)
        with m.Elif(running & ~self.working):
            m.d.sync += [running.eq(0), self.end.eq(1)]

        with m.If(self.start | self.end), m.Switch(self.operation):
            for operation, recipe in _RECIPES.items():
                with m.Case(operation):
                    again = self.end & self.phase[recipe[-1]]
                    m.d.sync += self.phase.eq(0)
                    m.d.sync += [self.phase[later].eq(self.phase[name]) for name, later in pairwise(recipe)]
                    m.d.sync += self.phase[recipe[0]].eq(self.start | (again & ~self.final))
                    m.d.sync += repeat.eq(Mux(self.start, 0, repeat + again))
        return m
