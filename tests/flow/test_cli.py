"""`earlyvision flow`, with OpenCV as the reader of its files."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import earlyvision
from earlyvision.cli import main
from earlyvision_sim import motions

SCENE = motions.moving_square(2, -1, size=64, side=28)
FRAMES = SCENE.frames[:, 4:]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in zip(("a.png", "b.png"), FRAMES, strict=True):
        cv2.imwrite(name, frame)


def command(line):
    return main(line.split())


def test_every_format_holds_what_the_function_returns():
    expected = earlyvision.flow(*FRAMES, lines=True)
    assert command("flow a.png b.png -o o.FLO --lines l.png --segments s.png --plot p.png") == 0
    assert command("flow a.png b.png -o o.npy") == command("flow a.png b.png -o o.png") == 0
    np.testing.assert_array_equal(cv2.readOpticalFlow("o.FLO"), expected.flow, strict=True)
    np.testing.assert_array_equal(np.load("o.npy"), expected.flow, strict=True)
    known, v, u = cv2.split(cv2.imread("o.png", cv2.IMREAD_UNCHANGED))
    assert known.all() and np.abs((np.dstack([u, v]) - 2.0**15) / 64 - expected.flow).max() <= 1 / 128
    np.testing.assert_array_equal(cv2.imread("l.png", cv2.IMREAD_UNCHANGED) > 0, expected.lines)
    np.testing.assert_array_equal(cv2.imread("s.png", cv2.IMREAD_UNCHANGED), expected.segments)
    assert cv2.imread("p.png").shape[0] > 1000


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.png short.png -o o.flo", "64x60 and the second frame is 64x20"),
        ("a.png absent.png -o o.flo", "no such file"),
        ("a.png b.png -o o.jpg", ".flo, .png, .npy"),
        ("a.png b.png -o b.png", "also an input"),
        ("a.png b.png -o o.flo --device virtual --board icebreaker", "does not fit the icebreaker"),
    ],
)
def test_bad_input_is_refused(capfd, words, cause):
    cv2.imwrite("short.png", FRAMES[0, :20])
    assert command(f"flow {words}") == 2
    assert cause in capfd.readouterr().err
    assert not list(Path().glob("o.*"))


def test_the_virtual_board_gives_the_files_of_the_model(capfd):
    assert command("flow a.png b.png -o model.flo --lines model.png --effort quick") == 0
    assert (
        command("flow a.png b.png -o board.flo --lines board.png --effort quick --device virtual --json") == 0
    )
    assert json.loads(capfd.readouterr().out)["cycles"] > 2 * FRAMES.size
    for suffix in ("flo", "png"):
        assert Path(f"board.{suffix}").read_bytes() == Path(f"model.{suffix}").read_bytes()


def test_the_image_passes_its_self_test():
    assert command("selftest --engine flow -q") == 0
