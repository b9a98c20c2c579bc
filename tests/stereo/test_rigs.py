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


def test_a_blank_wall_takes_the_disparity_of_its_edges():
    wall = Layer(np.full(PAINT, 220.0), 18, np.s_[20:80, 80:170])
    pair = photographed(layered([Layer(texture(PAINT), 5), wall], 240), noise=1)
    assert np.mean(np.abs(earlyvision.stereo(pair.left, pair.right).disparity[wall.place] - 18) > 1) < 0.2


def fence(marks):
    """Return which pixels of a striped board are wrong, and their confidence."""
    paint = 70 * np.sin(np.indices(PAINT)[1] * 2 * np.pi / 12) + texture(PAINT, contrast=marks, seed=3)
    board = Layer(paint, 20, np.s_[20:80, 80:190])
    pair = photographed(layered([Layer(texture(PAINT), 5), board], 240), noise=1)
    result = earlyvision.stereo(pair.left, pair.right)
    return np.abs(result.disparity[board.place] - 20) > 1, result.confidence[board.place]


def test_faint_marks_keep_a_repeated_pattern_from_jumping_a_period():
    assert fence(marks=6)[0].mean() < 0.05


def test_a_perfectly_repeated_pattern_is_seldom_wrong_with_confidence():
    missed, confidence = fence(marks=0)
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
    ground, board = Layer(texture(PAINT), 4), Layer(texture(PAINT, seed=1), 120, np.s_[20:80, 180:260])
    pairs = [layered(layers, 300) for layers in ([ground], [ground, board])]
    before, after = earlyvision.stereo_sequence((pair.left, pair.right) for pair in pairs)
    assert 120 not in before.searched
    assert np.mean(np.abs(after.disparity[board.place] - 120) > 1) < 0.05
