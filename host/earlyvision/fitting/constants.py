"""How a network describes the constants that can be fitted."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

Constants = Mapping[str, float]
"""One set of a network's constants, by name."""


class Constant(NamedTuple):
    """A number that the fit may change. It is on a scale where equal changes matter about equally."""

    name: str
    low: float
    high: float
    step: float
    """The standard deviation with which the search starts."""
    sets: str = "*"
    """A shell pattern for the names of the sets that have this constant."""


def constants_in(set_name: str, table: Iterable[Constant]) -> list[Constant]:
    return [constant for constant in table if fnmatchcase(set_name, constant.sets)]
