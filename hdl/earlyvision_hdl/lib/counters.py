"""A counter with several indices, which runs like nested loops at one iteration a clock."""

from amaranth import Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out


class NestedCounter(wiring.Component):
    """From the clock after `start`, each `index` counts from 0 to its `last`, the first one fastest.

    It moves on each clock with `step` high, and `active` is high until a step off the very end. Bit n of
    `ending` says that index n is at its last. All outputs are registers, and `last` holds still meanwhile.
    """

    start: Signal
    step: Signal
    last: data.View
    index: data.View
    ending: Signal
    active: Signal

    def __init__(self, depth: int, bits: int) -> None:
        indices = data.ArrayLayout(bits, depth)
        super().__init__(
            {
                "start": In(1),
                "step": In(1, init=1),
                "last": In(indices),
                "index": Out(indices),
                "ending": Out(depth),
                "active": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        carry: Value = self.step & self.active
        for index, last, ending in zip(self.index, self.last, self.ending, strict=True):
            with m.If(self.start | (carry & ending)):
                m.d.sync += [index.eq(0), ending.eq(last == 0)]
            with m.Elif(carry):
                m.d.sync += [index.eq(index + 1), ending.eq(index + 1 == last)]
            carry &= ending
        m.d.sync += self.active.eq(self.start | (self.active & ~carry))
        return m
