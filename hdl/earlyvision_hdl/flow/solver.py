"""The chains that relax the flow and find its lines, on one strip of a frame."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..lib.streams import SkidBuffer
from ..raster.block import FrameBlock, set_frame
from ..raster.chain import Chain
from ..raster.crop import Crop
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS, Task
from .blur import Blur
from .comparer import Comparer
from .constraint import Constraint
from .median import Median
from .outlines import Continuity, LineDrive
from .pixels import CONSTRAINED, LANES, LINES, VECTOR, WARPED
from .stage import Stage

_PAIR = data.StructLayout({**WARPED.members, "first": formats.GREY.bits})


class Solver(FrameBlock):
    """After `start`, takes a whole frame of pixels, and gives the kept columns of its strip.

    To relax, it derives each pixel's constraint in the front chain and makes the steps in the back one. A
    resumed trip also takes a whole frame of `states`. To outline, it gives each pixel's `LINES` as its u.
    Up to a pixel every other clock. `busy` is high until every pixel has been taken in and worked through.
    """

    registers: stream.Interface
    states: stream.Interface
    busy: Signal

    def __init__(self, line_width: int, stages: int) -> None:
        self._stages = stages
        states = In(stream.Signature(VECTOR.size))
        super().__init__(line_width, _PAIR, VECTOR, registers=In(RegisterBus), states=states, busy=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        widest = min(self.line_width, formats.LATTICE_WIDTH)
        m.submodules.pairs = pairs = Crop(self.line_width, _PAIR)
        m.submodules.states = states = Crop(self.line_width, VECTOR.size)
        m.submodules.front = front = Chain(
            {Comparer: 1, Blur: formats.BLURS, Constraint: 1}, [*CONSTRAINED.members], widest
        )
        m.submodules.back = back = Chain({Stage: self._stages, Median: 1}, LANES, widest)
        m.submodules.lines = lines = Chain(
            {LineDrive: 1, Continuity: formats.CONTINUITY_STEPS}, [*LINES.members], widest
        )
        m.submodules.kept = kept = Crop(widest, VECTOR)

        registers = Registers(m, self.registers)
        mode, outlining = registers[REGISTERS.mode], Signal(reset_less=True)
        m.d.sync += outlining.eq(mode.task == Task.OUTLINE)
        left, width, kept_left, kept_width = (
            registers.low_bits(each, self.width.shape())
            for each in (
                REGISTERS.strip_left,
                REGISTERS.strip_width,
                REGISTERS.kept_left,
                REGISTERS.kept_width,
            )
        )

        # The chains lie all over the chip, so the start and the size cross to them through registers.
        pipe = Pipeline(m, Const(1))
        whole_width, height = pipe.register("whole_width", self.width), pipe.register("height", self.height)
        strip, resuming, relaxing, finding = (
            pipe.valid(f"start_{name}", self.start & wanted, 1)
            for name, wanted in (
                ("strip", 1),
                ("states", mode.resumed),
                ("trip", ~outlining),
                ("lines", outlining),
            )
        )
        for crop, start in ((pairs, strip), (states, resuming)):
            set_frame(m, crop, whole_width, height, start)
            m.d.comb += [crop.left.eq(left), crop.kept.eq(width)]
        for chain, start in ((front, relaxing), (back, relaxing), (lines, finding)):
            set_frame(m, chain, width, height, start)
            wiring.connect(m, wiring.flipped(self.registers), chain.registers)
        set_frame(m, kept, width, height, strip)
        m.d.comb += [kept.left.eq(kept_left), kept.kept.eq(kept_width)]
        working = (each.busy for each in (pairs, states, back, lines, kept))
        m.d.sync += self.busy.eq(Cat(self.start, strip, working).any())

        wiring.connect(m, wiring.flipped(self.i), pairs.i)
        wiring.connect(m, wiring.flipped(self.states), states.i)
        wiring.connect(m, kept.o, wiring.flipped(self.o))
        m.submodules.solved = solved = SkidBuffer(VECTOR)
        wiring.connect(m, solved.o, kept.i)
        m.d.comb += [
            *(front.i.payload[name].eq(pairs.o.payload[name]) for name in _PAIR.members),
            *(lines.i.payload[lane].eq(pairs.o.payload[lane]) for lane in LANES),
            front.i.valid.eq(pairs.o.valid),
            lines.i.valid.eq(pairs.o.valid),
            pairs.o.ready.eq(front.taken | lines.taken),
        ]

        m.d.comb += [
            back.i.payload.eq(front.o.payload.pixel),
            back.i.valid.eq(front.o.valid & (states.o.valid | ~mode.resumed)),
            front.o.ready.eq(back.taken),
            states.o.ready.eq(back.taken),
        ]
        with m.If(mode.resumed):
            m.d.comb += [back.i.payload[lane].eq(VECTOR(states.o.payload)[lane]) for lane in LANES]

        m.d.comb += [
            solved.i.payload.eq(Mux(outlining, lines.o.payload.pixel, back.o.payload.pixel)),
            solved.i.valid.eq(back.o.valid | lines.o.valid),
            back.o.ready.eq(solved.i.ready),
            lines.o.ready.eq(solved.i.ready),
        ]
        return m
