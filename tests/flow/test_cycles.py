"""The flow engine's speed. Change a count only together with the gateware or the script that moves it."""

from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.cycles import count_cycles
from earlyvision_sim.model.flow.stimulus import random_job

LIMITS = Limits(stages=2, line_width=16, memory_words=4096)


def test_a_small_frame(tmp_path):
    assert count_cycles(random_job(0, 5, 9, steps=2, levels=2, rounds=1), LIMITS, tmp_path) == 10026
