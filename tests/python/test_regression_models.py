"""Several classes, survival, the square-root loss, several responses and losses of one's own."""

import pickle
from functools import cache

import cvxpy as cp
import mpmath
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import GammaRegressor, LogisticRegression, TweedieRegressor

import proxbase as pb
from coupled_losses import partial_likelihood, risk_sets
from solver_problems import PENALTIES, assert_solves, data, least_value, response


def classes(eta):
    noisy = eta + np.random.default_rng(1).standard_normal(len(eta))
    return np.searchsorted(np.quantile(noisy, [0.2, 0.6]), noisy)


def survival(eta):
    rng = np.random.default_rng(2)
    return np.ceil(3 * rng.exponential(np.exp(-eta / 2))), 1 * (rng.random(len(eta)) < 0.7)


def counts(eta):
    return np.c_[response("poisson", eta), response("poisson", -eta), response("poisson", 0 * eta)]


def multinomial_model(eta, truth):
    return cp.sum(cp.log_sum_exp(eta, axis=1)) - cp.sum(cp.multiply(np.eye(3)[classes(truth)], eta))


def cox_model(eta, truth):
    time, event = survival(truth)
    sets = risk_sets(time, event, "efron")
    return sum(cp.log_sum_exp(eta[row > 0] + np.log(row[row > 0])) for row in sets) - event @ eta


# For each: the loss of a true predictor and X, its number of columns, and its cvxpy model.
MODELS = {
    "multinomial": (
        lambda t, X: pb.MultinomialLoss(classes(t), X, intercept=True),
        (3,),
        multinomial_model,
    ),
    "cox": (lambda t, X: pb.CoxLoss(*survival(t), X), (), cox_model),
    "sqrt": (
        lambda t, X: 5 * pb.SqrtLeastSquaresLoss(response("squares", t), X, intercept=True),
        (),
        lambda eta, t: 5 * cp.norm2(eta - response("squares", t)),
    ),
    "counts": (
        lambda t, X: pb.PoissonLoss(counts(t), X, intercept=True),
        (3,),
        lambda eta, t: cp.sum(cp.exp(eta) - cp.multiply(counts(t), eta)),
    ),
}
CHOSEN = ["lasso", "ridge", "boxed", "groups", "norm", "two norms"]


@cache
def least(kind, model, penalty):
    (X, truth), (_, columns, loss) = data(kind), MODELS[model]
    spread = np.where(X.std(0) > 0, X.std(0), 1)
    z, intercept = cp.Variable((X.shape[1], *columns)), cp.Variable((1, *columns))
    eta = (X - X.mean(0)) / spread @ z + (model != "cox") * np.ones((len(X), 1)) @ intercept
    value, constraints = PENALTIES[penalty][1](cp.vec(np.diag(1 / spread) @ z, order="C"))
    return least_value(loss(eta, truth) + value, constraints)


def check(kind, model, penalty, hold=np.array, **options):
    X, truth = data(kind)
    loss, others = MODELS[model][0](truth, hold(X)), PENALTIES[penalty][0](X.shape[1])
    fit = pb.minimize(loss, *others, **options)
    value = loss(fit.x) + sum(term(fit.x[: X.shape[1]]) for term in others)
    assert_solves(fit, least(kind, model, penalty), value)
    return fit


@pytest.mark.parametrize("penalty", CHOSEN)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["raw", "degenerate", "wide"])
def test_minimize_finds_the_minimum(kind, model, penalty):
    fit = check(kind, model, penalty)
    if penalty in CHOSEN[:3] and (kind, model) != ("wide", "sqrt"):
        assert fit.method == "coordinate"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "options",
    [
        {"hold": sp.csr_array},
        {"hold": sp.linalg.aslinearoperator},
        {"method": "gradient"},
        {"method": "primal-dual"},
    ],
)
def test_so_do_other_layouts_and_methods(model, options):
    check("degenerate", model, "lasso", **options)


@pytest.mark.parametrize("model", MODELS)
def test_a_path_and_coordinate_descent_meet_the_optimality_conditions(model):
    X, truth = data("wide")
    loss = MODELS[model][0](truth, X)
    path = pb.minimize_path(loss, pb.NormL1, count=8, ratio=0.6 if model == "sqrt" else 0.05)
    assert path.success.all()
    assert not path.x[0, :90].any()
    for level, x in zip(path.levels, path.x, strict=True):
        g = loss.gradient(x)
        assert (
            abs(np.where(x == 0, np.maximum(abs(g) - level, 0), g + level * np.sign(x))[:90]).max()
            < 1e-4
        )
        assert abs(g[90:]).max(initial=0) < 1e-4
    descent = pb.CoordinateDescent(loss, pb.NormL1(path.levels[2]))
    descent.sweep(passes=400)
    assert descent.violations().max() < 1e-6


@pytest.mark.parametrize("hold", [np.array, sp.linalg.aslinearoperator])
def test_the_square_root_lasso_at_a_perfect_fit_is_basis_pursuit(hold):
    X, truth = data("wide")
    y, x, b = response("squares", truth), cp.Variable(90), cp.Variable()
    best = least_value(0.05 * cp.norm1(x), [X @ x + b == y])
    loss = pb.SqrtLeastSquaresLoss(y, hold(X), intercept=True)
    fit = pb.minimize(loss, pb.NormL1(0.05))
    assert_solves(fit, best, loss(fit.x) + 0.05 * abs(fit.x[:-1]).sum())
    path = pb.minimize_path(loss, pb.NormL1, [1, 0.05])
    assert path.fun[1] == pytest.approx(best, rel=1e-4)
    with pytest.warns(pb.ConvergenceWarning):
        assert not pb.minimize(loss, pb.NormL1(0.05), method="gradient", maxiter=5000).success


def test_fits_agree_with_scikit_learn():
    X, truth = data("plain")
    theirs = LogisticRegression(C=0.5, tol=1e-12, solver="newton-cg").fit(X, classes(truth))
    fit = pb.minimize(pb.MultinomialLoss(classes(truth), X, intercept=True), pb.SqrNormL2(2))
    np.testing.assert_allclose(fit.x[:-1].T, theirs.coef_, atol=1e-6)
    y = np.random.default_rng(3).gamma(2, np.exp(truth / 2))
    for loss, model in [
        (pb.losses.Gamma(), GammaRegressor()),
        (pb.losses.Tweedie(1.4), TweedieRegressor(power=1.4)),
    ]:
        model.set_params(alpha=0.1, tol=1e-12, solver="newton-cholesky").fit(X, y)
        fit = pb.minimize(pb.GLMLoss(loss, y, X, intercept=True), pb.SqrNormL2(0.1 * len(y)))
        np.testing.assert_allclose(fit.x, [*model.coef_, model.intercept_], atol=1e-6)


def test_separable_classes_and_a_perfect_ranking_have_no_minimizer():
    t = np.arange(12.0)
    for loss in (
        pb.MultinomialLoss(t // 4, t[:, None], intercept=True),
        pb.CoxLoss(t, t >= 0, t[:, None]),
    ):
        with pytest.warns(pb.ConvergenceWarning):
            assert not pb.minimize(loss).success


def test_a_confident_classification_keeps_its_digits():
    eta = np.array([[45.0, 1, -3], [1e4, 1e4 + 30, 1e4 - 2]])
    value, gradient = pb.MultinomialLoss(
        [0, 1, 2], np.eye(3)[:, :2], weights=[1, 1, 0]
    ).value_and_gradient(eta)
    with mpmath.workdps(60):
        odds = [[mpmath.exp(v - row[k]) for v in row] for k, row in enumerate(eta)]
        assert value == pytest.approx(
            float(sum(mpmath.log(sum(row)) for row in odds)), rel=1e-14, abs=0
        )
        exact = [
            [float(v / sum(row) - (c == k)) for c, v in enumerate(row)]
            for k, row in enumerate(odds)
        ]
    np.testing.assert_allclose(gradient, exact, rtol=1e-14)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("scale", [1, 80, 3000])
def test_the_partial_likelihood_takes_predictors_of_any_range(ties, scale):
    truth = data("plain")[1]
    (time, event), eta, v = survival(truth), scale * truth, np.cos(truth)
    loss = pb.CoxLoss(time, event, np.eye(len(eta)), ties=ties)
    with np.errstate(divide="ignore"):
        logs = eta + np.log(risk_sets(time, event, ties))
    chances = np.exp(logs - logs.max(1, keepdims=True))
    chances /= chances.sum(1, keepdims=True)
    assert loss(eta) == pytest.approx(partial_likelihood(eta, time, event, ties), rel=1e-13)
    np.testing.assert_allclose(loss.gradient(eta), chances.sum(0) - event, atol=1e-11)
    np.testing.assert_allclose(
        loss.hessian_vec(eta, v), chances.sum(0) * v - chances.T @ (chances @ v), atol=1e-11
    )


def test_no_rows_and_no_events():
    assert pb.CoxLoss([1, 2], [0, 0], np.eye(2)).value_and_gradient([1.0, 2])[0] == 0
    none = np.zeros((0, 2))
    for loss in (
        pb.CoxLoss([], [], none),
        pb.MultinomialLoss([], none),
        pb.SqrtLeastSquaresLoss([], none),
    ):
        value, gradient = loss.value_and_gradient(np.ones(loss.shape))
        assert value == 0
        assert not gradient.any()
        assert pb.minimize(loss, pb.NormL1()).fun == 0


def test_whole_rows_of_a_loss_of_several_responses_keep_only_their_columns():
    X, truth = data("plain")
    loss, kept = pb.LeastSquaresLoss(counts(truth), X, intercept=True), [12, 3, 7]
    part = loss.restrict((3 * np.c_[kept] + range(3)).ravel())
    assert part.f.X.shape == (len(X), 3)
    fit = pb.minimize(part, pb.GroupNormL2(1, 3))
    same = pb.LeastSquaresLoss(counts(truth), np.c_[X, np.ones(len(X))][:, kept])
    assert fit.method == "coordinate"
    np.testing.assert_allclose(fit.x, pb.minimize(same, pb.GroupNormL2(1, 3)).x.ravel(), atol=1e-9)


class LogCosh(pb.losses.ScalarLoss):
    def __init__(self, scale=1.0):
        self.scale = scale

    def _value(self, eta, y):
        return self.scale * np.logaddexp(eta - y, y - eta)

    def _deriv(self, eta, y):
        return self.scale * np.tanh(eta - y)


class CurvedLogCosh(LogCosh):
    curvature = 1.0

    def _deriv2(self, eta, y):
        return 1 - np.tanh(eta - y) ** 2


@pytest.mark.parametrize("own", [LogCosh, CurvedLogCosh])
def test_a_loss_of_your_own_is_solved_by_coordinates_and_has_a_prox(own):
    X, truth = data("raw")
    y, spread, z, b = response("squares", truth), X.std(0), cp.Variable(12), cp.Variable()
    r = (X - X.mean(0)) / spread @ z + b - y
    best = least_value(cp.sum(cp.logistic(2 * r) - r) + 2 * cp.norm1(z / spread))
    loss = pickle.loads(pickle.dumps(pb.GLMLoss(own(), y, X, intercept=True)))
    fit = pb.minimize(loss, pb.NormL1(2))
    assert fit.method == "coordinate"
    assert_solves(fit, best, own()(loss.predictor(fit.x), y).sum() + 2 * abs(fit.x[:-1]).sum())
    point = pb.Entrywise(own(), y).prox(truth, 3)
    np.testing.assert_allclose(point + 3 * np.tanh(point - y), truth, atol=1e-14)


def test_a_loss_of_your_own_is_copied_and_offers_only_what_it_defines():
    X, y = data("plain")
    own, x = LogCosh(2), np.ones(12)
    loss = pb.GLMLoss(own, y, X)
    own.scale = 5
    assert loss.loss.scale == 2
    np.testing.assert_allclose(loss.gradient(x), 2 * X.T @ np.tanh(X @ x - y), rtol=1e-12)
    assert loss.lipschitz() == np.inf
    for call in lambda: loss.hessian_vec(x, x), lambda: own.deriv2(0, 0):
        with pytest.raises(NotImplementedError, match="define _deriv2"):
            call()
    curved = pb.GLMLoss(CurvedLogCosh(), y, X)
    assert curved.lipschitz() == pytest.approx(np.linalg.norm(X, 2) ** 2, rel=1e-5)
    np.testing.assert_allclose(
        curved.hessian_vec(x, x), X.T @ (X @ x / np.cosh(X @ x - y) ** 2), rtol=1e-9
    )


class Summed(LogCosh):
    def _value(self, eta, y):
        return super()._value(eta, y).sum()


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: pb.MultinomialLoss([0, 1.5], np.eye(2)), ValueError, "y must be a class"),
        (lambda: pb.MultinomialLoss([0, -1], np.eye(2)), ValueError, "y must be a class"),
        (lambda: pb.MultinomialLoss(np.eye(2), np.eye(2)), ValueError, "y must be a vector"),
        (lambda: pb.MultinomialLoss([0, 1], np.eye(2), weights=[1, -1]), ValueError, "weights"),
        (lambda: pb.CoxLoss([1, np.nan], [1, 1], np.eye(2)), ValueError, "time must be finite"),
        (lambda: pb.CoxLoss([1, 2], [1, 2], np.eye(2)), ValueError, "event must be 0 or 1"),
        (lambda: pb.CoxLoss([1, 2], [1], np.eye(2)), ValueError, "as many rows"),
        (lambda: pb.CoxLoss([1], [1], [[1]], ties="exact"), ValueError, "'efron' or 'breslow'"),
        (lambda: pb.losses.Tweedie(2), ValueError, "power must be strictly between 1 and 2"),
        (lambda: pb.GLMLoss(pb.losses.Gamma(), [0], [[1]]), ValueError, "y must be finite and pos"),
        (lambda: pb.GLMLoss(pb.losses.ScalarLoss(), [0], [[1]]), TypeError, "define _value"),
        (lambda: pb.GLMLoss(LogCosh, [0], [[1]]), TypeError, "must be an instance"),
        (lambda: Summed()([1, 2], 0), ValueError, "_value must have the shape of eta"),
        (lambda: pb.Embedded(pb.NormL1(), [0]), TypeError, "smooth and of a known shape"),
        (lambda: pb.Embedded(pb.LogisticLoss([1], [[1]]), [0, 0]), ValueError, "occurs twice"),
        (lambda: pb.Embedded(pb.LogisticLoss([1], [[1]]), [1]), IndexError, "S"),
    ],
)
def test_bad_arguments_are_named(build, error, message):
    with pytest.raises(error, match=message):
        build()
