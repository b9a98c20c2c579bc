"""The two checks that frames and datagrams carry: the CRC-32, and the Internet checksum."""

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ...spec.packets import CRC_BYTES
from .ports import Bytes


def add_crc_check(m: Module, name: str, byte: Value, valid: Value, clear: Value) -> Signal:
    """Return the flag that says, two clocks after the last byte since `clear`, that they end in their CRC."""
    m.submodules[name] = crc = ResetInserter(clear)(CRC32_ISO_HDLC(data_width=8).create())
    matched = Signal(name=f"{name}_matched", reset_less=True)
    m.d.comb += [crc.data.eq(byte), crc.valid.eq(valid)]
    m.d.sync += matched.eq(crc.match_detected)
    return matched


class CrcAppender(wiring.Component):
    """Puts their CRC-32 between each run of bytes and its end. A byte takes two clocks."""

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(Bytes), "o": Out(Bytes)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        offered, fresh = Signal.like(self.o.payload, reset_less=True), Signal()
        appended, appending = Signal(range(CRC_BYTES + 1)), Signal(reset_less=True)
        m.submodules.crc = crc = ResetInserter(fresh & offered.end)(CRC32_ISO_HDLC(data_width=8).create())
        m.d.comb += [
            self.o.payload.eq(offered),
            self.i.ready.eq(~self.o.valid & (~self.i.payload.end | (appended == CRC_BYTES))),
            # A CRC register that is fed its own low byte just shifts, and so gives out its own bytes.
            crc.data.eq(offered.byte ^ appending.replicate(8)),
            crc.valid.eq(fresh),
        ]
        m.d.sync += fresh.eq(0)
        with m.If(self.o.valid):
            m.d.sync += self.o.valid.eq(~self.o.ready)
        with m.Elif(self.i.valid):
            ending = appended == CRC_BYTES
            m.d.sync += [
                offered.byte.eq(Mux(self.i.payload.end, crc.crc[:8], self.i.payload.byte)),
                offered.end.eq(ending),
                appending.eq(self.i.payload.end),
                appended.eq(Mux(ending, 0, appended + self.i.payload.end)),
                self.o.valid.eq(1),
                fresh.eq(1),
            ]
        return m


class Checksum(wiring.Component):
    """The ones' complement sum of the bytes that were `valid` since `clear`, `latency` clocks after the last.

    A byte is the `low` or the high half of its word.
    """

    latency = 4

    clear: Signal
    byte: Signal
    low: Signal
    valid: Signal
    total: Signal

    def __init__(self) -> None:
        super().__init__({"clear": In(1), "byte": In(8), "low": In(1), "valid": In(1), "total": Out(16)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        term, carry = Signal.like(self.total), Signal()
        m.d.sync += [
            term.eq(Mux(self.valid, Mux(self.low, self.byte, Cat(Const(0, 8), self.byte)), 0)),
            Cat(self.total, carry).eq((Cat(carry, self.total) + Cat(carry, term))[1:]),
        ]
        with m.If(self.clear):
            m.d.sync += Cat(self.total, carry).eq(0)
        return m
