"""The stereo network on the faults of real rigs and the hard parts of real scenes."""

from functools import cache

import numpy as np
import pytest

import earlyvision
from earlyvision_sim.pairs import Layer, Pair, layered, motorcycle, photographed, texture

PAINT = 100, 480


@cache
def strip():
    return Pair(*(plane[150:300, 100:600] for plane in vars(motorcycle()).values()))


def wrong(pair, **options):
    return pair.percent_wrong(earlyvision.stereo(pair.left, pair.right, **options).disparity)


@cache
def wrong_when_clean():
    return wrong(strip(), disparities=64)


@pytest.mark.parametrize(
    ("faults", "factor"),
    [
        ({"noise": 4}, 1.4),
        ({"gain": 0.55, "offset": 10}, 1.1),
        ({"rows": (1, 0, 0)}, 1.1),
        ({"rows": (-2.5, 3, 0)}, 1.15),
        ({"noise": 3, "gain": 0.8, "rows": (0.5, -1, 0)}, 1.4),
    ],
)
def test_a_rigs_faults_cost_little(faults, factor):
    assert wrong(photographed(strip(), **faults), disparities=64) < factor * wrong_when_clean()


@pytest.mark.parametrize("noise", [1, 4])
def test_a_blank_sky_has_no_confidence_and_no_obstacles(noise):
    paint = texture(PAINT)
    paint[:50] = 210
    pair = photographed(layered([Layer(paint, 7)], 240), noise=noise)
    result, sky = earlyvision.stereo(pair.left, pair.right), np.s_[:35]
    assert np.mean(result.confidence[sky] > 0) < 0.02
    assert np.mean((result.disparity[sky] > 14) & ~result.occluded[sky]) < 0.02
    assert np.mean(result.confidence[60:, 20:]) > 0.7


@pytest.mark.parametrize("noise", [1, 3])
def test_a_wide_blank_sky_has_no_streaks(noise):
    paint = texture((120, 700))
    paint[:90] = 200
    pair = photographed(layered([Layer(paint, 4)], 640), noise=noise)
    assert np.mean(earlyvision.stereo(pair.left, pair.right).disparity[:75] > 14) < 0.01


def test_a_blank_wall_takes_the_disparity_of_its_edges():
    wall = Layer(np.full(PAINT, 220.0), 18, np.s_[20:80, 80:170])
    pair = photographed(layered([Layer(texture(PAINT), 5), wall], 240), noise=1)
    assert np.mean(np.abs(earlyvision.stereo(pair.left, pair.right).disparity[wall.place] - 18) > 1) < 0.2


def missed_on_board(paint, disparity):
    """Return which pixels of a painted board are wrong, their confidence, and what is wrong above it."""
    board = Layer(paint, disparity, np.s_[20:80, 80:190])
    pair = photographed(layered([Layer(texture(PAINT), 5), board], 240), noise=1)
    result = earlyvision.stereo(pair.left, pair.right)
    missed = np.abs(result.disparity - pair.truth) > 1
    return missed[board.place], result.confidence[board.place], missed[:15, 10:]


Y, X = np.indices(PAINT)
STRIPES = 70 * np.sin(X * 2 * np.pi / 12)


def test_faint_marks_keep_a_repeated_pattern_from_jumping_a_period():
    assert missed_on_board(STRIPES + texture(PAINT, contrast=6, seed=3), 20)[0].mean() < 0.05


@pytest.mark.parametrize(
    ("paint", "disparity"),
    [
        pytest.param(128 + STRIPES, 20, id="stripes"),
        pytest.param(128 + 15 * np.sin(X * 2 * np.pi / 16), 30, id="faint"),
        pytest.param(68.0 + 120 * ((X // 8 + Y // 8) % 2), 24, id="checks"),
        pytest.param(texture((100, 15))[Y, X % 15], 26, id="tiles"),
        pytest.param(78.0 + 100 * (X % 10 < 3), 28, id="fence"),
    ],
)
def test_a_perfectly_repeated_pattern_is_mostly_right(paint, disparity):
    missed, _, ground = missed_on_board(paint, disparity)
    assert missed.mean() < 0.15
    assert ground.mean() < 0.02


def test_perfectly_repeated_stripes_are_seldom_wrong_with_confidence():
    missed, confidence, _ = missed_on_board(128 + STRIPES, 20)
    assert np.mean(missed & (confidence > 0.5)) < 0.1


@pytest.mark.parametrize(("column", "width", "grey"), [(120, 4, 25), (151, 4, 235), (90, 6, 40)])
def test_a_thin_pole_survives(column, width, grey):
    pole = Layer(np.full(PAINT, float(grey)), 24, np.s_[:, column : column + width])
    pair = photographed(layered([Layer(texture(PAINT, seed=column), 6), pole], 240), noise=1)
    assert np.mean(np.abs(earlyvision.stereo(pair.left, pair.right).disparity[pole.place] - 24) > 1) < 0.1


@pytest.mark.parametrize(("far", "near"), [(-14, 9), (10, 230)])
def test_negative_and_large_disparities_are_found_unasked(far, near):
    board = Layer(texture(PAINT, seed=1), near, np.s_[20:80, 300:380])
    pair = layered([Layer(texture(PAINT), far), board], 440)
    found = earlyvision.stereo(pair.left, pair.right).disparity
    assert np.mean(np.abs(found[board.place] - near) > 1) < 0.05
    assert np.mean(np.abs(found[:15, 30:400] - far) > 1) < 0.01


def test_the_least_sure_pixels_hold_most_of_the_outliers():
    pair = motorcycle()
    result, known = earlyvision.stereo(pair.left, pair.right, disparities=64), np.isfinite(pair.truth)
    outliers = (np.abs(result.disparity - pair.truth) > 3)[known]
    ranked = outliers[np.argsort(result.confidence[known], kind="stable")]
    assert ranked[len(ranked) // 5 :].mean() < 0.5 * outliers.mean()
    assert (result.confidence.min(), result.confidence.max()) == (0, 1)


def test_filling_leaves_no_streaks_and_edges_follow_the_pictures():
    board = Layer(texture(PAINT, contrast=12, seed=1) + 80, 26, np.s_[20:80, 101:180])
    pair = photographed(layered([Layer(texture(PAINT, contrast=12) - 30, 4), board], 240), noise=1)
    found = earlyvision.stereo(pair.left, pair.right).disparity
    streaks = (np.abs(found[2:-2] - found[:-4]) > 2) & (np.abs(found[2:-2] - found[4:]) > 2)
    assert streaks.mean() < 0.001
    assert np.mean(np.abs(found[20:80, 79:101] - 4) > 2) < 0.05  # which only the left camera sees
    assert np.mean((found > 15) != (pair.truth > 15)) < 0.005


def test_a_sequence_finds_an_object_that_enters():
    ground, board = Layer(texture(PAINT), 4), Layer(texture(PAINT, seed=1), 150, np.s_[20:80, 180:260])
    pairs = [layered(layers, 300) for layers in ([ground], [ground, board])]
    before, after = earlyvision.stereo_sequence((pair.left, pair.right) for pair in pairs)
    assert 150 not in before.searched
    assert np.mean(np.abs(after.disparity[board.place] - 150) > 1) < 0.05
