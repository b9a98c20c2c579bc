"""`earlyvision score`, and `--truth` on a run."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import earlyvision
from earlyvision.cli import main
from earlyvision.files.encode import encode
from earlyvision_sim.motions import moving_square
from earlyvision_sim.pairs import random_dots

TRUTH = np.array([[10, 10, 100, 100], [10, 0, 20, 20]], np.float32)
RESULT = np.array([[10.5, 12, 104, 106], [0, 55, 20, 20]], np.float32)
MISSES = np.array([0.5, 2, 4, 6, 10, 0, 0])
FIGURES = {"mean": MISSES.mean(), "rms": np.sqrt(np.mean(MISSES**2)), "bad": 400 / 7, "outliers": 200 / 7}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, values in (("result", RESULT), ("truth", TRUTH)):
        cv2.imwrite(f"{name}.pfm", values)
        cv2.imwrite(f"{name}.png", (256 * values).astype(np.uint16))
        cv2.imwrite(f"{name}-counts.pfm", 256 * values)
        cv2.imwrite(f"{name}-mm.png", (100 * values).astype(np.uint16))
        flow = np.dstack([0.6 * values, -0.8 * values])
        cv2.writeOpticalFlow(f"{name}.flo", np.where((TRUTH > 0)[..., None], flow, np.float32(1e10)))
        kitti = np.dstack([TRUTH > 0, np.rint(64 * flow[..., ::-1]) + 2**15])  # OpenCV's order is BGR
        cv2.imwrite(f"{name}-flow.png", kitti.astype(np.uint16))


def printed(line, capfd):
    assert main([*line.split(), "--json", "-q"]) == 0
    figures = json.loads(capfd.readouterr().out)
    return {name: figures[name] for name in FIGURES}


@pytest.mark.parametrize(
    "files",
    [
        "result.pfm truth.pfm",
        "result.png truth.png",
        "result.pfm truth.png",
        "result.png truth.pfm",
        "result-counts.pfm truth.png",
        "result-mm.png truth-mm.png --scale 100",
        "result.flo truth.flo",
        "result.flo truth-flow.png",
        "result-flow.png truth.flo",
    ],
)
def test_every_format_gives_the_same_figures(files, capfd):
    assert printed(f"score {files}", capfd) == pytest.approx(FIGURES, abs=0.005 if "flow" in files else 1e-5)


def test_the_python_call_takes_no_answer_for_zero():
    found = earlyvision.score(np.where(RESULT, RESULT, np.nan), np.where(TRUTH, TRUTH, np.inf))
    assert {name: getattr(found, name) for name in FIGURES} == pytest.approx(FIGURES)
    np.testing.assert_array_equal(found.errors, [[0.5, 2, 4, 6], [10, np.nan, 0, 0]])


def test_the_picture_shows_each_error_in_its_place(plotted):
    assert main(["score", "result.pfm", "truth.pfm", "--plot", "errors.png"]) == 0
    plot = plotted("errors.png")
    expected = plot.colour_bars[0].to_rgba(np.abs(RESULT - TRUTH))
    np.testing.assert_allclose(plot.pixels("Error: mean 3.21")[TRUTH > 0], expected[TRUTH > 0])


@pytest.mark.parametrize("verb", ["surface", "stereo", "flow"])
def test_a_run_scores_what_it_writes(verb, capfd):
    pair, motion = random_dots(48), moving_square(2, size=48, side=16)
    *inputs, truth = {
        "surface": [pair.truth * (pair.left > 100), pair.truth],
        "stereo": [pair.left, pair.right, pair.truth],
        "flow": [*motion.frames, motion.truth],
    }[verb]
    for name, values in (*enumerate(inputs), ("truth", truth)):
        np.save(f"{name}.npy", values)
    names = " ".join(f"{number}.npy" for number in range(len(inputs)))
    own = printed(f"{verb} {names} -o out.npy --effort quick --truth truth.npy --errors errors.png", capfd)
    assert own == printed("score out.npy truth.npy", capfd) and 0 < own["mean"] < 1
    assert Path("errors.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score result.flo truth.pfm", "the result is 4x2 flow and the truth is 4x2;"),
        ("score result.pfm short.flo", "cannot read short.flo: it is damaged"),
        ("score result.pfm empty.npy", "no known pixel"),
        ("score result.png truth.png --plot truth.png", "also an input"),
        ("score result.png truth.png --scale 0", "no scale"),
        ("surface result.png -o out.png --errors errors.png", "add --truth"),
        ("surface result.png -o truth.png --truth truth.png", "also an input"),
        ("surface result.png -o out.png --truth truth.flo", "the truth is 4x2 flow"),
        ("surface result.png result-mm.png -o out --truth truth.png", "--truth is for one frame"),
    ],
)
def test_refusals(refusal, line, cause):
    Path("short.flo").write_bytes(Path("truth.flo").read_bytes()[:-8])
    np.save("empty.npy", np.zeros_like(TRUTH))
    assert cause in refusal(line, 2)


@pytest.mark.parametrize("truth", ["declared.tif", "plain.npy --no-data -5"])
def test_a_truth_of_zero_counts_if_another_value_marks_the_unknown(truth, capfd):
    heights = np.array([[0, 0, -5, 2]], np.float32)
    Path("declared.tif").write_bytes(encode(Path("declared.tif"), heights, -5))
    np.save("plain.npy", heights)
    np.save("heights.npy", np.array([[1, 5, 9, 2]], np.float32))
    assert printed(f"score heights.npy {truth}", capfd)["mean"] == 2
    assert earlyvision.score(np.load("heights.npy"), heights, no_data=-5).mean == 2
