"""Breaks the gateware on purpose, to see that the benches notice."""

import pytest

from earlyvision_hdl.lattice import line_processor as line
from earlyvision_hdl.lattice import neuron
from earlyvision_hdl.raster import chain, upsampler
from earlyvision_hdl.surface import stage
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.launch import BenchError, run_bench
from earlyvision_sim.benches.harness.mutants import mutant
from earlyvision_sim.benches.raster.cases import WORD, shapes, upsampling


def neuron_bench(module, folder):
    run_bench(module.NeuronCell(), "surface.cells", folder, only="neuron_cell$")


def line_bench(module, folder):
    run_bench(module.LineProcessor(), "surface.cells", folder, only="line_cell$")


def stage_bench(module, folder):
    run_bench(module.Stage(16), "surface.chain", folder, only="stage$", line_width=16)


def chain_bench(module, folder):
    design = module.Chain({stage.Stage: 1}, ["state"], 9)
    run_bench(design, "surface.chain", folder, only="chain_consecutive", stages=1, line_width=9)


def upsampler_bench(module, folder):
    run_frames(module.Upsampler(15), folder, WORD, upsampling, shapes(15))


FAULTS = {
    "truncates the pull": (
        neuron_bench,
        neuron,
        "round_off(current, formats.PULL_DROPPED_BITS)",
        "current.shift_right(formats.PULL_DROPPED_BITS)",
    ),
    "wraps the sigmoid's input": (line_bench, line, "saturate(u, lattice.SIGMOID_INPUT)", "u[:6]"),
    "biases a bond by only one end": (stage_bench, stage, "near.sampled | far.sampled", "near.sampled"),
    "ignores a full FIFO": (chain_bench, chain, " & room & ", " & "),
    "joins a row's end to the next": (chain_bench, chain, " & ~head.first_column", ""),
    "misses the bottom edge": (upsampler_bench, upsampler, " | (raster.odd_row & raster.last_row))", ")"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bench_notices_gateware_that(fault, tmp_path):
    bench, *change = FAULTS[fault]
    with pytest.raises(BenchError, match=r"expected|stopped after"):
        bench(mutant(*change), tmp_path)
