"""What the stereo network finds, through the API on the model, and the memo's own network in floats."""

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision_sim import pairs
from earlyvision_sim.reference.lines import Constants
from earlyvision_sim.reference.stereo import StereoNetwork


@pytest.mark.parametrize("disparities", [16, 128])
@pytest.mark.parametrize("seed", range(2))
def test_it_solves_random_dots(seed, disparities):
    scene = pairs.random_dots(seed=seed)
    assert (
        scene.percent_wrong(earlyvision.stereo(scene.left, scene.right, disparities=disparities).disparity)
        <= 1
    )


def test_the_ground_beside_the_square_is_occluded():
    scene = pairs.random_dots(96, ground=2, square=12)
    occluded = earlyvision.stereo(scene.left, scene.right, disparities=16).occluded
    hidden = np.zeros_like(occluded)
    hidden[24:72, 14:24] = hidden[:, :2] = True
    assert occluded[hidden].mean() > 0.75 and occluded[~hidden].mean() < 0.02


@pytest.mark.parametrize("gain", [1, 0.7])
def test_a_real_scene_at_any_exposure(gain):
    scene = pairs.motorcycle()
    result = earlyvision.stereo(scene.left, np.rint(gain * scene.right).astype(np.uint8), disparities=64)
    assert scene.percent_wrong(result.disparity) < 9


@pytest.mark.parametrize("shift", [3.3, 100.6, 126.5])
def test_disparities_have_fractions_up_to_the_last(shift):
    texture = (
        128 + 300 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40, 360)), 1.5)
    ).clip(0, 255)
    right = ndimage.shift(texture, (0, -shift), mode="wrap").clip(0, 255)
    found = earlyvision.stereo(texture, right).disparity[:, 140:340]
    errors = np.abs(found - shift)
    assert abs(found.mean() - shift) < 0.2
    assert np.mean(errors > 1) < 0.005
    # Whole disparities would be 0.3 or more from each shift.
    assert np.median(errors) < 0.15 and errors[errors <= 1].mean() < 0.25


def test_a_swapped_pair_is_noticed(caplog):
    scene = pairs.motorcycle()
    earlyvision.stereo(scene.right[200:300], scene.left[200:300], disparities=64)
    assert "swapped" in caplog.text


def test_flat_pictures_give_no_disparity():
    assert not earlyvision.stereo(np.zeros((5, 9)), np.zeros((5, 9))).disparity.any()


MEMO = Constants(data_cost=10, line_cost=2, gain_cost=1, sharpness=2)


def settled(scene, steps):
    network = StereoNetwork(scene.left / 255, scene.right / 255, MEMO)
    for _ in range(steps):
        network.step()
    return network


def test_the_memos_network_solves_a_sine_wave_and_not_random_dots():
    wave = np.tile(np.rint(128 + 127 * np.sin(np.arange(48) / 2.5)).astype(np.uint8), (48, 1))
    waves, dots = pairs.displaced_square(wave, wave, 0, 3), pairs.random_dots(48, 0, 3)
    middle = np.s_[16:32, 16:32]
    assert np.mean(np.abs(settled(waves, 2000).f[middle] - 3) < 1) > 0.9
    assert np.mean(np.abs(settled(dots, 2000).f[middle] - 3) < 1) < 0.2
    assert np.all(np.abs(earlyvision.stereo(dots.left, dots.right, disparities=8).disparity[middle] - 3) < 1)


def test_the_memos_network_follows_the_gradient_of_its_energy():
    network = settled(pairs.random_dots(12, 1, 2), 0)
    network.f += np.random.default_rng(0).uniform(0.1, 0.9, network.f.shape)
    force, before = network.force(network.lines), network.energy()
    network.f += 1e-7 * force
    assert (network.energy() - before) / 1e-7 == pytest.approx(-2 * np.sum(force**2), rel=1e-3)
