"""Learning and applying operators, through the API on the model, beside the paper's own in floats."""

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision_sim import examples, pairs
from earlyvision_sim.reference import matrix as reference

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 5))
MATRIX = RNG.normal(size=(3, 5))


@pytest.mark.parametrize("make", [examples.smoothing, examples.interpolation, examples.lightness])
def test_it_comes_within_two_percent_of_the_pseudoinverse(make):
    taught, test = make(4096), make(4096, seed=1)
    best = test.error(test.inputs @ reference.pseudoinverse_operator(taught.inputs, taught.outputs).T)
    learned = earlyvision.learn(taught.inputs, taught.outputs)
    error = test.error(earlyvision.apply(learned.operator, test.inputs).outputs)
    assert error < 1.02 * best
    assert learned.error == pytest.approx(error, rel=0.15) and learned.error < learned.spread


def test_the_learned_operator_is_tikhonovs():
    tikhonov = reference.tikhonov_operator(np.eye(32), np.diff(np.eye(32), 2, axis=0), 5)
    inputs = np.random.default_rng(0).normal(size=(500, 32))
    np.testing.assert_allclose(
        reference.pseudoinverse_operator(inputs, inputs @ tikhonov.T), tikhonov, atol=1e-12
    )
    np.testing.assert_allclose(
        earlyvision.learn(inputs, inputs @ tikhonov.T).operator.matrix, tikhonov, atol=1e-3
    )


def test_one_example_at_a_time_gives_the_pseudoinverse():
    outputs, running = np.sin(X[:12, :2]), reference.RunningOperator(5, 2)
    for count, (y, z) in enumerate(zip(X, outputs, strict=False), 1):
        running.show(y, z)
        np.testing.assert_allclose(
            running.operator, reference.pseudoinverse_operator(X[:count], outputs[:count]), atol=1e-9
        )


@pytest.mark.parametrize(
    ("scale", "offset", "output_scale"),
    [(1e-30, 0, 1e20), (1, 1e6, 1), (np.logspace(-8, 8, 5), 0, np.array([1e-9, 1, 1e9]))],
    ids=["tiny", "offset", "mixed"],
)
def test_any_scale_works(scale, offset, output_scale):
    inputs, outputs = X * scale + offset, (X @ MATRIX.T + 2) * output_scale
    operator = earlyvision.learn(inputs, outputs, effort="quick").operator
    np.testing.assert_allclose(
        earlyvision.apply(operator, inputs).outputs / output_scale, X @ MATRIX.T + 2, atol=0.005
    )
    far = earlyvision.apply(operator, [1e5 * X[0] * scale + offset, inputs[1]]).outputs / output_scale
    np.testing.assert_allclose(far, [1e5 * X[0] @ MATRIX.T, outputs[1] / output_scale], rtol=0.01, atol=0.005)


def test_an_outlying_example_and_a_constant_column_do_no_harm():
    inputs = np.column_stack([X, np.full(len(X), 0.1)])
    inputs[7, :5] *= 30
    operator = earlyvision.learn(inputs, inputs[:, :5] @ MATRIX.T).operator
    np.testing.assert_allclose(operator.matrix, np.pad(MATRIX, ((0, 0), (0, 1))), atol=0.01)


def test_weights_that_would_saturate_get_more_room():
    inputs = np.column_stack([X[:, 0], X[:, 0] + 0.05 * X[:, 1]])
    learned = earlyvision.learn(inputs, X[:, 1])
    np.testing.assert_allclose(learned.operator.matrix, [[-20, 20]], rtol=0.02)


def test_a_polynomial_learns_what_no_linear_operator_can():
    product = X[:, 0] * X[:, 1] - X[:, 2] ** 2
    linear, quadratic = (earlyvision.learn(X, product, degree=degree) for degree in (1, 2))
    assert linear.error > 0.9 * linear.spread and quadratic.error < 0.01 * quadratic.spread
    np.testing.assert_allclose(earlyvision.apply(quadratic.operator, X[0]).outputs, product[:1], atol=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (23, 50), (12, 14, 3)])
def test_an_edge_detector_is_learned_and_applied_to_any_size(shape):
    picture = np.random.default_rng(1).uniform(0, 255, (40, 50))
    operator = earlyvision.learn_filter([(picture, ndimage.sobel(picture))], 5, effort="quick").operator
    other = np.random.default_rng(0).uniform(0, 255, shape)
    sobel = np.outer([1, 2, 1], [-1, 0, 1]).reshape(3, 3, *[1] * (len(shape) - 2))
    expected = ndimage.correlate(other, sobel, mode="nearest")
    np.testing.assert_allclose(earlyvision.apply(operator, other).outputs, expected, atol=2)


def test_a_filter_learned_on_one_part_of_a_photograph_serves_another():
    picture = pairs.motorcycle().left[..., 1].astype(float)
    taught, other = picture[:200], picture[300:]
    operator = earlyvision.learn_filter(
        [(taught, ndimage.gaussian_laplace(taught, 1))], effort="quick"
    ).operator
    expected = ndimage.gaussian_laplace(other, 1, mode="nearest")
    assert np.std(earlyvision.apply(operator, other).outputs - expected) < 0.05 * expected.std()


def test_a_plain_matrix_is_applied_in_batches():
    rows = np.random.default_rng(0).normal(size=(9000, 5))
    np.testing.assert_allclose(earlyvision.apply(MATRIX, rows), rows @ MATRIX.T, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: earlyvision.learn(X, X[1:]), "300 inputs and 299 outputs"),
        (lambda: earlyvision.learn(np.ones((9, 257)), X[:9]), "limit is 256"),
        (lambda: earlyvision.learn(X, X, degree=6), "limit of 1 to 256 terms"),
        (lambda: earlyvision.learn(X * np.nan, X), r"NaN or infinity at \[0, 0\]"),
        (lambda: earlyvision.learn(X * 1e200, X), "scale it"),
        (lambda: earlyvision.learn_filter([(X, X)], 4), "odd number"),
        (lambda: earlyvision.learn_filter([(X, X[1:])], 3), "must be the same"),
        (lambda: earlyvision.apply(MATRIX, X[:, 1:]), "takes 5 numbers a row"),
    ],
)
def test_what_cannot_be_used_is_refused(call, cause):
    with pytest.raises(earlyvision.InputError, match=cause):
        call()
