"""Tables of points in CSV files, read as people save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from .errors import reading

MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class Table:
    path: Path
    cells: Mapping[str, list[str]]
    """By column."""
    lines: Sequence[int]
    """Each row's number in the file, from 1."""
    decimal_comma: bool

    def numbers(self, column: str, *, gaps: bool = False) -> NDArray[np.float64]:
        """With `gaps`, a cell that is empty or says nan or NA gives NaN."""
        left_out = np.array([gaps and cell.casefold() in ("", "nan", "na") for cell in self.cells[column]])
        values = np.array([_number(cell, self.decimal_comma) for cell in self.cells[column]])
        if (wrong := np.flatnonzero(~np.isfinite(values) & ~left_out)).size:
            cell = self.cells[column][wrong[0]][:40]
            raise InputError(
                f"row {self.lines[wrong[0]]} of {self.path} has {cell!r} for {column}, which is no number"
            )
        return values

    @property
    def xy(self) -> NDArray[np.float64]:
        return np.column_stack([self.numbers("x"), self.numbers("y")])


def _number(cell: str, decimal_comma: bool = True) -> float:
    try:
        return float((cell.replace(",", ".") if decimal_comma else cell).replace("−", "-"))
    except ValueError:
        return math.nan


def _start(lines: Sequence[str], layouts: Sequence[Sequence[str]]) -> int:
    """The header's line, past any title; or with no such header, the first that is no comment."""
    for number, line in enumerate(lines):
        cells = [cell.strip('# "').casefold() for cell in re.split("[,;\t]", line)]
        if any(set(layout) <= set(cells) for layout in layouts):
            return number
        if not line.startswith("#") and not math.isnan(_number(cells[0])):
            break
    return next((n for n, line in enumerate(lines) if line.strip() and not line.startswith("#")), len(lines))


def _may_number_columns(top: list[str], *others: list[str]) -> bool:
    """Whether the first row counts from 0, and no other cell is written as a whole number."""
    counts = top == [str(number) for number in range(len(top))]
    return (
        counts and len(others) > 2 and not any(cell.lstrip("-").isdigit() for row in others for cell in row)
    )


def read_table(path: Path, layouts: Sequence[Sequence[str]]) -> Table:
    """The columns of the first of `layouts` that the header names, or with no header, of that width."""
    with reading(path, "CSV text in UTF-8"):
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB; split it")
        lines = path.read_text("utf-8-sig").split("\n")
        start = _start(lines, layouts)
        delimiter = next((each for each in ";\t" if each in "".join(lines[start : start + 1])), ",")
        text = "\n".join(lines[start:]).lstrip("#")
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        numbered = enumerate(reader, start + 1)
        rows = {line: [*map(str.strip, row)] for line, row in numbered if "".join(row).strip()}
    if not rows:
        raise InputError(f"{path} has no points")

    top = [cell.casefold() for cell in next(iter(rows.values()))]
    width = 1 + max(place for place, cell in enumerate(top) if cell)
    wanted = " or ".join(",".join(layout) for layout in layouts)
    if all(math.isnan(_number(cell)) for cell in top) and top != ["nan"]:
        del rows[min(rows)]
        names, width = top, len(top)
    elif _may_number_columns(*rows.values()):
        raise InputError(
            f"{path} starts with {delimiter.join(top)!r}, which may be a row or the columns' numbers, as "
            f"pandas writes them; give it the header {wanted}"
        )
    else:
        names = next((list(layout) for layout in layouts if len(layout) == width), [])
    columns = next((layout for layout in layouts if set(layout) <= set(names)), None)
    if columns is None:
        raise InputError(f"{path} starts with {delimiter.join(top)[:60]!r}; give it the columns {wanted}")
    if not rows:
        raise InputError(f"{path} has no points")
    for line, row in rows.items():
        if any(row[width:]):
            raise InputError(f"row {line} of {path} has more cells than the first; check its separators")
    cells = {name: [(row + [""] * width)[names.index(name)] for row in rows.values()] for name in columns}
    return Table(path, cells, list(rows), decimal_comma=delimiter != ",")


def encode_table(columns: Mapping[str, Iterable[object]]) -> bytes:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe, and so stays text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        cells = map(str, row)
        writer.writerow(
            "'" * bool(re.match("[-=+@]", cell) and math.isnan(_number(cell))) + cell for cell in cells
        )
    return text.getvalue().encode()
