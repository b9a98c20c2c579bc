"""What a matrix job does, one task after another. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import check_table
from . import formats

Integers = NDArray[np.signedinteger]


@dataclass(frozen=True)
class Apply:
    """Gives a row of y for each row of `inputs`."""

    inputs: Integers
    shift: int

    def __post_init__(self) -> None:
        formats.INPUT.check(self.inputs, "each input")
        formats.SHIFT.check(self.shift, "the shift")


@dataclass(frozen=True)
class Lesson:
    """A run of examples, presented in turn at one rate."""

    first: int
    count: int
    rate: int


@dataclass(frozen=True)
class Learn:
    """Gives the weights that the lessons leave."""

    inputs: Integers
    targets: Integers
    shift: int
    lessons: Sequence[Lesson]

    def __post_init__(self) -> None:
        formats.INPUT.check(np.hstack([self.inputs, self.targets]), "each input and target")
        formats.SHIFT.check(self.shift, "the shift")
        for lesson in self.lessons:
            formats.RATE.check(lesson.rate, "a lesson's rate")
            formats.REPEATS.check(lesson.count - 1, "a lesson's length, less one")
            if not 0 <= lesson.first <= len(self.inputs) - lesson.count:
                raise InputError("a lesson runs past the examples")


@dataclass(frozen=True)
class Settle:
    """From each row of `states`, gives a row of V after every so many `steps`, `looks` times."""

    states: Integers
    biases: Integers
    sigmoid: NDArray[np.int64]
    """The value V at the start of each segment, and at the end of the last."""
    shift: int
    rate: int
    steps: int
    looks: int = 1

    def __post_init__(self) -> None:
        formats.STATE.check(np.vstack([self.states, self.biases]), "each state and bias")
        check_table("sigmoid", self.sigmoid, formats.INPUT, formats.SIGMOID_ENTRIES + 1)
        formats.RISE.check(np.diff(self.sigmoid), "each rise of the sigmoid")
        formats.SHIFT.check(self.shift, "the shift")
        formats.RATE.check(self.rate, "the rate")
        formats.REPEATS.check(self.steps - 1, "the number of steps, less one")


Task = Apply | Learn | Settle
