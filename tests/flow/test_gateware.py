"""The flow engine's generated Verilog, from its cells up, bit for bit against the model."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import earlyvision
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision_hdl.flow import (
    blur,
    comparer,
    constraint,
    downsampler,
    median,
    neuron,
    outlines,
    pixels,
    row_cache,
    seeder,
    stage,
    upsampler,
    warp,
)
from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.flow.search import blocks, chooser, matcher
from earlyvision_hdl.raster import crop
from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.spec.flow.formats import BLURS
from earlyvision_hdl.spec.flow.search import ACROSS, MISFIT
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.flow import cases
from earlyvision_sim.benches.flow.cached import Cached
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.raster.cases import WORD, cropping, shapes
from earlyvision_sim.model.flow import search
from earlyvision_sim.model.flow.stimulus import random_job

WIDTH = 9
SHAPES = [(9, WIDTH), (6, WIDTH), (5, 8), (4, 7), (7, 6), (1, 1), (1, 6), (5, 1), (4, 2)]

# The tall frames go round the row caches, and the narrow ones as fast as a row can.
WARP_RING, WARP_SHAPES = 128, [*SHAPES, (24, 8), (150, 1), (80, 2), (20, WIDTH), (50, 3), (24, 8), (40, 4)]
SEARCH_WIDTH, SEARCH_RING = 16, 256
SEARCH_SHAPES = [(9, 9), (21, 16), (13, 15), (10, 14), (18, 13), (1, 1), (3, 6), (35, 2), (8, 12), (16, 16)]


def scanners(kind, count, make_case, folder):
    chain = Chain({kind: count}, [*kind.gives.members], WIDTH)
    run_frames(chain, folder, kind.gives, make_case, SHAPES)


def warping(folder):
    design = Cached(warp.Warp(WIDTH), WIDTH, WARP_RING)
    run_frames(design, folder, pixels.WARPED, partial(cases.warp, WARP_RING), WARP_SHAPES)


def seeding(folder):
    """Only a level of up to half the line's width is seeded."""
    sizes = [(9, WIDTH), *SHAPES, (13, 8), (12, WIDTH), (8, 4), (10, 5), (9, 1), (6, WIDTH), (11, 7)]
    run_frames(seeder.Seeder(2 * WIDTH), folder, pixels.VECTOR, cases.seeding, sizes)


def matching(folder):
    design = Cached(matcher.Matcher(2 * SEARCH_WIDTH), 2 * SEARCH_WIDTH, SEARCH_RING)
    run_frames(design, folder, blocks.ASSESSED, partial(cases.matching, SEARCH_RING), SEARCH_SHAPES)


BENCHES = {
    downsampler: lambda folder: run_frames(
        downsampler.FrameDownsampler(WIDTH), folder, WORD, cases.downsampling, shapes(WIDTH)
    ),
    upsampler: lambda folder: run_frames(
        upsampler.FlowUpsampler(WIDTH), folder, pixels.VECTOR, cases.upsampling, SHAPES
    ),
    matcher: matching,
    seeder: seeding,
    warp: warping,
    crop: lambda folder: run_frames(crop.Crop(WIDTH, WORD.size), folder, WORD, cropping, shapes(WIDTH)),
    comparer: lambda folder: scanners(comparer.Comparer, 1, cases.comparison, folder),
    blur: lambda folder: scanners(blur.Blur, BLURS, cases.blurring, folder),
    constraint: lambda folder: scanners(constraint.Constraint, 1, cases.constraining, folder),
    neuron: lambda folder: run_bench(neuron.NeuronCell(), "flow.neuron", folder),
    stage: lambda folder: scanners(stage.Stage, 2, partial(cases.relaxation, 2), folder),
    median: lambda folder: scanners(median.Median, 1, cases.median, folder),
    outlines.LineDrive: lambda folder: scanners(outlines.LineDrive, 1, cases.line_drives, folder),
    outlines.Continuity: lambda folder: scanners(
        outlines.Continuity, 2, partial(cases.continuity, 2), folder
    ),
}


@pytest.mark.parametrize("block", BENCHES, ids=lambda block: block.__name__.split(".")[-1])
def test_block(block, tmp_path):
    BENCHES[block](tmp_path)


MUTANTS = [
    Mutant("reaches a row too far", row_cache, "<= reach", "<= reach + 1", warping),
    Mutant("overwrites rows in use", row_cache, "lead < _MAX_LEAD", "lead < _MAX_LEAD + 3", warping),
    Mutant("has too small a dead zone", seeder, ">= least", "> least", seeding),
    Mutant("gives a tie to the last", chooser, "total < best_total", "total <= best_total", matching),
    Mutant("keeps a column too many", crop, "self.kept - 1", "self.kept", BENCHES[crop], "expected|too many"),
    Mutant("misses a line's turn", outlines, "west[-1, 1]", "west[0, 1]", BENCHES[outlines.Continuity]),
    Mutant(
        "trusts what it has not seen",
        constraint,
        "entry, 0)",
        "entry, entry)",
        BENCHES[constraint],
    ),
    Mutant("sorts the wrong way", median, "[2 - rank]", "[rank]", BENCHES[median]),
    Mutant("misses the top edge", downsampler, "odd_row | first_row", "odd_row", BENCHES[downsampler]),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)


def test_the_matchers_cases_reach_every_outcome():
    counts = Counter()
    for seed, shape in list(enumerate(SEARCH_SHAPES))[1:]:
        frames, flow, plan, reach = cases.search_problem(SEARCH_RING, np.random.default_rng(seed), shape)
        prior = search.priors(flow)
        vectors, better, misfits = search.choose(frames, prior, plan, reach)
        replacing = search.match(frames, flow, plan, reach).replacing
        outcomes = {
            "replacing": replacing,
            "alone": (better > 0) & ~replacing,
            "hardly better": (vectors != prior).any(axis=0) & (better == 0),
            "ill fitting": (misfits >= plan.kept_misfit) & (misfits < MISFIT.highest),
            "leaving": np.abs(prior[0]) > shape[1] + 2,
            "saturated": np.isin(vectors[0], [ACROSS.lowest, ACROSS.highest]),
            "beyond reach": search.choose(frames, prior, plan, reach + 1)[2] != misfits,
        }
        counts.update({name: int(found.sum()) for name, found in outcomes.items()})
    assert min(counts.values()) >= 3, counts


def test_one_stage_gives_the_models_bits(tmp_path):
    """Each trip but a round's first is resumed, and the first job goes in two strips."""
    limits = Limits(1, line_width=16, memory_words=4096)
    jobs = [
        replace(random_job(4, 3, 16, steps=2, rounds=1), strip_width=14),
        random_job(1, 3, 5, steps=1, rounds=1),
        random_job(2, 1, 1, steps=1, rounds=1),
    ]
    run_engine(FlowEngine, tmp_path, limits, jobs)


def test_strips_on_the_virtual_board_give_the_models_bits():
    """The strips are as narrow as they can be, or wider. A round of one step more than a chain is resumed."""
    with earlyvision.open_device("virtual", engine="flow") as device:
        stages = device.identity.limits.stages
        narrowest = 2 * (stages + 5 + (stages + 5) % 2) + 2
        for seed, spare, beyond in [(0, 0, 3), (1, 30, 41), (4, 14, 1), (5, 8, 0)]:
            job = random_job(seed, 11, narrowest + spare + beyond, steps=stages + 1, levels=3, probes=6)
            run = device.run(replace(job, strip_width=narrowest + spare))
            assert compare_with_model(job, run.result)[1] == 0, f"seed {seed}"
