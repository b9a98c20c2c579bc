"""A window's pixels with the frame's edges replicated, for filters that work down and then across."""

from collections.abc import Sequence

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data

from ..lib.pipeline import Pipeline
from ..spec.raster import CUT
from .window import Window

Three = tuple[Signal, Signal, Signal]


class Neighbourhood:
    """Adds to a pipeline that moves with the window. An age counts the pixels since one was at the centre."""

    column_age = 1
    row_latency = 2
    row_age = column_age + row_latency
    """The age of a `row` that is made straight from a `column`."""

    def __init__(self, pipe: Pipeline, window: Window) -> None:
        self.pipe, self.window = pipe, window
        pipe.enter(window.rows)
        self._at_left: list[Value] = [window.at(0, 0).west == CUT]
        # These look a column ahead, so that they are ready when their pixel reaches the centre.
        self._at_top = pipe.register("at_top", window.at(0, 1).north == CUT, age=0)
        self._at_bottom = pipe.register("at_bottom", window.at(1, 1).north == CUT, age=0)

    def column(self, field: str) -> Three:
        """Return a field of the pixel above, the pixel itself and the one below, at `column_age`."""
        above, own, below = (self.window.at(down, 0)[field] for down in (-1, 0, 1))
        return (
            self.pipe.register(f"{field}_above", Mux(self._at_top, own, above)),
            self.pipe.register(f"{field}_middle", own),
            self.pipe.register(f"{field}_below", Mux(self._at_bottom, own, below)),
        )

    def row(self, name: str, value: Value) -> Three:
        """Return `value` for the left neighbour, the pixel and the right one, `row_latency` later."""
        age = self.pipe.age(value)
        while len(self._at_left) <= age + 1:
            self._at_left.append(self.pipe.register(f"at_left_{len(self._at_left)}", self._at_left[-1]))
        own = self.pipe.register(f"{name}_next", value)
        centre = self.pipe.register(f"{name}_centre", own)
        return (
            self.pipe.register(
                f"{name}_left", Mux(self._at_left[age + 1], own, centre), age=age + self.row_latency
            ),
            centre,
            self.pipe.register(
                f"{name}_right", Mux(self._at_left[age], own, value), age=age + self.row_latency
            ),
        )

    def later(self, fields: Sequence[str], age: int) -> dict[str, Value]:
        """Return some of a pixel's own fields, at `age`."""
        centre = self.window.at(0, 0)
        layout = data.StructLayout({name: centre[name].shape() for name in fields})
        delayed = layout(self.pipe.delay(f"{fields[0]}_at_{age}", Cat(centre[name] for name in fields), age))
        return {name: delayed[name] for name in fields}
