"""Seeded surface jobs that reach every part of the arithmetic, for benches and for testing a board."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT, Shape, halved
from earlyvision_hdl.spec.steps import Action, Step
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Coupling, Level, Readout

from ...stimulus import random_tables, random_values


def random_frame(rng: Generator, shape: Shape, *, extreme: bool) -> NDArray[np.int64]:
    """A noisy step, or values from end to end of the range."""
    if extreme:
        return random_values(rng, lattice.STATE, shape)
    return 20_000 + 9_000 * (np.indices(shape).sum(axis=0) > sum(shape) // 2) + rng.integers(300, size=shape)


def random_samples(rng: Generator, shape: Shape, *, extreme: bool) -> NDArray[np.uint16]:
    return (random_frame(rng, shape, extreme=extreme) * (rng.random(shape) < 0.4)).astype(np.uint16)


def random_level(rng: Generator, shape: Shape, steps: int, *, guided: bool, spreads: int = 0) -> Level:
    """A level of `steps` steps, the first `spreads` of which spread."""
    return Level(
        steps=[
            Step(
                threshold=int(rng.integers(-40, 70)),
                omega=int(rng.integers(12, lattice.OMEGA.highest + 1)),
                action=Action.SPREAD if number < spreads else Action.RELAX,
            )
            for number in range(steps)
        ],
        coupling=Coupling(int(rng.integers(-10, 30)), int(rng.integers(1, 16)), int(rng.integers(4))),
        bonds=rng.integers(CUT, size=(2, *shape), dtype=np.uint8) if guided else None,
        seeded=spreads > 0,
    )


def random_job(seed: int, height: int, width: int, *, steps: int = 3, levels: int = 3) -> SurfaceJob:
    """The seed's low bits choose: 1, a guide; 2, extreme samples; 4, spreading; 8, no read-out."""
    rng = np.random.default_rng(seed)
    guided, extreme, spreading, silent = (bool(seed >> bit & 1) for bit in range(4))
    shape = (height, width)
    plan = [
        random_level(
            rng, halved(shape, number), steps, guided=guided, spreads=2 * (spreading and number == 0)
        )
        for number in range(levels)
    ]
    if spreading and levels > 2:
        plan[1] = replace(plan[1], steps=[])
    return SurfaceJob(
        samples=random_samples(rng, shape, extreme=extreme),
        tables=random_tables(rng),
        levels=plan,
        background=int(rng.integers(lattice.STATE.highest)),
        readout=None if silent else Readout(int(rng.integers(10, 50)), int(rng.integers(4))),
    )


def board_jobs(limits: Limits) -> dict[str, SurfaceJob]:
    """Jobs that between them use every stage, every column and every mode of an image."""
    steps = limits.stages + 1
    return {
        "one pixel": random_job(0, 1, 1),
        "guided": random_job(1, 37, min(53, limits.line_width), steps=steps),
        "extreme and sparse": random_job(6, 24, min(31, limits.line_width), steps=steps),
        "widest line": random_job(3, 8, limits.line_width, steps=limits.stages, levels=2),
    }
