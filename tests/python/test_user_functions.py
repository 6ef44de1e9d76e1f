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


class Softmax(pb.Function):
    """A loss of a matrix that declares no shape."""

    is_convex = True

    def _value(self, eta):
        return np.sum(np.log(np.exp(eta).sum(axis=1)) - eta[:, 0])

    def _gradient(self, eta):
        return np.exp(eta) / np.exp(eta).sum(axis=1, keepdims=True) - np.eye(eta.shape[1])[0]


@pytest.mark.parametrize("kept", [[6, 7, 8, 0, 1, 2], [7, 0, 8, 11], []])
@pytest.mark.parametrize("order", "CF")
def test_a_loss_of_a_matrix_has_the_oracles_of_a_regression(kept, order):
    A, x = np.vstack([X, X[:1] ** 2]), np.zeros((4, 3), order=order)
    x.flat[kept] = X.flat[kept]
    f, gradient = 2 * pb.Precompose(Softmax(), A), 2 * A.T @ Softmax()._gradient(A @ x)
    assert f.shape is None
    for held in (x, pb.SparseIterate(x)):
        assert_allclose(f.gradient(held), gradient)
        assert_allclose(f.gradient_entries(held, [11, 0, 5, 0]), gradient.flat[[11, 0, 5, 0]])
        assert_allclose(f.predictor(held), A @ x)
    part = pickle.loads(pickle.dumps(f.restrict(kept, shape=x.shape)))
    assert part(x.flat[kept]) == pytest.approx(2 * Softmax()._value(A @ x))
    assert_allclose(part.gradient(x.flat[kept]), gradient.flat[kept])
    assert_allclose(part.predictor(x.flat[kept]), A @ x)
    with pytest.raises(ValueError, match="matrix of 4 rows"):
        f(x.T)


def test_a_composition_is_solved_for_a_vector_unless_the_start_is_a_matrix():
    f = pb.Precompose(Ridge(), X)
    assert_allclose(f.coordinate_lipschitz(), (X**2).sum(axis=0))
    assert pb.minimize(2 * f, pb.IndBox(1, 2)).x.shape == (4,)
    loss, penalty = pb.Precompose(Softmax(), X), pb.NormL1(0.1)
    x = pb.minimize(loss, penalty, x0=np.zeros((4, 3)), tol=1e-10).x
    assert_allclose(pb.gradient_mapping(loss, penalty, x, 1.0), 0, atol=1e-5)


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


class Weighted(pb.SeparableFunction):
    """Σ wᵢ |xᵢ − cᵢ|."""

    is_convex = True
    preserves_zeros = False

    def __init__(self, weights, center=0):
        self.weights, self.center = np.array(weights), np.array(center)
        self.preserves_zeros = not self.center.any()

    def _value(self, x):
        return self.weights * abs(x - self.center)

    def _prox(self, x, gamma):
        return x - np.clip(x - self.center, -gamma * self.weights, gamma * self.weights)

    def _slopes(self, x):
        signs = np.where(x <= self.center, -1, 1), np.where(x < self.center, -1, 1)
        return self.weights * signs[0], self.weights * signs[1]


def test_each_entry_meets_its_own_weight():
    f, x = Weighted([0, 1, 2]), pb.SparseIterate(3)
    for k in (2, 1, 0):
        x[k] = 3
    assert (np.asarray(f.prox(x)).tolist(), f(x)) == ([3, 2, 1], 9)
    assert (f.prox_entry(3, 2), f.value_entry(3, 1), f.prox_coordinate(x, 1)) == (1, 3, 2)
    for g in (f.restrict([2, 1, 0]), pickle.loads(pickle.dumps((1 * f).restrict([2, 1, 0])))):
        assert g.prox([3, 3, 3]).tolist() == [1, 2, 3]
        assert g.restrict([0]).prox([3]).tolist() == [1]
    assert Weighted([0, 1, 2], [5, 0, 1]).restrict([1])([4]) == 6
    assert Weighted([[1], [2]]).restrict([5, 0], shape=(2, 3)).prox([3, 3]).tolist() == [1, 2]
    with pytest.raises(IndexError, match="below 3"):
        f.prox_entry(3, 3)


def test_slopes_give_the_violations():
    weights, g = np.random.default_rng(0).random((2, 3000))
    for wrap in (lambda f: f, lambda f: 2 * f, lambda f: pb.Translate(f, g > 0.5)):
        mine, theirs = wrap(Weighted(weights)), wrap(pb.NormL1(1, weights))
        assert_allclose(mine.kkt_violation(g), theirs.kkt_violation(g))
        assert mine.kkt_violation(g, 2000) == pytest.approx(theirs.kkt_violation(g, 2000))
    with pytest.raises(NotImplementedError, match="define _slopes"):
        Lasso(1).kkt_violation(g)


def test_a_set_holds_its_projection_under_a_shift():
    class Origin(pb.Function):
        is_convex = is_indicator = True

        def _value(self, x):
            return np.inf if x.any() else 0

        def _prox(self, x, gamma):
            return 0 * x

    f = pb.Translate(pb.Translate(Origin(), X), X.T)
    assert (f(f.prox(X)), f(X)) == (0, np.inf)


def test_an_override_that_would_be_ignored_is_refused():
    class Hooked(pb.NormL1):
        def _prox(self, x, gamma):
            return x

    class Logged(pb.NormL1):
        def prox(self, x, gamma=1.0):
            return super().prox(x, gamma)

    class HookedLoss(pb.losses.Squared):
        def _value(self, eta, y):
            return eta

    class Steeper(pb.losses.Squared):
        def deriv(self, eta, y):
            return 2 * super().deriv(eta, y)

    assert (Logged().prox([3]), Steeper().deriv(3, 1), copy.copy(Steeper()).deriv(3, 1)) == (
        2,
        4,
        4,
    )
    for call, name in (
        (Hooked, "_prox"),
        (HookedLoss, "_value"),
        (lambda: 2 * Logged(), "prox"),
        (lambda: pb.gradient_mapping(Ridge(), Logged(), X, 1), "prox"),
        (lambda: pb.Entrywise(Steeper(), 1), "deriv"),
    ):
        with pytest.raises(TypeError, match=f"would ignore (your|the) {name}"):
            call()


@pytest.mark.parametrize("wrap", WRAPPERS[:10])
def test_endless_recursion_is_an_error(wrap):
    class Circular(Lasso):
        def _prox(self, x, gamma):
            return wrap(self).prox(X, gamma)

    with pytest.raises(RecursionError):
        Circular(1).prox(X)
    assert wrap(Lasso(1)).prox(X).shape == X.shape
