"""Carries out coded writes."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.streams import SkidBuffer
from ...spec.packets import LENGTH_BITS, TAG_BITS
from ...store.port import BurstPort, PortParams
from ...store.writer import Writer
from ..framing import Packet
from ..routing import MARKED_WORD
from .decoder import Decoder
from .header import Header

_STREAK_BITS = 8


class Uploader(wiring.Component):
    """Stores the words that each request stands for, and then replies unless the request was quiet.

    The reply has the header and the *streak*: how many writes with consecutive tags have been served, up to
    and including this one. So one reply answers for the quiet writes before it. While the memory is not
    ready, nothing is stored.
    """

    i: stream.Interface
    o: stream.Interface
    memory: wiring.PureInterface
    memory_ready: Signal

    def __init__(self, port: PortParams) -> None:
        self._port = port
        super().__init__(
            {
                "i": In(stream.Signature(MARKED_WORD)),
                "o": Out(Packet),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(MARKED_WORD)
        m.submodules.writer = writer = Writer(self._port)
        stopped, decoder = Signal(init=1), Decoder()
        m.submodules.decoder = ResetInserter(stopped)(decoder)
        wiring.connect(m, wiring.flipped(self.i), buffer.i)
        wiring.connect(m, decoder.o, writer.i)
        wiring.connect(m, writer.memory, wiring.flipped(self.memory))

        header, words, word = Header(m), buffer.o, buffer.o.payload.word
        length = Signal(LENGTH_BITS, reset_less=True)
        exhausted = Signal()
        with m.If(words.valid & words.ready):
            m.d.sync += exhausted.eq(words.payload.last)
        m.d.comb += [
            decoder.coding.eq(header.coding),
            decoder.i.payload.eq(word),
            decoder.i.valid.eq(words.valid | exhausted),
            writer.address.eq(header.address),
            writer.length.eq(length),
        ]
        m.d.sync += writer.start.eq(0)

        expected_tag, streak, in_turn = Signal(TAG_BITS), Signal(_STREAK_BITS), Signal(reset_less=True)
        m.d.sync += in_turn.eq(header.tag == expected_tag)

        with m.FSM():
            with m.State("HEADER"):
                m.d.comb += words.ready.eq(1)
                with m.If(words.valid), header.take(word):
                    m.next = "LENGTH"
            with m.State("LENGTH"):
                m.d.comb += words.ready.eq(~exhausted)
                m.d.sync += Cat(length, decoder.shift).eq(word)
                with m.If(exhausted | ~self.memory_ready):
                    m.next = "DRAIN"
                with m.Elif(words.valid):
                    m.next = "SEED"
            with m.State("SEED"):
                m.d.comb += words.ready.eq(1)
                m.d.sync += decoder.seed.eq(word)
                with m.If(words.valid):
                    m.d.sync += [writer.start.eq(1), stopped.eq(0)]
                    m.next = "STORE"
            with m.State("STORE"):
                m.d.comb += words.ready.eq(decoder.i.ready & ~exhausted)
                with m.If(~writer.start & ~writer.busy):
                    m.d.sync += stopped.eq(1)
                    m.next = "DRAIN"
            with m.State("DRAIN"):
                m.d.comb += words.ready.eq(~exhausted)
                with m.If(exhausted):
                    m.d.sync += [
                        expected_tag.eq(header.tag + 1),
                        streak.eq(Mux(in_turn, streak + ~streak.all(), 1)),
                    ]
                    with m.If(header.quiet):
                        m.next = "HEADER"
                    with m.Else():
                        m.next = "ECHO"
            with m.State("ECHO"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.word.eq(header.word)]
                with m.If(self.o.ready), header.take(header.word):
                    m.next = "STREAK"
            with m.State("STREAK"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.word.eq(streak)]
                with m.If(self.o.ready):
                    m.next = "END"
            with m.State("END"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.end.eq(1)]
                with m.If(self.o.ready):
                    m.next = "HEADER"
        return m
