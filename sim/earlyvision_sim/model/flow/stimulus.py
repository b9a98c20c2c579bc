"""Seeded flow jobs that reach every part of the arithmetic, for benches and for testing a board."""

import numpy as np
from numpy.random import Generator

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats, search
from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.flow.plan import Constants, Level, Outlines, Round
from earlyvision_hdl.spec.flow.search import Penalties, Penalty, Probe, Search, Source
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT, halved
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
    gains = 3000 / np.sqrt(formats.CODED_ENERGIES + 4)
    return Constants(
        random_tables(rng),
        rng.integers(12, size=CUT + 1),
        rng.integers(-9, 10, formats.BLURS + 1) + np.array([-30, 0, 64]),
        rng.integers(-9, 10, formats.BLURS + 1) + np.array([-30, -32, 96]),
        gains.astype(np.int64) + rng.integers(9, size=formats.GAIN_ENTRIES),
        8 * np.arange(formats.CORRECTION_ENTRIES) + rng.integers(8, size=formats.CORRECTION_ENTRIES),
    )


def random_steps(rng: Generator, count: int) -> list[Step]:
    return [
        Step(int(rng.integers(0, 50)), int(rng.integers(12, lattice.OMEGA.highest + 1))) for _ in range(count)
    ]


def random_search(rng: Generator, probes: int, *, extreme: bool) -> Search:
    """It often replaces the flow, and often does not."""
    near = [
        Probe(Source(number % len(Source)), *rng.integers([-2, -7, -1], [3, 1, 2]).tolist())
        for number in range(probes)
    ]
    if not extreme:
        penalties = [Penalty(int(rng.integers(8, 64)), int(rng.integers(5, 30))) for _ in Penalties._fields]
        limits = rng.integers([24, 16, 0, 15], [50, 50, 12, 57]).tolist()
        return Search(near, int(rng.integers(12)), Penalties(*penalties), *limits)

    def any_of(*forms: Format) -> list[int]:
        return [int(random_values(rng, form, 1)[0]) for form in forms]

    far = [Probe(probe.source, *any_of(*[*search.PROBE.values()][1:])) for probe in near]
    penalties = [Penalty(*any_of(search.SLOPE, search.CAP)) for _ in Penalties._fields]
    most = search.MISFIT.highest
    limits = [most, most, int(rng.choice([0, search.MARGIN.highest])), *any_of(search.DISAGREEMENT)]
    return Search(
        far, int(rng.choice([0, 1, 100, search.THRESHOLD.highest - 1])), Penalties(*penalties), *limits
    )


def random_outlines(rng: Generator, *, extreme: bool) -> Outlines:
    if extreme:
        threshold = int(random_values(rng, formats.LINE_THRESHOLD, 1)[0])
        return Outlines(threshold, random_values(rng, formats.REWARD, formats.REWARD_ENTRIES))
    rewards = np.arange(formats.REWARD_ENTRIES) + rng.integers(-6, 0, formats.REWARD_ENTRIES)
    return Outlines(int(rng.integers(4, 40)), rewards)


def random_job(
    seed: int, height: int, width: int, *, steps: int = 3, levels: int = 2, rounds: int = 2, probes: int = 3
) -> FlowJob:
    """The seed's low bits choose: 1, extreme values; 2, no lines; 4, a short reach.

    Some rounds lack the median or the search. The right third of the waves is still, for the dead zone.
    """
    rng, extreme = np.random.default_rng(seed), bool(seed & 1)
    if extreme:
        frames = random_values(rng, formats.GREY, (2, height, width))
    else:
        y, x = np.indices((height, width))
        moving = 3 * x < 2 * width
        waves = [np.sin((x - 4 * time) / 3.3) + np.sin((y + 2 * time) / 2.7) for time in (0, moving)]
        frames = 125 + 50 * np.array(waves) + rng.integers(-9, 10, (2, height, width))

    def random_round(level: int, number: int) -> Round:
        searched = level > 0 and (level + number) % 4 != 0
        return Round(
            random_steps(rng, steps),
            median=(level + number) % 3 != 1,
            dead_zone=int(rng.integers(formats.DEAD_ZONE.highest + 1 if extreme else 90)),
            search=random_search(rng, probes, extreme=extreme) if searched else None,
        )

    plan = [
        Level(
            random_constants(rng, extreme=extreme),
            [random_round(level, number) for number in range(rounds)],
            int(rng.integers(1, 6))
            if seed & 4
            else formats.greatest_reach(halved((height, width), level)[1]),
        )
        for level in range(levels)
    ]
    return FlowJob(frames.astype(np.uint8), plan, None if seed & 2 else random_outlines(rng, extreme=extreme))


def board_jobs(limits: Limits) -> dict[str, FlowJob]:
    """Jobs that between them use every stage, column and mode of an image, and its whole row cache."""
    return {
        "one pixel": random_job(0, 1, 1),
        "waves": random_job(
            4, 37, min(53, limits.line_width), steps=limits.stages + 1, probes=search.MAX_PROBES
        ),
        "extreme and tall": random_job(1, 170, min(9, limits.line_width), steps=limits.stages, levels=6),
        "widest line": random_job(2, 56, limits.line_width, steps=limits.stages, rounds=1),
    }
