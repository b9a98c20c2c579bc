"""A frame store in on-chip RAM."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import memory

from ..spec.job import WORD_BITS
from .base import Store
from .port import PortParams


class RamStore(Store):
    """A word a clock, with one idle clock between bursts. A read's first word trails its command by three.

    The RAM has one address, and never reads while it writes, so it fits single-ported blocks such as the
    iCE40's SPRAM. Those start with unknown contents, and no client may count on any.
    """

    def __init__(self, port: PortParams, words: int) -> None:
        if words > 1 << port.address_bits:
            raise ValueError(f"{words} words exceed the reach of {port.address_bits} address bits")
        self.words = words
        super().__init__(port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        port = self.port
        m.submodules.ram = ram = memory.Memory(
            shape=WORD_BITS, depth=self.words, init=[], attrs={"frame_store": 1}
        )
        write, read = ram.write_port(), ram.read_port()

        burst = Signal.like(port.command.payload, reset_less=True)
        active = Signal()
        m.d.comb += port.command.ready.eq(~active)
        with m.If(active):
            offset = burst.address[: self.params.burst_bits]
            m.d.sync += [offset.eq(offset + 1), burst.extra.eq(burst.extra - 1), active.eq(burst.extra != 0)]
        with m.Else():
            m.d.sync += [burst.eq(port.command.payload), active.eq(port.command.valid)]

        m.d.comb += [
            port.w.ready.eq(active & burst.write),
            write.addr.eq(burst.address),
            write.data.eq(port.w.payload),
            write.en.eq(port.w.ready),
            read.addr.eq(burst.address),
            read.en.eq(~write.en),
        ]

        fetched = Signal()
        word = Signal(WORD_BITS, reset_less=True)
        m.d.sync += [fetched.eq(active & ~burst.write), port.r.valid.eq(fetched), word.eq(read.data)]
        m.d.comb += [
            port.r.payload.eq(word),
            self.ready.eq(1),
            self.fault.eq(0),
            self.idle.eq(~(port.command.valid | active | fetched | port.r.valid)),
        ]
        return m
