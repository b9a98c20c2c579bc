"""Picks each point's strong matches out of a scan."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import saturate
from ..spec.job import WORD_BITS
from ..spec.match import formats
from .balancer import PAIR


class Reporter(wiring.Component):
    """After each row of pairs, gives that point's `SLOTS` words. The next row waits until it is `empty`."""

    empty: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "empty": Out(1),
                "i": In(stream.Signature(PAIR, always_ready=True)),
                "o": Out(stream.Signature(WORD_BITS)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pair, slots, owed = self.i.payload, Signal(formats.SLOTS * WORD_BITS), Signal(formats.SLOTS)
        word, strong, ended = Signal(WORD_BITS, reset_less=True), Signal(), Signal()
        m.d.sync += [
            word.eq(
                Cat(pair.second, saturate(pair.value, formats.STRENGTH)[-formats.SLOT["strength"].bits :])
            ),
            strong.eq(self.i.valid & (pair.value >= formats.WEAKEST)),
            ended.eq(self.i.valid & pair.ends_row),
        ]
        with m.If(strong):
            m.d.sync += slots.eq(Cat(word, slots))
        with m.If(ended):
            m.d.sync += owed.eq(-1)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [slots.eq(slots[WORD_BITS:]), owed.eq(owed[1:])]
        m.d.comb += [self.o.payload.eq(slots), self.o.valid.eq(owed[0]), self.empty.eq(~owed[0])]
        return m
