"""The members of proxbase.losses, and the prox that Entrywise gives them."""

import copy
import pickle

import mpmath
import numpy as np
import pytest

import proxbase as pb
from proxbase import losses
from scalar_losses import LOSSES

every_loss = pytest.mark.parametrize("name", LOSSES)


def sample(name, n=2500):
    rng = np.random.default_rng(6)
    return 1.5 * rng.standard_normal(n), LOSSES[name][2](rng, n)


def test_every_loss_is_listed():
    names = {type(loss).__name__ for loss, _, _ in LOSSES.values()}
    assert names == set(losses.__all__) - {"ScalarLoss"}


@every_loss
def test_value_and_derivatives_follow_the_definition(name):
    loss, definition, _ = LOSSES[name]
    eta, y = sample(name)
    value, deriv = loss.value_and_deriv(eta, y)
    np.testing.assert_allclose(value, definition(eta, y), rtol=1e-13, atol=1e-14)
    np.testing.assert_array_equal((value, deriv), (loss(eta, y), loss.deriv(eta, y)))
    slope = (definition(eta + 1e-6, y) - definition(eta - 1e-6, y)) / 2e-6
    np.testing.assert_allclose(deriv, slope, rtol=1e-7, atol=1e-7)
    bend = (loss.deriv(eta + 1e-7, y) - loss.deriv(eta - 1e-7, y)) / 2e-7
    np.testing.assert_allclose(loss.deriv2(eta, y), bend, rtol=1e-6, atol=1e-6)


@every_loss
def test_curvature_bounds_the_second_derivative(name):
    loss = LOSSES[name][0]
    largest = loss.deriv2(*sample(name)).max()
    assert largest <= loss.curvature
    if name not in ("Poisson", "Gamma", "Tweedie", "Smoothed-ridge"):
        assert largest == pytest.approx(loss.curvature, rel=1e-3)


@every_loss
def test_numbers_and_arrays_broadcast(name):
    loss = LOSSES[name][0]
    eta, y = sample(name, 4)
    table = loss(eta[:, None], y)
    assert isinstance(loss(eta[0], y[1]), float)
    assert table[0, 1] == loss(eta[0], y[1])
    assert loss.deriv(eta.astype(np.float32), y).dtype == np.float32
    assert loss([], []).shape == (0,)
    with pytest.raises(ValueError, match="must broadcast"):
        loss(eta, y[:3])
    with pytest.raises(TypeError, match="eta must hold real numbers"):
        loss(1j, 1)


@every_loss
def test_nan_stays_nan_and_infinity_is_no_error(name):
    loss = LOSSES[name][0]
    for method in (loss, loss.deriv, loss.deriv2):
        assert np.isnan(method([np.nan, 1], [1, np.nan])).all()
    assert (loss([-1e300, 1e300], 1) >= 0).all()
    assert loss(-np.inf, 1) == np.inf


@every_loss
def test_copies_and_repr_give_the_same_loss(name):
    loss = LOSSES[name][0]
    twins = [pickle.loads(pickle.dumps(loss)), copy.deepcopy(loss), eval(repr(loss), vars(pb))]
    for twin in twins:
        assert type(twin) is type(loss)
        assert twin(0.3, 1) == loss(0.3, 1)


@pytest.mark.parametrize("y", [0, 1])
def test_logistic_keeps_its_digits_at_large_margins(y):
    eta = np.concatenate([sign * np.geomspace(1e-9, 700, 150) for sign in (-1, 1)])
    with mpmath.workdps(400):
        odds = [mpmath.exp(v) for v in eta]
        value = [
            float(mpmath.log(1 + e) - y * mpmath.mpf(v)) for e, v in zip(odds, eta, strict=True)
        ]
        deriv = [float(e / (1 + e) - y) for e in odds]
        deriv2 = [float(e / (1 + e) ** 2) for e in odds]
    loss = losses.Logistic()
    np.testing.assert_allclose(loss(eta, y), value, rtol=1e-15)
    np.testing.assert_allclose(loss.deriv(eta, y), deriv, rtol=1e-15)
    np.testing.assert_allclose(loss.deriv2(eta, y), deriv2, rtol=1e-15)


def test_losses_at_their_extremes():
    assert losses.Logistic()(40, 1) == pytest.approx(4.248e-18, rel=1e-3, abs=0)
    assert losses.Logistic()([np.inf, -np.inf], [1, 0]).tolist() == [0, 0]
    assert losses.Poisson()([800, np.inf, -np.inf], [3, 3, 0]).tolist() == [np.inf, np.inf, 0]
    assert losses.Huber(2)(1e200, 0) == 2e200


def test_smoothed_absolute_value_is_huber_at_any_residual():
    smoothed, huber = losses.Smoothed(pb.NormL1(0.5), 1), losses.Huber(0.5)
    eta = np.array([-1e17, -3e9, -1.3, -0.2, 0, 1e-20, 0.4, 7, 1e17])
    np.testing.assert_allclose(smoothed(eta, 0), huber(eta, 0), rtol=1e-15)
    np.testing.assert_array_equal(smoothed.deriv(eta, 0), huber.deriv(eta, 0))
    np.testing.assert_array_equal(smoothed.deriv2(eta, 0), huber.deriv2(eta, 0))


@pytest.mark.parametrize(
    "phi",
    [
        pb.HingeLoss(),
        pb.EpsInsensitiveLoss(0.4),
        pb.IndBox(-1, 0.5),
        pb.ElasticNet(0.5, 2),
        pb.Berhu(1, 0.5),
        pb.NegEntropy(),
        pb.NegLog(),
    ],
    ids=repr,
)
def test_smoothed_is_the_moreau_envelope(phi):
    loss = losses.Smoothed(phi, 0.6)
    r = np.random.default_rng(7).uniform(-3, 3, 50)
    p = phi.prox(r, 0.6)
    np.testing.assert_allclose(
        loss(r + 1, 1), [phi([v]) for v in p] + (r - p) ** 2 / 1.2, atol=1e-13
    )
    np.testing.assert_allclose(loss.deriv(r, 0), (r - p) / 0.6, atol=1e-13)
    bend = (loss.deriv(r + 1e-7, 0) - loss.deriv(r - 1e-7, 0)) / 2e-7
    np.testing.assert_allclose(loss.deriv2(r, 0), bend, atol=1e-6)


class Absolute(pb.SeparableFunction):
    is_convex = True

    def _value(self, x):
        return abs(x)

    def _prox(self, x, gamma):
        return x - np.clip(x, -gamma, gamma)


def test_a_function_of_your_own_is_smoothed_in_a_large_regression():
    rng = np.random.default_rng(7)
    X, y, beta = rng.standard_normal((60_000, 9)), rng.standard_normal(60_000), np.ones(9)
    value, gradient = pb.GLMLoss(losses.Smoothed(Absolute(), 1), y, X).value_and_gradient(beta)
    assert value == pytest.approx(pb.HuberLoss(y, X, 1)(beta), rel=1e-13)
    np.testing.assert_allclose(gradient, X.T @ np.clip(X @ beta - y, -1, 1), rtol=1e-12)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: losses.Huber(0), ValueError, "Huber: delta must be finite and positive"),
        (lambda: losses.Huber("1"), TypeError, "Huber: delta"),
        (lambda: losses.SmoothCheck(1, 1), ValueError, "SmoothCheck: tau"),
        (lambda: losses.ConvolutionCheck(0.5, -1), ValueError, "ConvolutionCheck: h"),
        (lambda: losses.ConvolutionCheck(0.5, 1, kernel="box"), ValueError, "kernel must be"),
        (lambda: losses.Smoothed(pb.NormL1(), 0), ValueError, "Smoothed: gamma"),
        (lambda: losses.Smoothed(pb.NormL2(), 1), TypeError, "separable and convex"),
        (lambda: losses.Smoothed(pb.MCP(1), 1), TypeError, "separable and convex"),
        (lambda: losses.Smoothed(pb.NormL1(1, [1, 2]), 1), ValueError, "must be numbers"),
        (lambda: losses.Logistic()(0.5, -1), ValueError, "y must be between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(build, error, message):
    with pytest.raises(error, match=message):
        build()


@pytest.mark.parametrize(
    ("loss", "y"),
    [
        (pb.losses.Squared(), 2),
        (pb.losses.Logistic(), 1),
        (pb.losses.Poisson(), 3),
        (pb.losses.Poisson(), 0),
        (pb.losses.Gamma(), 2),
        (pb.losses.Tweedie(1.5), 2),
        (pb.losses.Huber(1), 2),
        (pb.losses.SquaredHinge(), -1),
        (pb.losses.SmoothCheck(0.3, 0.01), 1),
        (pb.losses.ConvolutionCheck(0.3, 0.01), 1),
        (pb.losses.Smoothed(pb.CheckLoss(0.2), 0.1), 1),
    ],
    ids=repr,
)
def test_an_entrywise_prox_is_the_root_at_any_scale(loss, y):
    x = np.r_[
        0, np.geomspace(1e-6, 1e150, 200), -np.geomspace(1e-6, 1e150, 200), np.linspace(-9, 9, 200)
    ]
    for gamma in (1e-9, 1.0, 1e9):
        z = pb.Entrywise(loss, y).prox(x, gamma)
        margin = 1e-14 * (abs(z) + np.minimum(abs(x), 1e3) + 1)
        below, above = (at - x + gamma * loss.deriv(at, y) for at in (z - margin, z + margin))
        assert (below <= 1e-15 * abs(x)).all()
        assert (above >= -1e-15 * abs(x)).all()
