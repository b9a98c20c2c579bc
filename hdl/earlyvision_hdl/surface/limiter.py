"""Keeps a surface within the range of its samples."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import shape
from ..lib.pipeline import Pipeline
from ..spec import lattice


class Limiter(wiring.Component):
    """Passes a word a clock, two clocks later. Stalls lose nothing.

    While `measuring`, it passes nothing and never stalls, but finds the least and the greatest word since
    `start`. While `clipping`, it limits each word to those. A word of 0 is neither measured nor limited.
    """

    start: Signal
    measuring: Signal
    clipping: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        words = stream.Signature(shape(lattice.STATE))
        super().__init__(
            {"start": In(1), "measuring": In(1), "clipping": In(1), "i": In(words), "o": Out(words)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, self.o.ready | ~self.o.valid)
        word, due = pipe.register("word", self.i.payload), pipe.valid("due", self.i.valid, 1)
        present = pipe.register("present", self.i.payload.any())
        least, most = (Signal.like(word, name=name, reset_less=True) for name in ("least", "most"))
        under, over = present & (word < least), present & (word > most)

        with m.If(self.measuring & self.start):
            m.d.sync += [least.eq(lattice.STATE.highest), most.eq(1)]
        with m.Elif(self.measuring & due):
            with m.If(under):
                m.d.sync += least.eq(word)
            with m.If(over):
                m.d.sync += most.eq(word)

        limited = Mux(self.clipping & under, least, Mux(self.clipping & over, most, word))
        m.d.comb += [
            self.i.ready.eq(pipe.advance),
            self.o.payload.eq(pipe.register("limited", limited)),
            self.o.valid.eq(pipe.valid("offered", due & ~self.measuring, 1)),
        ]
        return m
