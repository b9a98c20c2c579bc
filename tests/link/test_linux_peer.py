"""The board's network stack against Linux's, in a network namespace that has nothing else in it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from earlyvision_firmware.images import find_image
from earlyvision_sim.virtual.compiler import compile_board


@pytest.mark.skipif(sys.platform != "linux", reason="the peer is Linux's own stack")
def test_linux_finds_the_board_pings_it_and_runs_a_job():
    compile_board(find_image("ulx3s-12f", "surface"))
    peer = [sys.executable, Path(__file__).with_name("linux_peer.py")]
    command = ["unshare", "--user", "--map-root-user", "--net", *peer]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"this needs user namespaces and /dev/net/tun:\n{done.stderr}"
    assert json.loads(done.stdout) == {
        "echoes": [True, True],
        "link": "ethernet",
        "damaged": 0,
        "differences": 0,
    }
