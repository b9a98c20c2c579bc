"""What the host measures of a pair before the network runs, and the range that it chooses."""

import numpy as np
import pytest

from earlyvision.networks.common.frames import as_rgb_pair
from earlyvision.networks.common.steady import Steady
from earlyvision.networks.stereo.api import PICTURE_NAMES, pose
from earlyvision.networks.stereo.ranges import Request
from earlyvision.networks.stereo.survey import renewal
from earlyvision.networks.stereo.survey.pair import survey
from earlyvision_sim.pairs import Layer, Pair, layered, motorcycle, photographed, random_dots, texture

PAINT = 120, 700
INSIDE = np.s_[8:-8]


def scene(far, near=None, width=240, grain=1.5):
    board = (
        [] if near is None else [Layer(texture(PAINT, seed=1), near, np.s_[30:90, width - 100 : width - 20])]
    )
    return layered([Layer(texture(PAINT, grain=grain), far), *board], width)


def colours(pair):
    return as_rgb_pair(pair.left, pair.right, PICTURE_NAMES)


def surveyed(pair):
    return survey(colours(pair), Steady())


def searched(pair, steady=None, **options):
    job = pose(pair.left, pair.right, Request(**options), steady)
    return range(job.min_disparity, job.min_disparity + job.disparities)


@pytest.mark.parametrize("noise", [1, 3, 8])
@pytest.mark.parametrize("pair", [scene(5), scene(5.5), scene(5, grain=0.3)], ids=["whole", "half", "fine"])
def test_noise_is_measured_and_texture_is_not(pair, noise):
    assert surveyed(photographed(pair, noise=noise)).grain.noise == pytest.approx(noise, rel=0.25)


@pytest.mark.parametrize("level", [0, 16, 255])
def test_a_burnt_out_or_blanked_part_does_not_hide_the_noise(level):
    pair = photographed(scene(5), noise=4)
    pair.left[:60] = pair.right[:60] = level
    assert surveyed(pair).grain.noise == pytest.approx(4, rel=0.25)


def test_random_dots_are_speckle_and_not_noise():
    noise, speckle = surveyed(random_dots(96)).grain
    assert noise < 0.5 and speckle > 100


@pytest.mark.parametrize(("gain", "offset"), [(0.6, 0), (1.25, 0), (0.8, 25)])
def test_exposures_are_evened_out(gain, offset):
    left, right = surveyed(photographed(scene(6), gain=gain, offset=offset)).pair.astype(int)
    assert np.abs(left[:, 6:] - right[:, :-6]).mean() < 1


def test_something_bright_that_one_camera_sees_is_not_taken_for_exposure():
    pair = scene(40)
    pair.left[:, :40] = 250
    np.testing.assert_array_equal(surveyed(pair).pair, colours(pair))


@pytest.mark.parametrize("rows", [(0.4, 0, 0), (-4, 0, 0), (1, 3, 0), (-1.5, -2, 1.5)])
@pytest.mark.parametrize("width", [240, 1500])
def test_rows_are_realigned(rows, width):
    pair = layered([Layer(texture((120, width + 10), grain=2), 6)], width)
    right = surveyed(photographed(pair, rows=rows)).pair[1, ..., 0].astype(int)
    assert np.abs(right - pair.right)[INSIDE].mean() < 0.7


def test_a_good_pair_is_untouched():
    for pair in (motorcycle(), random_dots(), photographed(scene(4, 20), noise=5)):
        np.testing.assert_array_equal(surveyed(pair).pair, colours(pair))


@pytest.mark.parametrize(("far", "near"), [(0, 30), (-25, 12), (20, 220), (290, 400), (-150, -120)])
def test_the_range_covers_the_scene_with_a_margin(far, near):
    found = searched(scene(far, near, 520 if near > 0 else 400))
    assert (far == 0 or far - 3 in found) and near + 8 in found
    assert found.start == 0 or far < 0 or near > 255


@pytest.mark.parametrize("place", [np.s_[131:171, 371:411], np.s_[:, 371:377]], ids=["box", "pole"])
@pytest.mark.parametrize("near", [110, 200])
def test_the_range_reaches_an_object_too_small_for_matches_that_confirm_each_other(place, near, caplog):
    ground, paint = (texture((360, 900), seed=seed) for seed in (1, 2))
    pair = photographed(layered([Layer(ground, 8), Layer(paint + 30, near, place)], 640), noise=1)
    assert near + 8 in searched(pair) and not caplog.text


def test_a_distant_scene_just_below_zero_is_searched(caplog):
    assert -2 in searched(scene(-1.2, 20)) and not caplog.text


def test_dust_on_the_sensors_is_not_taken_for_a_negative_disparity(caplog):
    paint = texture(PAINT)
    paint[:45] = 190
    pair, dust = layered([Layer(paint, 20)], 240), texture((36, 50), contrast=1.2, seed=4).round()
    pair.left[:36, 80:130] = pair.right[:36, 120:170] = dust + 62
    assert searched(pair) == range(128)
    assert searched(pair, disparities=32) == range(32) and not caplog.text


def test_the_margins_that_one_camera_sees_are_not_matched_to_each_other(caplog):
    pair = scene(50, width=180)
    pair.right[:, -45:] = pair.left[:, :45]
    assert searched(pair) == range(128) and not caplog.text


def test_a_plain_scene_gets_the_usual_range():
    assert searched(scene(3, 25)) == range(128)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (16, 29), (25, 30), (60, 200), (1500, 30)])
@pytest.mark.parametrize("noise", [0, 2, 60])
def test_a_pair_with_nothing_to_match_gets_the_usual_range(shape, noise, caplog):
    blank = np.full(shape, 100, np.uint8)
    assert searched(photographed(Pair(blank, blank, blank), noise=noise)) == range(128)
    assert not caplog.text


@pytest.mark.parametrize("period", [8, 13.7, 40])
def test_a_repeated_pattern_does_not_mislead_the_survey(period, caplog):
    y, x = np.indices(PAINT) * 2 * np.pi / period
    pair = photographed(layered([Layer(128 + 40 * np.sin(x) + 40 * np.sin(y), 5)], 240), noise=2)
    np.testing.assert_array_equal(surveyed(pair).pair, colours(pair))
    assert searched(pair) == range(128) and not caplog.text


def fenced(near=20, columns=120, period=12, width=400):
    stripes = 128 + 60 * np.sin(np.indices(PAINT)[1] * 2 * np.pi / period)
    board = Layer(stripes, near, np.s_[20:100, width - 20 - columns : width - 20])
    return photographed(layered([Layer(texture(PAINT), 4), board], width), noise=1)


@pytest.mark.parametrize("period", [7.3, 12, 30])
@pytest.mark.parametrize("near", [20, 170])
def test_a_repeated_pattern_is_noticed_and_the_range_reaches_it(near, period, caplog):
    pair = fenced(near, period=period)
    assert surveyed(pair).repeating
    assert near + 8 in searched(pair) and not caplog.text


def test_ramps_level_edges_blank_areas_and_ordinary_scenes_do_not_repeat():
    y, x = np.indices(PAINT)
    paints = 60 + 0.6 * x.clip(max=300), 60.0 + 120 * (y // 6 % 2), np.full(PAINT, 128.0)
    plain = [photographed(layered([Layer(paint, 5)], 240), noise=n) for paint in paints for n in (0, 2)]
    assert not any(surveyed(pair).repeating for pair in (*plain, motorcycle(), random_dots(), scene(4, 20)))


def test_a_sequence_stays_repeating_until_the_pattern_is_nearly_gone():
    steady, frames = Steady(), [fenced(columns=columns, width=640) for columns in (60, 200, 60, 0)]
    assert [survey(colours(pair), steady).repeating for pair in frames] == [False, True, True, False]


def test_what_is_given_of_the_range_is_kept(caplog):
    assert searched(scene(4, 20), disparities=24) == range(24)
    assert searched(scene(-6, 9), disparities=24, min_disparity=-8) == range(-8, 16)
    found = searched(scene(40, 150, 400), min_disparity=30)
    assert found.start == 30 and 160 < found.stop < 220
    assert not caplog.text


@pytest.mark.parametrize(("far", "near"), [(4, 50), (-12, 10)])
def test_a_pair_beyond_the_given_range_is_reported_with_one_that_serves(far, near, caplog):
    searched(scene(far, near), disparities=32)
    assert f"to {near}, but 0 to 31 were searched" in caplog.text
    *_, least, _, count = caplog.text.split()
    caplog.clear()
    assert {far, near} <= {*searched(scene(far, near), disparities=int(count), min_disparity=int(least))}
    assert not caplog.text


def test_a_pair_that_no_range_holds_is_reported(caplog):
    assert len(searched(scene(5, 300, 640))) == 256
    assert "from about 5 to 300" in caplog.text and "scale the pictures down" in caplog.text


def test_negative_disparities_are_no_sign_of_a_swap_if_they_were_asked_for(caplog):
    searched(scene(-20, -8), min_disparity=-32)
    assert not caplog.text
    searched(scene(-20, -8))
    assert "swapped" in caplog.text


def test_a_sequence_holds_its_corrections_and_warns_once(caplog):
    steady, request = Steady(), Request(disparities=8)
    pairs = [photographed(scene(4, 20), noise=2, gain=0.8, rows=(1, 1, 0), seed=seed) for seed in range(4)]
    first, *others, last = (pose(it.left, it.right, request, steady) for it in [*pairs, pairs[0]])
    probe = pose(pairs[1].left, pairs[0].right, request, steady)
    np.testing.assert_array_equal(probe.pair[1], first.pair[1])
    assert len({repr(job.constants) for job in (first, *others, last)}) == 1
    assert len(caplog.records) == 1


def test_a_sequence_follows_a_near_object_at_once_and_lets_it_go_late():
    steady, empty, blank = Steady(), scene(4, width=300), Pair(*np.zeros((3, 120, 300), np.uint8))
    assert searched(empty, steady) == range(128)
    assert 130 in (wide := searched(scene(4, 120, 300), steady))
    assert searched(blank, steady) == wide
    later = [searched(empty, steady) for _ in range(32)]
    assert later[:30] == [wide] * 30 and later[-1] == range(128)


def test_a_given_range_spares_most_pairs_the_survey_until_the_light_changes(monkeypatch):
    surveys, steady, every = [], Steady(), Steady()
    monkeypatch.setattr(renewal, "survey", lambda *given: surveys.append(number) or survey(*given))
    for number, gain in enumerate([0.8] * 6 + [0.6] * 2):  # noqa: B007
        pair = photographed(scene(4, 20), noise=2, gain=gain, rows=(1, 1, 0))
        job = pose(pair.left, pair.right, Request(32), steady)
        np.testing.assert_array_equal(job.pair, pose(pair.left, pair.right, Request(), every).pair)
    assert surveys == [0, 4, 6]


def test_a_grey_pair_gives_the_job_of_its_rgb_copy():
    pair = photographed(scene(4, 20), noise=2, gain=0.8, rows=(1, 1, 0))
    rgb = colours(pair)[..., [1, 1, 1]]
    grey, colour = (pose(*each, Request()) for each in (rgb[..., 0], rgb))
    np.testing.assert_array_equal(grey.pair, colour.pair, strict=True)
    assert list(grey.writes()) == list(colour.writes()) and not (grey.pair % 4).any()
