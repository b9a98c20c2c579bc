"""Seeded jobs that reach every part of the matrix engine's arithmetic, for benches and for boards."""

import numpy as np

from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Apply, Learn, Lesson, Settle, Task

from ...stimulus import random_values


def random_job(seed: int, rows: int, columns: int) -> MatrixJob:
    """Every task that fits the shape. The seed's low bits choose: 1, shifts that saturate; 2, no weights."""
    rng, shift = np.random.default_rng(seed), 0 if seed & 1 else 14
    weights = random_values(rng, formats.WEIGHT, (rows, columns)) * (not seed & 2)
    inputs, targets = (random_values(rng, formats.INPUT, (3, length)) for length in (columns, rows))
    tasks: list[Task] = [
        Learn(inputs, targets, shift, [Lesson(1, 2, shift // 2), Lesson(0, 1, 9)]),
        Apply(inputs, shift),
    ]
    if rows == columns:
        states = random_values(rng, formats.STATE, (3, rows)) >> shift // 2
        table = np.sort(random_values(rng, formats.INPUT, formats.SIGMOID_ENTRIES + 1))
        tasks.append(Settle(states[:2], states[2], table, 3 * shift // 4, rate=2, steps=2, looks=2))
    return MatrixJob(weights, tasks)


def board_jobs(limits: Limits) -> dict[str, MatrixJob]:
    """Jobs that between them use every lane, every weight and every operation of an image."""
    most = limits.line_width
    return {
        "one weight": random_job(0, 1, 1),
        "every weight": random_job(4, most, most),
        "saturating": random_job(1, min(most, 37), min(most, 37)),
        "from nothing": random_job(2, min(most, 5), most - 1),
    }
