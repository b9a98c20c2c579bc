"""A matrix job and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..job import Limits, Program, Words
from . import formats
from .program import compile_program
from .tasks import Apply, Integers, Learn, Task


@dataclass(frozen=True)
class MatrixResult:
    values: NDArray[np.int32]
    """What the tasks give, end to end. `MatrixJob.split` parts it."""


@dataclass(frozen=True)
class MatrixJob:
    engine: ClassVar[str] = "matrix"

    weights: Integers
    """The weights, rows by columns, as the first task finds them."""
    tasks: Sequence[Task]

    def __post_init__(self) -> None:
        if (
            self.weights.ndim != 2
            or not 1 <= min(self.weights.shape) <= max(self.weights.shape) <= formats.MAX_NEURONS
        ):
            raise InputError(f"the weights must have 1 to {formats.MAX_NEURONS} rows, and columns")
        formats.WEIGHT.check(self.weights, "each weight")
        rows, columns = self.weights.shape
        for task in self.tasks:
            if isinstance(task, Apply | Learn):
                fits = task.inputs.shape[1:] == (columns,)
                fits &= isinstance(task, Apply) or task.targets.shape[1:] == (rows,)
            else:
                fits = task.states.shape[1:] == task.biases.shape == (rows,) == (columns,)
            if not fits:
                raise InputError(f"a task does not fit weights of {rows} rows and {columns} columns")

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of each task's result."""
        rows, columns = self.weights.shape
        return [
            (len(task.inputs), rows)
            if isinstance(task, Apply)
            else (rows, columns)
            if isinstance(task, Learn)
            else (len(task.states), task.looks, rows)
            for task in self.tasks
        ]

    def compile(self, limits: Limits) -> Program:
        return compile_program(self.weights, self.tasks, sum(map(prod, self.shapes)), limits)

    def decode(self, reads: Sequence[Words]) -> MatrixResult:
        return MatrixResult(reads[0].astype("<u2").view("<i4"))

    def split(self, result: MatrixResult) -> list[NDArray[np.int32]]:
        parts = np.split(result.values, np.cumsum([prod(shape) for shape in self.shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
