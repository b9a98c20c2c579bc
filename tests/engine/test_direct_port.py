# amaranth: UnusedElaboratable=no
"""An engine gives the same bits on a direct port, where its channels have no FIFOs and take turns."""

import pytest

from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.surface.engine import SurfaceEngine
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.model.surface.stimulus import random_job


def test_the_surface_engine(tmp_path):
    jobs = [random_job(0, 6, 9, steps=2, levels=2), random_job(1, 3, 5, steps=1, levels=2)]
    run_engine(SurfaceEngine, tmp_path, Limits(stages=1, line_width=12, memory_words=4096), jobs, direct=True)


def test_the_flow_engine_is_refused():
    engine = FlowEngine(Limits(stages=1, line_width=16, memory_words=4096), PortParams(12, 0, direct=True))
    with pytest.raises(ValueError, match="needs a frame store with bursts"):
        engine.elaborate(None)
