"""Makes datagrams of replies, and holds each until its length and its checksum are known."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.streams import Fifo, SkidBuffer
from ...spec.ethernet import PREFIX
from ..framing import Packet
from . import frames
from .checks import Checksum, CrcAppender
from .ports import NUMBER_BITS

_QUEUED_BYTES, _QUEUED_DATAGRAMS = 2048, 16
_UDP_HEADER_BYTES = frames.KEY - frames.PAYLOAD

DATAGRAM = data.StructLayout({"length": frames.POSITION_BITS, "total": 16})
"""The length counts UDP's header. The total is the ones' complement sum of what follows that header."""


class DatagramQueue(wiring.Component):
    """Adds the prefix and the CRC to each packet. Once all its `bytes` wait, it is offered on `datagrams`."""

    sequence: Signal
    i: stream.Interface
    bytes: stream.Interface
    datagrams: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "sequence": In(NUMBER_BITS),
                "i": In(Packet),
                "bytes": Out(stream.Signature(8)),
                "datagrams": Out(stream.Signature(DATAGRAM)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.words = words = SkidBuffer(self.i.payload.shape())
        m.submodules.appender = appender = CrcAppender()
        m.submodules.fifo = fifo = Fifo(8, _QUEUED_BYTES)
        m.submodules.relay = relay = SkidBuffer(8)  # the block RAM may lie far away
        m.submodules.finished = finished = Fifo(DATAGRAM, _QUEUED_DATAGRAMS)
        m.submodules.checksum = checksum = Checksum()
        wiring.connect(m, wiring.flipped(self.i), words.i)
        wiring.connect(m, fifo.o, relay.i)
        wiring.connect(m, relay.o, wiring.flipped(self.bytes))
        wiring.connect(m, finished.o, wiring.flipped(self.datagrams))
        self._serialise(m, words.o, appender.i)

        datagram, length = appender.o, Signal(frames.POSITION_BITS, init=_UDP_HEADER_BYTES)
        ending = Signal(Checksum.latency)
        m.d.comb += [
            fifo.i.payload.eq(datagram.payload.byte),
            fifo.i.valid.eq(datagram.valid & ~datagram.payload.end),
            checksum.byte.eq(datagram.payload.byte),
            checksum.low.eq(length[0]),
            checksum.valid.eq(fifo.i.valid & fifo.i.ready),
            checksum.clear.eq(finished.i.valid & finished.i.ready),
            finished.i.payload.length.eq(length),
            finished.i.payload.total.eq(checksum.total),
            finished.i.valid.eq(ending[-1]),
            datagram.ready.eq(checksum.valid | checksum.clear),
        ]
        m.d.sync += ending.eq(Cat(datagram.valid & datagram.payload.end, ending))
        with m.If(checksum.clear):
            m.d.sync += [ending.eq(0), length.eq(length.init)]
        with m.Elif(checksum.valid):
            m.d.sync += length.eq(length + 1)
        return m

    def _serialise(self, m: Module, words: stream.Interface, sink: stream.Interface) -> None:
        """Give the prefix, and then each word's low byte and high byte."""
        clock, prefix = Signal(NUMBER_BITS), Signal(8 * PREFIX.size, reset_less=True)
        index, high = Signal(range(PREFIX.size)), Signal()
        m.d.sync += clock.eq(clock + 1)
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += prefix.eq(Cat(self.sequence, clock))
                with m.If(words.valid):
                    m.next = "PREFIX"
            with m.State("PREFIX"):
                m.d.comb += [sink.payload.byte.eq(prefix), sink.valid.eq(1)]
                with m.If(sink.ready):
                    m.d.sync += [prefix.eq(prefix >> 8), index.eq(index + 1)]
                    with m.If(index == PREFIX.size - 1):
                        m.next = "PACKET"
            with m.State("PACKET"):
                m.d.comb += [
                    sink.payload.byte.eq(Mux(high, words.payload.word[8:], words.payload.word[:8])),
                    sink.payload.end.eq(words.payload.end),
                    sink.valid.eq(words.valid),
                    words.ready.eq(sink.ready & (high | words.payload.end)),
                ]
                with m.If(words.valid & sink.ready):
                    m.d.sync += high.eq(~words.ready)
                    with m.If(words.payload.end):
                        m.next = "IDLE"
