"""The base class of every proof, and its helpers."""

from abc import ABC, abstractmethod

from amaranth import Fragment, Module, Signal, Value
from amaranth.lib import wiring


class Contract(ABC):
    """A design, and a monitor of its ports. The solver drives `inputs`, and the reset, as it likes."""

    induction_depth = 2
    """The clocks of history from which the assertions and the lemmas imply themselves."""

    def __init__(self, design: wiring.Component) -> None:
        self.design = design
        self.inputs = [
            Value.cast(port)
            for _, member, port in design.signature.flatten(design)
            if member.flow == wiring.In and isinstance(Value.cast(port), Signal)
        ]

    @abstractmethod
    def monitor(self, m: Module) -> None:
        """Assume legal inputs, assert legal outputs and cover what must be possible, by the ports alone."""

    @abstractmethod
    def lemmas(self, m: Module, inside: Fragment) -> None:
        """Assert how the registers of `inside`, the elaborated design, follow the monitor's.

        Induction starts from any state that the assertions allow, and these rule out the unreachable ones.
        They are proved with the rest, never assumed.
        """

    def build(self, *, with_lemmas: bool) -> Module:
        m = Module()
        m.submodules.design = inside = Fragment.get(self.design, None)
        self.monitor(m)
        if with_lemmas:
            self.lemmas(m, inside)
        return m


def registers_of(inside: Fragment) -> dict[str, Signal]:
    # Amaranth has no public way to reach a signal that is local to `elaborate`.
    return {signal.name: signal for signal in inside.statements["sync"]._lhs_signals()}


def past(m: Module, value: Value) -> Signal:
    """`value` a clock ago, or 0 straight after a reset."""
    delayed = Signal(len(value))
    m.d.sync += delayed.eq(value)
    return delayed
