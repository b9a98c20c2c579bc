"""The matrix engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.matrix import engine, lane, neuron
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.model.matrix.stimulus import random_job


def bench(lanes, folder, jobs):
    run_engine(engine.MatrixEngine, folder, Limits(lanes, line_width=12, memory_words=4096), jobs)


@pytest.mark.parametrize("lanes", [1, 4])
def test_every_lane_count_gives_the_models_bits(lanes, tmp_path):
    shapes = {0: (7, 7), 1: (5, 5), 2: (12, 3), 4: (2, 12), 6: (1, 1)}
    bench(lanes, tmp_path, [random_job(seed, *shape) for seed, shape in shapes.items()])


def short_bench(folder):
    bench(2, folder, [random_job(0, 4, 4), random_job(6, 1, 1)])


MUTANTS = [
    Mutant(
        "truncates a step",
        lane,
        "round_off(product, formats.UPDATE_DROPPED_BITS)",
        "product.shift_right(formats.UPDATE_DROPPED_BITS)",
        short_bench,
    ),
    Mutant(
        "wraps the sigmoid's input",
        neuron,
        "saturate(self.sigmoid_input, formats.SIGMOID_INPUT)",
        "self.sigmoid_input[:22]",
        short_bench,
    ),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)
