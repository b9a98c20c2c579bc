"""The plate engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.plate import engine, field_reader, stage
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.model.plate.stimulus import random_job


def bench(stages, folder, jobs):
    run_engine(engine.PlateEngine, folder, Limits(stages, line_width=8, memory_words=4096), jobs, cut=(2, 45))


@pytest.mark.parametrize("stages", [1, 2])
def test_every_stage_count_gives_the_models_bits(stages, tmp_path):
    jobs = [random_job(0, 4, 8), random_job(1, 5, 3, steps=2), random_job(0, 1, 1, steps=1)]
    bench(stages, tmp_path, [*jobs, random_job(2, 1, 1, steps=1)])


def short_bench(folder):
    bench(1, folder, [random_job(2, 4, 5), random_job(2, 1, 1, steps=1)])


def pyramid_bench(folder):
    bench(1, folder, [random_job(0, 4, 5, steps=2), random_job(2, 1, 1, steps=1)])


MUTANTS = [
    Mutant("finds a slope across the frame's edge", stage, "exist).all()", "exist).any()", pyramid_bench),
    Mutant("swaps the tolerances", stage, "Mux(below, ", "Mux(~below, ", pyramid_bench),
    Mutant("leans towards lower neighbours", stage, "Mux(delta < 0, ", "Mux(delta > 0, ", short_bench),
    Mutant("does not halve a slope", field_reader, "Mux(slope, (finer", "Mux(0, (finer", pyramid_bench),
    Mutant("counts a neighbour beyond the frame's edge", stage, "Mux(exists, ", "Mux(1, ", short_bench),
    Mutant("draws one number for all four bonds", stage, "Const(side, 2)", "Const(0, 2)", short_bench),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)
