"""The plate engine's speed. Change a count only together with the gateware or the script that moves it."""

from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.cycles import count_cycles
from earlyvision_sim.model.plate.stimulus import random_job

LIMITS = Limits(stages=2, line_width=16, memory_words=4096)


def test_a_small_frame(tmp_path):
    assert count_cycles(random_job(1, 4, 7, steps=2), LIMITS, tmp_path) == 6351
