"""One step up a pyramid of samples."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory

from ..lib.pipeline import Pipeline
from ..spec.job import WORD_BITS
from .block import FrameBlock

_MERGE_LATENCY = 2


def _merge(pipe: Pipeline, name: str, a: Value, b: Value) -> Signal:
    """The mean of those of `a` and `b` that are not 0. Ties go up."""
    total = pipe.register(f"{name}_total", a + b)
    both = pipe.register(f"{name}_both", a.any() & b.any())
    return pipe.register(name, Mux(both, total[1:] + total[0], total)[:WORD_BITS])


class SampleDownsampler(FrameBlock):
    """Halves a frame in which 0 is missing: the mean of what each pair holds, across and then down.

    After `start` it takes `width` × `height` samples, one a clock. Odd sizes round up. Stalls lose nothing.
    """

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, WORD_BITS, WORD_BITS)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = self.o.ready | ~self.o.valid
        pipe = Pipeline(m, advance)

        raster = self.add_raster(m)
        m.d.comb += [self.i.ready.eq(advance & raster.active), raster.step.eq(self.i.valid & self.i.ready)]

        # Across. A pair is whole at its right sample, or at a last column that has no partner.
        left, right = (Signal(WORD_BITS, name=name, reset_less=True) for name in ("left", "right"))
        with m.If(raster.step):
            m.d.sync += [left.eq(Mux(raster.column[0], right, 0)), right.eq(self.i.payload)]
        pair = _merge(pipe, "pair", left, right)
        whole = raster.step & (raster.column[0] | raster.last_column)
        pair_latency = 1 + _MERGE_LATENCY

        # Down. An even row's pairs wait in a line buffer for the odd row below.
        m.submodules.line = line = memory.Memory(
            shape=WORD_BITS, depth=(self.line_width + 1) // 2 + 1, init=[]
        )
        write, read = line.write_port(), line.read_port()
        column = pipe.delay("column", raster.column[1:], pair_latency)
        is_lower = pipe.delay("is_lower", raster.odd_row, pair_latency)
        m.d.comb += [
            write.addr.eq(column),
            write.data.eq(pair),
            write.en.eq(advance & ~is_lower & pipe.delay("is_whole", whole, pair_latency)),
            read.addr.eq(column),
            read.en.eq(advance & is_lower),
        ]
        upper = pipe.register("upper", Mux(pipe.register("has_upper", is_lower), read.data, 0))
        m.d.comb += self.o.payload.eq(_merge(pipe, "block", upper, pipe.delay("lower", pair, 2)))

        # Unlike the data, this is reset.
        due = Signal(pair_latency + 2 + _MERGE_LATENCY)
        pipe.load(due, due << 1 | (whole & (raster.odd_row | raster.last_row)))
        m.d.comb += self.o.valid.eq(due[-1])
        return m
