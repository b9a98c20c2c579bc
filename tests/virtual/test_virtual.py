"""A ULX3S with few stages: enough that Verilator shares their code, as it does in the largest image."""

import json
import os
import select
import subprocess
import sys

import numpy as np
import pytest

from earlyvision.cli import main
from earlyvision.devices.opening import open_device
from earlyvision_firmware.images import Image, find_image
from earlyvision_hdl.spec.errors import DeviceError, MissingToolError
from earlyvision_sim import model
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import serve, serve_image
from earlyvision_sim.virtual.compiler import compile_board

IMAGE = find_image("ulx3s-85f", "surface", stages=10, line_width=64)
JOB = random_job(1, 21, 37, steps=13)


def run(path):
    with open_device(path, engine="surface") as device:
        done, expected = device.run(JOB), model.run(JOB)
    np.testing.assert_array_equal(done.result.surface, expected.surface)
    np.testing.assert_array_equal(done.result.lines, expected.lines)


@pytest.mark.parametrize("read_delay_ps", range(0, 25_000, 2300))
def test_the_read_capture_is_found_at_any_delay(read_delay_ps):
    with serve_image(IMAGE, read_delay_ps=read_delay_ps) as path:
        run(path)


def test_the_host_hears_when_no_capture_works():
    with (
        serve_image(IMAGE, read_delay_ps=100_000) as path,
        pytest.raises(DeviceError, match="fault in its memory"),
    ):
        run(path)


def read_capture(capfd, code, **board):
    """The self-test's check of it: as JSON, and as text."""
    with serve_image(IMAGE, **board) as path:
        assert main(["selftest", "--device", path, "--json"]) == code
        checks = json.loads(capfd.readouterr().out)["checks"]
        assert main(["selftest", "--device", path]) == code
    [check] = [check for check in checks if check["name"] == "read capture"]
    [line] = [line for line in capfd.readouterr().out.splitlines() if "memory: read capture" in line]
    assert check["passed"] == (code == 0) == (check is not checks[-1])
    return check["figures"], line


def test_selftest_reports_the_margin(capfd):
    figures, line = read_capture(capfd, 0, read_delay_ps=2450)
    assert 2.4 <= figures["margin_ns"] <= 3.55  # half of the chip's window
    assert figures["dead_lines"] == []
    assert f"a margin of {figures['margin_ns']:.1f} ns" in line


@pytest.mark.parametrize(
    ("board", "dead_lines", "words"),
    [
        ({"dead_mask": 0x0400}, [10], "data line DQ10 is dead"),
        ({"dead_mask": 0x8001}, [0, 15], "data lines DQ0, DQ15 are dead"),
        ({"read_delay_ps": 100_000}, list(range(16)), "no data line works"),
        ({"read_delay_ps": 44_000}, [], "too few settings"),
    ],
)
def test_selftest_names_the_cause_of_a_fault(capfd, board, dead_lines, words):
    figures, line = read_capture(capfd, 3, **board)
    assert (figures["dead_lines"], figures["margin_ns"]) == (dead_lines, 0)
    assert line.startswith("FAILED") and words in line


def test_a_broken_sdram_rule_stops_the_board_and_is_named(monkeypatch):
    program = compile_board(IMAGE)
    monkeypatch.setattr("earlyvision_sim.virtual.server.compile_board", lambda *_: program)
    overclocked = find_image("ulx3s-85f", "surface", clock_hz=125_000_000)
    with pytest.raises(DeviceError, match=r"stopped: SDRAM.*power-up"), serve_image(overclocked) as path:
        run(path)


def test_a_cache_hit_elaborates_nothing(monkeypatch):
    program = compile_board(IMAGE)
    monkeypatch.setattr(Image, "system", lambda _: pytest.fail("elaborated again"))
    assert compile_board(IMAGE) == program


def test_the_board_dies_with_its_parent():
    script = (
        "import time; from earlyvision_sim.virtual import serve\n"
        "with serve('icebreaker', 'surface') as path: print(path, flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as parent:
        port = os.open(parent.stdout.readline().strip(), os.O_RDWR | os.O_NOCTTY)
        parent.kill()
    # The terminal hangs up when the board's end closes, and only the board holds that end.
    assert select.select([port], [], [], 30)[0]
    assert not os.read(port, 1)
    os.close(port)


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingToolError, match="verilator"), serve("icebreaker", "surface"):
        pass
