"""The flow engine's generated Verilog, from its cells up, bit for bit against the model."""

from functools import partial

import pytest

from earlyvision_hdl.flow import (
    blur,
    comparer,
    constraint,
    downsampler,
    median,
    neuron,
    pixels,
    stage,
    upsampler,
    warp,
)
from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.spec.flow.formats import BLURS
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.flow import cases
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.raster.cases import WORD, shapes
from earlyvision_sim.model.flow.stimulus import random_job

WIDTH = 9
SHAPES = [(9, WIDTH), (6, WIDTH), (5, 8), (4, 7), (7, 6), (1, 1), (1, 6), (5, 1), (4, 2)]


def scanners(kind, count, make_case, folder):
    chain = Chain({kind: count}, [*kind.gives.members], WIDTH)
    run_frames(chain, folder, kind.gives, make_case, SHAPES)


BENCHES = {
    downsampler: lambda folder: run_frames(
        downsampler.FrameDownsampler(WIDTH), folder, WORD, cases.downsampling, shapes(WIDTH)
    ),
    upsampler: lambda folder: run_frames(
        upsampler.FlowUpsampler(WIDTH), folder, pixels.VECTOR, cases.upsampling, SHAPES
    ),
    # The tall frames go round the row cache, and as fast as a row can.
    warp: lambda folder: run_frames(
        warp.Warp(WIDTH), folder, pixels.WARPED, cases.warp, [*SHAPES, (170, 1), (125, 2), (90, 3), (130, 1)]
    ),
    comparer: lambda folder: scanners(comparer.Comparer, 1, cases.comparison, folder),
    blur: lambda folder: scanners(blur.Blur, BLURS, cases.blurring, folder),
    constraint: lambda folder: scanners(constraint.Constraint, 1, cases.constraining, folder),
    neuron: lambda folder: run_bench(neuron.NeuronCell(), "flow.neuron", folder),
    stage: lambda folder: scanners(stage.Stage, 2, partial(cases.relaxation, 2), folder),
    median: lambda folder: scanners(median.Median, 1, cases.median, folder),
}


@pytest.mark.parametrize("module", BENCHES, ids=lambda module: module.__name__.split(".")[-1])
def test_block(module, tmp_path):
    BENCHES[module](tmp_path)


MUTANTS = [
    Mutant("reaches a row too far", warp, "down <= REACH", "down <= REACH + 1", BENCHES[warp]),
    Mutant("overwrites rows in use", warp, "lead < _MAX_LEAD", "lead < _MAX_LEAD + 9", BENCHES[warp]),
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


@pytest.mark.parametrize("stages", [1, 3])
def test_every_stage_count_gives_the_models_bits(stages, tmp_path):
    limits = Limits(stages, line_width=12, memory_words=4096)
    jobs = [
        random_job(0, 5, 12, steps=2, rounds=1),
        random_job(1, 3, 5, steps=2, levels=1),
        random_job(2, 1, 1, steps=1, rounds=1),
    ]
    run_engine(FlowEngine, tmp_path, limits, jobs)
