"""With no option set, the surface rejects a sensor's faults and keeps what is real."""

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision.networks.surface.problem import Problem
from earlyvision_sim import scenes, views

ROWS, COLUMNS = np.mgrid[:96, :128]
efforts = pytest.mark.parametrize("effort", ["quick", "full"])
guides = pytest.mark.parametrize("guided", [False, True], ids=["alone", "guided"])


def noisy(truth, deviation=4):
    return truth + np.random.default_rng(0).normal(0, deviation, truth.shape)


def picture(near):
    return views.View.painted(np.random.default_rng(3), near * 1.0, near.astype(int)).guide


@efforts
@pytest.mark.parametrize("kind", ["depth", "disparity", "height"])
@pytest.mark.parametrize("side", [1, 2], ids=["spikes", "speckles"])
def test_spikes_and_speckles_go(side, kind, effort):
    truth = 3000.0 - 3 * ROWS
    depth = noisy(truth)
    for number, (row, column) in enumerate(np.ndindex(7, 9)):
        depth[6 + 13 * row :, 6 + 13 * column :][:side, :side] = [900, 2200, 3700, 9000][number % 4]
    result = earlyvision.surface(depth, kind=kind, effort=effort)
    assert np.abs(result.depth - truth).max() < 40


@efforts
@guides
@pytest.mark.parametrize("width", [1, 2, 3])
def test_poles_and_wires_stay(width, guided, effort):
    thin = (abs(COLUMNS - 30.25 - 0.2 * ROWS) < width / 2) & (ROWS < 60)
    thin |= (ROWS >= 75) & (75 + width > ROWS)
    truth = np.where(thin, 1100.0, 2500.0)
    result = earlyvision.surface(noisy(truth), picture(thin) if guided else None, effort=effort)
    wrong = np.abs(result.depth - truth) > 50
    assert wrong.sum() < 0.05 * thin.sum()


@efforts
def test_exact_samples_come_back(effort):
    truth = np.where((abs(ROWS - 40) < 20) & (abs(COLUMNS - 70) < 25), 1300, 2100).astype(np.uint16)
    assert np.array_equal(earlyvision.surface(truth, effort=effort).depth, truth)


@efforts
def test_mixed_pixels_join_one_side(effort):
    near = np.hypot(ROWS - 50, COLUMNS - 60) < 30
    depth = noisy(ndimage.uniform_filter(np.where(near, 1500.0, 1800.0), 3))
    result = earlyvision.surface(depth, picture(near), effort=effort)
    floating = [np.sum(abs(frame - 1650) < 120) for frame in (depth, result.depth)]
    assert floating[1] < floating[0] / 10


@efforts
@guides
def test_a_shadow_is_background(guided, effort):
    box = (abs(ROWS - 48) < 30) & (abs(COLUMNS - 70) < 25)
    shadow = np.roll(box, -5, axis=1) & ~box
    depth = np.where(shadow, np.nan, noisy(np.where(box, 1000.0, 2600.0)))
    result = earlyvision.surface(depth, picture(box) if guided else None, kind="depth", effort=effort)
    assert np.mean(np.abs(result.depth - 2600)[shadow] > 50) < (0.05 if guided else 0.35)


@efforts
def test_noise_is_smoothed_at_every_range(effort):
    truth = np.where(COLUMNS < 70, 700.0, 4500.0)
    depth = truth + noisy(0 * truth, 3e-6) * truth**2
    errors = [np.abs(frame - truth) for frame in (depth, earlyvision.surface(depth, effort=effort).depth)]
    for part in (COLUMNS < 66, COLUMNS > 73):
        assert errors[1][part].mean() < errors[0][part].mean() / 3


@efforts
def test_returns_seen_through_a_car_go(effort):
    random = np.random.default_rng(5)
    view = views.road(random)
    depth = views.lidar(random, view.truth)
    hidden = depth > 2 * view.truth
    result = earlyvision.surface(depth, view.guide, effort=effort)
    assert hidden.sum() > 100
    assert np.mean(result.depth[hidden] > 1.2 * view.truth[hidden]) < 0.25


@efforts
def test_a_scanned_road_is_flat_and_has_no_lines(effort):
    truth = 900 / (ROWS + 15.0)
    depth = np.where((ROWS % 5 == 0) & (COLUMNS % 2 == 0), noisy(truth, 0.02), np.nan)
    result = earlyvision.surface(depth, effort=effort, lines=True)
    assert np.mean(np.abs(result.depth - truth) / truth) < 0.005
    assert not result.lines.any()


@pytest.mark.parametrize("sensor", [views.patchy, views.structured_light])
def test_most_of_the_error_is_where_the_confidence_is_low(sensor):
    random = np.random.default_rng(7)
    view = views.room(random)
    result = earlyvision.surface(sensor(random, view.truth))
    errors, confidence = np.abs(result.depth - view.truth)[result.filled], result.confidence[result.filled]
    surest = np.argsort(confidence)[errors.size // 5 :]
    assert errors[surest].mean() < 0.6 * errors.mean()
    assert 0 < confidence.min() < confidence.max() <= 1


def test_the_confidence_can_be_left_out():
    depth = noisy(2000.0 + COLUMNS)
    plain, assessed = (earlyvision.surface(depth, effort="quick", confidence=each) for each in (False, True))
    assert plain.confidence is None and assessed.confidence.shape == depth.shape
    assert np.array_equal(plain.depth, assessed.depth)


@pytest.mark.parametrize("shift", [(0, 2), (-1, 0), (5, 5)])
def test_a_guide_that_is_out_of_register_does_no_harm(shift, caplog):
    caplog.set_level("INFO")
    random = np.random.default_rng(2)
    view = views.room(random)
    depth = views.time_of_flight(random, view.truth)
    alone, guided, shifted = (
        np.abs(earlyvision.surface(depth, guide, effort="quick").depth - view.truth).mean()
        for guide in (None, view.guide, np.roll(view.guide, shift, (0, 1)))
    )
    assert guided < shifted <= alone
    assert caplog.text.count("The guide is not used") == 1


def test_a_shadow_in_disparity_is_background():
    box = (abs(ROWS - 48) < 30) & (abs(COLUMNS - 70) < 25)
    shadow, truth = np.roll(box, -8, axis=1) & ~box, np.where(box, 70, 20 + 0.2 * ROWS)
    result = earlyvision.surface(np.where(shadow, np.nan, noisy(truth, 0.2)), kind="disparity")
    assert np.mean(np.abs(result.depth - truth)[shadow] < 3) > 0.9


def test_an_exact_floor_comes_back_with_no_lines():
    floor = 1 / np.interp(ROWS, [0, 95], [1 / 6000, 1 / 800])
    result = earlyvision.surface(floor, lines=True)
    assert np.abs(result.depth - floor).max() < 2 and not result.lines.any()


def test_a_stray_negative_sample_leaves_depth_as_depth(caplog):
    truth = 1 / np.interp(ROWS, [0, 95], [1 / 6000, 1 / 800])
    depth = truth + noisy(0 * truth, 2e-6) * truth**2
    depth[50, 50] = -1
    result = earlyvision.surface(depth, effort="quick")
    assert result.kind == "depth" and abs(result.depth[50, 50] - truth[50, 50]) < 30
    assert "at or under 0" in caplog.text


def test_one_frame_of_scan_lines_does_not_spoil_the_next():
    depth = noisy(np.where(abs(COLUMNS - 70) < 25, 1000.0, 2000.0))
    first, _, last = earlyvision.surface_sequence([depth, depth * (ROWS % 8 == 0), depth], effort="quick")
    assert np.abs(first.depth - last.depth).mean() < 0.5


def test_the_tip_of_a_wedge_between_two_other_surfaces_stays():
    scene = scenes.steps(48, 64)
    for seed in range(8, 12):
        depth = np.rint(scene.truth + np.random.default_rng(seed).normal(0, 5, scene.truth.shape))
        assert np.abs(earlyvision.surface(depth.astype(np.uint16)).depth - scene.truth).max() < 50


@efforts
@pytest.mark.parametrize("share", [0.05, 0.4])
def test_a_guide_that_is_out_of_register_does_no_harm_to_scattered_samples(share, effort):
    scene = scenes.steps(96, 128)
    depth = scene.measure(share=share, noise=5)
    alone, guided, shifted = (
        scene.error(earlyvision.surface(depth, guide, effort=effort, confidence=False).depth)
        for guide in (None, scene.guide, np.roll(scene.guide, 2, axis=1))
    )
    assert guided < shifted <= alone


def test_a_guide_that_is_out_of_register_does_no_harm_to_scan_lines():
    near = (abs(ROWS - 50) < 30) & (COLUMNS % 31 < 15)
    depth = np.where((ROWS % 5 == 0) & (COLUMNS % 2 == 0), noisy(np.where(near, 8000.0, 30_000.0)), np.nan)
    guides = picture(near), np.roll(picture(near), 2, axis=1)
    assert [Problem.pose(depth, each).job.levels[0].bonds is not None for each in guides] == [True, False]


@guides
def test_a_wide_hole_that_is_no_shadow_favours_neither_surface(guided):
    box = (abs(ROWS - 48) < 36) & (abs(COLUMNS - 70) < 30)
    hole, truth = (abs(ROWS - 48) < 10) & (abs(COLUMNS - 42) < 14), np.where(box, 1000.0, 2600.0)
    depth = np.where(hole, np.nan, noisy(truth))
    result = earlyvision.surface(depth, picture(box) if guided else None, kind="depth")
    assert np.mean(np.abs(result.depth - truth)[hole] > 200) < (0.02 if guided else 0.35)


@efforts
def test_a_straight_run_of_mixed_pixels_joins_one_side_without_a_guide(effort):
    truth = np.where(COLUMNS < 60, 1500.0, 1800.0)
    result = earlyvision.surface(noisy(np.where(COLUMNS == 60, 1720, truth)), kind="depth", effort=effort)
    assert np.mean(np.abs(result.depth - truth)[:, 60] > 30) < 0.1


@efforts
def test_spikes_in_depth_that_is_much_smaller_than_its_guide_go(effort):
    near = np.hypot(ROWS - 50, COLUMNS - 40) < 25
    truth = np.where(near, 1500.0, 2500.0)
    depth = noisy(truth)[2::4, 2::4]
    depth[4::8, 22::6] = [1200, 4000]
    result = earlyvision.surface(depth, picture(near), kind="depth", effort=effort)
    assert np.abs(result.depth - truth)[:, 72:].max() < 50


@efforts
def test_a_noisy_ramp_with_half_of_its_samples_stays_flat(effort):
    truth = 3000.0 - 8 * ROWS + 3 * COLUMNS
    depth = np.where(np.random.default_rng(1).random(truth.shape) < 0.45, noisy(truth), np.nan)
    result = earlyvision.surface(depth, kind="height", effort=effort, lines=True)
    assert np.abs(result.depth - truth)[8:-8, 8:-8].mean() < 2.5 and result.lines.mean() < 0.005


@efforts
@guides
def test_a_wire_with_half_of_its_samples_stays(guided, effort):
    wire, seen = ROWS % 32 == 15, np.random.default_rng(1).random(ROWS.shape) < 0.5
    truth = np.where(wire, 1100.0, 2500.0)
    depth = np.where(seen, noisy(truth), np.nan)
    result = earlyvision.surface(depth, picture(wire) if guided else None, kind="depth", effort=effort)
    assert np.mean(np.abs(result.depth - truth)[wire & seen] < 100) > 0.7


def test_holes_all_round_an_object_leave_no_pits_in_a_sloping_table():
    table, radius = 1 / np.interp(ROWS, [0, 95], [1 / 900, 1 / 500]), np.hypot(ROWS - 30, COLUMNS - 40)
    hole = (abs(ROWS - 65) < 12) & (abs(COLUMNS - 95) < 16)
    depth = np.where(radius < 10, 450, noisy(table, 1))
    result = earlyvision.surface(np.where(hole | (abs(radius - 10) < 3), np.nan, depth), kind="depth")
    assert abs(np.mean((result.depth - table)[hole])) < 5
