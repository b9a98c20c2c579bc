"""The host's measurements of a frame, against plain definitions of them."""

from itertools import islice

import numpy as np
import pytest
from scipy import ndimage

from earlyvision.networks.surface import masks, statistics
from earlyvision.networks.surface.guide import contrasts

SHAPES = [(1, 1), (1, 40), (37, 1), (5, 3), (33, 50)]


def some(shape, share=0.02):
    mask = np.random.default_rng(0).random(shape) < share
    mask[0, -1] = True
    return mask


@pytest.mark.parametrize("shape", SHAPES)
def test_masks_are_dilated_as_scipy_does_it(shape):
    mask = some(shape)
    for radius in (0, 1, 2, 5, 8, 100):
        expected = ndimage.maximum_filter(mask, 2 * radius + 1, mode="nearest")
        np.testing.assert_array_equal(masks.grow(mask, radius), expected)
    for distance in (0, 1, 2.5, np.sqrt(13), 9, 45, np.inf):
        expected = ndimage.distance_transform_edt(~mask) <= distance
        np.testing.assert_array_equal(masks.within(mask, distance), expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("side", [2, 16])
def test_tiles_at_the_edges_are_counted_too(shape, side):
    mask = some(shape, 0.3)
    rows, columns = (range(0, length, side) for length in shape)
    expected = np.array([[mask[y : y + side, x : x + side].sum() for x in columns] for y in rows])
    np.testing.assert_array_equal(masks.tile_sums(mask, side, np.uint16), expected)
    np.testing.assert_array_equal(masks.tile_sums(mask, side, bool), expected > 0)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_coarse_contrast_is_that_of_the_mean_colours(shape):
    guide = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    means = guide.astype(float)
    for north, west in islice(contrasts(guide), 7):
        np.testing.assert_array_equal(north[1:], np.abs(np.diff(means, axis=0)).max(axis=2).round())
        np.testing.assert_array_equal(west[:, 1:], np.abs(np.diff(means, axis=1)).max(axis=2).round())
        even = np.pad(means, [(0, len(north) % 2), (0, north.shape[1] % 2), (0, 0)], "edge")
        means = even.reshape(len(even) // 2, 2, -1, 2, 3).mean(axis=(1, 3))


@pytest.mark.parametrize(
    "kept", [np.s_[:], np.s_[1::2], np.s_[:, 3::10], np.s_[::2, ::2], np.s_[500:560], np.s_[:, :50]]
)
def test_a_subsample_finds_the_noise_wherever_the_samples_lie(kept):
    samples = np.zeros((720, 1280), np.uint16)
    samples[kept] = np.random.default_rng(0).normal(30_000, 200, samples.shape)[kept]
    assert statistics.noise(samples) == pytest.approx(200, rel=0.03)
