"""The matrix engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.matrix import array, engine, lane, neuron
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.launch import BenchError
from earlyvision_sim.benches.harness.mutants import mutant
from earlyvision_sim.model.matrix.stimulus import random_job


def bench(lanes, folder, jobs):
    run_engine(engine.MatrixEngine, folder, Limits(lanes, line_width=12, memory_words=4096), jobs)


@pytest.mark.parametrize("lanes", [1, 4])
def test_every_lane_count_gives_the_models_bits(lanes, tmp_path):
    shapes = {0: (7, 7), 1: (5, 5), 2: (12, 3), 4: (2, 12), 6: (1, 1)}
    bench(lanes, tmp_path, [random_job(seed, *shape) for seed, shape in shapes.items()])


FAULTS = {
    "truncates a step": (
        lane,
        "Lane",
        "round_off(product, formats.UPDATE_DROPPED_BITS)",
        "product.shift_right(formats.UPDATE_DROPPED_BITS)",
    ),
    "wraps the sigmoid's input": (
        neuron,
        "Neuron",
        "saturate(self.sigmoid_input, formats.SIGMOID_INPUT)",
        "self.sigmoid_input[:22]",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_bench_notices_gateware_that(fault, tmp_path, monkeypatch):
    module, name, *change = FAULTS[fault]
    monkeypatch.setattr(array, name, getattr(mutant(module, *change), name))
    with pytest.raises(BenchError, match="expected"):
        bench(2, tmp_path, [random_job(0, 4, 4), random_job(6, 1, 1)])
