"""The matrix engine: products, the delta rule, and Hopfield's dynamics."""

import numpy as np

from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob, MatrixResult
from earlyvision_hdl.spec.matrix.tasks import Apply, Learn, Settle

from ..common.fixed import Integers, round_off, saturate


def _shifted(values: Integers, bits: int) -> Integers:
    return round_off(values, bits) if bits else values


def _outputs(weights: Integers, inputs: Integers, shift: int) -> Integers:
    """Floats are quicker at this than integers, and as exact, since no sum needs over 42 bits."""
    sums = inputs.astype(float) @ (weights >> formats.FINE_BITS).T.astype(float)
    return saturate(_shifted(sums.astype(np.int64), shift), formats.OUTPUT)


def _moved(states: Integers | int, outputs: Integers, biases: Integers, rate: int) -> Integers:
    return saturate(
        states + _shifted(saturate(outputs + biases - states, formats.DRIVE), rate), formats.STATE
    )


def _learn(weights: Integers, task: Learn) -> Integers:
    inputs = task.inputs.astype(np.int64)
    biases = saturate(-task.targets.astype(np.int64) << formats.TARGET_SHIFT, formats.STATE)
    for lesson in task.lessons:
        for example in range(lesson.first, lesson.first + lesson.count):
            errors = _moved(0, _outputs(weights, inputs[example], task.shift), biases[example], lesson.rate)
            steps = saturate(errors, formats.FACTOR)[:, np.newaxis] * inputs[example]
            weights = saturate(weights - round_off(steps, formats.UPDATE_DROPPED_BITS), formats.WEIGHT)
    return weights


def sigmoid(states: Integers, table: Integers) -> Integers:
    offset = saturate(states, formats.SIGMOID_INPUT) - formats.SIGMOID_INPUT.lowest
    entries, between = np.divmod(offset, 1 << formats.BETWEEN_BITS)
    return table[entries] + round_off(np.diff(table)[entries] * between, formats.BETWEEN_BITS)


def _settle(weights: Integers, task: Settle) -> Integers:
    states, looks = task.states.astype(np.int64), []
    for _ in range(task.looks):
        for _ in range(task.steps):
            outputs = _outputs(weights, sigmoid(states, task.sigmoid), task.shift)
            states = _moved(states, outputs, task.biases, task.rate)
        looks.append(sigmoid(states, task.sigmoid))
    return np.stack(looks, axis=1)


def run(job: MatrixJob) -> MatrixResult:
    weights: Integers = job.weights.astype(np.int64)
    results = []
    for task in job.tasks:
        if isinstance(task, Apply):
            results.append(_outputs(weights, task.inputs, task.shift))
        elif isinstance(task, Learn):
            results.append(weights := _learn(weights, task))
        else:
            results.append(_settle(weights, task))
    return MatrixResult(np.concatenate([each.ravel() for each in results]).astype(np.int32))
