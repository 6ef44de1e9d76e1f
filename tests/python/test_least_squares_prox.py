"""The prox of least squares, quadratics and affine sets, for sparse matrices and operators."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator, spsolve

import proxbase as pb

EPS = np.finfo(float).eps


@pytest.fixture
def rng():
    return np.random.default_rng(12)


def scattered(rng, n, p, count):
    places = rng.integers(n, size=count), rng.integers(p, size=count)
    return sp.csr_array((rng.standard_normal(count), places), shape=(n, p))


def differences(n):
    return sp.csr_array(sp.eye_array(n - 1, n, k=1) - sp.eye_array(n - 1, n))


@pytest.mark.parametrize(
    "hold", [sp.csr_array.toarray, sp.csr_array, sp.csc_array, aslinearoperator]
)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(("n", "p"), [(150, 60), (60, 150), (90, 90)])
def test_weights_and_offsets_at_changing_steps(rng, n, p, intercept, hold):
    X, y, offset = scattered(rng, n, p, 300), rng.standard_normal((n, 2)), rng.standard_normal(n)
    weights = rng.random(n) * (rng.random(n) > 0.1)
    f = pb.LeastSquaresLoss(y, hold(X), weights=weights, offset=offset, intercept=intercept)
    A = np.column_stack([X.toarray(), np.ones((n, int(intercept)))])
    x, v = rng.standard_normal((2, *f.shape))
    atol = 1e-8 if hold is aslinearoperator else 1e-11
    for gamma in (0.3, 0.3, 5, 1e-9, 0.3):
        system = gamma * A.T * weights @ A + np.eye(len(x))
        expected = np.linalg.solve(system, x + gamma * A.T * weights @ (y - offset[:, None]))
        assert_allclose(f.prox(x, gamma), expected, atol=atol)
        assert_allclose(f.prox_jvp(x, v, gamma), np.linalg.solve(system, v), atol=atol)


@pytest.mark.parametrize(("n", "p"), [(500, 340), (300, 400)])
@pytest.mark.parametrize("gamma", [1e-300, 1e3, 1e7, 1e300])
def test_extreme_steps_agree_with_the_dense_matrix(rng, n, p, gamma):
    X, x = scattered(rng, n, p, 900), rng.standard_normal(p)
    y = X @ rng.standard_normal(p)
    expected = pb.LeastSquaresLoss(y, X.toarray()).prox(x, gamma)
    assert_allclose(pb.LeastSquaresLoss(y, X).prox(x, gamma), expected, atol=1e-9)


def test_matrices_that_could_never_be_dense(rng):
    n = 100_000
    D, x, y = differences(n), rng.standard_normal(n), rng.standard_normal(n - 1)
    laplacian = sp.csc_array(D.T @ D)
    expected = spsolve(sp.csc_array(30 * laplacian + sp.eye_array(n)), x + 30 * D.T @ y)
    assert_allclose(pb.LeastSquaresLoss(y, D).prox(x, 30), expected, atol=1e-12)
    assert_allclose(pb.QuadraticFunction(laplacian, -D.T @ y).prox(x, 30), expected, atol=1e-12)
    # A column of ones fills X Xᵀ, but not XᵀX.
    f = pb.LeastSquaresLoss(y, D, intercept=True)
    z = f.prox(np.append(x, 0))
    assert_allclose(f.gradient(z), np.append(x, 0) - z, atol=1e-8)


def test_a_long_chain_of_equations_loses_no_more_than_its_condition_number(rng):
    n = 30_000
    solution, x = rng.standard_normal((2, n))
    f = pb.IndAffine(differences(n), np.diff(solution))
    assert_allclose(f.prox(x), solution + np.mean(x - solution), rtol=0, atol=8 * n * EPS)
    assert_allclose(f.prox_jvp(x, x), np.full(n, x.mean()), rtol=0, atol=8 * n * EPS)
    assert f(f.prox(x)) == 0


def test_a_square_sparse_system_is_one_point(rng):
    A = sp.csr_array(scattered(rng, 40, 40, 60) + 4 * sp.eye_array(40))
    solution = rng.standard_normal(40)
    assert_allclose(pb.IndAffine(A, A @ solution).prox(np.full(40, 1e30)), solution, atol=1e-14)


def test_an_operator_starts_warm_and_forgets_what_is_far(rng):
    X, y, x = rng.standard_normal((80, 60)), rng.standard_normal(80), rng.standard_normal(60)
    f, exact = pb.LeastSquaresLoss(y, aslinearoperator(X)), pb.LeastSquaresLoss(y, X)
    f.prox(x)
    cold = f.iterations
    f.prox(x + 1e-8)
    assert f.converged
    assert f.iterations < cold / 2
    assert np.isnan(f.prox(x * np.nan)).all()
    for scale in (1e140, 1, 1e-140):
        expected = exact.prox(scale * x)
        assert abs(f.prox(scale * x) - expected).max() <= 1e-9 * abs(expected).max()


@pytest.mark.parametrize("method", [None, "gradient", "admm", "primal-dual"])
def test_a_lasso_with_a_weighted_ridge(rng, method):
    X, y, weights = rng.standard_normal((30, 8)), rng.standard_normal(30), 9 * rng.random(8)
    weights[0] = 0
    rows = rng.random(30)
    for ridge in (weights, np.full(8, 5.0)):
        stacked = np.vstack([X * np.sqrt(rows)[:, None], np.diag(np.sqrt(2 * ridge))])
        targets = np.append(np.sqrt(rows) * (y - 1), np.zeros(8))
        least = pb.minimize(pb.LeastSquaresLoss(targets, stacked), pb.NormL1()).fun
        loss = pb.LeastSquaresLoss(y, X, weights=rows, offset=1)
        fit = pb.minimize(loss, pb.NormL1(), pb.SqrNormL2(2, weights=ridge), method=method)
        assert fit.fun == pytest.approx(
            least, rel=1e-4 if method in ("admm", "primal-dual") else 1e-6
        )


def test_the_conjugate_of_a_weighted_ridge():
    dual = pb.Conjugate(pb.SqrNormL2(2, [1, 2, 3], weights=[0, 1, 4]))
    assert (dual([0, 2, 4]), dual([1, 2, 4])) == (18, np.inf)
    assert_allclose(dual.prox([5, 5, 12]), [0, 2, 8])
