"""One step down a pyramid: centre-aligned bilinear doubling, by weights of ¾ and ¼ each way.

Along either axis, fine position p lies between a near coarse one, p // 2, and a far one on the other side.
A new coarse position is first needed at p = 0 and at each odd p, unless that is the last, where the edge
replicates.
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory, wiring

from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline
from ..lib.streams import SkidBuffer
from ..spec.job import WORD_BITS
from .block import FrameBlock, set_frame


class _Doubler(FrameBlock):
    """What the two axes share: a datapath that stalls with `o`. The size is the fine frame's."""

    def _blend(self, pipe: Pipeline, near: Signal, far: Signal) -> Signal:
        """Return 3·near + far."""
        return pipe.register("blend", ((near << 1) + near + far)[: len(near) + 2])

    def _offer(self, m: Module, pipe: Pipeline, value: Value, due: Value) -> None:
        """Offer `value` on `o` once for each beat on which `due` is high, as many beats later as its age."""
        m.d.comb += [self.o.payload.eq(value), self.o.valid.eq(pipe.valid("dues", due, pipe.age(value)))]


class _RowDoubler(_Doubler):
    """Gives each fine row at the coarse width, times 4. A value takes a beat to store and one to read."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = self.o.ready | ~self.o.valid
        pipe = Pipeline(m, advance)
        raster = self.add_raster(m)

        # The raster goes by fine columns, two beats to a coarse one. At an odd end it waits a beat.
        reading = Signal()
        takes_row = raster.first_row | (raster.odd_row & ~raster.last_row)
        storing = advance & raster.active & ~reading
        m.d.comb += self.i.ready.eq(storing & takes_row)
        stored = storing & (self.i.valid | ~takes_row)
        pipe.load(reading, stored)
        m.d.comb += raster.step.eq(Mux(reading, advance, stored & ~raster.last_column))

        # Coarse rows take turns in two line buffers. Bit 1 of the fine row's number says which is near.
        near_line = Signal()
        with m.If(self.start):
            m.d.sync += near_line.eq(0)
        with m.Elif(raster.step & raster.last_column & raster.odd_row):
            m.d.sync += near_line.eq(~near_line)
        far_line = near_line ^ ~(raster.first_row | (raster.odd_row & raster.last_row))

        lines = []
        for number in range(2):
            line = memory.Memory(shape=len(self.i.payload), depth=self.line_width // 2 + 2, init=[])
            m.submodules[f"line_{number}"] = line
            write, read = line.write_port(), line.read_port()
            m.d.comb += [
                write.addr.eq(raster.column[1:]),
                write.data.eq(self.i.payload),
                write.en.eq(~reading & takes_row & (far_line == number)),
                read.addr.eq(raster.column[1:]),
                read.en.eq(advance & reading),
            ]
            lines.append(pipe.register(f"from_line_{number}", pipe.enter(read.data, 1)))

        age = pipe.age(lines[0])
        near = pipe.register("near", Mux(pipe.delay("near_line", near_line, age), lines[1], lines[0]))
        far = pipe.register("far", Mux(pipe.delay("far_line", far_line, age), lines[1], lines[0]))
        self._offer(m, pipe, self._blend(pipe, near, far), reading)
        return m


class _ColumnDoubler(_Doubler):
    """Widens those rows, and divides by 16."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = self.o.ready | ~self.o.valid
        pipe = Pipeline(m, advance)
        raster = self.add_raster(m)

        takes_column = raster.first_column | (raster.column[0] & ~raster.last_column)
        m.d.comb += [
            self.i.ready.eq(advance & raster.active & takes_column),
            raster.step.eq(advance & raster.active & (self.i.valid | ~takes_column)),
        ]

        # At an odd column the far value is new; at the next, near and far change places.
        near, far = (
            pipe.enter(Signal.like(self.i.payload, name=name, reset_less=True), 1)
            for name in ("own", "other")
        )
        with m.If(raster.step):
            with m.If(raster.first_column):
                m.d.sync += [near.eq(self.i.payload), far.eq(self.i.payload)]
            with m.Elif(raster.column[0]):
                m.d.sync += far.eq(Mux(raster.last_column, near, self.i.payload))
            with m.Else():
                m.d.sync += [near.eq(far), far.eq(near)]

        rounded = pipe.register("rounded", round_off(self._blend(pipe, near, far), 4))
        self._offer(m, pipe, rounded, raster.step)
        return m


class Upsampler(FrameBlock):
    """After `start`, takes the frame a level above `width` × `height`, and gives that size.

    Up to a pixel a clock. It rounds once, with ties up. Stalls lose nothing.
    """

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, WORD_BITS, WORD_BITS)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.rows = rows = _RowDoubler(self.line_width, WORD_BITS, WORD_BITS + 2)
        m.submodules.between = between = SkidBuffer(WORD_BITS + 2)
        m.submodules.columns = columns = _ColumnDoubler(self.line_width, WORD_BITS + 2, WORD_BITS)
        for axis in (rows, columns):
            set_frame(m, axis, self.width, self.height, self.start)
        wiring.connect(m, wiring.flipped(self.i), rows.i)
        wiring.connect(m, rows.o, between.i)
        wiring.connect(m, between.o, columns.i)
        wiring.connect(m, columns.o, wiring.flipped(self.o))
        return m
