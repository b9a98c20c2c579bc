"""A frame store in on-chip RAM."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import memory

from ..spec.job import WORD_BITS
from .base import Store
from .port import PortParams


class RamStore(Store):
    """Moves a word a clock, on a port of either kind.

    Unless the port is direct, one idle clock parts two bursts, and a read's first word trails its command by
    three.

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
        m.submodules.ram = ram = memory.Memory(
            shape=WORD_BITS, depth=self.words, init=[], attrs={"frame_store": 1}
        )
        write, read = ram.write_port(), ram.read_port()
        m.d.comb += [
            write.data.eq(self.port.w.payload),
            read.addr.eq(write.addr),
            read.en.eq(~write.en),
            self.ready.eq(1),
            self.fault.eq(0),
        ]
        (self._serve_words if self.params.direct else self._serve_bursts)(m, write, read)
        return m

    def _serve_words(self, m: Module, write: memory.WritePort, read: memory.ReadPort) -> None:
        command, r = self.port.command, self.port.r
        m.d.sync += r.valid.eq(command.valid & ~command.payload.write)
        m.d.comb += [
            command.ready.eq(1),
            write.addr.eq(command.payload.address),
            write.en.eq(command.valid & command.payload.write),
            r.payload.eq(read.data),
            self.idle.eq(~(command.valid | r.valid)),
        ]

    def _serve_bursts(self, m: Module, write: memory.WritePort, read: memory.ReadPort) -> None:
        port = self.port
        burst = Signal.like(port.command.payload, reset_less=True)
        active = Signal()
        m.d.comb += port.command.ready.eq(~active)
        with m.If(active):
            offset = burst.address[: self.params.burst_bits]
            m.d.sync += [offset.eq(offset + 1), burst.extra.eq(burst.extra - 1), active.eq(burst.extra != 0)]
        with m.Else():
            m.d.sync += [burst.eq(port.command.payload), active.eq(port.command.valid)]

        fetched = Signal()
        word = Signal(WORD_BITS, reset_less=True)
        m.d.sync += [fetched.eq(active & ~burst.write), port.r.valid.eq(fetched), word.eq(read.data)]
        m.d.comb += [
            port.w.ready.eq(active & burst.write),
            write.addr.eq(burst.address),
            write.en.eq(port.w.ready),
            port.r.payload.eq(word),
            self.idle.eq(~(port.command.valid | active | fetched | port.r.valid)),
        ]
