"""Breaks the gateware on purpose, to see that the benches notice."""

from functools import partial

import pytest

from earlyvision_hdl.lattice import line_processor as line
from earlyvision_hdl.lattice import neuron
from earlyvision_hdl.raster import chain, upsampler
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.surface import assessor, screen, solo, stage
from earlyvision_hdl.surface import upsampler as void_upsampler
from earlyvision_hdl.surface.engine import SurfaceEngine
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.raster.cases import WORD, shapes, upsampling
from earlyvision_sim.benches.surface.cases import assessing, job_with_voids, run_filter, screening


def neuron_bench(folder):
    run_bench(neuron.NeuronCell(), "surface.cells", folder, only="neuron_cell$")


def line_bench(folder):
    run_bench(line.LineProcessor(), "surface.cells", folder, only="line_cell$")


def stage_bench(folder):
    run_bench(stage.Stage(16), "surface.chain", folder, only="stage$", line_width=16)


def chain_bench(folder):
    design = chain.Chain({stage.Stage: 1}, ["state"], 9)
    run_bench(design, "surface.chain", folder, only="chain_consecutive", stages=1, line_width=9)


def upsampler_bench(folder):
    run_frames(upsampler.Upsampler(15), folder, WORD, upsampling, shapes(15))


def void_upsampler_bench(folder):
    run_frames(void_upsampler.VoidUpsampler(15), folder, WORD, partial(upsampling, voids=True), shapes(15))


def solo_bench(folder):
    limits = Limits(stages=1, line_width=12, memory_words=4096)
    run_engine(SurfaceEngine, folder, limits, [job_with_voids()] * 2)


def screen_bench(folder):
    run_filter(screen.Screen, screening, 11, folder)


def assessor_bench(folder):
    run_filter(assessor.Assessor, assessing, 11, folder)


WRONG_OR_SHORT = "expected|stopped after"
MUTANTS = [
    Mutant(
        "truncates the pull",
        neuron,
        "round_off(current, lattice.PULL_DROPPED_BITS)",
        "current.shift_right(lattice.PULL_DROPPED_BITS)",
        neuron_bench,
        WRONG_OR_SHORT,
    ),
    Mutant(
        "wraps the sigmoid's input",
        line,
        "saturate(u, lattice.SIGMOID_INPUT)",
        "u[:6]",
        line_bench,
        WRONG_OR_SHORT,
    ),
    Mutant(
        "biases a bond by only one end",
        stage,
        "near.sampled | far.sampled",
        "near.sampled",
        stage_bench,
        WRONG_OR_SHORT,
    ),
    Mutant(
        "releases both sides alike",
        stage,
        "delta[-1], age))",
        "delta[-1] & 0, age))",
        stage_bench,
        WRONG_OR_SHORT,
    ),
    Mutant(
        "calls a wire lone",
        screen,
        "on_both_sides(0) | ",
        "on_both_sides(0) & ",
        screen_bench,
        WRONG_OR_SHORT,
    ),
    Mutant("joins a void from below", screen, "void | to_north", "void", screen_bench, WRONG_OR_SHORT),
    Mutant(
        "forgets the north bond", assessor, "south, north)", "south, south)", assessor_bench, WRONG_OR_SHORT
    ),
    Mutant("joins a void to its west", solo, "Mux(west_cut, CUT, given.west)", "given.west", solo_bench),
    Mutant("gives a void weight", void_upsampler, "solid.bit_select(own, 1)", "1", void_upsampler_bench),
    Mutant("ignores a full FIFO", chain, " & room & ", " & ", chain_bench, WRONG_OR_SHORT),
    Mutant("joins a row's end to the next", chain, " & ~place.first_column", "", chain_bench, WRONG_OR_SHORT),
    Mutant(
        "misses the bottom edge",
        upsampler,
        " | (raster.odd_row & raster.last_row))",
        ")",
        upsampler_bench,
        WRONG_OR_SHORT,
    ),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)
