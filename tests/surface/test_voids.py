"""By default the gateware leaves no holes between samples, and leaves voids empty."""

import numpy as np
import pytest

import earlyvision
from earlyvision.networks.surface.masks import within

SHAPE = 240, 320


def scattered(share, seed=0, shape=SHAPE):
    return np.random.default_rng(seed).random(shape) < share


def fill(known, **options):
    depth = known * (1000 + np.random.default_rng(0).normal(0, 2, known.shape))
    return earlyvision.surface(depth, effort="quick", **options)


def assert_usual_reach(known):
    """Every pixel within 15 of a sample is filled, and none that is over 22 rows or columns from all."""
    filled = fill(known).filled
    assert filled[within(known, 15)].all()
    assert not filled[~within(known, 22 * 2**0.5)].any()
    assert not filled.all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.05, 0.01, 0.002, 0.0002])
def test_scattered_samples_leave_no_holes(share, seed):
    assert fill(scattered(share, seed)).filled.all()


@pytest.mark.parametrize("shape", [(1, 1000), (1000, 1)])
@pytest.mark.parametrize("share", [0.05, 0.01])
def test_a_sparse_profile_has_no_holes(shape, share):
    assert fill(scattered(share, shape=shape)).filled.all()


def test_a_sparse_region_beside_a_dense_one_has_no_holes():
    known = scattered(0.001)
    known[:, :160] = True
    assert fill(known).filled.all()


@pytest.mark.parametrize("share", [1, 0.25, 0.1])
def test_a_void_in_denser_data_stays_empty(share):
    known = scattered(share)
    known[40:200, 80:260] = False
    known[120, 170] = True  # a speck
    assert_usual_reach(known)


@pytest.mark.parametrize("rows", [range(300, 580, 6), range(300, 580, 45), 300 + np.cumsum(range(3, 50, 5))])
def test_scan_lines_are_joined_and_the_sky_stays_empty(rows):
    known = np.zeros((580, 320), bool)
    columns = np.arange(0, 320, 2)
    for row in rows:
        known[row + np.random.default_rng(row).integers(-1, 2, columns.size), columns] = True
    filled = fill(known).filled
    assert filled[rows[0] : rows[-1]].all()
    assert not filled[:200].any()


@pytest.mark.parametrize("place", [(96, 103), (103, 96)])
def test_one_sample_reaches_as_far_as_any(place):
    known = np.zeros(SHAPE, bool)
    known[place] = True
    assert_usual_reach(known)


@pytest.mark.parametrize(("distance", "pixels"), [(0, 1), (1, 5), (1.5, 9), (40, 5025), ("all", 101**2)])
def test_a_chosen_distance_is_a_radius(distance, pixels):
    result = fill(np.pad([[True]], 50), fill_distance=distance)
    assert result.filled.sum() == pixels
    assert np.array_equal(result.confidence > 0, result.filled)


def test_confidence_falls_away_from_the_samples():
    known = np.ones(SHAPE, bool)
    known[100:130, 100:200] = False
    confidence = fill(known).confidence
    assert confidence[115, 150] < 0.2 < confidence[101, 150] < confidence[known].mean()
