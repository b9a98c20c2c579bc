"""One step up a pyramid of frames."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import memory
from amaranth.lib.wiring import Out

from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline
from ..raster.block import FrameBlock
from ..spec.flow.formats import GREY
from .blur import BINOMIAL_LATENCY, binomial

_ROW_LATENCY = 1 + BINOMIAL_LATENCY


class FrameDownsampler(FrameBlock):
    """Blurs a frame by [1 2 1]² with its edges replicated, and keeps the even rows and columns.

    After `start` it takes `width` × `height` pixels, one a clock. `busy` is high from the next clock until
    the last has left. Stalls lose nothing.
    """

    busy: Signal

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, GREY.bits, GREY.bits, busy=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = self.o.ready | ~self.o.valid
        pipe = Pipeline(m, advance)
        raster = self.add_raster(m)
        m.d.comb += [self.i.ready.eq(advance & raster.active), raster.step.eq(self.i.valid & self.i.ready)]

        # Across.
        before, own, after = (
            Signal(GREY.bits, name=name, reset_less=True) for name in ("before", "own", "after")
        )
        with m.If(raster.step):
            m.d.sync += after.eq(self.i.payload)
            with m.If(~raster.column[0]):
                m.d.sync += [
                    before.eq(Mux(raster.first_column, self.i.payload, after)),
                    own.eq(self.i.payload),
                ]
        row = binomial(pipe, "row", (before, own, after))
        whole = raster.step & (raster.column[0] | raster.last_column)

        # Down. Even and odd rows each have a line buffer, which is read as it is overwritten.
        column = pipe.delay("column", raster.column[1:], _ROW_LATENCY)
        is_whole = pipe.delay("is_whole", whole, _ROW_LATENCY)
        odd_row = pipe.delay("odd_row", raster.odd_row, _ROW_LATENCY)
        first_row = pipe.delay("first_row", raster.first_row, _ROW_LATENCY)
        stored = []
        for name, written in (("even", ~odd_row), ("odd", odd_row | first_row)):
            line = memory.Memory(shape=len(row), depth=self.line_width // 2 + 2, init=[])
            m.submodules[f"{name}_line"] = line
            write, read = line.write_port(), line.read_port()
            m.d.comb += [
                write.addr.eq(column),
                write.data.eq(row),
                write.en.eq(advance & is_whole & written),
                read.addr.eq(column),
                read.en.eq(advance),
            ]
            stored.append(pipe.register(name, read.data))

        below = pipe.delay("below", row, 2)
        middle = Mux(pipe.delay("has_middle", odd_row, 2), stored[0], below)
        above = Mux(pipe.delay("lacks_above", first_row, 2), below, stored[1])
        total = binomial(pipe, "block", (above, middle, below))
        m.d.comb += self.o.payload.eq(pipe.register("rounded", round_off(total, 4)))

        # Unlike the data, this is reset.
        due = Signal(_ROW_LATENCY + 2 + BINOMIAL_LATENCY + 1)
        pipe.load(due, due << 1 | (whole & (raster.odd_row | raster.last_row)))
        m.d.comb += self.o.valid.eq(due[-1])
        m.d.sync += self.busy.eq(self.start | raster.active | due.any())
        return m
