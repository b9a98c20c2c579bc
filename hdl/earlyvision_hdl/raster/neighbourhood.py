"""A window's pixels with the frame's edges replicated, for filters that work down and then across."""

from collections.abc import Sequence

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data

from ..lib.pipeline import Pipeline
from ..spec.raster import CUT
from .window import Window

Three = tuple[Signal, Signal, Signal]


class Neighbourhood:
    """Adds to a pipeline that moves with the window. Ages are in pixels since one was at the centre."""

    column_age = 1
    row_latency = 2

    def __init__(self, pipe: Pipeline, window: Window) -> None:
        self.pipe, self._window = pipe, window
        self._at_left: list[Value] = [window.at(0, 0).west == CUT]
        self._at_top = pipe.register("at_top", window.at(0, 1).north == CUT)
        self._at_bottom = pipe.register("at_bottom", window.at(1, 1).north == CUT)

    def column(self, field: str) -> Three:
        """Above, at and below a pixel, at `column_age`."""
        above, own, below = (self._window.at(down, 0)[field] for down in (-1, 0, 1))
        return (
            self.pipe.register(f"{field}_above", Mux(self._at_top, own, above)),
            self.pipe.register(f"{field}_middle", own),
            self.pipe.register(f"{field}_below", Mux(self._at_bottom, own, below)),
        )

    def row(self, name: str, value: Value, age: int) -> Three:
        """Left of, at and right of a pixel whose `value` is of `age`, `row_latency` later."""
        while len(self._at_left) <= age + 1:
            self._at_left.append(self.pipe.register(f"at_left_{len(self._at_left)}", self._at_left[-1]))
        own = self.pipe.register(f"{name}_next", value)
        centre = self.pipe.register(f"{name}_centre", own)
        return (
            self.pipe.register(f"{name}_left", Mux(self._at_left[age + 1], own, centre)),
            centre,
            self.pipe.register(f"{name}_right", Mux(self._at_left[age], own, value)),
        )

    def later(self, fields: Sequence[str], age: int) -> dict[str, Value]:
        """Some of a pixel's own fields, at `age`."""
        centre = self._window.at(0, 0)
        layout = data.StructLayout({name: centre[name].shape() for name in fields})
        delayed = layout(self.pipe.delay(f"{fields[0]}_at_{age}", Cat(centre[name] for name in fields), age))
        return {name: delayed[name] for name in fields}
