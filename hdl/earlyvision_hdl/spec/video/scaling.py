"""How a surface core turns the pixels of its streams into the lattice's values, and back."""

from dataclasses import dataclass
from enum import IntEnum

from ..formats import Format
from ..job import WORD_BITS

PIXEL = Format(WORD_BITS)
"""A pixel, before its curve or after it. In both, 0 is a missing sample or a void."""
SHIFT = Format(3)
NUMERATOR = Format(2 * WORD_BITS)


class Curve(IntEnum):
    """Makes values rise towards the sensor. Each is its own inverse, and leaves 0 as it is."""

    LINEAR = 0
    NEGATED = 1
    """65536 − d."""
    INVERSE = 2
    """`numerator` / d."""


CURVE = Format(max(Curve).bit_length())


@dataclass(frozen=True)
class Scaling:
    """A pixel gains `shift` bits of fraction and then goes through `curve`. A result goes back the same way.

    Each way rounds once, with ties up, and limits all but 0 to the range from 1 to 65535.
    """

    shift: int = 0
    curve: Curve = Curve.LINEAR
    numerator: int = 0

    def __post_init__(self) -> None:
        SHIFT.check(self.shift, "the shift")
        NUMERATOR.check(self.numerator, "the numerator")

    @property
    def settings(self) -> dict[str, int]:
        """The values of the core's registers, by name."""
        return {"SHIFT": self.shift, "CURVE": self.curve.value, "NUMERATOR": self.numerator}
