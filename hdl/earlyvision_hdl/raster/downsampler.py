"""One step up a pyramid: a frame of half the width and half the height."""

from abc import abstractmethod
from typing import NamedTuple

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory
from amaranth.lib.wiring import Out

from ..lib.pipeline import Pipeline
from ..spec.job import WORD_BITS
from .block import FrameBlock
from .counter import RasterCounter


class Place(NamedTuple):
    """Where a value that has been halved across lies in the frame."""

    column: Value
    """The column in the halved frame."""
    valid: Value
    odd_row: Value
    first_row: Value


class Downsampler(FrameBlock):
    """Halves a frame with a separable filter, which a subclass gives as `across` and `down`.

    After `start` it takes `width` × `height` pixels, one a clock. Odd sizes round up. `busy` is high from the
    next clock until the last pixel has left. Stalls lose nothing.
    """

    busy: Signal

    def __init__(self, line_width: int, bits: int) -> None:
        super().__init__(line_width, bits, bits, busy=Out(1))

    @abstractmethod
    def across(self, m: Module, pipe: Pipeline, raster: RasterCounter) -> Value:
        """Return the value for a pair of columns. Ages count from the beat that takes its last pixel."""

    @abstractmethod
    def down(self, m: Module, pipe: Pipeline, value: Value, place: Place) -> Value:
        """Return the output for a pair of rows, given a `value` from the last row of the pair."""

    def line_buffer(
        self,
        m: Module,
        pipe: Pipeline,
        name: str,
        value: Value,
        place: Place,
        *,
        write: Value,
        read: Value | int = 1,
    ) -> Signal:
        """Store `value` if `write` is high, and return what its column held before, a beat later."""
        m.submodules[name] = line = memory.Memory(
            shape=len(value), depth=(self.line_width + 1) // 2 + 1, init=[]
        )
        write_port, read_port = line.write_port(), line.read_port()
        m.d.comb += [
            write_port.addr.eq(place.column),
            write_port.data.eq(value),
            write_port.en.eq(pipe.advance & place.valid & write),
            read_port.addr.eq(place.column),
            read_port.en.eq(pipe.advance & read),
        ]
        return pipe.enter(read_port.data, pipe.age(value) + 1)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, raster = Pipeline(m, self.o.ready | ~self.o.valid), self.add_raster(m)
        m.d.comb += [
            self.i.ready.eq(pipe.advance & raster.active),
            raster.step.eq(self.i.valid & self.i.ready),
        ]

        # A pair ends at its second column or row, or at a last one that has no partner.
        ends_columns = raster.step & (raster.column[0] | raster.last_column)
        ends_rows = raster.odd_row | raster.last_row
        value = self.across(m, pipe, raster)
        now = Place(raster.column[1:], ends_columns, raster.odd_row, raster.first_row)
        place = Place(*(pipe.delay(name, each, pipe.age(value)) for name, each in now._asdict().items()))
        result = self.down(m, pipe, value, place)

        # Unlike the data, these flags are reset.
        due = Signal(pipe.age(result))
        pipe.load(due, due << 1 | (ends_columns & ends_rows))
        m.d.comb += [self.o.payload.eq(result), self.o.valid.eq(due[-1])]
        m.d.sync += self.busy.eq(self.start | raster.active | due.any())
        return m


class SampleDownsampler(Downsampler):
    """Halves a frame in which 0 is missing, by the mean of the samples that each pair holds."""

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, WORD_BITS)

    def across(self, m: Module, pipe: Pipeline, raster: RasterCounter) -> Value:
        left, right = (
            pipe.enter(Signal(WORD_BITS, name=name, reset_less=True), 1) for name in ("left", "right")
        )
        with m.If(raster.step):
            m.d.sync += [left.eq(Mux(raster.column[0], right, 0)), right.eq(self.i.payload)]
        return _merge(pipe, "pair", left, right)

    def down(self, m: Module, pipe: Pipeline, value: Value, place: Place) -> Value:
        # An even row waits for the odd row below it. No row both reads and writes, which saves a bypass.
        stored = self.line_buffer(m, pipe, "line", value, place, write=~place.odd_row, read=place.odd_row)
        upper = pipe.register("upper", Mux(pipe.register("has_upper", place.odd_row), stored, 0))
        return _merge(pipe, "block", upper, pipe.delay_to("lower", value, pipe.age(upper)))


def _merge(pipe: Pipeline, name: str, a: Value, b: Value) -> Signal:
    """Return the mean of those of `a` and `b` that are not 0. Ties go up."""
    total = pipe.register(f"{name}_total", a + b)
    both = pipe.register(f"{name}_both", a.any() & b.any())
    return pipe.register(name, Mux(both, total[1:] + total[0], total)[:WORD_BITS])
