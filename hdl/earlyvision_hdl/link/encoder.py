"""Codes words for the line: the gateware's twin of `spec.coding.encode`."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import lookup
from ..lib.pipeline import Pipeline
from ..spec.coding import DIGIT_BITS, FORMS, LONGEST, PADDING, WORD_DIGITS, Kind
from ..spec.job import WORD_BITS
from .framing import Packet

_END = len(Kind)
"""A packet's end goes down the pipeline as one more kind of token."""
_TOKEN_BITS = DIGIT_BITS + WORD_BITS


class Encoder(wiring.Component):
    """Turns a packet's words into those of their code: `Coding.PAIRS` if `pairs`, and else `Coding.DEPTH`.

    A word takes a clock, and each digit that it adds one more. Stalls lose nothing. `pairs` holds still
    until a packet's end has entered, and the next packet starts afresh.
    """

    pairs: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"pairs": In(1), "i": In(Packet), "o": Out(Packet)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        emitting = Signal()
        pipe = Pipeline(m, ~emitting)
        m.d.comb += self.i.ready.eq(~emitting)
        stepped, folded, held, whole, formed = (
            Signal(name=name) for name in ("stepped", "folded", "held", "whole", "formed")
        )

        # Each word's step from the last of its lane.
        word, end = self.i.payload.word, self.i.payload.end
        predicted, other = Signal(WORD_BITS), Signal(WORD_BITS)
        missing = (word == 0) & ~self.pairs
        with m.If(self.i.valid & self.i.ready):
            with m.If(end):
                m.d.sync += [predicted.eq(0), other.eq(0)]
            with m.Elif(~missing):
                m.d.sync += [predicted.eq(Mux(self.pairs, other, word)), other.eq(word)]
        step = pipe.register("step", (word - predicted)[:WORD_BITS])
        ending, gap = pipe.register("ending", end), pipe.register("gap", missing)
        pipe.load(stepped, self.i.valid)

        # A token for each word.
        kind = pipe.register("kind", Mux(ending, _END, Mux(gap, Kind.GAP, Mux(step, Kind.STEP, Kind.REPEAT))))
        size = pipe.register("size", (step << 1)[:WORD_BITS] ^ step[-1].replicate(WORD_BITS))
        pipe.load(folded, stepped)

        # A token is held until the next shows that it cannot grow.
        held_kind, held_number = Signal.like(kind, reset_less=True), Signal(WORD_BITS, reset_less=True)
        growing = Signal()
        joins = growing & (kind == held_kind)
        with m.If(~emitting):
            m.d.sync += whole.eq(held & Mux(folded, ~joins, held_kind == _END))
            with m.If(folded & joins):
                longest = Mux(held_kind == Kind.GAP, LONGEST[Kind.GAP], LONGEST[Kind.REPEAT])
                m.d.sync += [held_number.eq(held_number + 1), growing.eq(held_number != longest - 1)]
            with m.Elif(folded):
                m.d.sync += [
                    held.eq(1),
                    held_kind.eq(kind),
                    held_number.eq(Mux(kind == Kind.STEP, size, 1)),
                    growing.eq(kind.matches(*LONGEST)),
                ]
            with m.Elif(held_kind == _END):
                m.d.sync += held.eq(0)
        whole_kind, number = pipe.register("whole_kind", held_kind), pipe.register("number", held_number)

        # Its form, and so its digits.
        form = Signal(range(len(FORMS)), reset_less=True)
        with m.If(~emitting):
            for index, each in enumerate(FORMS):
                with m.If((whole_kind == each.kind) & (number >= each.least)):
                    m.d.sync += form.eq(index)
        pipe.load(formed, whole)
        offset = lookup((each.offset % (1 << _TOKEN_BITS) for each in FORMS), form)
        token = pipe.register("token", (pipe.register("formed_number", number) + offset)[:_TOKEN_BITS])
        closing = pipe.delay("closing", whole_kind == _END, 2)
        digits_left = Signal(range(WORD_DIGITS + 1), reset_less=True)
        pipe.load(digits_left, lookup((each.digits for each in FORMS), form))
        pipe.load(emitting, formed)

        # Pack it into words, high digit of the low byte first.
        place = Signal(range(WORD_DIGITS))
        offered = Signal.like(self.o.payload, reset_less=True)
        m.d.comb += self.o.payload.eq(offered)
        with m.If(self.o.valid):
            m.d.sync += self.o.valid.eq(~self.o.ready)
        with m.Elif(emitting & closing & (place == 0)):
            m.d.sync += [offered.end.eq(1), self.o.valid.eq(1), emitting.eq(0)]
        with m.Elif(emitting):
            digit = Mux(closing, PADDING, token.word_select(digits_left, DIGIT_BITS))
            m.d.sync += [
                offered.word.word_select(place ^ 1, DIGIT_BITS).eq(digit),
                offered.end.eq(0),
                self.o.valid.eq(place.all()),
                place.eq(place + 1),
                digits_left.eq(digits_left - 1),
                emitting.eq(closing | (digits_left != 0)),
            ]
        return m
