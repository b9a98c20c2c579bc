"""The default fill distance leaves no holes between samples, and leaves voids empty."""

import numpy as np
import pytest
from scipy import ndimage

from earlyvision.networks.surface.voids import fillable

SHAPE = 240, 320


def scattered(share, seed=0, shape=SHAPE):
    return np.random.default_rng(seed).random(shape) < share


def within(known, distance):
    return ndimage.distance_transform_edt(~known) <= distance


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.05, 0.01, 0.002, 0.0002])
def test_scattered_samples_leave_no_holes(share, seed):
    assert fillable(scattered(share, seed), None).all()


@pytest.mark.parametrize("shape", [(1, 1000), (1000, 1)])
@pytest.mark.parametrize("share", [0.05, 0.01])
def test_a_sparse_profile_has_no_holes(shape, share):
    assert fillable(scattered(share, shape=shape), None).all()


def test_a_sparse_region_beside_a_dense_one_has_no_holes():
    known = scattered(0.001)
    known[:, :160] = True
    assert fillable(known, None).all()


@pytest.mark.parametrize("share", [1, 0.25, 0.1])
def test_a_void_in_denser_data_is_filled_for_16_pixels(share):
    known = scattered(share)
    known[60:180, 100:240] = False
    known[120, 170] = True  # a speck
    assert np.array_equal(fillable(known, None), within(known, 16))


@pytest.mark.parametrize("rows", [range(200, 480, 6), range(200, 480, 45), 200 + np.cumsum(range(3, 50, 5))])
def test_scan_lines_are_joined_and_the_sky_stays_empty(rows):
    known = np.zeros((480, 320), bool)
    columns = np.arange(0, 320, 2)
    for row in rows:
        known[row + np.random.default_rng(row).integers(-1, 2, columns.size), columns] = True
    filled = fillable(known, None)
    assert filled[rows[0] : rows[-1]].all()
    assert not filled[:130].any()


def test_one_sample_reaches_16_pixels():
    known = np.zeros(SHAPE, bool)
    known[100, 100] = True
    assert np.array_equal(fillable(known, None), within(known, 16))


@pytest.mark.parametrize(("distance", "pixels"), [(0, 1), (1, 5), (1.5, 9), (np.inf, 49)])
def test_a_chosen_distance_is_a_radius(distance, pixels):
    assert fillable(np.pad([[True]], 3), distance).sum() == pixels
