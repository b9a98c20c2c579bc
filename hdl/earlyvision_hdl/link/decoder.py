"""Recovers words from their code, as `spec.coding` defines it."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import lookup
from ..lib.pipeline import Pipeline
from ..spec.coding import BOND_ESCAPE, DIGIT_BITS, LONGEST, OPCODE_FORMS, WORD_DIGITS, Kind
from ..spec.job import WORD_BITS, Coding
from .framing import Packet


class Decoder(wiring.Component):
    """Turns a packet of code into a packet of the words that it stands for.

    Every string of digits is a code, and none gives more than the longest run for each token. A digit takes a
    clock, and so does each word given. Stalls lose nothing. A packet's end drops any unfinished token or
    word, and the next packet starts afresh. `coding` holds still until the end has left.
    """

    coding: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"coding": In(range(len(Coding))), "i": In(Packet), "o": Out(Packet)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = ~self.o.valid
        pipe = Pipeline(m, advance)
        bonds = self.coding == Coding.BONDS
        complete, numbered, unfolded = (Signal(name=name) for name in ("complete", "numbered", "unfolded"))

        # Digits, high one of the low byte first. The end goes down the pipeline like a token of one digit.
        digits, present = Signal(WORD_BITS, reset_less=True), Signal(WORD_DIGITS)
        digit, end = digits[:DIGIT_BITS], Signal(reset_less=True)
        m.d.comb += self.i.ready.eq(~present[0])
        with m.If(~present[0]):
            word, has_word = self.i.payload.word, self.i.valid & ~self.i.payload.end
            m.d.sync += [
                digits.eq(Cat(word.word_select(place ^ 1, DIGIT_BITS) for place in range(WORD_DIGITS))),
                present.eq(Cat(self.i.valid, has_word.replicate(WORD_DIGITS - 1))),
                end.eq(self.i.payload.end),
            ]
        with m.Elif(advance):
            m.d.sync += [digits.eq(digits >> DIGIT_BITS), present.eq(present >> 1)]

        # Tokens. A number has the width of a word, so the longest token's opcode may fall off.
        opcode, token = Signal(DIGIT_BITS, reset_less=True), Signal(WORD_BITS, reset_less=True)
        digits_left = Signal(range(WORD_DIGITS + 1))
        length = Mux(bonds, Mux(digit == BOND_ESCAPE, 2, 0), lookup((f.digits for f in OPCODE_FORMS), digit))
        with m.If(advance):
            m.d.sync += complete.eq(0)
            with m.If(present[0] & (digits_left == 0)):
                m.d.sync += [
                    opcode.eq(digit),
                    token.eq(digit),
                    digits_left.eq(length),
                    complete.eq(length == 0),
                ]
            with m.Elif(present[0]):
                m.d.sync += [
                    token.eq(Cat(digit, token)),
                    digits_left.eq(digits_left - 1),
                    complete.eq(digits_left == 1),
                ]
            with m.If(present[0] & end):
                m.d.sync += [digits_left.eq(0), complete.eq(1)]
        complete_end = pipe.register("complete_end", end)

        # Their numbers. Two tokens of bonds make a word, which passes for a step from 0.
        kind = pipe.register("kind", Mux(bonds, Kind.STEP, lookup((f.kind for f in OPCODE_FORMS), opcode)))
        offset = lookup((-form.offset % (1 << WORD_BITS) for form in OPCODE_FORMS), opcode)
        number = pipe.register("number", (token + offset)[:WORD_BITS])
        octets, odd = Signal(WORD_BITS, reset_less=True), Signal()
        with m.If(advance & complete):
            octet = Mux(opcode == BOND_ESCAPE, token[:8], Cat(opcode[:2], Const(0, 2), opcode[2:]))
            m.d.sync += [octets.eq(Cat(octets[8:], octet)), odd.eq(~odd & ~complete_end)]
        numbered_end = pipe.register("numbered_end", complete_end)
        pipe.load(numbered, complete & (odd | ~bonds | complete_end))

        # Steps and runs.
        run = (kind != Kind.STEP) & ~numbered_end
        signed_step = number[1:] ^ number[0].replicate(WORD_BITS)
        step = pipe.register("step", Mux(bonds, octets, Mux(kind == Kind.STEP, signed_step, 0)))
        count = pipe.register("count", Mux(run, number[: max(LONGEST.values()).bit_length()], 1))
        gap = pipe.register("gap", kind == Kind.GAP)
        unfolded_end = pipe.register("unfolded_end", numbered_end)
        pipe.load(unfolded, numbered)

        # Words. `last` and `other` are the latest of the two lanes, which a run of pairs gives in turn.
        last, other = Signal(WORD_BITS), Signal(WORD_BITS)
        words_left, missing = Signal.like(count), Signal()
        pairs = self.coding == Coding.PAIRS
        m.d.comb += [
            self.o.payload.word.eq(Mux(missing, 0, last)),
            self.o.payload.end.eq(pipe.register("ending", unfolded_end)),
        ]
        with m.If(advance):
            m.d.sync += [self.o.valid.eq(unfolded), words_left.eq(count), missing.eq(gap)]
            with m.If(unfolded & unfolded_end):
                m.d.sync += [last.eq(0), other.eq(0)]
            with m.Elif(unfolded & ~gap):
                m.d.sync += [last.eq(Mux(pairs, other, Mux(bonds, 0, last)) + step), other.eq(last)]
        with m.Elif(self.o.ready):
            m.d.sync += [self.o.valid.eq(words_left != 1), words_left.eq(words_left - 1)]
            with m.If(pairs & ~missing & (words_left != 1)):
                m.d.sync += [last.eq(other), other.eq(last)]
        return m
