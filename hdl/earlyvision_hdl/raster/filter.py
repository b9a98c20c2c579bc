"""A scanner that treats every pixel alike."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from amaranth import Module, Signal, Value
from amaranth.build import Platform

from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from .neighbourhood import Neighbourhood
from .scanner import Scanner


class Filter(Scanner):
    """Its datapath moves once a pixel. `filter` gives some fields anew, and the others pass unchanged."""

    top_fields: ClassVar[Sequence[str]]
    """The fields that it needs from the rows above."""

    @abstractmethod
    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        """Return the new fields. Elaboration fails unless each has the age `lag - 2`."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, self.top_fields)
        pipe = Pipeline(m, self.i.valid)
        around = Neighbourhood(pipe, window)
        fields = self.filter(m, around, registers)
        if unchanged := [name for name, _ in self.gives if name not in fields]:
            fields |= around.later(unchanged, self.lag - 2)

        result = Signal(self.o.payload.shape(), reset_less=True)
        m.d.comb += self.o.payload.eq(result)
        m.d.sync += self.o.valid.eq(self.i.valid)
        pipe.load(result.colour, self.i.payload.colour ^ (self.lag + self.reach) % 2)  # the pitch is odd
        for name, value in fields.items():
            pipe.load(result.pixel[name], pipe.check(value, self.lag - 2))
        return m
