"""Takes whole packets apart to several servers, and brings their replies together."""

from amaranth import Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.streams import Fifo, SkidBuffer
from ..spec.job import WORD_BITS
from ..spec.packets import CODED_READS, CODED_WRITES, MAX_WORDS, WRITE_UNIT_WORDS
from .framing import Packet
from .packet_fifo import HEADER_WORDS, payload_words

MARKED_WORD = data.StructLayout({"word": WORD_BITS, "last": 1})
_ROUTED_WORD = data.StructLayout({"marked": MARKED_WORD, "write": 1, "read": 1})


class Router(wiring.Component):
    """Passes coded writes, coded reads and other requests each to their own stream, up to a word a clock."""

    i: stream.Interface
    writes: stream.Interface
    reads: stream.Interface
    others: stream.Interface

    def __init__(self) -> None:
        words = stream.Signature(WORD_BITS)
        super().__init__(
            {
                "i": In(words),
                "writes": Out(stream.Signature(MARKED_WORD)),
                "reads": Out(words),
                "others": Out(words),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(_ROUTED_WORD)
        opcode, count = self.i.payload[:8], self.i.payload[8:]
        write, read, last = (Signal(name=name, reset_less=True) for name in ("write", "read", "last"))
        # It is loaded with the payload's length alone, so the header takes it below 0.
        countdown = Signal(signed((MAX_WORDS * WRITE_UNIT_WORDS).bit_length() + 1), reset_less=True)
        passing = Signal()

        entering = buffer.i.payload
        m.d.comb += [
            entering.marked.word.eq(self.i.payload),
            entering.marked.last.eq(last),
            entering.write.eq(write),
            entering.read.eq(read),
            buffer.i.valid.eq(self.i.valid & passing),
            self.i.ready.eq(buffer.i.ready & passing),
        ]
        with m.If(~passing):
            m.d.sync += [
                passing.eq(self.i.valid),
                write.eq(opcode.matches(*CODED_WRITES)),
                read.eq(opcode.matches(*CODED_READS)),
                countdown.eq(payload_words(opcode, count, coded=True)),
                last.eq(0),
            ]
        with m.Elif(self.i.valid & self.i.ready):
            m.d.sync += [
                countdown.eq(countdown - 1),
                last.eq(countdown == 2 - HEADER_WORDS),
                passing.eq(~last),
            ]

        leaving = buffer.o.payload
        m.d.comb += [
            self.writes.payload.eq(leaving.marked),
            self.reads.payload.eq(leaving.marked.word),
            self.others.payload.eq(leaving.marked.word),
            self.writes.valid.eq(buffer.o.valid & leaving.write),
            self.reads.valid.eq(buffer.o.valid & leaving.read),
            self.others.valid.eq(buffer.o.valid & ~leaving.write & ~leaving.read),
            buffer.o.ready.eq(
                Mux(leaving.write, self.writes.ready, Mux(leaving.read, self.reads.ready, self.others.ready))
            ),
        ]
        return m


def add_merger(
    m: Module, name: str, first: stream.Interface, second: stream.Interface, depth: int | None = None
) -> stream.Interface:
    """Return the whole packets of two streams, through a FIFO if it has a `depth`. `first` has priority."""
    layout = Packet.members["payload"].shape
    m.submodules[name] = buffer = Fifo(layout, depth) if depth else SkidBuffer(layout)
    passing, seconds_turn = Signal(name=f"{name}_passing"), Signal(name=f"{name}_turn", reset_less=True)
    m.d.comb += [
        buffer.i.payload.eq(Mux(seconds_turn, second.payload, first.payload)),
        buffer.i.valid.eq(passing & Mux(seconds_turn, second.valid, first.valid)),
        first.ready.eq(passing & ~seconds_turn & buffer.i.ready),
        second.ready.eq(passing & seconds_turn & buffer.i.ready),
    ]
    with m.If(~passing):
        m.d.sync += [passing.eq(first.valid | second.valid), seconds_turn.eq(~first.valid)]
    with m.Elif(buffer.i.valid & buffer.i.ready & buffer.i.payload.end):
        m.d.sync += passing.eq(0)
    return buffer.o
