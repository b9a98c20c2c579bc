"""The plate engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.plate import engine, stage
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.model.plate.stimulus import random_job


def bench(stages, folder, jobs):
    run_engine(engine.PlateEngine, folder, Limits(stages, line_width=8, memory_words=4096), jobs, cut=(2, 45))


@pytest.mark.parametrize("stages", [1, 2])
def test_every_stage_count_gives_the_models_bits(stages, tmp_path):
    bench(stages, tmp_path, [random_job(0, 4, 8), random_job(1, 5, 3, steps=2), random_job(2, 1, 1, steps=1)])


def short_bench(folder):
    bench(1, folder, [random_job(2, 4, 5), random_job(2, 1, 1, steps=1)])


MUTANTS = [
    Mutant("counts a neighbour beyond the frame's edge", stage, "Mux(exists, ", "Mux(1, ", short_bench),
    Mutant("draws one number for all four bonds", stage, "Const(side, 2)", "Const(0, 2)", short_bench),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)
