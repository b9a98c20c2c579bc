"""Depth goes to the lattice's levels and comes back in its own units."""

import numpy as np
import pytest

from earlyvision import InputError
from earlyvision.networks.surface.units import Units, narrow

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
