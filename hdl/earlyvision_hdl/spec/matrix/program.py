"""Turns a matrix job into the data and the script that run it."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..job import Extent, Limits, Program
from ..layout import Layout
from ..script import Script
from . import formats
from .registers import REGISTERS, Operation
from .tasks import Apply, Integers, Learn, Settle, Task


def compile_program(weights: Integers, tasks: Sequence[Task], results: int, limits: Limits) -> Program:
    """Lay out a job whose tasks give `results` values in all."""
    if max(weights.shape) > limits.line_width:
        raise InputError(f"this device takes up to {limits.line_width} inputs and outputs: use fewer")
    layout = Layout(limits)
    everything = layout.reserve(2 * results)
    engine = _ScriptWriter(layout, weights, Extent(everything.address, 0))
    for task in tasks:
        if isinstance(task, Apply):
            engine.apply(task)
        elif isinstance(task, Learn):
            engine.learn(task)
        else:
            engine.settle(task)
    return layout.finish(engine.script, [everything], engine.max_cycles)


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time. Results follow one another from `result` on."""

    def __init__(self, layout: Layout, weights: Integers, result: Extent) -> None:
        self.script, self.max_cycles = Script(), 0
        self._layout, self._result = layout, result
        self._rows, self._columns = weights.shape
        self.script.write(REGISTERS.last_column, self._columns - 1)
        self.script.write(REGISTERS.last_row, self._rows - 1)
        if weights.any():
            self._launch(Operation.LOAD, pairs=self._store_pairs(weights))
        else:
            self._launch(Operation.CLEAR)

    def apply(self, task: Apply) -> None:
        self.script.write(REGISTERS.shift, task.shift)
        for first in range(0, len(task.inputs), formats.REPEATS.highest):
            inputs = task.inputs[first : first + formats.REPEATS.highest]
            words = self._layout.store(inputs.astype(np.uint16))
            self._launch(Operation.APPLY, len(inputs), words, results=len(inputs) * self._rows)

    def learn(self, task: Learn) -> None:
        examples = self._layout.store(np.hstack([task.inputs, task.targets]).astype(np.uint16))
        length = self._columns + self._rows
        for lesson in task.lessons:
            self.script.write(REGISTERS.shift, task.shift)
            self.script.write(REGISTERS.rate, lesson.rate)
            words = Extent(examples.address + lesson.first * length, lesson.count * length)
            self._launch(Operation.LEARN, lesson.count, words)
        self._launch(Operation.DUMP, results=self._rows * self._columns)

    def settle(self, task: Settle) -> None:
        self.script.write(REGISTERS.sigmoid, task.sigmoid[:-1])
        self.script.write(REGISTERS.rises, np.diff(task.sigmoid))
        self.script.write(REGISTERS.shift, task.shift)
        self.script.write(REGISTERS.rate, task.rate)
        for states in task.states:
            self._launch(Operation.START, pairs=self._store_pairs(np.append(states, task.biases)))
            for _ in range(task.looks):
                self._launch(Operation.SETTLE, task.steps, results=self._rows)

    def _store_pairs(self, values: Integers) -> Extent:
        return self._layout.store(values.astype("<i4").ravel().view("<u2").astype(np.uint16))

    def _launch(
        self,
        operation: Operation,
        repeats: int = 1,
        words: Extent | None = None,
        pairs: Extent | None = None,
        results: int = 0,
    ) -> None:
        self._result = self._result.following(2 * results)
        self.script.write(REGISTERS.last_repeat, repeats - 1)
        self.script.write(REGISTERS.operation, operation)
        self.script.write_channels(REGISTERS, words=words, pairs=pairs, results=self._result)
        self.script.launch()
        self.max_cycles += 20 * repeats * ((self._rows + 4) * (self._columns + 4) + 20)
