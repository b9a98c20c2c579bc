"""A full-duplex MAC, a byte wide: the preamble, the check sequence and the gap between frames."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...spec.ethernet import GAP_BYTES, PREAMBLE
from ..framing import Received
from .checks import CrcAppender, add_crc_check
from .ports import ArrivingBytes, Bytes, Symbols


class Mac(wiring.Component):
    """Gives on `o` the frames that are `arriving`, a clock later, and sends those of `i` as `symbols`.

    A frame on `o` still has its check sequence, and its end says whether that was right. A frame on `i` has
    60 bytes or more. Once it has begun, its bytes must keep up with the wire.
    """

    arriving: stream.Interface
    o: stream.Interface
    i: stream.Interface
    symbols: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {"arriving": In(ArrivingBytes), "o": Out(Received), "i": In(Bytes), "symbols": Out(Symbols)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        arriving, received = self.arriving, self.o.payload
        intact = add_crc_check(m, "check", received.byte, self.o.valid, self.o.valid & received.end)
        m.d.comb += received.intact.eq(intact)
        m.d.sync += [
            received.byte.eq(arriving.payload.byte),
            received.end.eq(arriving.payload.end),
            self.o.valid.eq(arriving.valid),
        ]

        m.submodules.appender = appender = CrcAppender()
        wiring.connect(m, wiring.flipped(self.i), appender.i)
        frame, symbol, free = appender.o, self.symbols.payload, ~self.symbols.valid
        count = Signal(range(GAP_BYTES))
        with m.If(self.symbols.ready):
            m.d.sync += self.symbols.valid.eq(0)

        def send(byte: Value | int, enable: int) -> None:
            m.d.sync += [symbol.byte.eq(byte), symbol.enable.eq(enable), self.symbols.valid.eq(1)]

        with m.FSM():
            with m.State("PREAMBLE"), m.If(free & frame.valid):
                last = count == len(PREAMBLE) - 1
                send(Mux(last, PREAMBLE[-1], PREAMBLE[0]), 1)
                m.d.sync += count.eq(Mux(last, 0, count + 1))
                with m.If(last):
                    m.next = "FRAME"
            with m.State("FRAME"):
                m.d.comb += frame.ready.eq(free)
                with m.If(free & frame.valid & frame.payload.end):
                    m.next = "GAP"
                with m.Elif(free & frame.valid):
                    send(frame.payload.byte, 1)
            with m.State("GAP"), m.If(free):
                last = count == GAP_BYTES - 1
                send(0, 0)
                m.d.sync += count.eq(Mux(last, 0, count + 1))
                with m.If(last):
                    m.next = "PREAMBLE"
        return m
