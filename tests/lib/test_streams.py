import pytest

from earlyvision_hdl.lib.streams import Fifo, SkidBuffer
from earlyvision_sim.benches.harness.launch import run_bench


@pytest.mark.parametrize("depth", [4, 11])
def test_fifo(tmp_path, depth):
    run_bench(Fifo(8, depth), "lib.streams", tmp_path, latency=Fifo.latency, capacity=depth)


def test_skid_buffer(tmp_path):
    run_bench(SkidBuffer(8), "lib.streams", tmp_path, latency=SkidBuffer.latency, capacity=2)
