"""Depth goes to the lattice's levels and comes back in its own units."""

import numpy as np
import pytest

from earlyvision import InputError
from earlyvision.networks.common.steady import Steady
from earlyvision.networks.surface.units import Curve, Units, fit_units, narrow

EVERY_LEVEL = np.arange(65536, dtype=np.uint16)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "scale"),
    [
        (np.uint8, 1, 255, 256),
        (np.int8, -128, 127, 256),
        (np.uint16, 500, 4500, 16),
        (np.uint16, 1, 32768, 2),
        (np.uint16, 1, 32769, 1),
        (np.uint16, 1, 65535, 1),
        (np.uint16, 65534, 65535, 32768),
        (np.int16, -30000, 30000, 1),
        (np.int64, 10**12, 10**12 + 1000, 64),
    ],
)
def test_integers_are_scaled_by_the_largest_power_of_two_and_return_exactly(dtype, low, high, scale):
    depth = np.arange(low, high + 1).astype(dtype)
    depth = depth[depth != 0]
    units = Units.fit(depth)
    levels = units.to_levels(depth)
    assert levels.min() >= 1
    assert int(levels.max()) - int(levels.min()) == (high - low) * scale
    assert np.array_equal(units.to_depth(levels), depth)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        (np.float32, 0.3, 8),
        (np.float32, -3e38, 3e38),
        (np.float64, -420, -3),
        (np.float64, 1e-12, 2e-12),
        (np.float64, 6378137, 6378137.5),
        (np.int32, -(2**31), 2**31 - 1),
    ],
)
def test_other_depth_is_quantised_no_coarser_than_its_range_over_65534(dtype, low, high):
    depth = np.random.default_rng(0).uniform(low, high, 5000).astype(dtype)
    units = Units.fit(depth)
    levels = units.to_levels(depth)
    assert (levels.min(), levels.max()) == (1, 65535)
    assert np.abs(units.to_depth(levels) - depth).max() <= 0.501 * (high - low) / 65534


def test_zero_nan_and_infinity_are_missing():
    depth = np.array([0.0, -0.0, np.nan, np.inf, -np.inf, 1.0, 2.0])
    assert Units.fit(depth[-2:]).to_levels(depth).tolist() == [0, 0, 0, 0, 0, 1, 65535]


@pytest.mark.parametrize(
    "samples",
    [np.uint16([1, 9]), np.int16([-3, 3]), np.float32([-1, 1]), np.float64([-1, 1]), np.float64([-2, -1])],
)
def test_every_level_lands_within_the_samples_and_off_zero(samples):
    depth = Units.fit(samples).to_depth(EVERY_LEVEL)
    for dtype in (samples.dtype, np.float32):
        narrowed = narrow(depth, dtype)
        assert narrowed.all()
        assert (narrowed.min(), narrowed.max()) == tuple(samples)


@pytest.mark.parametrize("samples", [np.float64([-1e308, 1e308]), np.uint64([1, 2**64 - 1])])
def test_depth_past_the_reach_of_floats_is_refused(samples):
    with pytest.raises(InputError, match="too large"):
        Units.fit(samples)


@pytest.mark.parametrize("curve", [Curve.NEGATED, Curve.INVERSE])
@pytest.mark.parametrize("repeats", [1, 20], ids=["computed", "looked up"])
def test_levels_rise_towards_the_sensor_and_whole_depths_return_exactly(curve, repeats):
    depth = np.tile(np.arange(500, 5701, dtype=np.uint16), (repeats, 1))
    units = fit_units(depth.ravel(), curve)
    levels = units.to_levels(depth)
    assert (np.diff(levels.astype(int)) < 0).all() and levels.min() >= 1
    np.testing.assert_array_equal(narrow(units.to_depth(levels), np.uint16), depth)
    np.testing.assert_array_equal(levels, units.to_levels(depth.astype(float)))
    assert not units.to_levels(depth, depth > 600)[depth <= 600].any()


@pytest.mark.parametrize("outliers", [[], [1], [65535], [1, 2, 9, 40, 65535]])
def test_levels_are_in_proportion_to_inverse_depth_from_the_level_of_infinity(outliers):
    depth = np.random.default_rng(0).uniform(2000, 2500, 5000)
    units = fit_units(np.append(depth, outliers), Curve.INVERSE)
    products = (units.to_levels(depth) - units.infinity_level) * depth
    assert units.inverse and np.ptp(products) <= depth.max()  # half a level either way
    assert Units.fit(depth, Curve.NEGATED).infinity_level is None


@pytest.mark.parametrize("curve", Curve)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_outliers_at_either_end_leave_the_rest_their_levels(curve, dtype):
    rest = np.linspace(800, 3000, 20000).round()
    depth = np.concatenate([[1, 2, 30], rest, [20000, 65535]]).astype(dtype)
    units = fit_units(depth, curve)
    levels = units.to_levels(depth)
    assert np.ptp(levels[3:-2]) > 65534 / 4
    np.testing.assert_array_equal(units.to_depth(levels)[3:-2].round(), rest)


def test_a_small_object_stays_clear_of_a_flat_wall():
    wall = np.random.default_rng(0).normal(4000, 1, 5000)
    levels = fit_units(np.append(wall, 500), Curve.NEGATED).to_levels(np.append(wall, 500))
    assert levels[-1] - levels[:-1].max() > 50 * levels[:-1].std()


def test_inverse_levels_hold_still_while_the_range_changes():
    steady, still = Steady(), np.linspace(1.0, 8.0, 500)
    frames = [np.append(still, nearest) for nearest in (0.95, 0.8, 0.85, 0.9, 0.75)]
    levels = [fit_units(each, Curve.INVERSE, steady).to_levels(still) for each in frames]
    assert all(np.array_equal(levels[1], each) for each in levels[2:])
