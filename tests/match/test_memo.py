"""The memo's own networks in floats, and the engine's model beside them."""

import numpy as np
import pytest

import earlyvision
from earlyvision_sim import dots
from earlyvision_sim.model.match import depth as match_depth
from earlyvision_sim.reference.match import Constants, MatchNetwork, deepen


def settled(first, second, steps=30_000):
    network = MatchNetwork(np.asarray(first, float), np.asarray(second, float), Constants())
    for _ in range(steps):
        network.step()
    return network.matches


def test_with_its_printed_constants_it_matches_30_dots_as_the_engine_does():
    scene = dots.wandering(30, 0.2, seed=1)
    matches = earlyvision.match(scene.first, scene.second)
    np.testing.assert_array_equal(settled(2 * scene.first, 2 * scene.second).argmax(axis=1), matches.second)


def test_a_dot_splits():
    assert settled([(0, 0)], [(-1, 0), (1, 0)], 200)[0] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("rigidity", [0, 0.5])
def test_it_follows_the_gradient_of_an_energy_that_never_rises(rigidity):
    scene = dots.wandering(8, 0.5)
    network = MatchNetwork(2 * scene.first, 2 * scene.second, Constants(rigidity=rigidity))
    energies = []
    for _ in range(2000):
        energies.append(network.energy())
        network.step()
    assert np.diff(energies).max() <= 1e-12 * energies[0] and energies[-1] < 0.99 * energies[0]

    network.u = np.random.default_rng(0).normal(-1, 0.3, network.u.shape)
    gradient, before, v = network.gradient(), network.energy(), network.matches
    network.u[2, 3] += 1e-6
    change = (network.energy() - before) / (network.matches - v)[2, 3]
    assert change == pytest.approx(gradient[2, 3], rel=1e-2)


def test_a_frame_of_the_depth_unit_is_near_the_float_one():
    tracks = dots.turning(10, 2)
    model = np.rint(2000 * np.column_stack([tracks.xy, tracks.z])[:10]).astype(np.int64)
    points = np.rint(2000 * tracks.xy[10:]).astype(np.int64)
    found, _ = match_depth.deepen(model, points, np.arange(10), key=0, sweeps=100, gain=1500)
    expected = 4096 * deepen(model / 4096, points / 4096, (model[:, 2] + 16) / 4096, 100, 1500 / 65536)
    assert np.abs(found[:, 2] - expected).max() < 0.01 * np.ptp(expected)
    assert np.abs(expected - model[:, 2]).max() > 0.05 * np.ptp(expected)
