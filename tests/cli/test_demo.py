"""`earlyvision demo`."""

import dataclasses
import json
from contextlib import contextmanager

import numpy as np
import pytest

from earlyvision.cli import main
from earlyvision.devices import opening as devices
from earlyvision_sim import scenes

SCENE = scenes.steps(24, 32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line):
    return main(line.split())


def test_the_demo_beats_interpolation_on_the_motorcycle(capfd, plotted):
    assert command("demo --all --device model --effort quick -o pictures --json") == 0
    errors = json.loads(capfd.readouterr().out)["surface"]["errors"]
    assert errors["earlyvision"] < min(errors["griddata nearest"], errors["griddata linear"])
    for network in ("flow", "stereo"):  # the true field has the same colours as the one found
        plot = plotted(f"pictures/{network}.png")
        found, truth = plot.pixels(plot.titles[1]), plot.pixels("Truth")
        assert np.median(np.abs(found - truth).max(axis=-1)) < 0.03 < truth[..., 1].std()


@pytest.mark.parametrize("flipped", [None, "surface", "confidence", "lines"])
def test_the_demo_notices_one_wrong_bit(capfd, refusal, monkeypatch, flipped):
    open_device = devices.open_device

    @contextmanager
    def open_faulty_device(*words, **options):
        with open_device(*words, **options) as device:
            run = device.run

            def faulty_run(job):
                ran = run(job)
                values = getattr(ran.result, flipped).copy()
                values.flat[100] ^= 1
                return dataclasses.replace(ran, result=dataclasses.replace(ran.result, **{flipped: values}))

            monkeypatch.setattr(device, "run", faulty_run if flipped else run)
            yield device

    monkeypatch.setattr(scenes, "motorcycle", lambda: SCENE)
    monkeypatch.setattr(devices, "open_device", open_faulty_device)
    line = "demo -q --board icebreaker --effort quick"
    if flipped:
        assert "1 of the 3,072 values" in refusal(line, 3)
    else:
        assert command(line) == 0
        assert "all 3,072 values equal" in capfd.readouterr().out
