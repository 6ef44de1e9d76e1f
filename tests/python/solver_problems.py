"""Losses, penalties and data for the solvers, each also written in cvxpy."""

import warnings
from functools import cache

import cvxpy as cp
import numpy as np

import proxbase as pb

GROUPS = 3


@cache
def data(kind):
    """A design, and a predictor of about unit size."""
    rng = np.random.default_rng(7)
    n, p = (20, 90) if kind == "wide" else (70, 12)
    X = rng.standard_normal((n, p)) + 0.8 * rng.standard_normal((n, 1))
    eta = X[:, :4] @ [1.0, -1.0, 0.5, -0.5]
    if kind == "raw":
        X = (X + 3 * np.arange(p)) * np.logspace(-2, 3, p)[rng.permutation(p)]
    if kind == "degenerate":
        X[:, 5], X[:, 6], X[:, 7], X[:, 8] = 0, 2.5, X[:, 0], -3 * X[:, 1]
    return X, eta


def response(loss, eta):
    rng = np.random.default_rng(8)
    noisy = eta + rng.standard_normal(len(eta))
    if loss == "poisson":
        return 1.0 * rng.poisson(np.exp(eta / 2 + 1))
    return {"logistic": 1.0 * (noisy > 0), "hinge": np.sign(noisy)}.get(loss, noisy + 2)


LOSSES = {
    "squares": (pb.LeastSquaresLoss, lambda eta, y: cp.sum_squares(eta - y) / 2),
    "logistic": (pb.LogisticLoss, lambda eta, y: cp.sum(cp.logistic(eta)) - y @ eta),
    "poisson": (pb.PoissonLoss, lambda eta, y: cp.sum(cp.exp(eta)) - y @ eta),
    "huber": (
        lambda y, X, **options: pb.HuberLoss(y, X, 0.3, **options),
        lambda eta, y: cp.sum(cp.huber(eta - y, 0.3)) / 2,
    ),
    "hinge": (
        lambda y, X, **options: pb.GLMLoss(pb.losses.SquaredHinge(), y, X, **options),
        lambda eta, y: cp.sum_squares(cp.pos(1 - cp.multiply(y, eta))),
    ),
}


def group_sum(x, norm):
    return cp.sum(cp.norm(cp.reshape(x, (-1, GROUPS), order="C"), norm, axis=1))


def free_first(p):
    return np.r_[0, np.linspace(0.5, 2, p - 1)]


def differences(p):
    return np.diff(np.eye(p), axis=0)


# Each gives the terms for p coefficients, and their sum and constraints in cvxpy.
COORDINATE = {
    "lasso": (lambda p: [pb.NormL1(2)], lambda x: (2 * cp.norm1(x), [])),
    "weighted": (
        lambda p: [pb.NormL1(1, free_first(p))],
        lambda x: (free_first(x.size) @ cp.abs(x), []),
    ),
    "ridge": (lambda p: [pb.SqrNormL2(3)], lambda x: (1.5 * cp.sum_squares(x), [])),
    "net": (
        lambda p: [pb.NormL1(1), 0.5 * pb.SqrNormL2()],
        lambda x: (cp.norm1(x) + cp.sum_squares(x) / 4, []),
    ),
    "boxed": (
        lambda p: [pb.IndBox(-0.1, 0.4), pb.NormL1(0.5)],
        lambda x: (0.5 * cp.norm1(x), [x >= -0.1, x <= 0.4]),
    ),
    "nonnegative": (lambda p: [pb.NormL1Nonneg(1)], lambda x: (cp.sum(x), [x >= 0])),
    "shifted": (
        lambda p: [pb.Translate(pb.NormL1(2), 1e-3)],
        lambda x: (2 * cp.norm1(x - 1e-3), []),
    ),
    "groups": (
        lambda p: [pb.GroupNormL2(2, GROUPS, 1.0)],
        lambda x: (2 * group_sum(x, 2), []),
    ),
    "sparse groups": (
        lambda p: [pb.SparseGroupNormL2(1, 1.5, GROUPS, 1.0)],
        lambda x: (cp.norm1(x) + 1.5 * group_sum(x, 2), []),
    ),
    "clipped groups": (
        lambda p: [pb.GroupNormLinf(3, GROUPS)],
        lambda x: (3 * group_sum(x, "inf"), []),
    ),
}
GRADIENT = {
    "norm": (lambda p: [pb.NormL2(4)], lambda x: (4 * cp.norm2(x), [])),
    "ball": (lambda p: [pb.IndBallL1(1)], lambda x: (0, [cp.norm1(x) <= 1])),
    "fused": (
        lambda p: [pb.FusedLasso(1, 2)],
        lambda x: (cp.norm1(x) + 2 * cp.tv(x), []),
    ),
    "zero sum": (
        lambda p: [pb.NormL1(1), pb.IndHyperplane(1, 0)],
        lambda x: (cp.norm1(x), [cp.sum(x) == 0]),
    ),
}
ADMM = {
    "two norms": (
        lambda p: [pb.NormL1(1), pb.NormLinf(3)],
        lambda x: (cp.norm1(x) + 3 * cp.norm_inf(x), []),
    ),
    "two sets": (
        lambda p: [pb.TotalVariation1D(1), pb.IndBallL2(0.5), pb.IndHalfspace(1, 0.1)],
        lambda x: (cp.tv(x), [cp.norm2(x) <= 0.5, cp.sum(x) <= 0.1]),
    ),
}
PRIMAL_DUAL = {
    "trend": (
        lambda p: [pb.Precompose(pb.NormL1(2), differences(p)), pb.NormL1(1)],
        lambda x: (2 * cp.tv(x) + cp.norm1(x), []),
    ),
    "monotone": (
        lambda p: [pb.Precompose(pb.IndNonnegative(), differences(p)), pb.SqrNormL2(1)],
        lambda x: (cp.sum_squares(x) / 2, [cp.diff(x) >= 0]),
    ),
}
# A method takes its own penalties and those of the methods before it.
BY_METHOD = {
    "coordinate": COORDINATE,
    "gradient": GRADIENT,
    "admm": ADMM,
    "primal-dual": PRIMAL_DUAL,
}
PENALTIES = COORDINATE | GRADIENT | ADMM | PRIMAL_DUAL
ACCURACY = {"coordinate": 1e-6, "gradient": 1e-6, "admm": 1e-4, "primal-dual": 1e-4}


def least_value(objective, constraints=()):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # at this tolerance it may call its answer inaccurate
        try:
            return problem.solve("CLARABEL", tol_gap_rel=1e-10, tol_gap_abs=1e-10, tol_feas=1e-10)
        except cp.SolverError:
            return problem.solve("SCS", eps=1e-9)


@cache
def regression(kind, loss, penalty):
    """The terms of a fit with an intercept, and its least value."""
    X, eta = data(kind)
    y = response(loss, eta)
    # cvxpy gets standardized columns, in which it is accurate.
    spread = np.where(X.std(0) > 0, X.std(0), 1)
    z, intercept = cp.Variable(X.shape[1]), cp.Variable()
    value, constraints = PENALTIES[penalty][1](z / spread)
    fitted = (X - X.mean(0)) / spread @ z + intercept
    terms = LOSSES[loss][0](y, X, intercept=True), *PENALTIES[penalty][0](X.shape[1])
    return terms, least_value(LOSSES[loss][1](fitted, y) + value, constraints)


def assert_solves(fit, least, value):
    """`value` is the objective at fit.x, computed apart from the solver."""
    assert fit.success, fit.message
    assert abs(fit.fun - value) <= 1e-9 * abs(value)
    assert abs(value - least) <= ACCURACY[fit.method] * abs(least)
