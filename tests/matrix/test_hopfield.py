"""Hopfield networks, through the API on the model."""

import numpy as np
import pytest

import earlyvision
from earlyvision_sim.reference import matrix as reference


def damaged(patterns, share, seed=1):
    places = np.random.default_rng(seed).random(patterns.shape).argsort(axis=1)
    return np.where(places < round(share * patterns.shape[1]), -patterns, patterns)


@pytest.mark.parametrize(
    ("count", "length", "alike"), [(10, 256, 0.5), (10, 256, 0.25), (60, 256, 0.5), (2, 20, 0.5)]
)
def test_patterns_are_recalled_from_cues_with_a_tenth_flipped(count, length, alike):
    patterns = np.where(np.random.default_rng(0).random((count, length)) < alike, -1, 1)
    result = earlyvision.recall(patterns, damaged(patterns[:10], 0.1))
    np.testing.assert_array_equal(result, patterns[:10])
    assert result.known.tolist() == list(range(min(count, 10)))


def test_half_a_pattern_recalls_the_rest_and_its_negative_is_not_known():
    patterns = np.random.default_rng(0).choice([-1, 1], (4, 64))
    np.testing.assert_array_equal(
        earlyvision.recall(patterns, patterns[2] * (np.arange(64) < 32)), patterns[2]
    )
    assert earlyvision.recall(patterns, -patterns[2]).known.tolist() == [-1]


def asymmetric(count=24):
    rng = np.random.default_rng(0)
    symmetric, factors = np.triu(rng.normal(0, 0.3, (count, count)), 1), rng.uniform(0.2, 1, count)
    return (symmetric + symmetric.T) / factors[:, np.newaxis], factors, *rng.normal(0, 0.2, (2, count))


def test_the_lyapunov_function_of_an_asymmetric_network_falls():
    weights, factors, start, inputs = asymmetric()
    result = earlyvision.hopfield(weights, start, inputs, gain=2, time=15, looks=60)
    np.testing.assert_allclose(result.factors, factors / factors.max())
    energies = reference.lyapunov(result.history, weights, inputs, 2, result.factors)
    fall = energies[0] - energies[-1]
    assert fall > 1 and np.diff(energies).max() < 1e-5 * fall
    np.testing.assert_allclose(result.v, reference.hopfield(weights, start, inputs, 2, 15), atol=0.02)


@pytest.mark.parametrize(
    ("weights", "start", "time", "looks"),
    [
        ([[0]], [1], 1, 100),
        ([[0]], [1], 0.01, 1),
        ([[0, 7], [-7, 0]], [0.5, 0], 8, 1),
        ([[0, 2], [2, 0]], [1e-3, 0], 20, 1),
    ],
    ids=["many looks", "a moment", "a spiral", "a small start"],
)
def test_it_follows_the_equation(weights, start, time, looks):
    expected = reference.hopfield(np.array(weights), np.array(start), 0, 1, time, step=0.001)
    np.testing.assert_allclose(
        earlyvision.hopfield(weights, start, time=time, looks=looks).v, expected, atol=0.01
    )


def test_groups_that_are_not_joined_each_get_their_factors():
    weights = np.array([[0, 2, 0, 0], [1, 0, 0, 0], [0, 0, 0, -1], [0, 0, -4, 0]])
    np.testing.assert_allclose(earlyvision.hopfield(weights, np.zeros(4)).factors, [0.5, 1, 1, 0.25])


@pytest.mark.parametrize("weights", [[[2, 3], [-3, 2]], [[0, 1], [0, 0]], [[0, 1, 1], [1, 0, 1], [2, 1, 0]]])
def test_it_says_when_convergence_is_not_assured(weights, caplog):
    assert earlyvision.hopfield(weights, np.ones(len(weights))).factors is None
    assert "not sure to converge" in caplog.text


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: earlyvision.hopfield(1e4 * np.eye(2), [0, 0]), "lower the gain"),
        (lambda: earlyvision.hopfield(np.eye(2), [0, 0], time=1e9), "less time"),
        (lambda: earlyvision.hopfield(np.eye(2), [0, 0, 0]), "square matrix"),
        (lambda: earlyvision.recall([[1, 0, 1, 1]], [1, 1, 1, 1]), "row 0 of the patterns holds 0"),
        (lambda: earlyvision.recall(np.ones((3, 4)), np.ones(4)), "2 patterns at most"),
        (lambda: earlyvision.recall(np.ones(8), np.ones(4)), "one length"),
    ],
)
def test_what_cannot_be_used_is_refused(call, cause):
    with pytest.raises(earlyvision.InputError, match=cause):
        call()
