"""Recovers words from their code."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...lib.pipeline import Pipeline
from ...lib.streams import SkidBuffer
from ...spec.coding import BLOCK_WORDS, HEADER_BITS, WIDTH_BITS
from ...spec.job import WORD_BITS, Coding
from ...spec.packets import CODING_BITS, SHIFT_BITS


def _unfold(folded: Value) -> Value:
    return folded[1:] ^ folded[0].replicate(len(folded))


class Decoder(wiring.Component):
    """From its reset, turns a code into words. A block takes 18 clocks, and stalls lose nothing.

    It moves only while a word of code is on offer, so keep offering something after the code's end.
    `seed` is the word before the first, and each word is given shifted left by `shift`. Those two and
    `coding` hold still from the clock before the reset ends.
    """

    coding: Signal
    seed: Signal
    shift: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        words = stream.Signature(WORD_BITS)
        settings = {"coding": In(CODING_BITS), "seed": In(WORD_BITS), "shift": In(SHIFT_BITS)}
        super().__init__({**settings, "i": In(words), "o": Out(words)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(WORD_BITS)
        wiring.connect(m, buffer.o, wiring.flipped(self.o))
        pipe = Pipeline(m, self.i.valid & buffer.i.ready)

        # Each beat takes a field of `size` bits, from bit `at` of the current word on.
        current = Signal(WORD_BITS, reset_less=True)
        at, size = Signal(exact_log2(WORD_BITS)), Signal(WIDTH_BITS, init=WORD_BITS)
        field, crossing = Cat(current, self.i.payload).bit_select(at, WORD_BITS), (at + size)[len(at)]
        m.d.comb += self.i.ready.eq(buffer.i.ready & crossing)
        pipe.load(at, at + size)
        with m.If(crossing):
            pipe.load(current, self.i.payload)

        width, masked = Signal(WIDTH_BITS, reset_less=True), Signal(reset_less=True)
        mask, index = Signal(BLOCK_WORDS - 1, reset_less=True), Signal(range(BLOCK_WORDS))
        with m.FSM() as fsm:
            with m.State("START"), m.If(pipe.advance):
                m.d.sync += size.eq(HEADER_BITS)
                m.next = "HEADER"
            with m.State("HEADER"), m.If(pipe.advance):
                m.d.sync += [Cat(width, masked).eq(field), size.eq(Mux(field[WIDTH_BITS], BLOCK_WORDS, 0))]
                m.next = "MASK"
            with m.State("MASK"), m.If(pipe.advance):
                present = field | (~masked).replicate(BLOCK_WORDS)
                m.d.sync += [size.eq(Mux(present[0], width, 0)), mask.eq(present[1:])]
                m.next = "RESIDUALS"
            with m.State("RESIDUALS"), m.If(pipe.advance):
                m.d.sync += [size.eq(Mux(mask[0], width, 0)), mask.eq(mask >> 1), index.eq(index + 1)]
                with m.If(index == BLOCK_WORDS - 1):
                    m.d.sync += size.eq(HEADER_BITS)
                    m.next = "HEADER"

        always = Pipeline(m, Const(1))
        bytewise = always.register("bytewise", self.coding == Coding.BYTES)
        nibblewise = always.register("nibblewise", self.coding == Coding.NIBBLES)
        unpredicted = always.register("unpredicted", self.coding.matches(Coding.SPARSE, Coding.NIBBLES))
        kept = pipe.register("kept", Cat(size > bit for bit in range(WORD_BITS)))
        residual = pipe.register("residual", pipe.register("field", field) & kept)
        low, high = _unfold(residual[::2]), _unfold(residual[1::2])
        whole = Mux(nibblewise, Cat(residual[nibble::4] for nibble in range(4)), _unfold(residual))
        step = pipe.register("step", Mux(bytewise, Cat(low, (low + high)[:8]), whole))
        stepped = pipe.valid("stepped", fsm.ongoing("RESIDUALS"), 3)

        word = Signal(WORD_BITS, reset_less=True)
        with m.If(fsm.ongoing("START")):
            m.d.sync += word.eq(self.seed)
        with m.Elif(pipe.advance & stepped):
            by_bytes = Cat((word[8:] + step[:8])[:8], word[8:] + step[8:])
            m.d.sync += word.eq(Mux(bytewise, by_bytes, Mux(unpredicted, step, word + step)))
        m.d.comb += [
            buffer.i.payload.eq(word << self.shift),
            buffer.i.valid.eq(self.i.valid & pipe.valid("summed", stepped, 1)),
        ]
        return m
