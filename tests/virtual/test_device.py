"""`--device virtual`: which image it takes, and how it fails."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from earlyvision.cli import main
from earlyvision.devices import virtual_board
from earlyvision.devices.opening import open_device
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision_firmware import cache
from earlyvision_firmware.images import engines_for, find_image, images_by_width
from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import server
from earlyvision_sim.virtual.compiler import compile_board

JOB = random_job(1, 9, 11)


class CompiledError(Exception):
    """Raised in place of compiling the image that is its argument."""


@pytest.fixture
def no_compiler(monkeypatch):
    def refuse(image, *_):
        raise CompiledError(image)

    monkeypatch.setattr(server, "compile_board", refuse)


def wide_job(width):
    return random_job(2, 3, width, steps=2, levels=1)


@pytest.mark.parametrize(
    ("width", "stages", "line_width"), [(1280, 24, 1280), (1281, 24, 2047), (3840, 11, 4095), (8191, 4, 8191)]
)
def test_the_narrowest_image_that_takes_the_frame_is_chosen(no_compiler, width, stages, line_width):
    with pytest.raises(CompiledError) as caught, open_device("virtual") as device:
        device.run(wide_job(width))
    assert caught.value.args == (find_image("ulx3s-85f", "surface", stages=stages, line_width=line_width),)


@pytest.mark.parametrize("engine", engines_for("ulx3s-85f"))
def test_an_engines_images_grow_wider(engine):
    widths = [image.limits.line_width for image in images_by_width("ulx3s-85f", engine)]
    assert widths == sorted(set(widths))


@pytest.mark.parametrize(
    ("board", "shape", "cause"),
    [
        ("icebreaker", (4, 161), "up to 160 columns"),
        ("icebreaker", (600, 160), "bytes of frame store"),
        ("ulx3s-85f", (2, 8192), "up to 8191 columns"),
    ],
)
@pytest.mark.parametrize("inputs", ["in/1.npy -o out.npy", "in -o out"])
def test_a_frame_that_no_image_takes_is_refused_before_compiling(
    no_compiler, tmp_path, monkeypatch, capfd, board, shape, cause, inputs
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    np.save("in/1.npy", np.ones(shape))
    assert main(f"surface {inputs} -q --effort quick --device virtual --board {board}".split()) == 2
    assert cause in capfd.readouterr().err


def test_wide_frames_have_the_bits_of_the_model():
    jobs = [wide_job(8192), wide_job(1920), JOB, wide_job(2048)]
    with open_device("virtual", board="ulx3s-12f") as device:
        too_wide, wide, narrow, wider_than_the_first = device.run_all(jobs)
        assert device.identity.limits.line_width == 2047
        assert compare_with_model(jobs[1], wide.result)[1] == compare_with_model(JOB, narrow.result)[1] == 0
        assert isinstance(too_wide, InputError) and isinstance(wider_than_the_first, InputError)

        assert compare_with_model(JOB, device.run(JOB).result)[1] == 0
        assert device.identity.limits.line_width == 1280


def test_a_closed_board_is_not_powered_up(no_compiler):
    with open_device("virtual", board="icebreaker") as device:
        pass
    assert device.identity.board == "icebreaker"
    with pytest.raises(DeviceError, match="has been closed"):
        device.run(JOB)


def test_a_frozen_board_fails_within_seconds_and_is_ended(monkeypatch):
    compile_board(find_image("icebreaker", "surface"))
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with pytest.raises(DeviceError, match="is frozen"), open_device("virtual", board="icebreaker") as device:
        device.run(JOB)
        os.kill(started[-1].pid, signal.SIGSTOP)
        frozen_at = time.monotonic()
        device.run(JOB)
    assert time.monotonic() - frozen_at < 2 * virtual_board.VIRTUAL_PATIENCE_SECONDS <= 10
    assert started[-1].returncode == -signal.SIGKILL


def test_a_damaged_program_is_compiled_again(no_compiler, tmp_path, monkeypatch):
    image = find_image("icebreaker", "surface")
    entry = compile_board(image).parent
    shutil.copytree(entry, tmp_path / entry.name)
    shutil.copy(entry.with_suffix(".manifest"), tmp_path)
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: tmp_path)
    monkeypatch.setattr(type(image), "system", server.compile_board)
    os.truncate(compile_board(image), 1000)
    with pytest.raises(CompiledError):
        compile_board(image)


def test_a_program_that_may_not_run_is_named(tmp_path, monkeypatch):
    (tmp_path / "Vboard").touch()
    monkeypatch.setattr(server, "compile_board", lambda *_: tmp_path / "Vboard")
    with pytest.raises(InputError, match="allows programs"), open_device("virtual") as device:
        device.run(JOB)
