"""Failures that every verb reports alike: one line, an exit code, and no file written."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from earlyvision_sim import model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.arange(1000, 1768, dtype=np.uint16).reshape(24, 32)).save("depth.png")


def test_an_unknown_board_is_refused(refusal):
    assert "icebreaker" in refusal("surface depth.png -o out.png --device virtual --board other", 2)


@pytest.mark.parametrize("verb", ["surface depth.png -o out.png", "info"])
def test_an_absent_port_is_named(refusal, verb):
    assert "./absent-port" in refusal(f"{verb} --device ./absent-port", 3)


def test_a_silent_port_is_named(refusal):
    ends = os.openpty()
    try:
        port = os.ttyname(ends[1])
        assert port in refusal(f"surface depth.png -o out.png --device {port}", 3)
    finally:
        for end in ends:
            os.close(end)


def test_ctrl_c_leaves_no_file(refusal, monkeypatch):
    def interrupt(job):
        raise KeyboardInterrupt

    monkeypatch.setattr(model, "run", interrupt)
    assert "interrupted" in refusal("surface depth.png -o out.png", 130)


def test_output_to_a_full_disk_is_one_line():
    program = """
import errno, io, os, stat, sys
from earlyvision.cli import main
class Full(io.FileIO):
    def write(self, data):
        if stat.S_ISFIFO(os.fstat(1).st_mode):  # until the output is discarded
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data)
sys.stdout = io.TextIOWrapper(io.BufferedWriter(Full(1, "w", closefd=False)))
sys.exit(main(["info"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left on device" in done.stderr
