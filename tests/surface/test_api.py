"""`earlyvision.surface` on the golden model."""

import pickle

import numpy as np
import pytest

import earlyvision
from earlyvision_sim.scenes import precision_and_recall, steps

SCENE = steps(48, 64)
NOISY = SCENE.measure(share=0.3, noise=5)
MILLIMETRES = np.nan_to_num(NOISY).round().astype(np.uint16)


@pytest.mark.parametrize("effort", ["quick", "full"])
@pytest.mark.parametrize("guided", [False, True], ids=["alone", "guided"])
@pytest.mark.parametrize("share", [1, 0.1], ids=["dense", "sparse"])
@pytest.mark.parametrize("seed", range(2))
def test_lines_mark_the_steps_and_not_the_texture(seed, share, guided, effort):
    scene = steps(seed=seed)
    depth = scene.measure(share=share, noise=10, seed=seed)
    result = earlyvision.surface(depth, scene.guide if guided else None, effort=effort, lines=True)
    precision, recall = precision_and_recall(result.lines, scene.edges)
    assert min(precision, recall) >= 0.9, f"precision {precision:.3f}, recall {recall:.3f}"


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-3, 0), (1e-3, -1.6), (-1e6, 0), (1e-3, 6378137)])
def test_the_error_is_below_the_noise_in_any_unit(scale, offset):
    result = earlyvision.surface(SCENE.measure(noise=10) * scale + offset)
    assert SCENE.error((result.depth - offset) / scale) < 4


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.float32, np.float64])
def test_the_result_has_the_type_and_range_of_the_samples(dtype):
    result = earlyvision.surface(MILLIMETRES.astype(dtype), effort="quick")
    assert np.asarray(result) is result.depth
    assert result.depth.dtype == dtype
    assert MILLIMETRES[MILLIMETRES > 0].min() <= result.depth.min() < result.depth.max() <= MILLIMETRES.max()
    assert np.abs(result.unrounded - result.depth).max() <= 0.5
    assert result.lines is None


@pytest.mark.parametrize("value", [np.uint8(1), np.uint16(65535), np.int16(-7), np.float32(0.1), -1e-9])
@pytest.mark.parametrize("shape", [(1, 1), (5,), (1, 7), (7, 1), (6, 9)])
def test_constant_and_one_sample_frames_come_back_exactly(value, shape):
    constant = np.full(shape, value)
    lone = np.zeros_like(constant)
    lone.flat[-1] = value
    for depth in (constant, lone):
        result = earlyvision.surface(depth, effort="quick", lines=True)
        np.testing.assert_array_equal(result.depth, constant, strict=True)
        np.testing.assert_array_equal(result.lines, np.zeros(shape, bool), strict=True)


def test_a_profile_breaks_at_its_step():
    truth = np.repeat([1.0, 2.0], 100)
    result = earlyvision.surface(truth + np.random.default_rng(0).normal(0, 0.02, 200), lines=True)
    assert np.flatnonzero(result.lines).tolist() == [100]
    assert np.abs(result.depth - truth).mean() < 0.01


@pytest.mark.parametrize("marker", [0, np.nan, np.inf])
def test_a_void_keeps_its_marker_and_has_no_lines(marker):
    depth = SCENE.measure(noise=5)
    depth[:, 30:] = marker
    result = earlyvision.surface(depth, SCENE.guide, effort="quick", lines=True)
    np.testing.assert_array_equal(result.depth[:, 47:], depth[:, 47:])
    assert (result.depth[:, :47] < 2200).all() and (result.depth[:, :47] > 1000).all()
    assert result.line_processors[..., :47].any() and not result.line_processors[..., 47:].any()
    assert (earlyvision.surface(depth, effort="quick", fill_distance="all").depth > 1000).all()


def test_masked_pixels_are_missing():
    masked = np.ma.masked_equal(np.where(MILLIMETRES, MILLIMETRES, 9999), 9999)
    with earlyvision.open_device("model", engine="surface") as device:
        first, second = (earlyvision.surface(each, device=device) for each in (masked, MILLIMETRES))
    assert np.array_equal(first, second)


def test_a_no_data_value_that_swamps_the_rest_is_named(caplog):
    earlyvision.surface(NOISY, effort="quick")
    assert not caplog.records
    earlyvision.surface(np.nan_to_num(NOISY, nan=-3e38), effort="quick")
    assert "-3e+38" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"depth": "depth.png"}, "not real numbers"),
        ({"depth": np.ones((4, 4), complex)}, "not real numbers"),
        ({"depth": np.ones((4, 4), bool)}, "not a mask"),
        ({"depth": np.ones((0, 4))}, "shape"),
        ({"depth": np.ones((2, 8, 8))}, "shape"),
        ({"depth": np.broadcast_to(1.0, (10**5, 10**5))}, "over the limit"),
        ({"guide": np.full((48, 64), np.nan)}, "the guide has"),
        ({"effort": "most"}, "quick or full"),
        ({"fill_distance": -1}, "fill distance"),
        ({"fill_distance": np.nan}, "fill distance"),
        ({"fill_distance": "far"}, "fill distance"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(earlyvision.InputError, match=cause):
        earlyvision.surface(**{"depth": MILLIMETRES} | arguments)


@pytest.mark.parametrize("guided", [False, True])
def test_depth_registered_to_a_larger_picture_is_filled_and_keeps_its_edges(guided):
    scene = steps(96, 128)
    depth = np.full(scene.truth.shape, np.nan)
    depth[::2, ::2] = scene.measure(share=1, noise=5)[::2, ::2]
    result = earlyvision.surface(depth, scene.guide if guided else None).depth
    assert np.median(np.abs(result - scene.truth)) < 1.5
    assert np.mean(np.abs(result - scene.truth) > 20) < (0.005 if guided else 0.04)


def test_scan_lines_on_a_slope_do_not_become_a_staircase():
    y, x = np.mgrid[:97, :128]
    plane = 1000 + 4.0 * y + x
    samples = (plane + np.random.default_rng(0).normal(0, 2, plane.shape)) * (y % 8 == 0)
    result = earlyvision.surface(samples, lines=True)
    assert np.abs(result.depth - plane).mean() < 2.5 and not result.lines.any()


@pytest.mark.parametrize("profile", [[1.0, 2, 3, 4, 5], [10.0, 0, 0, 0, 20, 0, 0, 0, 30], [1, 0, 0, 60000]])
def test_a_short_profile_is_not_taken_for_noise(profile):
    samples = np.array(profile)
    moves = (earlyvision.surface(samples).unrounded - samples)[samples > 0]
    assert np.abs(moves).max() < 0.02 * samples.max()


@pytest.mark.parametrize("outlier", [-9999, 65535, 1e30])
def test_a_few_outliers_do_not_cost_the_rest_their_precision(outlier):
    scene = steps(60, 80)
    clean = scene.measure(noise=10) / 1000
    spoilt, rest = clean.copy(), np.ones(clean.shape, bool)
    spoilt[5::20, 5::20], rest[5::20, 5::20] = outlier, False
    errors = [np.abs(earlyvision.surface(d).depth - scene.truth / 1000)[rest].mean() for d in (clean, spoilt)]
    assert errors[1] < 1.1 * errors[0]


def test_the_unrounded_depth_outlasts_changes_to_the_input_and_to_the_result():
    frame = np.full((8, 60), -9999, np.int16)
    frame[:, :4] = 700
    result = earlyvision.surface(frame, effort="quick", fill_distance=5)
    expected = result.depth.copy()
    frame[:] = result.depth[:] = result.filled[:] = 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).unrounded, expected)
    assert set(expected.ravel()) == {700, -9999}
