import pytest

from earlyvision_hdl.lib.streams import SkidBuffer
from earlyvision_sim.benches.harness.launch import run_bench


@pytest.mark.parametrize("waves", ["0", "1"])
def test_a_bench_records_waveforms_only_on_request(waves, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVES", waves)
    run_bench(SkidBuffer(8), "lib.streams", tmp_path, latency=SkidBuffer.latency, capacity=2)
    recording = tmp_path / "top.fst"
    if waves == "1":
        assert recording.stat().st_size > 1000
    else:
        assert not recording.exists()
