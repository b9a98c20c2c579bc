"""Seeded flow jobs that reach every part of the arithmetic, for benches and for testing a board."""

import numpy as np
from numpy.random import Generator

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.flow.plan import Constants, Level, Round
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.steps import Step

from ...stimulus import random_tables, random_values


def random_constants(rng: Generator, *, extreme: bool) -> Constants:
    """Constants near real ones, roughened so that reading a neighbouring entry shows; or any at all."""
    if extreme:
        return Constants(
            random_tables(rng),
            random_values(rng, formats.BIAS, CUT + 1),
            random_values(rng, formats.TAP, formats.BLURS + 1),
            random_values(rng, formats.TAP, formats.BLURS + 1),
            random_values(rng, formats.GAIN, formats.GAIN_ENTRIES),
            random_values(rng, formats.CORRECTION, formats.CORRECTION_ENTRIES),
        )
    gains = 6000 / np.sqrt(2 ** (np.arange(formats.GAIN_ENTRIES) / lattice.CODES) / 4 + 4)
    return Constants(
        random_tables(rng),
        rng.integers(12, size=CUT + 1),
        rng.integers(-9, 10, formats.BLURS + 1) + np.array([-30, 0, 64]),
        rng.integers(-9, 10, formats.BLURS + 1) + np.array([-30, -32, 96]),
        gains.astype(np.int64) + rng.integers(9, size=formats.GAIN_ENTRIES),
        4 * np.arange(formats.CORRECTION_ENTRIES) + rng.integers(4, size=formats.CORRECTION_ENTRIES),
    )


def random_steps(rng: Generator, count: int) -> list[Step]:
    return [
        Step(int(rng.integers(0, 50)), int(rng.integers(12, lattice.OMEGA.highest + 1))) for _ in range(count)
    ]


def random_job(
    seed: int, height: int, width: int, *, steps: int = 3, levels: int = 2, rounds: int = 2
) -> FlowJob:
    """The seed's low bits choose: 1, extreme values; 2, no read-out. Some rounds lack the median."""
    rng, extreme = np.random.default_rng(seed), bool(seed & 1)
    if extreme:
        frames = random_values(rng, formats.GREY, (2, height, width))
    else:
        y, x = np.indices((height, width))
        waves = [np.sin((x - 2 * time) / 2.3) + np.sin((y + time) / 1.7) for time in range(2)]
        frames = 125 + 50 * np.array(waves) + rng.integers(-9, 10, (2, height, width))
    plan = [
        Level(
            random_constants(rng, extreme=extreme),
            [Round(random_steps(rng, steps), median=(level + number) % 3 != 1) for number in range(rounds)],
        )
        for level in range(levels)
    ]
    return FlowJob(frames.astype(np.uint8), plan, None if seed & 2 else int(rng.integers(10, 40)))


def board_jobs(limits: Limits) -> dict[str, FlowJob]:
    """Jobs that between them use every stage, column and mode of an image, and its whole row cache."""
    return {
        "one pixel": random_job(0, 1, 1),
        "waves": random_job(4, 37, min(53, limits.line_width), steps=limits.stages + 1),
        "extreme and tall": random_job(1, 170, min(9, limits.line_width), steps=limits.stages, levels=6),
        "widest line": random_job(2, 82, limits.line_width, steps=limits.stages, rounds=1),
    }
