"""Moves the words of a read or a write between the line and the frame store."""

from amaranth import Const, Module, Mux, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..spec.job import WORD_BITS, Coding
from ..spec.packets import BLOCK_WORDS, MOST_WORDS
from ..store.port import BurstPort, PortParams
from ..streams import Fifo
from .decoder import Decoder
from .encoder import Encoder
from .framing import Reply


class Mover(wiring.Component):
    """On a pulse of `start`, carries out a request with these fields, and gives its reply's payload and end.

    A write takes its `count` words from `i`, which must have them all ready. `write` and `coding` hold still
    until the end has left. Without `coded` there is no codec, and `coding` is ignored. While the memory is
    not ready, a write is thrown away and a read gives nothing.
    """

    start: Signal
    write: Signal
    coding: Signal
    address: Signal
    count: Signal
    i: stream.Interface
    o: stream.Interface
    memory: wiring.PureInterface
    memory_ready: Signal

    def __init__(self, port: PortParams, *, coded: bool) -> None:
        self._port = port
        self._coded = coded
        super().__init__(
            {
                "start": In(1),
                "write": In(1),
                "coding": In(range(len(Coding))),
                "address": In(port.address_bits),
                "count": In(range(MOST_WORDS + 1)),
                "i": In(stream.Signature(WORD_BITS)),
                "o": Out(Reply),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        memory, block_bits = self.memory, min(exact_log2(BLOCK_WORDS), self._port.burst_bits)
        address = Signal.like(self.address, reset_less=True)
        words_left = Signal(range(MOST_WORDS * (BLOCK_WORDS if self._coded else 1) + 1), reset_less=True)
        whole_block, idle = Signal(reset_less=True), Signal()
        stored, reply = Signal(), Reply.create(path=("reply",))

        # Words that are read wait here for the line, and decoded ones for the memory.
        m.submodules.burst = burst = Fifo(WORD_BITS, BLOCK_WORDS)
        m.d.comb += [
            memory.command.payload.address.eq(address),
            memory.command.payload.extra.eq(whole_block.replicate(block_bits)),
            memory.command.payload.write.eq(self.write),
            memory.w.payload.eq(self.i.payload),
            self.i.ready.eq(stored),
            burst.i.payload.eq(memory.r.payload),
            burst.i.valid.eq(memory.r.valid),
            reply.payload.word.eq(burst.o.payload),
        ]
        wiring.connect(m, reply, wiring.flipped(self.o))

        aligned = address[:block_bits] == 0
        length, decoding = self.count, Const(0)
        has_block, has_word, has_all = words_left[block_bits:].any(), words_left.any(), Const(1)
        if self._coded:
            decoding, encoding, drained = Signal(), Signal(), Signal()
            m.submodules.decoder = decoder = ResetInserter(~decoding)(Decoder())
            m.submodules.encoder = encoder = Encoder()
            coded = self.coding != Coding.PLAIN
            m.d.sync += [
                decoding.eq(coded & self.write & (self.start | ~idle)),
                encoding.eq(coded & ~self.write),
                drained.eq(decoding & decoder.idle & (words_left == 0)),
            ]
            m.d.comb += [
                decoder.coding.eq(self.coding),
                decoder.i.payload.eq(self.i.payload),
                encoder.pairs.eq(self.coding == Coding.PAIRS),
                encoder.i.payload.eq(reply.payload),
            ]
            with m.If(encoding):
                m.d.comb += [encoder.i.valid.eq(reply.valid), reply.ready.eq(encoder.i.ready)]
                wiring.connect(m, encoder.o, wiring.flipped(self.o))
            with m.If(decoding):
                wiring.connect(m, decoder.o, burst.i)
                m.d.comb += [
                    decoder.i.valid.eq(words_left != 0),
                    self.i.ready.eq(decoder.i.valid & decoder.i.ready),
                    memory.w.payload.eq(burst.o.payload),
                    burst.o.ready.eq(stored),
                ]
                with m.If(self.i.ready):
                    m.d.sync += words_left.eq(words_left - 1)
            length = Mux(coded & ~self.write, self.count * BLOCK_WORDS, self.count)
            has_block = Mux(decoding, burst.level[block_bits:].any(), has_block)
            has_word = Mux(decoding, burst.level.any(), has_word)
            has_all = drained | ~decoding

        def count_word() -> None:
            m.d.sync += address.eq(address + 1)
            with m.If(~decoding):
                m.d.sync += words_left.eq(words_left - 1)

        def word_moved() -> None:
            count_word()
            with m.If(~whole_block | address[:block_bits].all()):
                m.next = "PLAN"

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += idle.eq(1)
                with m.If(self.start):
                    m.d.sync += [address.eq(self.address), words_left.eq(length)]
                    m.next = "PLAN"
            with m.State("PLAN"):
                m.d.sync += whole_block.eq(aligned & has_block)
                with m.If(has_all & ~has_word):
                    m.next = "END"
                with m.Elif(has_word & (has_all | has_block | ~aligned)):
                    with m.If(self.memory_ready):
                        m.d.sync += memory.command.valid.eq(1)
                        m.next = "ASK"
                    with m.Elif(self.write):
                        m.next = "SKIP"
                    with m.Else():
                        m.next = "END"
            with m.State("ASK"), m.If(memory.command.ready):
                m.d.sync += memory.command.valid.eq(0)
                with m.If(self.write):
                    m.next = "WRITE"
                with m.Else():
                    m.next = "READ"
            with m.State("WRITE"), m.If(memory.w.ready):
                m.d.comb += stored.eq(1)
                word_moved()
            with m.State("READ"):
                m.d.comb += [reply.valid.eq(burst.o.valid), burst.o.ready.eq(reply.ready)]
                with m.If(reply.valid & reply.ready):
                    word_moved()
            with m.State("SKIP"), m.If(burst.o.valid | ~decoding):
                m.d.comb += stored.eq(1)
                count_word()
                m.next = "PLAN"
            with m.State("END"):
                m.d.comb += [reply.valid.eq(1), reply.payload.end.eq(1)]
                with m.If(reply.ready):
                    m.next = "IDLE"
        return m
