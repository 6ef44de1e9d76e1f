"""Solvers written on the iterates reach the optimum that an independent one finds."""

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import Lasso

import proxbase as pb


def regression(n, p):
    rng = np.random.default_rng(12)
    X = rng.standard_normal((n, p)) * (rng.random((n, p)) < 0.7)
    return X, X[:, :6] @ rng.uniform(1, 2, 6) + rng.standard_normal(n)


def working_set_descent(loss, penalty, x, step_on):
    """Sweeps over the active coordinates, and admits the worst violator of optimality each time."""
    for _ in range(200):
        for _ in range(1000):
            before = np.asarray(x)
            for k in x.active_coordinates:
                step_on(k)
            if abs(x - before).max() < 1e-11:
                break
        x.drop_zeros()
        violations = penalty.kkt_violation(loss.gradient(x)).ravel()
        waiting = [k for k in x.coordinates if not x.is_active(k) and violations[k] > 1e-9]
        if not waiting:
            return x
        x.activate(max(waiting, key=violations.__getitem__))
    raise AssertionError("the working set never settled")


def coordinate_descent(loss, penalty, x, bounds):
    def step_on(k):
        x[k] -= loss.gradient_entries(x, [k])[0] / bounds[k]
        penalty.prox_coordinate(x, k, 1 / bounds[k])

    return working_set_descent(loss, penalty, x, step_on)


@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, sp.csc_array])
def test_coordinate_descent_solves_the_lasso(hold):
    X, y = regression(60, 150)
    loss, penalty = pb.LeastSquaresLoss(y, hold(X), intercept=True), pb.NormL1(12, [1] * 150 + [0])
    x = coordinate_descent(loss, penalty, pb.SparseIterate(151), loss.coordinate_lipschitz())
    model = Lasso(alpha=12 / 60, tol=1e-13, max_iter=10_000).fit(X, y)
    np.testing.assert_allclose(x, np.r_[model.coef_, model.intercept_], atol=1e-8)
    assert x.nactive == np.count_nonzero(model.coef_) + 1 < 30


def test_block_descent_solves_the_group_lasso():
    X, y = regression(50, 48)
    groups = np.split(
        np.random.default_rng(1).permutation(48), [2, 5, 9, 10, 16, 20, 27, 30, 36, 41]
    )
    loss, penalty = pb.LeastSquaresLoss(y, X), pb.GroupNormL2(14, groups)
    x = pb.AtomIterate(48, penalty)
    bounds = [loss.restrict(group).lipschitz() for group in groups]

    def step_on(k):
        x.atom(k)[:] -= loss.gradient_entries(x, groups[k]) / bounds[k]
        penalty.prox_coordinate(x, k, 1 / bounds[k])

    working_set_descent(loss, penalty, x, step_on)
    beta = cp.Variable(48)
    norms = sum(np.sqrt(len(group)) * cp.norm(beta[group]) for group in groups)
    optimum = cp.Problem(cp.Minimize(cp.sum_squares(y - X @ beta) / 2 + 14 * norms)).solve(
        cp.CLARABEL
    )
    assert loss(x) + penalty(x) == pytest.approx(optimum, rel=1e-7)
    np.testing.assert_allclose(x, beta.value, atol=1e-3)
    assert 0 < x.nactive < len(groups)


def test_coordinate_descent_fits_the_d_trace_loss():
    rng, p = np.random.default_rng(13), 7
    mixing = np.eye(p) + 0.6 * np.eye(p, k=3)
    A, B = (np.cov(M @ rng.standard_normal((p, 200))) for M in (np.eye(p), mixing))
    loss, penalty = pb.KronQuadratic(A, B, A - B), pb.NormL1(0.15)
    # An entry moves with its mirror image, which brings their cross term into the curvature.
    diagonal = loss.coordinate_lipschitz()
    bounds = (diagonal + diagonal.T) / 2 + A * B * (1 - np.eye(p))
    x = coordinate_descent(loss, penalty, pb.SymmetricSparseIterate(p), bounds.ravel())

    delta = cp.Variable((p, p), symmetric=True)
    quadratic = cp.sum_squares(np.linalg.cholesky(A).T @ delta @ np.linalg.cholesky(B)) / 2
    objective = quadratic + cp.trace((A - B) @ delta) + 0.15 * cp.sum(cp.abs(delta))
    optimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    assert loss(x) + penalty(x) == pytest.approx(optimum, rel=1e-7)
    np.testing.assert_allclose(x, delta.value, atol=1e-4)
    assert 0 < x.nactive < x.ncoordinates
