"""A quadratic refuses an indefinite matrix in any form, and bounds a definite one promptly."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import proxbase as pb

SADDLE = np.array([[1.0, 2], [2, 1]])


def differences(n):
    return sp.csr_array(sp.diags([-np.ones(n - 1), np.ones(n - 1)], [0, 1], shape=(n - 1, n)))


@pytest.mark.parametrize("hold", [np.array, sp.csr_array, aslinearoperator])
def test_an_indefinite_matrix_is_refused(hold):
    among_many = np.eye(300)
    among_many[7:9, 7:9] = SADDLE
    for A in (SADDLE, -np.eye(3), among_many):
        with pytest.raises(ValueError, match="positive semidefinite"):
            pb.QuadraticFunction(hold(A))


@pytest.mark.parametrize("hold", [np.array, sp.csr_array])
def test_a_large_entry_does_not_excuse_the_others(hold):
    with pytest.raises(ValueError, match="positive semidefinite"):
        pb.QuadraticFunction(hold(sp.block_diag([SADDLE, [[1e12]]]).toarray()))


def test_what_products_cannot_show_the_first_prox_does():
    D = differences(1500)
    fourth = (D.T @ D) @ (D.T @ D)
    assert np.isfinite(pb.QuadraticFunction(fourth)(np.ones(1500)))
    with pytest.raises(ValueError, match="positive semidefinite"):
        pb.QuadraticFunction(fourth - 0.02 * sp.eye(1500)).prox(np.ones(1500))


def test_a_bound_on_clustered_eigenvalues_takes_a_few_hundred_products():
    D, products = differences(100_000), []

    def forward(v):
        products.append(1)
        return D @ v

    operator = LinearOperator(D.shape, forward, lambda v: D.T @ v, dtype=float)
    for f in (
        pb.LeastSquaresLoss(np.zeros(D.shape[0]), operator),
        pb.Precompose(pb.SqrNormL2(), operator),
    ):
        products.clear()
        assert 4 - 1e-9 <= f.lipschitz() <= 4.04
        assert len(products) <= 300


def test_precompose_bounds_each_coordinate_by_its_own_column():
    rng = np.random.default_rng(0)
    A, weights = rng.standard_normal((6, 4)) * [1, 10, 0, 0.1], rng.random((6, 3))
    for f, expected in (
        (pb.SqrNormL2(2), 2 * (A**2).sum(axis=0)),
        (pb.MoreauEnvelope(pb.NormL2(), 0.5), 2 * (A**2).sum(axis=0)),
        (pb.Entrywise(pb.losses.Squared(), 0, weights), (A**2).T @ weights),
        (pb.Entrywise(pb.losses.Poisson(), 1), [np.inf, np.inf, 0, np.inf]),
    ):
        np.testing.assert_allclose(pb.Precompose(f, A).coordinate_lipschitz(), expected)
    envelope = pb.MoreauEnvelope(pb.Entrywise(pb.losses.Squared(), 0, weights), 2)
    np.testing.assert_allclose(envelope.coordinate_lipschitz(), 1 / (2 + 1 / weights))
