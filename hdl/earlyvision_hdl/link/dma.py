"""Moves plain words between packets and the frame store."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..lib.streams import Fifo
from ..spec.job import WORD_BITS
from ..spec.packets import BURST_WORDS
from ..store.port import BurstPort, PortParams
from .framing import Packet


class DmaPorts(wiring.Component):
    """Carries out one transfer at a time, from `address` upwards. Addresses wrap.

    A pulse of `start` samples `address` and `count`, which goes up to `max_count`. A write stores one packet
    from `i`, of any length, and then gives an empty packet on `o`. A read gives a packet of `count` words.
    `write` must hold still, and `start` stay low, until that packet's end has left.

    Gaps and stalls lose nothing. If `memory_ready` is low when a burst is due, the rest of a write is
    discarded, and a read ends early.
    """

    start: Signal
    write: Signal
    address: Signal
    count: Signal
    i: stream.Interface
    o: stream.Interface
    memory: wiring.PureInterface
    memory_ready: Signal

    def __init__(self, port: PortParams, max_count: int) -> None:
        self.port = port
        super().__init__(
            {
                "start": In(1),
                "write": In(1),
                "address": In(port.address_bits),
                "count": In(range(max_count + 1)),
                "i": In(Packet),
                "o": Out(Packet),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
            }
        )


class Dma(DmaPorts):
    """Aligned blocks move in bursts, at a word a clock, and other words singly.

    All pass through one FIFO, so no combinational path joins `memory` to `i` or `o`.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, o, memory = self.i, self.o, self.memory
        m.submodules.fifo = fifo = Fifo(WORD_BITS, BURST_WORDS)

        # The FIFO is filled from `i` until a write's packet ends, and otherwise from the memory.
        receiving = Signal()
        m.d.comb += [
            i.ready.eq(receiving & fifo.i.ready),
            fifo.i.valid.eq(Mux(receiving, i.valid & ~i.payload.end, memory.r.valid)),
            fifo.i.payload.eq(Mux(receiving, i.payload.word, memory.r.payload)),
            memory.w.payload.eq(fifo.o.payload),
            o.payload.word.eq(fifo.o.payload),
        ]
        with m.If(i.valid & i.ready & i.payload.end):
            m.d.sync += receiving.eq(0)

        # The memory never waits, so a write asks only for words that are in the FIFO, and a read only when
        # the FIFO is empty.
        block_bits = min(exact_log2(BURST_WORDS), self.port.burst_bits)
        address = Signal.like(self.address, reset_less=True)
        offset, block = address[:block_bits], address[block_bits:]
        unread = Signal.like(self.count, reset_less=True)
        whole_block = Signal(reset_less=True)
        aligned = offset == 0
        has_word = Mux(self.write, fifo.level.any(), unread.any())
        has_block = Mux(self.write, fifo.level[block_bits:].any(), unread[block_bits:].any())
        m.d.comb += [
            memory.command.payload.address.eq(address),
            memory.command.payload.extra.eq(whole_block.replicate(block_bits)),
            memory.command.payload.write.eq(self.write),
        ]

        # The carry out of `offset` takes a clock, while the next burst is planned. So `memory.w.ready` has
        # few registers to reach.
        carry = Signal(reset_less=True)
        m.d.sync += [carry.eq(0), block.eq(block + carry), unread.eq(unread - memory.r.valid)]

        def next_word() -> None:
            m.d.sync += Cat(offset, carry).eq(offset + 1)
            with m.If(~whole_block | offset.all()):
                m.next = "PLAN"

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [address.eq(self.address), unread.eq(self.count)]
                with m.If(self.start):
                    m.d.sync += receiving.eq(self.write)
                    m.next = "PLAN"
            with m.State("PLAN"):
                m.d.sync += whole_block.eq(aligned & has_block)
                block_may_fill = aligned & ~has_block & receiving
                with m.If(~self.memory_ready):
                    m.next = "DISCARD"
                with m.Elif(~has_word & ~receiving):
                    m.next = "END"
                with m.Elif(has_word & ~block_may_fill):
                    m.d.sync += memory.command.valid.eq(1)
                    m.next = "COMMAND"
            with m.State("COMMAND"), m.If(memory.command.ready):
                m.d.sync += memory.command.valid.eq(0)
                with m.If(self.write):
                    m.next = "WRITE"
                with m.Else():
                    m.next = "READ"
            with m.State("WRITE"), m.If(memory.w.ready):
                m.d.comb += fifo.o.ready.eq(1)
                next_word()
            with m.State("READ"):
                m.d.comb += [o.valid.eq(fifo.o.valid), fifo.o.ready.eq(o.ready)]
                with m.If(fifo.o.valid & o.ready):
                    next_word()
            with m.State("DISCARD"):
                m.d.comb += fifo.o.ready.eq(1)
                with m.If(~fifo.level.any() & ~receiving):
                    m.next = "END"
            with m.State("END"):
                m.d.comb += [o.valid.eq(1), o.payload.end.eq(1)]
                with m.If(o.ready):
                    m.next = "IDLE"
        return m


class DirectDma(DmaPorts):
    """For a direct port. A write's words go straight to the memory, and a read takes three clocks a word."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, o, command = self.i, self.o, self.memory.command
        address = Signal.like(self.address, reset_less=True)
        unread = Signal.like(self.count, reset_less=True)
        word = Signal(WORD_BITS, reset_less=True)
        m.d.comb += [
            command.payload.address.eq(address),
            command.payload.write.eq(self.write),
            self.memory.w.payload.eq(i.payload.word),
            o.payload.word.eq(word),
        ]
        with m.If(self.start):
            m.d.sync += [address.eq(self.address), unread.eq(self.count)]
        with m.Elif(command.valid & command.ready):
            m.d.sync += [address.eq(address + 1), unread.eq(unread - 1)]
        with m.If(self.memory.r.valid):
            m.d.sync += word.eq(self.memory.r.payload)

        with m.FSM():
            with m.State("IDLE"), m.If(self.start):
                with m.If(self.write):
                    m.next = "WRITE"
                with m.Else():
                    m.next = "READ"
            with m.State("WRITE"):
                with m.If(~self.memory_ready | (i.valid & i.payload.end)):
                    m.next = "DISCARD"
                with m.Else():
                    m.d.comb += [command.valid.eq(i.valid), i.ready.eq(command.ready)]
            with m.State("DISCARD"):
                m.d.comb += i.ready.eq(1)
                with m.If(i.valid & i.payload.end):
                    m.next = "END"
            with m.State("READ"):
                with m.If(~self.memory_ready | (unread == 0)):
                    m.next = "END"
                with m.Else():
                    m.d.comb += command.valid.eq(1)
                    with m.If(command.ready):
                        m.next = "RECEIVE"
            with m.State("RECEIVE"):
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += o.valid.eq(1)
                with m.If(o.ready):
                    m.next = "READ"
            with m.State("END"):
                m.d.comb += [o.valid.eq(1), o.payload.end.eq(1)]
                with m.If(o.ready):
                    m.next = "IDLE"
        return m


def plain_dma(port: PortParams, max_count: int) -> DmaPorts:
    """Return the DMA that suits `port`."""
    return (DirectDma if port.direct else Dma)(port, max_count)
