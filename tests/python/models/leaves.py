"""A recipe for each kind of function that a wrapper may hold."""

import numpy as np
from numpy.linalg import norm
from scipy.special import expit

import proxbase as pb
from models import Model, Unfit, outside, parameter, shrunk, solver, squares, words
from models.wrappers import of_matrices
from oracles import (
    GROUPED,
    ITERATION,
    LLA,
    METRIC,
    PROXIMABLE,
    REGRESSION,
    SEPARABLE,
    SMOOTH_SEPARABLE,
)

KNOWN_DUAL = words("convex dual_value")
RULE = SEPARABLE | KNOWN_DUAL | {"dual_kkt_violation"}
RADIAL = words("convex even exchangeable singular")


def leaf(build, facts, value, prox, **more):
    at_prox = (lambda z: 0.0) if "indicator" in facts else value
    return Model(build, facts, value, solver(at_prox, prox), **more)


def lasso(shape, weights=None):
    level = 0.6 if weights is None else 0.6 * weights
    return leaf(
        lambda: pb.NormL1(0.6, weights),
        RULE | words("even homogeneous keeps_zeros" + " exchangeable" * (weights is None)),
        lambda x: np.sum(level * abs(x)),
        lambda x, gamma: shrunk(x, abs(x), gamma * level),
    )


def weighted_lasso(shape):
    return lasso(shape, parameter(shape, 1, 0.1, 2))


def ridge(shape):
    center = parameter(shape, 2)
    return leaf(
        lambda: pb.SqrNormL2(2, center),
        RULE | SMOOTH_SEPARABLE | {"dual_gradient"},
        lambda x: squares(x - center),
        lambda x, gamma: (x + 2 * gamma * center) / (1 + 2 * gamma),
        gradient=lambda x: 2 * (x - center),
    )


def mcp(shape):
    def value(x):
        t = np.minimum(abs(x), 2)
        return np.sum(t / 2 - t**2 / 8)

    def prox(x, gamma):
        if np.max(gamma) >= 4:
            return x * (abs(x) ** 2 > gamma)
        return np.where(abs(x) > 2, x, shrunk(x, abs(x), gamma / 2) / (1 - gamma / 4))

    return leaf(
        lambda: pb.MCP(0.5, 4),
        SEPARABLE | LLA | words("even exchangeable keeps_zeros boxable"),
        value,
        prox,
        lla_weights=lambda x: np.maximum(0.5 - abs(x) / 4, 0),
    )


def box(shape):
    return leaf(
        lambda: pb.IndBox(-1, 2),
        RULE | words("indicator exchangeable keeps_zeros"),
        lambda x: outside(abs(x - 0.5) - 1.5),
        lambda x, gamma: x.clip(-1, 2),
    )


def ball(shape):
    return leaf(
        lambda: pb.IndBallL2(3),
        PROXIMABLE | KNOWN_DUAL | RADIAL | {"indicator"},
        lambda x: outside(norm(x) - 3),
        lambda x, gamma: x * (3 / max(norm(x), 3)),
    )


def hyperplane(shape):
    a = parameter(shape, 3, 0.5, 1.5)
    return leaf(
        lambda: pb.IndHyperplane(a, 0),
        METRIC | KNOWN_DUAL | words("indicator homogeneous plane"),
        lambda x: outside(abs(np.vdot(a, x))),
        lambda x, gamma: x - gamma * a * np.vdot(a, x) / np.sum(gamma * a * a),
    )


def group_lasso(shape):
    """Its groups are the consecutive pairs. A step for each is given for both entries."""
    weights = parameter((np.prod(shape) // 2,), 4, 0.2, 2)

    def norms(x):
        return norm(x.reshape(-1, 2), axis=1)

    def spread(per_group):
        return per_group.repeat(2).reshape(shape)

    return leaf(
        lambda: pb.GroupNormL2(1, 2, weights),
        GROUPED | KNOWN_DUAL | words("even homogeneous dual_kkt_violation"),
        lambda x: weights @ norms(x),
        lambda x, gamma: shrunk(x, spread(norms(x)), gamma * spread(weights)),
    )


def design(shape):
    return np.random.default_rng(5).standard_normal((5, shape[0])) / np.sqrt(shape[0])


def least_squares(shape):
    X, y = design(shape), parameter((5, *shape[1:]), 6)
    return leaf(
        lambda: pb.LeastSquaresLoss(y, X),
        PROXIMABLE | REGRESSION | {"convex"},
        lambda x: squares(X @ x - y) / 2,
        lambda x, gamma: x + X.T @ np.linalg.solve(X @ X.T + np.eye(5) / gamma, y - X @ x),
        gradient=lambda x: X.T @ (X @ x - y),
        predictor=lambda x: X @ x,
    )


def logistic(shape):
    if len(shape) > 1:
        raise Unfit
    X, y = design(shape), np.array([0.0, 1, 1, 0, 1])
    return Model(
        lambda: pb.LogisticLoss(y, X),
        REGRESSION | {"convex"},
        lambda x: np.sum(np.logaddexp(0, X @ x) - y * (X @ x)),
        gradient=lambda x: X.T @ (expit(X @ x) - y),
        predictor=lambda x: X @ x,
    )


@of_matrices
def nuclear_norm(shape):
    def prox(x, gamma):
        U, s, Vh = np.linalg.svd(x, full_matrices=False)
        return U * np.maximum(s - 1.5 * gamma, 0) @ Vh

    facts = PROXIMABLE | KNOWN_DUAL | words("homogeneous singular")
    return leaf(lambda: pb.NuclearNorm(1.5), facts, lambda x: 1.5 * norm(x, "nuc"), prox)


def iterative(shape):
    """An iteration whose limit has a closed form."""

    def prox(x, gamma):
        z = shrunk(x, abs(x), 0.4 * gamma)
        return shrunk(z, norm(z), gamma)

    return leaf(
        lambda: pb.IterativeSum(pb.NormL2(), pb.NormL1(0.4), tol=1e-13),
        ITERATION | words("convex even exchangeable homogeneous iterative"),
        lambda x: norm(x) + 0.4 * abs(x).sum(),
        prox,
    )


class SquaredDistance(pb.Function):
    """Half the squared distance from the unit ball."""

    is_convex = is_sign_invariant = is_permutation_invariant = True

    def _value(self, x):
        return max(norm(x) - 1, 0) ** 2 / 2

    def _gradient(self, x):
        return shrunk(x, norm(x), 1)

    def _prox(self, x, gamma):
        return x - self._gradient(x) * (gamma / (1 + gamma))

    def _lipschitz(self):
        return 1.0


def python_class(shape):
    f = SquaredDistance()
    facts = words("value prox gradient convex even exchangeable")
    return leaf(SquaredDistance, facts, f._value, f._prox, gradient=f._gradient)


class WeightedPositivePart(pb.SeparableFunction):
    is_convex = preserves_zeros = True

    def __init__(self, weights):
        self.weights = weights

    def _value(self, x):
        return self.weights * np.maximum(x, 0)

    def _prox(self, x, gamma):
        return x - np.clip(x, 0, gamma * self.weights)

    def _slopes(self, x):
        return self.weights * (x > 0), self.weights * (x >= 0)


def python_rule(shape):
    f = WeightedPositivePart(parameter(shape, 7, 0.1, 2))
    return leaf(
        lambda: WeightedPositivePart(f.weights),
        SEPARABLE - {"prox_jvp"} | words("convex keeps_zeros opaque"),
        lambda x: f._value(x).sum(),
        f._prox,
    )


LEAVES = {
    recipe.__name__: recipe
    for recipe in (
        *(lasso, weighted_lasso, ridge, mcp, box, ball, hyperplane, group_lasso),
        *(least_squares, logistic, nuclear_norm, iterative, python_class, python_rule),
    )
}
