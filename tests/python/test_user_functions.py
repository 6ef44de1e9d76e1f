"""Functions written in Python work wherever those of the library do."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb


class Lasso(pb.SeparableFunction):
    is_convex = is_homogeneous = is_sign_invariant = is_permutation_invariant = True
    preserves_zeros = True
    calls = 0

    def __init__(self, lam):
        self.lam = lam

    def _value(self, x):
        return self.lam * abs(x)

    def _prox(self, x, gamma):
        Lasso.calls += 1
        return np.sign(x) * np.maximum(abs(x) - gamma * self.lam, 0)


class Ridge(pb.Function):
    is_convex = True

    def _value(self, x):
        return np.sum(x * x) / 2

    def _gradient(self, x):
        return x

    def _prox(self, x, gamma):
        x /= 1 + gamma  # its argument is its own
        return x

    def _lipschitz(self):
        return 1


class Faulty(pb.Function):
    is_convex = True

    def _value(self, x):
        return "one"

    def _gradient(self, x):
        return x[:1]

    def _prox(self, x, gamma):
        raise KeyError("mine")


X = np.random.default_rng(8).standard_normal((4, 4))
WRAPPERS = [
    lambda f: f,
    lambda f: 2 * f,
    lambda f: pb.Translate(pb.Tilt(pb.Regularize(f, 0.5), X[0]), X.T),
    lambda f: pb.MoreauEnvelope(f, 0.5),
    lambda f: pb.Conjugate(f),
    lambda f: pb.Constrained(f, pb.IndBox(-0.2, 1)),
    lambda f: pb.Constrained(f, pb.IndHyperplane(X, 1)),
    lambda f: pb.Constrained(f, pb.IndSimplex()),
    lambda f: pb.Constrained(f, pb.IndBallL2()),
    lambda f: pb.FiberSum(f, axis=0),
    lambda f: pb.SliceSum(f, pb.NormL2(), f, f),
    lambda f: pb.IterativeSum(f, pb.NormL2(), tol=1e-14),
    pb.Spectral,
    pb.SingularValue,
]


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_separable_function_acts_like_the_library_s(wrap, dtype):
    mine, theirs, x = wrap(Lasso(0.5)), wrap(pb.NormL1(0.5)), np.asfortranarray(X, dtype)
    for f in (mine, copy.deepcopy(mine), pickle.loads(pickle.dumps(mine))):
        (value, z), (expected, point) = f.value_and_prox(x, 0.7), theirs.value_and_prox(x, 0.7)
        assert z.dtype == dtype
        assert_allclose(z, point, rtol=0, atol=200 * np.finfo(dtype).eps)
        assert value == pytest.approx(expected, abs=1000 * float(np.finfo(dtype).eps))
    assert (mine.is_convex, mine.is_separable) == (theirs.is_convex, theirs.is_separable)


def test_the_oracles_of_entries_are_derived():
    f, x = Lasso(2), np.array([3.0, 5])
    assert (f.value_entry(-3, 7), f.prox_entry(3, 0, 0.5), f.prox_coordinate(x, 1)) == (6, 2, 3)
    assert f.prox([3, 3], [0.5, 1]).tolist() == [2, 1]
    assert f.restrict([1]).prox([5]).tolist() == [3]
    assert np.asarray(f.prox(pb.SparseIterate([0, 5.0]))).tolist() == [0, 3]
    assert (f.is_proximable, f.is_smooth, f.is_indicator, f.shape) == (True, False, False, None)


def test_it_is_called_once_a_pass_on_the_whole_array():
    before = Lasso.calls
    pb.Tilt(2 * Lasso(1), 1).prox(np.ones(1_000_000))
    assert Lasso.calls == before + 1


def test_a_smooth_function():
    f, x = pb.Precompose(Ridge(), 2 * np.eye(2), 4) + Ridge(), np.array([1.0, 2])
    value, gradient = f.value_and_gradient(x)
    assert (value, gradient.tolist(), f.lipschitz()) == (12.5, [5, 10], 5)
    assert pb.gradient_mapping(Ridge(), Lasso(0), x, 0.5).tolist() == [1, 2]
    assert (Ridge().prox(x).tolist(), x.tolist()) == ([0.5, 1], [1, 2])
    assert pb.SeparableSum(Ridge(), Lasso(1)).prox((x, x))[1].tolist() == [0, 1]


def test_a_wrapper_keeps_a_copy_and_nothing_leaks():
    f = Lasso(1)
    wrapped, alive = 2 * f, weakref.ref(f)
    f.lam = wrapped.f.lam = 5
    assert (wrapped([1]), f([1])) == (2, 5)
    del f
    gc.collect()
    assert alive() is None


def test_threads_share_it():
    f = pb.FiberSum(pb.Translate(Lasso(1), 1))
    x = np.full((50, 2000), 4.0)
    with ThreadPoolExecutor(4) as pool:
        assert all((z == 3).all() for z in pool.map(f.prox, [x] * 8))


def test_faults_come_through_and_write_nothing():
    x = np.ones((2, 2))
    for f in (
        Faulty(),
        pb.Translate(Faulty(), 5),
        pb.FiberSum(Faulty()),
        pb.IterativeSum(pb.NormL1(), Faulty()),
    ):
        with pytest.raises(KeyError, match="mine"):
            f.prox(x, out=x)
    with pytest.raises(
        ValueError, match=r"Faulty: the result of _gradient must have the shape of x"
    ):
        Faulty().gradient(x, out=x)
    with pytest.raises(TypeError, match="the result of _value must hold real numbers"):
        Faulty()(x)
    with pytest.raises(TypeError, match="must define _value"):
        pb.Function()(x)
    assert (x == 1).all()
