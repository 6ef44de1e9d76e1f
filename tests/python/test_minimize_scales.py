"""Data whose scales and offsets the solvers cannot see, or could mistake for convergence."""

import warnings

import numpy as np
import pytest
from scipy.sparse.linalg import aslinearoperator

import proxbase as pb
from proxbase.estimators import PenalizedRegressor

rng = np.random.default_rng(0)
X = rng.standard_normal((40, 6))
Y = X[:, 0] + X[:, 1] - X[:, 2] + rng.standard_normal(40)
FIRST = np.eye(6)[0]
TREND = pb.Precompose(pb.NormL1(2), np.diff(np.eye(6), axis=0))


class Squares(pb.Function):
    shape, is_convex = (6,), True

    def __init__(self, y, X):
        self.y, self.X = y, X

    def _value(self, x):
        return np.sum((self.X @ x - self.y) ** 2) / 2

    def _gradient(self, x):
        return self.X.T @ (self.X @ x - self.y)


HIDDEN = [Squares, lambda y, X: pb.LeastSquaresLoss(y, aslinearoperator(X))]


@pytest.mark.parametrize("hide", HIDDEN)
@pytest.mark.parametrize("scales", [1 + 1e7 * FIRST, 1 + 1e10 * FIRST, [1e12, 1, 1e6, 1, 1, 1]])
def test_hidden_scales_are_found(hide, scales):
    fit = pb.minimize(hide(Y, X * scales), pb.NormL1(2))
    assert fit.success
    assert fit.fun == pytest.approx(
        pb.minimize(pb.LeastSquaresLoss(Y, X * scales), pb.NormL1(2)).fun, 1e-6
    )


@pytest.mark.parametrize("hide", HIDDEN)
@pytest.mark.parametrize("others", [[pb.NormL2(2)], [pb.NormL1(1), pb.NormLinf(1)], [TREND]])
def test_or_else_they_give_no_false_success(hide, others):
    best = pb.minimize(pb.LeastSquaresLoss(Y, X * (1 + 1e7 * FIRST)), *others, method="primal-dual")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.ConvergenceWarning)
        fit = pb.minimize(hide(Y, X * (1 + 1e7 * FIRST)), *others, maxiter=2000)
    assert not fit.success or fit.fun <= (1 + 1e-4) * best.fun


@pytest.mark.parametrize("penalty", [TREND, pb.TotalVariation1D(2), pb.NormL1(2)])
@pytest.mark.parametrize("shift", [100, 2000, 1e5])
def test_an_offset_of_a_column_or_of_the_response_changes_nothing(penalty, shift):
    for build in (
        lambda shift: pb.CoxLoss(Y, np.ones(40), X + shift * FIRST),
        lambda shift: pb.LeastSquaresLoss(Y + 100 * shift, X, intercept=True),
    ):
        fit = pb.minimize(build(shift), penalty)
        assert fit.success
        assert fit.fun == pytest.approx(pb.minimize(build(0), penalty).fun, 1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("factor", [1, 5, 40])
def test_a_square_root_loss_is_split_in_any_units(scale, factor):
    best = pb.minimize(factor * pb.SqrtLeastSquaresLoss(Y, X, intercept=True), pb.NormL1(2))
    loss = factor * pb.SqrtLeastSquaresLoss(Y, scale * X, intercept=True)
    fit = pb.minimize(loss, pb.NormL1(scale), pb.NormL1(scale))
    assert fit.success
    assert fit.fun == pytest.approx(best.fun, 1e-4)


@pytest.mark.parametrize("seed", range(25))
def test_splitting_follows_a_curvature_that_varies(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((30, 6))
    y = np.exp((X[:, 0] - X[:, 1] + rng.standard_normal(30)) / 2)
    options = {"weights": rng.random(30), "offset": 0.3 * rng.standard_normal(30)}
    loss = pb.GLMLoss(pb.losses.Gamma(), y, X, intercept=True, **options)
    fit = pb.minimize(loss, 0.5 * TREND, maxiter=2000)
    assert fit.fun == pytest.approx(pb.minimize(loss, pb.TotalVariation1D(1)).fun, 1e-4)


@pytest.mark.parametrize(
    ("design", "gamma"),
    [(X * (1 + 1e8 * FIRST), 1), (X * (1 + 1e12 * FIRST), 1), (X + 1e6 * FIRST, 1e8)],
)
def test_the_prox_of_an_operator_with_unlike_columns(design, gamma):
    point = pb.LeastSquaresLoss(Y, aslinearoperator(design), intercept=True).prox(np.ones(7), gamma)
    exact = pb.LeastSquaresLoss(Y, design, intercept=True).prox(np.ones(7), gamma)
    np.testing.assert_allclose(point, exact, atol=1e-8 * abs(exact).max())


def test_entries_in_no_group_may_be_pinned_at_zero():
    norms = pb.GroupNormL2(0.3, 2)
    pinned = pb.Conjugate(pb.SlicedSum([(pb.Conjugate(norms), range(4))]))
    fit = pb.minimize(pb.LeastSquaresLoss(Y, X), pinned)
    assert not fit.x[4:].any()
    assert fit.fun == pytest.approx(pb.minimize(pb.LeastSquaresLoss(Y, X[:, :4]), norms).fun, 1e-6)


def test_mistakes_and_a_perfect_ranking_are_reported():
    with pytest.raises(ValueError, match="6 labels, but x has 12 entries"):
        pb.minimize(pb.MultinomialLoss(Y > 0, X), pb.GroupNormL2(1, np.arange(6) // 2))
    with pytest.raises(TypeError, match="must map a level to a function"):
        PenalizedRegressor(pb.NormL1(1)).fit(X, Y)
    with pytest.warns(pb.ConvergenceWarning, match="infimum"):
        pb.minimize(pb.CoxLoss(X[:, 0], np.ones(40), X))
