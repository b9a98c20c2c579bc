"""One step up a pyramid of grey frames."""

from amaranth import Module, Mux, Signal, Value

from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline
from ..raster.counter import RasterCounter
from ..raster.downsampler import Downsampler, Place
from ..spec.flow.formats import GREY
from .blur import binomial


class FrameDownsampler(Downsampler):
    """Blurs a frame by [1 2 1]² with its edges replicated, and keeps the even rows and columns."""

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, GREY.bits)

    def across(self, m: Module, pipe: Pipeline, raster: RasterCounter) -> Value:
        before, own, after = (
            pipe.enter(Signal(GREY.bits, name=name, reset_less=True), 1)
            for name in ("before", "own", "after")
        )
        with m.If(raster.step):
            m.d.sync += after.eq(self.i.payload)
            with m.If(~raster.column[0]):
                m.d.sync += [
                    before.eq(Mux(raster.first_column, self.i.payload, after)),
                    own.eq(self.i.payload),
                ]
        return binomial(pipe, "row", (before, own, after))

    def down(self, m: Module, pipe: Pipeline, value: Value, place: Place) -> Value:
        # Even and odd rows each have a line buffer, which is read as it is overwritten.
        odd_row, first_row = place.odd_row, place.first_row
        even, odd = (
            pipe.register(name, self.line_buffer(m, pipe, f"{name}_line", value, place, write=write))
            for name, write in (("even", ~odd_row), ("odd", odd_row | first_row))
        )
        wait = pipe.age(even) - pipe.age(value)
        below = pipe.delay("below", value, wait)
        middle = Mux(pipe.delay("has_middle", odd_row, wait), even, below)
        above = Mux(pipe.delay("lacks_above", first_row, wait), below, odd)
        return pipe.register("rounded", round_off(binomial(pipe, "block", (above, middle, below)), 4))
