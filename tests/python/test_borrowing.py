"""A loss follows the sparse matrix that it borrows, however SciPy changes that."""

import pickle
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import proxbase as pb

rng = np.random.default_rng(0)
DENSE = rng.standard_normal((9, 6)) * (rng.random((9, 6)) < 0.5)
Y, BETA = rng.standard_normal(9), rng.standard_normal(6)


def eliminate_zeros(X):
    X.data[2:] = 0
    X.eliminate_zeros()
    X.data *= 3


def replace_data(X):
    X.data = 2 * X.data


def insert(X):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.SparseEfficiencyWarning)
        X[tuple(np.argwhere(X.toarray() == 0)[0])] = 7


def narrow(X):
    X.data = X.data.astype(np.float32)


HOLDERS = {
    "itself": lambda f: f,
    "wrappers": lambda f: pb.Tilt(0.5 * (2 * f), 0),
    "a sum": lambda f: pb.Sum(part for part in (pb.ZeroFunction(), f)),
    "parts": lambda f: pb.SlicedSum([(f, range(6))]),
    "taken out of a wrapper": lambda f: pb.Sum(2 * f).fs[0].f,
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_matrix])
def test_a_loss_follows_its_matrix(form, hold):
    X = form(DENSE)
    f = hold(pb.LeastSquaresLoss(Y, X))
    for change in (replace_data, insert, eliminate_zeros, insert, narrow):
        change(X)
        A = X.toarray().astype(float)
        for g in (1 * f, pickle.loads(pickle.dumps(f)), f):
            value, gradient = g.value_and_gradient(BETA)
            assert value == pytest.approx(np.sum((A @ BETA - Y) ** 2) / 2)
            assert_allclose(gradient, A.T @ (A @ BETA - Y), atol=1e-12)
        assert f.lipschitz() == pytest.approx(np.linalg.norm(A, 2) ** 2, rel=1e-6)


def test_after_its_first_prox_it_keeps_its_own_copy():
    X = sp.csr_array(DENSE)
    f = pb.LeastSquaresLoss(Y, X)
    before = f.prox(BETA), f.gradient(BETA)
    replace_data(X)
    assert_allclose((f.prox(BETA), f.gradient(BETA)), before)


def test_a_matrix_that_no_longer_fits_is_refused_until_it_does():
    X = sp.csr_array(DENSE)
    f = pb.LogisticLoss(Y > 0, X)
    expected = f(BETA)
    X.resize(10, 6)
    for _ in range(2):
        with pytest.raises(ValueError, match="as many rows"):
            f(BETA)
    X.resize(9, 6)
    assert f(BETA) == expected
