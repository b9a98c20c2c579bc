"""A 5×5 neighbourhood from two 3×3 windows, of which the first stacks each pixel with its column."""

from amaranth import Cat, Value
from amaranth.hdl import ShapeLike

from .neighbourhood import Neighbourhood

WINDOW_AGE = Neighbourhood.column_age + 2 * Neighbourhood.row_latency


def stacked(field: str, shape: ShapeLike) -> dict[str, ShapeLike]:
    """Return the fields that `stack` adds. The second window needs the first of them in its top row."""
    return {f"{field}_above": shape, f"{field}_below": shape}


def stack(around: Neighbourhood, field: str, age: int) -> dict[str, Value]:
    above, _, below = around.column(field)
    taps = {f"{field}_above": above, f"{field}_below": below}
    return {name: around.pipe.delay_to(f"late_{name}", tap, age) for name, tap in taps.items()}


def window_5x5(around: Neighbourhood, field: str) -> list[list[Value]]:
    """Return the 25 values by rows, at `WINDOW_AGE`, with the frame's edges replicated."""
    upper, lower = around.column(f"{field}_above"), around.column(f"{field}_below")
    column = Cat(*upper[:2], around.column(field)[1], *lower[1:])
    left, own, right = around.row(field, column)
    columns = [
        *around.row(f"{field}_west", left)[:2],
        around.pipe.delay_to(f"{field}_own", own, WINDOW_AGE),
        *around.row(f"{field}_east", right)[1:],
    ]
    return [[each.word_select(row, len(column) // 5) for each in columns] for row in range(5)]
