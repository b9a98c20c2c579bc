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
    assert command("flow a.png b.png -o o.FLO --lines l.png --segments s.png --confidence c.png") == 0
    assert command("flow a.png b.png -o o.npy") == command("flow a.png b.png -o o.png") == 0
    np.testing.assert_array_equal(cv2.readOpticalFlow("o.FLO"), expected.flow, strict=True)
    np.testing.assert_array_equal(np.load("o.npy"), expected.flow, strict=True)
    known, v, u = cv2.split(cv2.imread("o.png", cv2.IMREAD_UNCHANGED))
    assert known.all() and np.abs((np.dstack([u, v]) - 2.0**15) / 64 - expected.flow).max() <= 1 / 128
    np.testing.assert_array_equal(cv2.imread("l.png", cv2.IMREAD_UNCHANGED) > 0, expected.lines)
    np.testing.assert_array_equal(cv2.imread("s.png", cv2.IMREAD_UNCHANGED), expected.segments)
    np.testing.assert_allclose(
        cv2.imread("c.png", cv2.IMREAD_UNCHANGED) / 255, expected.confidence, atol=1e-6
    )


def test_the_report_names_the_frame_after_each_cut(capfd):
    other = motions.moving_square(0, size=64, seed=1).frames[0, 4:]
    for name, frame in {"c.png": other, "d.png": other}.items():
        cv2.imwrite(name, frame)
    for words, cuts in (("a.png b.png -o o.flo", []), ("b.png c.png -o o.flo", ["c.png"])):
        assert command(f"flow {words} --effort quick --json") == 0
        assert json.loads(capfd.readouterr().out)["cuts"] == cuts
    assert command("flow a.png b.png c.png d.png -o out --effort quick --json") == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["cuts"] == ["c.png"] and "b.png and c.png: the frames do not match" in err


def test_the_plot_shows_the_frame_the_flow_its_confidence_its_lines_and_its_segments(plotted):
    assert command("flow a.png b.png -o o.flo --plot p.png") == 0
    expected, plot = earlyvision.flow(*FRAMES, lines=True), plotted("p.png")
    np.testing.assert_array_equal(plot.pixels("First frame"), np.dstack([FRAMES[0]] * 3))
    np.testing.assert_array_equal(plot.marks("Lines"), expected.lines)
    np.testing.assert_array_equal(plot.pixels("Confidence")[..., 0], expected.confidence)

    # On Middlebury's wheel the still ground is white, and (2, −1) is between magenta and red.
    colours, square = plot.pixels("Flow"), SCENE.objects[4:] == 1
    np.testing.assert_allclose(np.median(colours[~square], axis=0), (1, 1, 1), atol=0.03)
    np.testing.assert_allclose(np.median(colours[square], axis=0), (1, 0, 0.68), atol=0.06)

    count = expected.segments.max() + 1
    segments = plot.pixels(f"Segments: {count}").reshape(-1, 4)
    pairs = np.column_stack([expected.segments.ravel(), segments])
    assert len(np.unique(pairs, axis=0)) == len(np.unique(segments, axis=0)) == count > 1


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
    # The SDRAM's refreshes fall at different points of each run, which moves the count a little.
    assert json.loads(capfd.readouterr().out)["cycles"] == pytest.approx(105_700, rel=0.005)
    for suffix in ("flo", "png"):
        assert Path(f"board.{suffix}").read_bytes() == Path(f"model.{suffix}").read_bytes()


def test_the_image_passes_its_self_test():
    assert command("selftest --engine flow -q") == 0
