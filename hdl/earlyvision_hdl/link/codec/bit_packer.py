"""Packs fields of any size into words."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...lib.pipeline import Pipeline
from ...lib.streams import SkidBuffer
from ...spec.job import WORD_BITS
from ...spec.packets import MAX_PACKET_BYTES, WORD_BYTES
from ..framing import Packet

_ENTRY = data.StructLayout({"bits": WORD_BITS, "size": range(WORD_BITS + 1), "pad": 1, "end": 1})


class BitPacker(wiring.Component):
    """Takes a field a clock, and fills each word from its low end. `i.ready` is a register.

    The bits above a field's `size` must be 0. An entry with `pad` fills up a word that has been begun, and
    one with `end` ends the packet. `words` counts the packet's words so far, and misses `lag` fields at most.
    """

    lag = 2

    i: stream.Interface
    o: stream.Interface
    words: Signal

    def __init__(self) -> None:
        words = Out(range(MAX_PACKET_BYTES // WORD_BYTES + 1))
        super().__init__({"i": In(stream.Signature(_ENTRY)), "o": Out(Packet), "words": words})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(self.o.payload.shape())
        wiring.connect(m, buffer.o, wiring.flipped(self.o))
        pipe = Pipeline(m, buffer.i.ready)
        m.d.comb += self.i.ready.eq(pipe.advance)
        entry = _ENTRY(pipe.register("entry", self.i.payload.as_value()))
        entered = pipe.valid("entered", self.i.valid, 1)

        at, filled = Signal(exact_log2(WORD_BITS)), Signal()
        pipe.load(filled, 0)
        with m.If(entered):
            pipe.load(Cat(at, filled), Mux(entry.pad, at.any() << len(at), at + entry.size))
        shifted = pipe.register("shifted", entry.bits << at)
        placed, ending = pipe.valid("placed", entered, 1), pipe.valid("ending", entered & entry.end, 1)

        begun = Signal(WORD_BITS)
        merged = begun | shifted[:WORD_BITS]
        with m.If(placed):
            pipe.load(begun, Mux(filled, shifted[WORD_BITS:], merged))
        pipe.load(self.words, Mux(ending, 0, self.words + filled))
        m.d.comb += [
            buffer.i.payload.word.eq(merged),
            buffer.i.payload.end.eq(ending),
            buffer.i.valid.eq(filled | ending),
        ]
        return m
