"""Part of the store that holds a row of neurons."""

from amaranth import Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from .lanes import BEAT, BLOCK_BITS

PLACE = data.StructLayout({"block": BLOCK_BITS, "cell": BEAT["cell"].width})


class Bank(wiring.Component):
    """A word for each block of `cells` cells. Each clock it writes one if asked, and reads one.

    It is a RAM for each power of two in `cells`, which wastes no block RAM. Its ports all have registers.
    """

    latency = 1 + Ram.READ_LATENCY + 1

    write: Signal
    write_place: data.View
    written: Signal
    read_place: data.View
    read: Signal

    def __init__(self, bits: int, cells: int) -> None:
        self._cells = cells
        super().__init__(
            {
                "write": In(1),
                "write_place": In(PLACE),
                "written": In(bits),
                "read_place": In(PLACE),
                "read": Out(bits),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        to, origin = (
            pipe.register("to", self.write_place),
            pipe.register("origin", pipe.enter(self.read_place)),
        )
        word, found, first = pipe.register("word", self.written), Const(0), 0
        for bits in reversed(range(self._cells.bit_length())):
            if self._cells >> bits & 1:
                ram = Ram(m, f"from_{first}", len(word), BLOCK_BITS + bits)
                write = self.write & (self.write_place.cell[bits:] == first >> bits)
                ram.write(to.as_value(), word, pipe.register(f"write_{first}", write))
                chosen = pipe.delay(f"chosen_{first}", origin.cell[bits:] == first >> bits, Ram.READ_LATENCY)
                found |= Mux(chosen, pipe.read_ram(ram, origin.as_value()), 0)
                first += 1 << bits
        m.d.comb += self.read.eq(pipe.check(pipe.register("found", found), self.latency))
        return m
