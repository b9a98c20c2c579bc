"""Turns words into the fields of their code."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.pipeline import Pipeline
from ...lib.streams import Fifo, SkidBuffer
from ...spec.coding import BLOCK_WORDS, HEADER_BITS, MIN_MASKED_WIDTH, MIN_MASKED_ZEROS, WIDTH_BITS
from ...spec.job import WORD_BITS, Coding
from ...spec.packets import CODING_BITS

FIELD = data.StructLayout({"bits": WORD_BITS, "size": WIDTH_BITS, "ends_block": 1})
"""The bits above `size` are 0."""
_SUMMARY = data.StructLayout({"width": WIDTH_BITS, "masked": 1, "mask": BLOCK_WORDS})


def _fold(step: Value) -> Value:
    return Cat(Const(0, 1), step[:-1]) ^ step[-1].replicate(len(step))


def _bit_length(value: Value) -> Value:
    length: Value = Const(0)
    for number, bit in enumerate(value, 1):
        length = Mux(bit, number, length)
    return length


class Encoder(wiring.Component):
    """Gives the header, the mask and the residuals of each block, in 18 clocks. Stalls lose nothing.

    While it is empty, a pulse of `start` samples `coding`, and takes the words so far to have been 0.
    """

    start: Signal
    coding: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        streams = {"i": In(stream.Signature(WORD_BITS)), "o": Out(stream.Signature(FIELD))}
        super().__init__({"start": In(1), "coding": In(CODING_BITS), **streams})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.residuals = residuals = Fifo(WORD_BITS, 2 * BLOCK_WORDS)
        m.submodules.summaries = summaries = SkidBuffer(_SUMMARY)  # the FIFO holds no third block
        pipe = Pipeline(m, residuals.i.ready)
        m.d.comb += self.i.ready.eq(pipe.advance)
        residual, valid = self._predict(m, pipe)
        m.d.comb += [residuals.i.payload.eq(residual), residuals.i.valid.eq(valid)]
        self._summarise(m, residual, valid & pipe.advance, summaries.i)

        summary, field = summaries.o.payload, self.o.payload
        width, mask = Signal(WIDTH_BITS, reset_less=True), Signal(BLOCK_WORDS, reset_less=True)
        masked, index = Signal(reset_less=True), Signal(range(BLOCK_WORDS))
        with m.FSM():
            with m.State("HEADER"):
                m.d.comb += [field.bits.eq(Cat(summary.width, summary.masked)), field.size.eq(HEADER_BITS)]
                m.d.comb += [self.o.valid.eq(summaries.o.valid), summaries.o.ready.eq(self.o.ready)]
                m.d.sync += Cat(width, masked, mask).eq(summary)
                with m.If(self.o.valid & self.o.ready):
                    m.next = "MASK"
            with m.State("MASK"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(masked):
                    m.d.comb += [field.bits.eq(mask), field.size.eq(BLOCK_WORDS)]
                with m.If(self.o.ready):
                    m.next = "RESIDUALS"
            with m.State("RESIDUALS"):  # the whole block is in the FIFO by now
                m.d.comb += [
                    field.bits.eq(residuals.o.payload),
                    field.size.eq(Mux(mask[0] | ~masked, width, 0)),
                    field.ends_block.eq(index == BLOCK_WORDS - 1),
                    self.o.valid.eq(1),
                    residuals.o.ready.eq(self.o.ready),
                ]
                with m.If(self.o.ready):
                    m.d.sync += [mask.eq(mask >> 1), index.eq(index + 1)]
                    with m.If(field.ends_block):
                        m.next = "HEADER"
        return m

    def _predict(self, m: Module, pipe: Pipeline) -> tuple[Value, Value]:
        """Return each word's residual, and the flag that says when there is one."""
        bytewise, sloped, paired = (
            Signal(name=name, reset_less=True) for name in ("bytewise", "sloped", "paired")
        )
        word, last, before, last_step = (
            Signal(WORD_BITS, name=name, reset_less=True) for name in ("word", "last", "before", "last_step")
        )
        with m.If(pipe.advance & self.i.valid):
            m.d.sync += [word.eq(self.i.payload), last.eq(word), before.eq(last)]

        by_bytes = Cat((word[:8] - last[8:])[:8], (word[8:] - word[:8])[:8])
        step = pipe.register("step", Mux(bytewise, by_bytes, (word - Mux(paired, before, last))[:WORD_BITS]))
        stepped = pipe.valid("stepped", self.i.valid, 2)
        with m.If(pipe.advance & stepped & sloped):
            m.d.sync += last_step.eq(step)
        error = pipe.register("error", (step - last_step)[:WORD_BITS])
        woven = Cat(zip(_fold(error[:8]), _fold(error[8:]), strict=True))
        residual = pipe.register("residual", Mux(bytewise, woven, _fold(error)))

        with m.If(self.start):
            m.d.sync += [word.eq(0), last.eq(0), last_step.eq(0)]
            for flag, coding in ((bytewise, Coding.BYTES), (sloped, Coding.SLOPES), (paired, Coding.PAIRS)):
                m.d.sync += flag.eq(self.coding == coding)
        return residual, pipe.valid("folded", stepped, 2)

    @staticmethod
    def _summarise(m: Module, residual: Value, taken: Value, summaries: stream.Interface) -> None:
        """Give a summary after every block of residuals that are `taken`."""
        pipe = Pipeline(m, Const(1))
        latest, nonzero = pipe.register("latest", residual), pipe.register("nonzero", residual.any())
        ored, mask = Signal(WORD_BITS, reset_less=True), Signal(BLOCK_WORDS, reset_less=True)
        zeros = Signal(MIN_MASKED_ZEROS, reset_less=True)  # as a thermometer code
        index, first, whole = Signal(range(BLOCK_WORDS)), Signal(init=1), Signal()
        m.d.sync += whole.eq(0)
        with m.If(pipe.valid("taken", taken, 1)):
            so_far = Mux(first, 0, zeros)
            m.d.sync += [
                ored.eq(Mux(first, 0, ored) | latest),
                mask.eq(Cat(mask[1:], nonzero)),
                zeros.eq(Mux(nonzero, so_far, Cat(1, so_far))),
                index.eq(index + 1),
                first.eq(index == BLOCK_WORDS - 1),
                whole.eq(index == BLOCK_WORDS - 1),
            ]
        m.d.comb += [
            summaries.payload.width.eq(_bit_length(ored)),
            summaries.payload.masked.eq(zeros[-1] & ored[MIN_MASKED_WIDTH - 1 :].any()),
            summaries.payload.mask.eq(mask),
            summaries.valid.eq(whole),
        ]
