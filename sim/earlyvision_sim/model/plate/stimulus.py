"""Seeded plate jobs that reach every part of the arithmetic, for benches and for testing a board."""

import numpy as np

from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.plate import formats
from earlyvision_hdl.spec.plate.job import PlateJob
from earlyvision_hdl.spec.plate.plan import Pass
from earlyvision_hdl.spec.plate.registers import Data
from earlyvision_hdl.spec.raster import CUT

from ...stimulus import random_tables
from ..surface.stimulus import random_level, random_samples


def random_job(seed: int, height: int, width: int, *, steps: int = 3) -> PlateJob:
    """The seed's bit 0 gives extreme samples and a guide; bit 1, no slopes. Every other pass is binary."""
    rng, extreme, shape = np.random.default_rng(seed), bool(seed & 1), (height, width)
    fields = [Data.SAMPLES] * 2 if seed & 2 else [*Data, Data.SAMPLES]
    tables, passes = random_tables(rng), []
    for number, field in enumerate(fields):
        plan = random_level(rng, shape, steps, guided=False, spreads=int(number == 0)).steps
        keys = rng.integers(formats.KEY.highest, size=steps).tolist() if number % 2 != extreme else None
        continuity = int(rng.integers(formats.CONTINUITY.highest + 1))
        passes.append(
            Pass(
                field,
                plan,
                tables,
                int(rng.integers(-10, 30)),
                continuity,
                keys,
                kept=number != 1 or steps > 2,
            )
        )
    bonds = rng.integers(CUT, size=(2, *shape), dtype=np.uint8) if extreme else None
    return PlateJob(random_samples(rng, shape, extreme=extreme), passes, int(rng.integers(60_000)), bonds)


def board_jobs(limits: Limits) -> dict[str, PlateJob]:
    """Jobs that between them use every stage, every column and every mode of an image."""
    steps = limits.stages + 1
    return {
        "one pixel": random_job(2, 1, 1),
        "slopes": random_job(0, 37, min(53, limits.line_width), steps=steps),
        "extreme and guided": random_job(1, 24, min(31, limits.line_width), steps=steps),
        "widest line": random_job(6, 5, limits.line_width, steps=limits.stages),
    }
