"""Numbers the frames of a core's inputs, so that two of them stay paired whatever becomes of their marks."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..spec.layout import SIDE
from .inlet import Gate

_NUMBER_BITS = 4


class FrameCounter(wiring.Component):
    """Counts frames by their lines as well as by their `tuser`. `number` holds while `numbered` is high.

    - A frame and a half of lines with no `tuser` means that one was lost, and gives a pulse of `lost`.
    - Pieces that add up to exactly one frame were cut by an extra `tuser`, and count as one.
    - Any other piece is a frame that was cut short, unless it has no whole line.

    `piece` is the number of lines between this frame's `tuser` and the one before, and `damaged` says that
    they were neither a whole frame nor the end of one, or were the first.
    A pulse of `skip` adds 1 to the number.
    """

    width: Signal
    height: Signal
    present: Signal
    pixel: Signal
    line: Signal
    skip: Signal
    number: Signal
    numbered: Signal
    lost: Signal
    piece: Signal
    damaged: Signal

    def __init__(self) -> None:
        flags = dict.fromkeys(["present", "pixel", "line", "skip"], In(1))
        flags |= dict.fromkeys(["numbered", "lost", "damaged"], Out(1))
        flags |= dict.fromkeys(["width", "height"], In(SIDE.bits))
        super().__init__({"number": Out(_NUMBER_BITS), "piece": Out(SIDE.bits + 1), **flags})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        number, height = self.number, self.height
        lines, most = Signal.like(self.piece), Signal.like(self.piece)
        # The pieces that may yet add up to a frame: their lines, and the number that the first one had.
        joined, first = Signal.like(self.piece), Signal.like(number)
        empty, full, whole, over, seen = (Signal(name=n) for n in ("empty", "full", "whole", "over", "seen"))
        m.d.sync += [most.eq(height + (height >> 1)), self.lost.eq(0)]
        m.d.sync += [empty.eq(lines == 0), full.eq(lines == height)]
        m.d.sync += [whole.eq(joined == height), over.eq(joined > height)]
        with m.If(self.line):
            m.d.sync += [lines.eq(lines + 1), joined.eq(joined + ~over)]
            with m.If(lines == most):
                m.d.sync += [lines.eq((height >> 1) + 1), self.lost.eq(1)]
        missed = Signal.like(number)  # they count only from the next `tuser`, as a frame may be in store
        m.d.sync += missed.eq(missed + self.lost)

        columns, ragged = Signal.like(self.width, init=1), Signal()
        with m.If(self.line):
            m.d.sync += [columns.eq(1), ragged.eq(ragged | (columns != self.width))]
        with m.Elif(self.pixel):
            m.d.sync += columns.eq(columns + 1)

        # The wait lets the last line reach the flags above, and then the new number reach those who compare.
        waited = Signal(5)
        m.d.sync += waited.eq(Cat(1, waited) & self.present.replicate(len(waited)))
        m.d.comb += self.numbered.eq(self.present & waited[-1])
        with m.If(waited[0] & ~waited[1]):
            m.d.sync += [number.eq(number + missed), missed.eq(0)]
        with m.If(waited[1] & ~waited[2]):
            m.d.sync += [lines.eq(0), self.piece.eq(lines)]
            m.d.sync += self.damaged.eq(Mux(full, ragged, ~whole) | ~seen)
            m.d.sync += [seen.eq(1), columns.eq(1), ragged.eq(0)]
            with m.If(~seen):
                m.d.sync += [first.eq(number), joined.eq(0)]
            with m.Elif(whole):
                m.d.sync += [number.eq(first + 1), first.eq(first + 1), joined.eq(0)]
            with m.Elif(over):
                m.d.sync += [number.eq(number + 1), first.eq(number + 1), joined.eq(0)]
            with m.Elif(~empty):
                m.d.sync += number.eq(number + 1)
        with m.If(self.skip):
            m.d.sync += [number.eq(number + 1), first.eq(first + 1), self.damaged.eq(0)]
        return m


class Pairing(wiring.Component):
    """Rules on the frames at one or two `gates`. `wanted` says that one of them has a frame to store.

    An input that is alone admits every frame, and so does the first of two to have one. When the other's
    comes, the one with the lower number is rejected. No input waits for the other, which a camera could not.

    If both inputs have lost pixels, as when a core joins them in mid-frame or their FIFOs overflow, their
    numbers may not agree. But cameras are less than half a frame apart. So if one took over half a frame
    longer to reach its `tuser`, it is a frame further on. `lost` is a pulse for each frame with no `tuser`.
    """

    gates: list[wiring.PureInterface]
    width: Signal
    height: Signal
    wanted: Signal
    lost: Signal

    def __init__(self, inputs: int) -> None:
        super().__init__(
            {
                "gates": In(Gate).array(inputs),
                "width": In(SIDE.bits),
                "height": In(SIDE.bits),
                "wanted": Out(1),
                "lost": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        counters = [FrameCounter() for _ in self.gates]
        for index, (gate, counter) in enumerate(zip(self.gates, counters, strict=True)):
            m.submodules[f"counter_{index}"] = counter
            m.d.comb += [
                counter.width.eq(self.width),
                counter.pixel.eq(gate.pixel),
                counter.height.eq(self.height),
                counter.present.eq(gate.present),
                counter.line.eq(gate.line),
            ]
        m.d.comb += [
            self.wanted.eq(Cat(each.numbered for each in counters).any()),
            self.lost.eq(Cat(each.lost for each in counters).any()),
        ]
        if len(counters) == 1:
            m.d.comb += self.gates[0].admit.eq(counters[0].numbered)
            return m

        both, waited = Cat(each.numbered for each in counters).all(), Signal(3)
        m.d.sync += waited.eq(Cat(1, waited) & both.replicate(len(waited)))
        compared, lead = both & waited[-1], (counters[0].number - counters[1].number)[:_NUMBER_BITS]
        level, behind = Signal(), Signal()
        m.d.sync += [level.eq(lead == 0), behind.eq(lead[-1])]
        unsure = both & ~waited[0] & level & Cat(each.damaged for each in counters).all()
        for index, (gate, own, other) in enumerate(zip(self.gates, counters, counters[::-1], strict=True)):
            longer, far = (
                Signal(signed(len(own.piece) + 1), name=f"longer_{index}"),
                Signal(name=f"far_{index}"),
            )
            m.d.sync += [
                longer.eq(own.piece - other.piece),
                far.eq(longer > self.height >> 1),
                own.skip.eq(unsure & far),
            ]
            m.d.comb += [
                gate.admit.eq((own.numbered & ~other.numbered) | (compared & level)),
                gate.reject.eq(compared & ~level & (behind != index)),
            ]
        return m
