"""The rows of the second frame that the warp can reach."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..lib.pipeline import Pipeline
from ..spec.flow.formats import GREY

_BANKS, _BANK_BITS = 5, 4
"""A bank of 16 rows of 1024 is as deep as a block RAM can be, so no multiplexer slows its read path."""
SLOTS = _BANKS << _BANK_BITS


class RowCache(wiring.Component):
    """`SLOTS` rows. Each clock it writes a pixel if asked, and reads one, which comes `latency` later."""

    latency = 4

    write: Signal
    write_place: data.View
    write_grey: Signal
    read_place: data.View
    read_grey: Signal

    def __init__(self, line_width: int) -> None:
        self._place = data.StructLayout({"column": ceil_log2(line_width), "slot": range(SLOTS)})
        super().__init__(
            {
                "write": In(1),
                "write_place": In(self._place),
                "write_grey": In(GREY.bits),
                "read_place": In(self._place),
                "read_grey": Out(GREY.bits),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        to, origin = (
            pipe.register("to", self.write_place),
            pipe.register("origin", pipe.enter(self.read_place)),
        )
        grey = pipe.register("grey", self.write_grey)
        chosen = pipe.delay("chosen", origin.slot[_BANK_BITS:], 2)

        found = Const(0)
        for number in range(_BANKS):
            m.submodules[f"bank_{number}"] = bank = memory.Memory(
                shape=GREY.bits, depth=1 << len(to.column) + _BANK_BITS, init=[], attrs={"no_rw_check": 1}
            )
            write, read = bank.write_port(), bank.read_port()
            written = self.write & (self.write_place.slot[_BANK_BITS:] == number)
            m.d.comb += [
                write.addr.eq(Cat(to.column, to.slot)),
                write.data.eq(grey),
                write.en.eq(pipe.register(f"write_{number}", written)),
            ]
            word = pipe.read(read, Cat(origin.column, origin.slot))
            found |= Mux(chosen == number, pipe.register(f"from_bank_{number}", word), 0)
        m.d.comb += self.read_grey.eq(pipe.check(pipe.register("found", found), self.latency))
        return m
