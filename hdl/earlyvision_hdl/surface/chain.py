"""A chain of stages, with the frames, edges and stalls that a stage knows nothing of."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..copies import add_copies
from ..engine import RegisterBus
from ..fixed import shape
from ..lattice.raster import Raster
from ..registers import Registers
from ..spec.job import MOST_STAGES
from ..spec.layout import SIDE
from ..spec.raster import pitch
from ..spec.surface import formats
from ..spec.surface.registers import Register
from ..streams import Fifo
from .stage import COLOURED, PIXEL, Stage

RESULT = data.StructLayout({"state": shape(formats.STATE), "colour": 1})


class Chain(wiring.Component):
    """After `start`, takes a frame of pixels and gives their states, `stages` steps later.

    Up to a pixel every other clock. Gaps and stalls lose nothing: the stages never stop, but a pixel enters
    only while the FIFO at the far end has room for all those on their way. `busy` is high from the clock
    after `start` until the last state has left.
    """

    registers: stream.Interface
    width: Signal
    height: Signal
    start: Signal
    busy: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, stages: int, line_width: int) -> None:
        if not 1 <= stages <= MOST_STAGES:
            raise ValueError(f"a chain has from 1 to {MOST_STAGES} stages, not {stages}")
        self._stages = stages
        self._line_width = line_width
        super().__init__(
            {
                "registers": In(RegisterBus),
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "start": In(1),
                "busy": Out(1),
                "i": In(stream.Signature(PIXEL)),
                "o": Out(stream.Signature(RESULT)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        stages = add_copies(m, platform, "stage", lambda: Stage(self._line_width), self._stages)
        wiring.connect(m, wiring.flipped(self.registers), stages[0].registers)
        for number, stage in enumerate(stages):
            m.d.comb += stage.number.eq(number)
            if number:
                wiring.connect(m, stages[number - 1].o, stage.i)
                wiring.connect(m, stages[number - 1].next_registers, stage.registers)

        longest = pitch(self._line_width)
        row_pitch = Registers(m, self.registers).register("pitch", Register.PITCH, range(longest + 1))
        m.submodules.head = head = _Walk(self._stages, self._line_width, lead_first=False)
        m.submodules.tail = tail = _Walk(self._stages, self._line_width, lead_first=True)
        for walk in (head, tail):
            m.d.comb += [
                walk.width.eq(self.width),
                walk.height.eq(self.height),
                walk.pitch.eq(row_pitch),
                walk.start.eq(self.start),
            ]

        on_their_way = (self._stages * Stage.clocks + 8) // 2
        m.submodules.fifo = fifo = Fifo(RESULT, 1 << ceil_log2(on_their_way + 8))
        room = Signal()
        m.d.sync += room.eq(fifo.level < fifo.depth - on_their_way)

        # In. Padding, and the pixels that push the frame's end through the stages, are joined to nothing.
        feed = ~head.step & head.active & room & (self.i.valid | ~head.inside)
        m.d.sync += [head.step.eq(feed), self.i.ready.eq(feed & head.inside), stages[0].i.valid.eq(head.step)]
        entering = Signal(COLOURED, reset_less=True)
        m.d.comb += stages[0].i.payload.eq(entering)
        with m.If(self.start):
            m.d.sync += entering.colour.eq(1)
        with m.Elif(head.step):
            m.d.sync += entering.colour.eq(~entering.colour)
        m.d.sync += [
            entering.pixel.eq(Mux(head.inside, self.i.payload, 0)),
            entering.pixel.north.eq(Mux(head.inside & ~head.first_row, self.i.payload.north, formats.CUT)),
            entering.pixel.west.eq(Mux(head.inside & ~head.first_column, self.i.payload.west, formats.CUT)),
        ]

        # Out.
        last = stages[-1].o
        m.d.comb += [
            tail.step.eq(last.valid),
            fifo.i.valid.eq(last.valid & tail.inside),
            fifo.i.payload.state.eq(last.payload.pixel.state),
            fifo.i.payload.colour.eq(last.payload.colour),
        ]
        m.d.sync += self.busy.eq(self.start | tail.active | fifo.level.any())
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        return m


class _Walk(wiring.Component):
    """Counts what passes one end of the chain in a trip: a padded frame, and all that the chain holds.

    Those pixels follow the frame in, and lead it out. Steps come at most every other clock.
    """

    width: Signal
    height: Signal
    pitch: Signal
    start: Signal
    step: Signal
    active: Signal
    inside: Signal
    first_row: Signal
    first_column: Signal

    def __init__(self, stages: int, line_width: int, *, lead_first: bool) -> None:
        self._stages = stages
        self._longest = pitch(line_width)
        self._lead_first = lead_first
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "pitch": In(range(self._longest + 1)),
                "start": In(1),
                "step": In(1),
                **dict.fromkeys(["active", "inside", "first_row", "first_column"], Out(1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.frame = frame = Raster(self._longest)
        m.submodules.held = held = Raster(self._longest + Stage.lag)
        held_width = Signal.like(held.width, reset_less=True)
        m.d.sync += held_width.eq(self.pitch + Stage.lag)
        in_frame = ~held.active & frame.active if self._lead_first else frame.active

        padding = Signal()
        with m.If(self.start | (frame.step & frame.last_column)):
            m.d.sync += padding.eq(0)
        with m.Elif(frame.step & (frame.column + 1 == self.width)):
            m.d.sync += padding.eq(1)

        m.d.comb += [
            frame.width.eq(self.pitch),
            frame.height.eq(self.height),
            frame.start.eq(self.start),
            frame.step.eq(self.step & in_frame),
            held.width.eq(held_width),
            held.height.eq(self._stages),
            held.start.eq(self.start),
            held.step.eq(self.step & ~in_frame),
            self.active.eq(frame.active | held.active),
            self.inside.eq(in_frame & ~padding),
            self.first_row.eq(frame.first_row),
            self.first_column.eq(frame.first_column),
        ]
        return m
