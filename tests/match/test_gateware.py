"""The match engine's generated Verilog, bit for bit against the model."""

import pytest

from earlyvision_hdl.match.engine import MatchEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.model.match.stimulus import random_match, random_structure


@pytest.mark.parametrize("lanes", [1, 4])
def test_every_lane_count_gives_the_models_bits(lanes, tmp_path):
    limits = Limits(lanes, line_width=8, memory_words=4096)
    jobs = [
        random_match(4, 8, 7),
        random_match(1, 5, 8),
        random_match(2, 3, 6),
        random_match(3, 5, 2),
        random_structure(0, [5, 6, 4, 8]),
        random_structure(1, [7, 7, 7, 1]),
        random_match(0, 1, 1),
    ]
    run_engine(MatchEngine, tmp_path, limits, jobs)
