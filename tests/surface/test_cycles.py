"""The surface engine's speed. Change a count only together with the gateware or the script that moves it."""

import pytest

from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.cycles import count_cycles
from earlyvision_sim.model.surface.stimulus import random_job


@pytest.mark.parametrize(("stages", "cycles"), [(1, 18094), (2, 17915)])
def test_a_small_frame(stages, cycles, tmp_path):
    limits = Limits(stages, line_width=16, memory_words=4096)
    assert count_cycles(random_job(1, 6, 11, steps=3, levels=2), limits, tmp_path) == cycles
