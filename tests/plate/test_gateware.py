"""The plate engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.plate import engine, stage
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.launch import BenchError
from earlyvision_sim.benches.harness.mutants import mutant
from earlyvision_sim.model.plate.stimulus import random_job


def bench(stages, folder, jobs):
    run_engine(engine.PlateEngine, folder, Limits(stages, line_width=8, memory_words=4096), jobs, cut=(2, 45))


@pytest.mark.parametrize("stages", [1, 2])
def test_every_stage_count_gives_the_models_bits(stages, tmp_path):
    bench(stages, tmp_path, [random_job(0, 4, 8), random_job(1, 5, 3, steps=2), random_job(2, 1, 1, steps=1)])


FAULTS = {
    "takes help from over the edge": ("Mux(exists, ", "Mux(1, "),
    "draws one number for all four bonds": ("Const(side, 2)", "Const(0, 2)"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_bench_notices_gateware_that(fault, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "Stage", mutant(stage, *FAULTS[fault]).Stage)
    with pytest.raises(BenchError, match="expected"):
        bench(1, tmp_path, [random_job(2, 4, 5), random_job(2, 1, 1, steps=1)])
