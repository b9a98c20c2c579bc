"""A chain of scanners. It handles the frame's edges, its padding and stalls, so that a scanner need not."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..copies import add_copies
from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.fixed import copy_fields, shape
from ..lib.streams import Fifo, add_skid_buffer
from ..spec.job import MAX_STAGES
from ..spec.layout import SIDE
from ..spec.raster import CUT, pitch
from .block import FrameBlock
from .counter import RasterCounter
from .scanner import Scanner, coloured

_MAX_NEARBY = 2
"""A longer chain ends too far from its user for a handshake to cross in one clock."""

_PLACE = data.StructLayout(dict.fromkeys(["active", "inside", "first_row", "first_column"], 1))
"""Whether a trip has another pixel, whether that is one of the frame's own, and on which edges it lies."""


class Chain(FrameBlock):
    """After `start`, takes a frame through `counts` scanners of each kind, and gives the fields `kept`.

    It takes up to a pixel every other clock. Gaps and stalls lose nothing: the scanners never stop, but a
    pixel enters only while the FIFO at the far end has room for all those on their way. `busy` is high from
    the clock after `start` until the last pixel has left.

    `taken` is a registered pulse on the clock of each transfer on `i`. Where a pixel is joined from several
    streams, it serves as the `ready` of them all. The chain raises `i.ready` only a clock after it has seen
    `i.valid`, so a source must not wait for it.
    """

    registers: stream.Interface
    busy: Signal
    taken: Signal

    def __init__(self, counts: Mapping[type[Scanner], int], kept: Sequence[str], line_width: int) -> None:
        if not all(1 <= count <= MAX_STAGES for count in counts.values()):
            raise ValueError(f"a chain has from 1 to {MAX_STAGES} of a kind, not {[*counts.values()]}")
        self._counts = counts
        self._kinds = [kind for kind, count in counts.items() for _ in range(count)]
        result = data.StructLayout({name: self._kinds[-1].gives[name].shape for name in kept})
        super().__init__(
            line_width,
            self._kinds[0].takes,
            coloured(result),
            registers=In(RegisterBus),
            busy=Out(1),
            taken=Out(1),
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        scanners = []
        for kind, count in self._counts.items():
            copies = add_copies(m, platform, kind.__name__.lower(), partial(kind, self.line_width), count)
            m.d.comb += [copy.number.eq(number) for number, copy in enumerate(copies)]
            scanners += copies
        first, last = scanners[0].i, scanners[-1].o
        wiring.connect(m, wiring.flipped(self.registers), scanners[0].registers)
        for earlier, later in pairwise(scanners):
            wiring.connect(m, earlier.next_registers, later.registers)
            m.d.comb += [later.i.valid.eq(earlier.o.valid), *copy_fields(later.i.payload, earlier.o.payload)]

        longest = pitch(self.line_width)
        row_pitch = Registers(m, self.registers).low_bits(self._kinds[0].pitch_register, range(longest + 1))
        held = sum(kind.reach for kind in self._kinds), sum(kind.lag for kind in self._kinds)
        m.submodules.head = head = _TripCounter(*held, self.line_width, lead_first=False)
        m.submodules.tail = tail = _TripCounter(*held, self.line_width, lead_first=True)
        for counter in (head, tail):
            m.d.comb += [
                counter.width.eq(self.width),
                counter.height.eq(self.height),
                counter.pitch.eq(row_pitch),
                counter.start.eq(self.start),
            ]

        on_their_way = (sum(kind.clocks for kind in self._kinds) + 9) // 2
        m.submodules.fifo = fifo = Fifo(self.o.payload.shape(), 1 << ceil_log2(on_their_way + 8))
        room = Signal()
        m.d.sync += room.eq(fifo.level < fifo.depth - on_their_way)

        # The head counts a pixel ahead of `place`, so that its counters may lie far from the handshake.
        step, primed, place = Signal(), Signal(), Signal(_PLACE)
        m.d.sync += [primed.eq(self.start), head.step.eq(step | primed)]
        with m.If(step | primed):
            m.d.sync += place.eq(head.place)

        # In. Padding, and the pixels that push the frame's end through the scanners, are joined to nothing.
        feed = ~step & place.active & room & (self.i.valid | ~place.inside)
        m.d.sync += [step.eq(feed), self.taken.eq(feed & place.inside), first.valid.eq(step)]
        m.d.comb += self.i.ready.eq(self.taken)
        entering = Signal(first.payload.shape(), reset_less=True)
        m.d.comb += first.payload.eq(entering)
        with m.If(self.start):
            m.d.sync += entering.colour.eq(1)
        with m.Elif(step):
            m.d.sync += entering.colour.eq(~entering.colour)
        m.d.sync += [
            entering.pixel.eq(Mux(place.inside, self.i.payload, 0)),
            entering.pixel.north.eq(Mux(place.inside & ~place.first_row, self.i.payload.north, CUT)),
            entering.pixel.west.eq(Mux(place.inside & ~place.first_column, self.i.payload.west, CUT)),
        ]

        # Out. A scanner's pixel holds for two clocks, so the FIFO can take it on the second.
        m.d.comb += [tail.step.eq(last.valid), *copy_fields(fifo.i.payload, last.payload)]
        m.d.sync += fifo.i.valid.eq(last.valid & tail.place.inside)
        leaving = add_skid_buffer(m, "relay", fifo.o) if len(scanners) > _MAX_NEARBY else fifo.o
        wiring.connect(m, leaving, wiring.flipped(self.o))
        working = Cat(self.start, tail.place.active, fifo.i.valid, fifo.level, leaving.valid)
        m.d.sync += self.busy.eq(working.any())
        return m


class _TripCounter(wiring.Component):
    """Counts what passes one end of the chain in a trip: a padded frame, and all that the chain holds.

    That is `rows` rows and `lag` pixels, which follow the frame in and lead it out. Steps come at most every
    other clock.
    """

    width: Signal
    height: Signal
    pitch: Signal
    start: Signal
    step: Signal
    place: data.View

    def __init__(self, rows: int, lag: int, line_width: int, *, lead_first: bool) -> None:
        self._rows, self._lag = rows, lag
        self._longest = pitch(line_width)
        self._lead_first = lead_first
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "pitch": In(range(self._longest + 1)),
                "start": In(1),
                "step": In(1),
                "place": Out(_PLACE),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.frame = frame = RasterCounter(self._longest)
        m.submodules.held = held = RasterCounter(self._longest, self._rows)
        in_frame = ~held.active & frame.active if self._lead_first else frame.active

        lag_left = Signal(signed(ceil_log2(self._lag) + 1), reset_less=True)  # negative once it has passed
        with m.If(self.start):
            m.d.sync += lag_left.eq(self._lag - 1)
        with m.Elif(self.step & ~in_frame & ~lag_left[-1]):
            m.d.sync += lag_left.eq(lag_left - 1)

        padding, at_edge = Signal(), Signal(reset_less=True)
        m.d.sync += at_edge.eq(frame.column + 1 == self.width)
        with m.If(self.start | (frame.step & frame.last_column)):
            m.d.sync += padding.eq(0)
        with m.Elif(frame.step & at_edge):
            m.d.sync += padding.eq(1)

        m.d.comb += [
            frame.width.eq(self.pitch),
            frame.height.eq(self.height),
            frame.start.eq(self.start),
            frame.step.eq(self.step & in_frame),
            held.width.eq(self.pitch),
            held.height.eq(self._rows),
            held.start.eq(self.start),
            held.step.eq(self.step & ~in_frame & lag_left[-1]),
            self.place.active.eq(frame.active | held.active),
            self.place.inside.eq(in_frame & ~padding),
            self.place.first_row.eq(frame.first_row),
            self.place.first_column.eq(frame.first_column),
        ]
        return m
