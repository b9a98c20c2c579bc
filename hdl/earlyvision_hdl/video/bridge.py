"""A frame store at the far end of an AXI4 bus."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.streams import Fifo, SkidBuffer
from ..spec.job import WORD_BITS
from ..spec.packets import WORD_BYTES
from ..spec.video.shape import PAGE_BYTES
from ..store.port import BurstPort, PortParams
from . import axi

_INCREMENTING, _BUFFERABLE = 0b01, 0b0011
_Beat = data.StructLayout({"data": axi.DATA_BITS, "strb": axi.DATA_BITS // 8, "last": 1})


class Bridge(wiring.Component):
    """Serves a burst port from `base` on, two words to a beat, at up to a word a clock each way.

    `base` is the start of a page, so no burst crosses one. One write is outstanding at a time, with
    `writing` high, and a read of its block waits for the response. A write does not wait for reads: no client
    overwrites what it has asked for and not yet had. `fault` is a pulse for each error response.
    """

    port: wiring.PureInterface
    bus: wiring.PureInterface
    base: Signal
    fault: Signal
    writing: Signal

    def __init__(self, params: PortParams) -> None:
        if params.burst_words * WORD_BYTES > min(PAGE_BYTES, 256 * axi.DATA_BITS // 8):
            raise ValueError(f"a burst of {params.burst_words} words is too long for AXI4")
        self._params = params
        super().__init__(
            {
                "port": In(BurstPort(params)),
                "bus": Out(axi.full()),
                "base": In(axi.ADDRESS_BITS),
                "fault": Out(1),
                "writing": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bus, command = self.bus, self.port.command
        burst, page_bits = command.payload, exact_log2(PAGE_BYTES)
        offset = Cat(Const(0, 2), burst.address[1:])
        address = Cat(offset[:page_bits], offset[page_bits:] + self.base[page_bits:])
        block = burst.address[self._params.burst_bits :]

        writing, written_block = self.writing, Signal(len(block))
        m.submodules.reads = reads = Fifo(1 + len(burst.extra), 4)
        may_read = ~bus.arvalid & ~(writing & (block == written_block))
        m.d.comb += command.ready.eq(Mux(burst.write, ~writing, may_read & reads.i.ready))
        accepted = command.valid & command.ready
        new_read, new_write = accepted & ~burst.write, accepted & burst.write

        for name, new in (("ar", new_read), ("aw", new_write)):
            wires = {
                each: getattr(bus, name + each)
                for each in ("addr", "len", "size", "burst", "cache", "valid", "ready")
            }
            m.d.comb += [
                wires["size"].eq(exact_log2(axi.DATA_BITS // 8)),
                wires["burst"].eq(_INCREMENTING),
                wires["cache"].eq(_BUFFERABLE),
            ]
            with m.If(new):
                m.d.sync += [
                    wires["addr"].eq(address),
                    wires["len"].eq((burst.extra + burst.address[0]) >> 1),
                    wires["valid"].eq(1),
                ]
            with m.Elif(wires["ready"]):
                m.d.sync += wires["valid"].eq(0)

        m.d.comb += [
            reads.i.valid.eq(command.valid & ~burst.write & may_read),
            reads.i.payload.eq(Cat(burst.address[0], burst.extra)),
        ]
        self._read(m, reads)
        self._write(m, new_write)
        m.d.comb += bus.bready.eq(1)
        with m.If(new_write):
            m.d.sync += [writing.eq(1), written_block.eq(block)]
        with m.Elif(bus.bvalid):
            m.d.sync += writing.eq(0)
        m.d.sync += self.fault.eq((bus.bvalid & bus.bresp[1]) | (bus.rvalid & bus.rresp[1]))
        return m

    def _read(self, m: Module, reads: Fifo) -> None:
        """A beat stays on the bus until its last wanted word is taken."""
        bus, words = self.bus, self.port.r
        active, high, extra = (
            Signal(name="reading"),
            Signal(name="read_high"),
            Signal(self._params.burst_bits, name="read_extra"),
        )
        m.d.comb += [reads.o.ready.eq(~active), bus.rready.eq(active & (high | (extra == 0)))]
        m.d.sync += [
            words.valid.eq(active & bus.rvalid),
            words.payload.eq(bus.rdata.word_select(high, WORD_BITS)),
        ]
        with m.If(~active & reads.o.valid):
            m.d.sync += [active.eq(1), Cat(high, extra).eq(reads.o.payload)]
        with m.Elif(active & bus.rvalid):
            m.d.sync += [active.eq(extra != 0), high.eq(~high), extra.eq(extra - 1)]

    def _write(self, m: Module, start: Signal) -> None:
        bus, words, burst = self.bus, self.port.w, self.port.command.payload
        m.submodules.beats = beats = SkidBuffer(_Beat)
        active, high, extra = (
            Signal(name="feeding"),
            Signal(name="write_high"),
            Signal(self._params.burst_bits, name="write_extra"),
        )
        beat, has_low = beats.i.payload, Signal()
        m.d.comb += [
            words.ready.eq(active & (beats.i.ready | ~beats.i.valid)),
            Cat(bus.wdata, bus.wstrb, bus.wlast).eq(beats.o.payload),
            bus.wvalid.eq(beats.o.valid),
            beats.o.ready.eq(bus.wready),
        ]
        with m.If(beats.i.ready):
            m.d.sync += beats.i.valid.eq(0)
        with m.If(start):
            m.d.sync += [active.eq(1), high.eq(burst.address[0]), extra.eq(burst.extra), has_low.eq(0)]
        with m.Elif(words.ready):
            m.d.sync += [
                beat.data.word_select(high, WORD_BITS).eq(words.payload),
                beat.strb.eq(Cat((has_low | ~high).replicate(WORD_BYTES), high.replicate(WORD_BYTES))),
                beat.last.eq(extra == 0),
                beats.i.valid.eq(high | (extra == 0)),
                active.eq(extra != 0),
                high.eq(~high),
                extra.eq(extra - 1),
                has_low.eq(1),
            ]
