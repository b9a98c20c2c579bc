"""Seeded surface jobs that reach every part of the arithmetic, for benches and for testing a board."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT, Shape, halved
from earlyvision_hdl.spec.steps import Action, Step
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Assessment, Coupling, Level, Readout, Round, Trust
from earlyvision_hdl.spec.surface.registers import Seeding

from ...stimulus import random_tables, random_values


def random_frame(rng: Generator, shape: Shape, *, extreme: bool) -> NDArray[np.int64]:
    """A noisy step, or values from end to end of the range."""
    if extreme:
        return random_values(rng, lattice.STATE, shape)
    return 20_000 + 9_000 * (np.indices(shape).sum(axis=0) > sum(shape) // 2) + rng.integers(300, size=shape)


def random_samples(rng: Generator, shape: Shape, *, extreme: bool, share: float = 0.4) -> NDArray[np.uint16]:
    return (random_frame(rng, shape, extreme=extreme) * (rng.random(shape) < share)).astype(np.uint16)


def random_round(rng: Generator, steps: int, *, spreads: int = 0) -> Round:
    """A round of `steps` steps, the first `spreads` of which spread."""
    return Round(
        steps=[
            Step(
                threshold=int(rng.integers(-40, 70)),
                omega=int(rng.integers(12, lattice.OMEGA.highest + 1)),
                action=Action.SPREAD if number < spreads else Action.RELAX,
            )
            for number in range(steps)
        ],
        data_resistances=rng.integers(-50, 20, steps).tolist(),
        tables=random_tables(rng),
        coupling=Coupling(
            int(rng.integers(-16, 16)), int(rng.integers(4)), *random_values(rng, formats.OFFSET, 2).tolist()
        ),
        trust=Trust(
            int(rng.integers(60, 200) << 8 * rng.integers(2)),
            rng.integers(formats.DOUBT.highest + 1, size=Trust().doubts.shape),
            random_values(rng, formats.RELEASE, Trust().releases.shape),
        ),
        seeding=Seeding.ALL if spreads else Seeding(int(rng.integers(2))),
    )


def random_bonds(rng: Generator, shape: Shape) -> NDArray[np.uint8]:
    return rng.integers(CUT, size=(2, *shape), dtype=np.uint8)


def random_assessment(rng: Generator) -> Assessment:
    credits = rng.integers(100, formats.CREDIT.highest + 1, formats.RANGES) >> rng.integers(
        2, size=formats.RANGES
    )
    return Assessment(
        credits, *rng.integers([formats.PENALTY.highest + 1, formats.GAP_SHIFT.highest + 1]).tolist()
    )


def random_job(seed: int, height: int, width: int, *, steps: int = 3, levels: int = 3) -> SurfaceJob:
    """The seed's bits choose: 1, a guide; 2, extreme samples; 4, spreading and voids; 8, no extras."""
    rng = np.random.default_rng(seed)
    guided, extreme, spreading, silent = (bool(seed >> bit & 1) for bit in range(4))
    shape = (height, width)
    samples = random_samples(rng, shape, extreme=extreme, share=0.4 if spreading else 0.8)
    plan = [
        Level([random_round(rng, steps)], random_bonds(rng, halved(shape, number)) if guided else None)
        for number in range(levels)
    ]
    if spreading:
        samples[height // 3 :, width // 3 :] = 0
        plan[0] = replace(plan[0], rounds=[random_round(rng, steps, spreads=2), random_round(rng, 2)])
        if levels > 1:
            plan[1] = replace(plan[1], rounds=[random_round(rng, 0)], masking=True)
    return SurfaceJob(
        samples=samples,
        levels=plan,
        background=int(rng.integers(1, lattice.STATE.highest)),
        assessment=None if silent else random_assessment(rng),
        readout=None if silent else Readout(int(rng.integers(10, 50)), random_tables(rng)),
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
