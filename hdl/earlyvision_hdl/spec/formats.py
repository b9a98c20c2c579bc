"""Number formats, and words made of named fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError


@dataclass(frozen=True)
class Format:
    """An integer's width. Signed ones are two's complement."""

    bits: int
    signed: bool = False

    @cached_property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @cached_property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    def check(self, values: ArrayLike, name: str) -> None:
        if isinstance(values, int) and self.lowest <= values <= self.highest:
            return  # a script has thousands of plain numbers, and numpy takes ten times as long over each
        array = np.asarray(values)
        if array.dtype.kind not in "biu" or array.min() < self.lowest or array.max() > self.highest:
            raise InputError(f"{name} must be a whole number from {self.lowest} to {self.highest}")


def check_table(name: str, table: NDArray[np.int64], form: Format, entries: int) -> None:
    if table.shape != (entries,):
        raise InputError(f"the {name} table must have {entries} entries")
    form.check(table, f"each entry of the {name} table")


FLAG = Format(1)

Fields = Mapping[str, Format]
"""The parts of a word, least significant first."""


def pack(fields: Fields, **values: int) -> int:
    """Return the word that holds `values`. A field that is not given is zero."""
    word = offset = 0
    for name, form in fields.items():
        value = int(values.pop(name, 0))
        form.check(value, name)
        word |= value % (1 << form.bits) << offset
        offset += form.bits
    if values:
        raise TypeError(f"no such field: {', '.join(values)}")
    return word
