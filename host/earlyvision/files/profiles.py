"""A 1-D profile of depth in a CSV file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from .tables import encode_table, read_table

Floats = NDArray[np.float64]

MAX_PIXELS = 100_000
_NAMES = "depth", "y", "z", "height", "value"
_LAYOUTS = [*(("x", name) for name in _NAMES), *((name,) for name in _NAMES)]


def read_profile(path: Path) -> tuple[Floats, Floats]:
    """Evenly spaced x, and the depth at each. An empty cell, `nan` or an absent x is missing; 0 is not."""
    table = read_table(path, _LAYOUTS)
    values = table.numbers([*table.cells][-1], gaps=True)
    if np.isnan(values).all():
        raise InputError(f"{path} has no samples: every depth is missing")
    if "x" in table.cells:
        x = table.numbers("x")
    elif (blanks := np.flatnonzero(np.diff(table.lines) > 1)).size:
        raise InputError(
            f"row {table.lines[blanks[0]] + 1} of {path} is blank; remove it, or write nan if it is missing"
        )
    else:
        x = np.arange(float(len(values)))

    gaps = np.diff(np.sort(x))
    if not gaps.all():
        raise InputError(f"{path} has two rows with the same x; keep one")
    span, whole = np.ptp(x), np.array_equal(x, np.rint(x))
    pitch = (
        float(np.gcd.reduce(gaps.astype(np.int64)) if whole else gaps.min(initial=np.inf)) if span else 1.0
    )
    if not span < MAX_PIXELS * pitch:
        raise InputError(f"{path} spans over {MAX_PIXELS:,} steps of x; shorten it")
    if span:  # the whole span gives a more precise pitch than one rounded gap
        pitch = span / np.rint(gaps / pitch).sum()
    places = (x - x.min()) / pitch
    if np.abs(places - np.rint(places)).max() > 0.05:
        raise InputError(
            f"the x of {path} are not evenly spaced; put them on a grid, with rows left out or empty"
        )
    depth = np.full(round(places.max()) + 1, np.nan)
    depth[np.rint(places).astype(int)] = np.where(values == 0, np.finfo(float).tiny, values)
    return x.min() + pitch * np.arange(len(depth)), depth


def encode_profile(x: Floats, depth: Floats, lines: Floats) -> bytes:
    """Return a CSV file. `lines` has the line processor's value between each row and the one before."""
    depth = np.where(np.abs(depth) > np.finfo(float).tiny, depth, 0)
    columns = {"x": x, "depth": depth, "line": lines.round(3)}
    return encode_table({name: [f"{value:.15g}" for value in values] for name, values in columns.items()})
