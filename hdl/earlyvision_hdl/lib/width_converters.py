"""Streams that change width: a word to its parts, and parts to a word. The low part comes first."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class DownConverter(wiring.Component):
    """Gives the two halves of each word, up to one a clock, from registers. `clear` drops what is left."""

    clear: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, bits: int) -> None:
        super().__init__(
            {"clear": In(1), "i": In(stream.Signature(2 * bits)), "o": Out(stream.Signature(bits))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        low, high = (Signal.like(self.o.payload, name=name, reset_less=True) for name in ("low", "high"))
        whole = Signal()
        advance = self.o.ready | ~self.o.valid
        m.d.comb += [self.o.payload.eq(low), self.i.ready.eq(advance & ~whole)]
        with m.If(advance & whole):
            m.d.sync += [low.eq(high), whole.eq(0)]
        with m.Elif(advance):
            m.d.sync += [
                Cat(low, high).eq(self.i.payload),
                whole.eq(self.i.valid),
                self.o.valid.eq(self.i.valid),
            ]
        with m.If(self.clear):
            m.d.sync += [whole.eq(0), self.o.valid.eq(0)]
        return m


class UpConverter(wiring.Component):
    """Gives a word, from registers, for each two halves. With `flush` high a lone half goes too, with 0."""

    flush: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, bits: int) -> None:
        super().__init__(
            {"flush": In(1), "i": In(stream.Signature(bits)), "o": Out(stream.Signature(2 * bits))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        low, word = Signal.like(self.i.payload, reset_less=True), Signal.like(self.o.payload, reset_less=True)
        begun = Signal()
        # Taking no word on the clock that one leaves keeps `o.ready` out of `i.ready`, and costs no time.
        m.d.comb += [self.o.payload.eq(word), self.i.ready.eq(~(begun & self.o.valid))]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(~begun):
            m.d.sync += [low.eq(self.i.payload), begun.eq(self.i.valid)]
        with m.Elif(~self.o.valid):
            m.d.sync += word.eq(Cat(low, Mux(self.i.valid, self.i.payload, 0)))
            with m.If(self.i.valid | self.flush):
                m.d.sync += [self.o.valid.eq(1), begun.eq(0)]
        return m


def add_down_converter(m: Module, name: str, words: stream.Interface, clear: Signal) -> stream.Interface:
    """Return the stream of the halves of `words`. `clear` drops a half that is left over."""
    m.submodules[name] = splitter = DownConverter(len(words.payload) // 2)
    wiring.connect(m, words, splitter.i)
    m.d.comb += splitter.clear.eq(clear)
    return splitter.o


def add_up_converter(
    m: Module, name: str, halves: stream.Interface, flush: Value | None = None
) -> stream.Interface:
    """Return the stream of `halves` joined in pairs. An odd number of them needs a `flush`."""
    m.submodules[name] = gatherer = UpConverter(len(halves.payload))
    wiring.connect(m, halves, gatherer.i)
    if flush is not None:
        m.d.comb += gatherer.flush.eq(flush)
    return gatherer.o
