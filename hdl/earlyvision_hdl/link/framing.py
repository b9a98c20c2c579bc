"""Flags, escapes and CRCs: the gateware's twins of `frame` and `Unframer` in `spec.packets`."""

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..spec.job import WORD_BITS
from ..spec.packets import CRC_BYTES, ESCAPE, ESCAPED_BIT, FLAG

Received = stream.Signature(data.StructLayout({"byte": 8, "end": 1, "intact": 1}), always_ready=True)
"""A packet's bytes, CRC included, then one transfer with `end` that says whether it arrived `intact`."""

Packet = stream.Signature(data.StructLayout({"word": WORD_BITS, "end": 1}))
"""A packet's words, then one transfer with `end`."""


class Deframer(wiring.Component):
    """Undoes escapes and checks CRCs. Takes a byte on every clock, and gives it one clock later."""

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(Received)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        escaped = Signal()
        byte, end = Signal(8, reset_less=True), Signal()

        m.d.comb += self.i.ready.eq(1)
        m.d.sync += [
            self.o.valid.eq(self.i.valid & (self.i.payload != ESCAPE)),
            byte.eq(self.i.payload ^ Mux(escaped, ESCAPED_BIT, 0)),
            end.eq(self.i.valid & (self.i.payload == FLAG)),
        ]
        with m.If(self.i.valid):
            m.d.sync += escaped.eq(self.i.payload == ESCAPE)

        m.submodules.crc = crc = ResetInserter(end)(CRC32_ISO_HDLC(data_width=8).create())
        m.d.comb += [
            crc.data.eq(byte),
            crc.valid.eq(self.o.valid),
            self.o.payload.byte.eq(byte),
            self.o.payload.end.eq(end),
            self.o.payload.intact.eq(crc.match_detected),
        ]
        return m


class Framer(wiring.Component):
    """Sends words low byte first, adds the CRC and the flag, and escapes.

    Gives a byte on every clock, and so takes a word on every other. Stalls lose nothing.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(Packet), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        byte, flag = Signal(8, reset_less=True), Signal()
        chosen = Signal.like(byte)

        escaped = Signal()
        escaping = ~flag & ~escaped & byte.matches(FLAG, ESCAPE)
        with m.If(flag):
            m.d.comb += self.o.payload.eq(FLAG)
        with m.Elif(escaping):
            m.d.comb += self.o.payload.eq(ESCAPE)
        with m.Else():
            m.d.comb += self.o.payload.eq(byte ^ Mux(escaped, ESCAPED_BIT, 0))
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += escaped.eq(escaping)

        advance = ~self.o.valid | (self.o.ready & ~escaping)
        with m.If(advance):
            m.d.sync += [byte.eq(chosen), flag.eq(0), self.o.valid.eq(1)]

        restart = Signal()
        m.submodules.crc = crc = ResetInserter(restart)(CRC32_ISO_HDLC(data_width=8).create())
        m.d.comb += crc.data.eq(chosen)
        high_byte = Signal(8, reset_less=True)
        crc_bytes_sent = Signal(range(CRC_BYTES))

        with m.FSM():
            with m.State("LOW"):
                is_word = self.i.valid & ~self.i.payload.end
                m.d.comb += chosen.eq(self.i.payload.word[:8])
                with m.If(advance):
                    m.d.comb += [self.i.ready.eq(1), crc.valid.eq(is_word)]
                    m.d.sync += [self.o.valid.eq(is_word), high_byte.eq(self.i.payload.word[8:])]
                    with m.If(is_word):
                        m.next = "HIGH"
                    with m.Elif(self.i.valid):
                        m.next = "CRC"
            with m.State("HIGH"):
                m.d.comb += [chosen.eq(high_byte), crc.valid.eq(advance)]
                with m.If(advance):
                    m.next = "LOW"
            with m.State("CRC"):
                # A CRC register that is fed its own low byte just shifts, and so gives out its own bytes.
                m.d.comb += [chosen.eq(crc.crc[:8]), crc.data.eq(~crc.crc[:8]), crc.valid.eq(advance)]
                with m.If(advance):
                    m.d.sync += crc_bytes_sent.eq(crc_bytes_sent + 1)
                    with m.If(crc_bytes_sent == CRC_BYTES - 1):
                        m.next = "FLAG"
            with m.State("FLAG"):
                m.d.comb += restart.eq(1)
                with m.If(advance):
                    m.d.sync += flag.eq(1)
                    m.next = "LOW"
        return m
