"""A window's pixels, for filters that work down and then across. Edges are replicated or padded."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Signal, Value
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
        self._beyond = {-1: self._at_top, 0: Const(0), 1: self._at_bottom}
        for far in range(2, window.reach + 1):
            for down, between in ((-far, range(1 - far, 1)), (far, range(1, far + 1))):
                cuts = Cat(window.at(row, 1).north == CUT for row in between)
                self._beyond[down] = pipe.register(f"beyond_{window.reach + down}", cuts.any(), age=0)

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
        self._follow_left_edge(age + 1)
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

    def padded_column(self, field: str | None = None) -> list[Signal]:
        """Return a field of all the window's rows, at `column_age`, with 0 beyond the frame.

        With no `field`, each value is 1 inside the frame. The rows above must keep their `north` codes.
        """
        return [
            self.pipe.register(
                f"{field or 'inside'}_{self.window.reach + down}",
                Mux(self._beyond[down], 0, self.window.at(down, 0)[field] if field else 1),
                age=self.column_age,
            )
            for down in sorted(self._beyond)
        ]

    def padded_row(self, name: str, value: Value, reach: int) -> list[Signal]:
        """Return `value` for `reach` pixels to each side, `reach + 1` later, with 0 beyond the frame."""
        centre, taps, row = self.pipe.age(value) + reach, [value], list[Signal]()
        self._follow_left_edge(centre + reach)
        for beats in range(1, 2 * reach + 1):
            taps.append(self.pipe.register(f"{name}_after_{beats}", taps[-1]))
        for tap in reversed(taps):
            near, far = sorted([centre, self.pipe.age(tap)])
            beyond = Cat(self._at_left[near:far]).any()
            row.append(self.pipe.register(f"{name}_tap_{len(row)}", Mux(beyond, 0, tap), age=centre + 1))
        return row

    def _follow_left_edge(self, age: int) -> None:
        while len(self._at_left) <= age:
            self._at_left.append(self.pipe.register(f"at_left_{len(self._at_left)}", self._at_left[-1]))

    def later(self, fields: Sequence[str], age: int) -> dict[str, Value]:
        """Return some of a pixel's own fields, at `age`."""
        centre = self.window.at(0, 0)
        layout = data.StructLayout({name: centre[name].shape() for name in fields})
        delayed = layout(self.pipe.delay(f"{fields[0]}_at_{age}", Cat(centre[name] for name in fields), age))
        return {name: delayed[name] for name in fields}
