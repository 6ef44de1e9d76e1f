"""Quadratics and least squares on columns of very different sizes, against exact arithmetic."""

import mpmath
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import proxbase as pb


def exact_prox(X, y, x, gamma, equation=None):
    """With `equation`, the coefficients must also be orthogonal to it."""
    with mpmath.workdps(150):
        A, p = mpmath.matrix(X.tolist()), X.shape[1]
        system = A.T * A * gamma + mpmath.eye(p)
        z = mpmath.lu_solve(system, A.T * mpmath.matrix(y) * gamma + mpmath.matrix(x))
        if equation is not None:
            a = mpmath.matrix(equation)
            move = mpmath.lu_solve(system, a)
            z -= move * (a.T * z)[0] / (a.T * move)[0]
        return np.array(z.tolist(), float).ravel()


def with_time(unit, rows=200):
    """Three measurements beside Unix time."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.standard_normal((rows, 3)), unit * rng.uniform(1.6e9, 1.7e9, rows)])
    return X, X[:, :3] @ [1, 2, 3] + 0.1 * rng.standard_normal(rows)


def graded(rows, columns):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows, columns)) * rng.permutation(np.geomspace(1e-8, 1e14, columns))
    return X, rng.standard_normal(rows)


def degenerate():
    X, y = with_time(1e6)
    return np.column_stack([X, X[:, 3], np.zeros(len(X)), X[:, 0]]), y


PROBLEMS = {
    "seconds": with_time(1),
    "microseconds": with_time(1e6),
    "nanoseconds": with_time(1e9),
    "kilometres": with_time(1e-6),
    "few rows": with_time(1e6, 3),
    "tall": graded(60, 12),
    "square": graded(12, 12),
    "wide": graded(7, 20),
    "repeated and empty columns": degenerate(),
}


def assert_accurate(z, expected, X, gamma):
    """Each coefficient is measured by its effect on the objective of the prox."""
    sizes = np.hypot(np.linalg.norm(X, axis=0), gamma**-0.5)
    assert_allclose(z * sizes, expected * sizes, rtol=0, atol=1e-12 * abs(expected * sizes).max())


@pytest.mark.parametrize(("X", "y"), PROBLEMS.values(), ids=PROBLEMS)
def test_the_prox_is_accurate_in_every_coefficient(X, y):
    p = X.shape[1]
    start = np.random.default_rng(2).standard_normal(p)
    for hold in (np.array, sp.csr_array):
        functions = [pb.LeastSquaresLoss(y, hold(X)), pb.QuadraticFunction(hold(X.T @ X), -X.T @ y)]
        for x, gamma in ((np.zeros(p), 1), (start, 1e-3), (start, 1), (start, 100)):
            expected = exact_prox(X, y, x, gamma)
            for f in functions:
                assert_accurate(f.prox(x, gamma), expected, X, gamma)


@pytest.mark.parametrize("unit", [1, 1e6])
def test_so_are_its_relatives(unit):
    (X, y), x = with_time(unit), np.array([1.0, -2, 3, 4])
    loss = pb.LeastSquaresLoss(y, X)
    assert_accurate(loss.prox_jvp(x, x), exact_prox(X, 0 * y, x, 1), X, 1)
    on_plane = pb.Constrained(loss, pb.IndAffine(np.ones((1, 4)), 0))
    assert_accurate(on_plane.prox(x), exact_prox(X, y, x, 1, np.ones(4)), X, 1)
    A = np.column_stack([X, np.ones(len(X))])
    two = pb.LeastSquaresLoss(np.column_stack([y, -y]), X, intercept=True).prox(np.zeros((5, 2)))
    assert_accurate(-two[:, 1], exact_prox(A, y, np.zeros(5), 1), A, 1)


def test_a_linear_term_that_the_matrix_does_not_bend():
    f = pb.QuadraticFunction([[1e20, 0, 0], [0, 1, 1], [0, 1, 1]], [1e10, 1, -1])
    assert_allclose(f.prox([0, 1, 1.0], 4), [-1e-10, 1 / 9 - 4, 1 / 9 + 4], rtol=1e-14)


def test_a_diagonal_entry_that_is_only_rounding_is_no_scale():
    A = np.array([[1e-33, 1e-16], [1e-16, 1]])
    assert_allclose(pb.QuadraticFunction(A).prox([1, 1.0]), [1, 0.5], rtol=1e-14)
