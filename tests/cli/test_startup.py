"""What a command loads."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.arange(1000, 1768, dtype=np.uint16).reshape(24, 32)).save("depth.png")


def test_the_model_needs_no_tool_and_no_heavy_import():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "earlyvision", "surface", "depth.png", "-o", "out.png"],
        env=os.environ | {"PATH": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"amaranth", "matplotlib", "cocotb", "skimage"}
    with Image.open("out.png") as image:
        assert np.asarray(image).all()
