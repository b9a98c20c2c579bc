"""Cases for `frames`, for the filters at the two ends of the surface's chain, and a job for the engine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.raster.filter import Filter
from earlyvision_hdl.spec.raster import CUT, Shape, pitch
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Level, Settings
from earlyvision_hdl.spec.surface.registers import REGISTERS, Seeding
from earlyvision_hdl.surface.assessor import Assessor
from earlyvision_hdl.surface.screen import Screen

from ...model.surface.assessor import assess
from ...model.surface.screen import cut_voids, mask, screen
from ...model.surface.stimulus import random_assessment, random_bonds, random_frame, random_job, random_round
from ..harness.drivers import pack_all
from ..harness.frames import Case, run_frames


def run_filter(
    kind: type[Filter], make_case: Callable[[Generator, Shape], Case], widest: int, folder: Path
) -> None:
    """Check a filter alone in a chain, on frames of the full width and on the smallest."""
    shapes = [(9, widest)] * 7 + [(8, widest - 1), (1, 1), (1, 5), (5, 1), (2, 2), (3, 4)]
    run_frames(
        Chain({kind: 1}, [name for name, _ in kind.gives], widest), folder, kind.gives, make_case, shapes
    )


def screening(rng: Generator, shape: Shape) -> Case:
    """The samples take a few values, some just within the tolerance of each other and some just past it."""
    plan, masking = (
        replace(random_round(rng, 0), seeding=Seeding(int(rng.integers(3)))),
        bool(rng.integers(2)),
    )
    tolerance = plan.trust.tolerance
    values = np.clip([1, 9000, 9000 + tolerance, 9001 + tolerance, 65_535], 1, 65_535)
    odds = rng.dirichlet([0.5, 3, 2, 1, 0.5])
    samples = rng.choice(values, shape, p=odds) * (rng.random(shape) < (0.15 if masking else 0.95))
    states, bonds = rng.choice([0, *values, *values], shape), random_bonds(rng, shape)

    start = mask(states, samples) if masking else states
    seeded, doubts = screen(start, samples, plan)
    north, west = cut_voids(start, bonds)
    north[0] = west[:, 0] = CUT
    given = pack_all(Screen.takes, state=states, sample=samples, north=bonds[0], west=bonds[1])
    settings = {REGISTERS.screening: REGISTERS.screening.words(seeding=plan.seeding, masking=masking)}
    expected = {"state": seeded, "doubt": doubts, "sample": samples, "sampled": samples != 0}
    return _case(given, expected | {"north": north, "west": west}, plan.settings | settings)


def assessing(rng: Generator, shape: Shape) -> Case:
    states, plan = random_frame(rng, shape, extreme=bool(rng.integers(2))), random_assessment(rng)
    sampled, codes = rng.random(shape) < rng.choice([0.02, 0.25]), cut_voids(states, random_bonds(rng, shape))
    given = pack_all(Assessor.takes, state=states, sampled=sampled, north=codes[0], west=codes[1])
    return _case(given, {"state": states, "confidence": assess(states, sampled, codes, plan)}, plan.settings)


def job_with_voids() -> SurfaceJob:
    """Its finest level masks and then steps, seeds beside its voids, and ends on a round with no steps."""
    job, rng = random_job(5, 7, 9, levels=2), np.random.default_rng(0)
    rounds = [
        replace(random_round(rng, steps), seeding=seeding)
        for steps, seeding in ((2, Seeding.NONE), (1, Seeding.TRUSTED), (0, Seeding.ALL))
    ]
    return replace(
        job, levels=[Level(rounds, job.levels[0].bonds, masking=True), Level([random_round(rng, 2)])]
    )


def _case(given: list[int], expected: Mapping[str, NDArray], settings: Settings) -> Case:
    height, width = expected["state"].shape
    registers = {entry.address: words for entry, words in settings.items()}
    return Case(
        (height, width), {"i": given}, expected, registers | {REGISTERS.pitch.address: [pitch(width)]}
    )
