"""The kind of a frame is found from its physics, and is held through a sequence."""

import json
import logging

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision.cli import main
from earlyvision.networks.common.steady import Steady
from earlyvision.networks.surface.kind import find_kind
from earlyvision.networks.surface.problem import Problem
from earlyvision.networks.surface.samples import find_samples
from earlyvision.networks.surface.units import Curve
from earlyvision_sim import scenes

Y, X = np.mgrid[:120, :160]
NOISE = np.random.default_rng(0).standard_normal(X.shape)
WALLS = np.where(X < 100, 600.0, 4000.0)
ROAD = 1200 / (Y + 12.0)
MOTORCYCLE = scenes.motorcycle()


def judged(frame, kind=None, steady=None):
    verdict = find_kind(find_samples(frame), kind, steady)
    return verdict.kind, verdict.curve


@pytest.mark.parametrize("window", [np.s_[:, :], np.s_[::2, ::-2], np.s_[100:, 200:], np.s_[50:450, :500]])
@pytest.mark.parametrize(("share", "noise"), [(1, 0), (1, 1), (0.05, 0.25)])
def test_a_real_scene_is_told_from_its_inverse(window, share, noise):
    disparity = MOTORCYCLE.measure(share=share, noise=noise)[window]
    assert judged(disparity) == ("disparity", Curve.LINEAR)
    assert judged(40000 / disparity) == ("depth", Curve.INVERSE)


@pytest.mark.parametrize(
    ("frame", "curve"),
    [
        (WALLS + NOISE * 3.5e-6 * WALLS**2, Curve.INVERSE),
        (WALLS + NOISE * 8, Curve.NEGATED),
        (WALLS.astype(np.uint16), Curve.NEGATED),
        (np.where(X < 100, 0.5 + 1e-4 * NOISE, 1000), Curve.INVERSE),
        (ROAD, Curve.INVERSE),
        ((ROAD + 0.02 * NOISE) * (Y % 4 == 0) * (X % 2 == 0), Curve.INVERSE),
        (scenes.steps().measure(share=0.1, noise=10), Curve.NEGATED),
        (2000 + 5 * NOISE, Curve.NEGATED),
    ],
    ids=["stereo", "time of flight", "clean", "distant", "floor", "LiDAR", "objects", "blank"],
)
def test_depth_is_inverted_unless_its_roughness_is_even(frame, curve):
    assert judged(frame) == judged(frame, "depth") == ("depth", curve)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [1, 0.2])
def test_terrain_is_height(seed, share):
    random = np.random.default_rng(seed)
    hills = sum(
        size**2 * ndimage.gaussian_filter(random.normal(size=(200, 200)), size) for size in (1, 4, 16)
    )
    assert judged((500 + hills) * (random.random(hills.shape) < share)) == ("height", Curve.LINEAR)


def test_a_value_at_or_under_zero_means_height():
    assert judged(WALLS - 601)[0] == "height"
    assert earlyvision.surface((WALLS - 600)[::8, ::8], no_data=-1, effort="quick").kind == "height"


def test_a_given_depth_loses_its_negative_samples_or_is_refused(caplog):
    frame = np.where(X == 7, -1, WALLS)[:16]
    result = earlyvision.surface(frame, kind="depth", effort="quick")
    assert result.depth[:, 7] == pytest.approx(600) and "16 samples are at or under 0" in caplog.text
    with pytest.raises(earlyvision.InputError, match="--kind height"):
        earlyvision.surface(-WALLS, kind="depth")
    with pytest.raises(earlyvision.InputError, match="no kind 'range'"):
        earlyvision.surface_sequence([WALLS], kind="range")


@pytest.mark.parametrize(("kind", "rises"), [("depth", False), ("disparity", True), ("height", True)])
@pytest.mark.parametrize("plate", [False, True])
def test_a_given_kind_says_which_way_the_levels_rise(kind, rises, plate):
    levels = Problem.pose(WALLS, kind=kind, plate=plate).job.samples
    assert (levels[0, -1] > levels[0, 0]) == rises


def test_a_sequence_keeps_its_kind_until_a_guess_meets_strong_evidence():
    steady, blank = Steady(), 2000 + 5 * NOISE
    frames = [blank, scenes.roof().truth[:8], 1 / ROAD + (X > 80), blank, ROAD]
    assert [judged(each, None, steady)[0] for each in frames] == ["depth"] * 2 + ["disparity"] * 3


def test_the_report_names_the_kind(tmp_path, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    np.save(tmp_path / "in.npy", ROAD[::2, ::4])
    words = ["surface", str(tmp_path / "in.npy"), "-o", str(tmp_path / "out.npy"), "--json", "-v"]
    for more, kind in (([], "depth"), (["--kind", "height"], "height")):
        assert not main([*words, *more, "--effort", "quick"])
        printed = capsys.readouterr()
        assert json.loads(printed.out)["kind"] == kind
        assert f"Kind: {kind}" in printed.err + caplog.text
