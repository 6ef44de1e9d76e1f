"""Complex data terms, and real ones at a complex x, against NumPy and cvxpy."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import aslinearoperator

import layouts
import proxbase as pb
from imaging import variation

rng = np.random.default_rng(13)
HOLDS = [np.array, sp.csr_array, sp.csc_matrix, aslinearoperator]


def draw(*shape):
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def squares(z):
    return np.sum(abs(z) ** 2)


def shrunk(z, by):
    return z * np.maximum(1 - by / abs(z), 0)


def l1(z):
    return abs(z).sum()


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("responses", [(), (2,)], ids=str)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("real", ["neither", "X", "y", "both"])
def test_least_squares(hold, responses, intercept, real):
    X, y, weights, offset = draw(7, 4), draw(7, *responses), rng.random(7), rng.random(7)
    X, y = X.real if real in ("X", "both") else X, y.real if real in ("y", "both") else y
    f = pb.LeastSquaresLoss(y, hold(X), intercept=intercept, weights=weights, offset=offset)
    f = pickle.loads(pickle.dumps(f))
    A = np.sqrt(weights)[:, None] * np.column_stack([X, np.ones((7, int(intercept)))])
    b, x = (np.sqrt(weights) * (y.T - offset)).T, draw(*f.shape)
    value, gradient = f.value_and_gradient(x)
    assert (value, f(x)) == pytest.approx([squares(A @ x - b) / 2] * 2, rel=1e-13)
    assert_allclose(gradient, A.conj().T @ (A @ x - b), atol=1e-12)
    expected = np.linalg.solve(2 * A.conj().T @ A + np.eye(len(x)), x + 2 * A.conj().T @ b)
    assert_allclose(f.prox(x, 2), expected, atol=1e-9 if hold is aslinearoperator else 1e-13)
    assert 1 <= f.lipschitz() / np.linalg.norm(A, 2) ** 2 <= 1 + 1e-6
    assert_array_equal(f.y, y)
    assert_array_equal(f.X @ np.eye(4), X)


B, C, W = draw(3, 4), draw(4), rng.random((3, 1))
FRAME = 2 * np.linalg.qr(draw(3, 3))[0][:2]
ROTATION = np.linalg.qr(rng.standard_normal((3, 3)))[0]
ROWS = np.ones((1, 4))
# Each has its value, and its prox at a step g.
FUNCTIONS = {
    "center": (
        pb.SqrNormL2(2, C, weights=W),
        lambda z: np.sum(W * abs(z - C) ** 2),
        lambda z, g: (z + 2 * g * W * C) / (1 + 2 * g * W),
    ),
    "real center": (
        pb.SqrNormL2(2, 3),
        lambda z: squares(z - 3),
        lambda z, g: (z + 6 * g) / (1 + 2 * g),
    ),
    "shift": (
        pb.Translate(pb.NormL1(1, W), B),
        lambda z: l1(W * (z - B)),
        lambda z, g: B + shrunk(z - B, g * W),
    ),
    "tilt": (
        pb.Tilt(pb.NormL1(), 2j, 5),
        lambda z: l1(z) + 2 * z.imag.sum() + 5,
        lambda z, g: shrunk(z - 2j * g, g),
    ),
    "chain": (
        pb.Translate(2 * pb.Tilt(pb.Translate(pb.Tilt(pb.NormL1(), 0.5), 1), C), B.real),
        lambda z: (
            2
            * (
                l1(z - B.real - 1)
                + 0.5 * np.sum(z - B.real - 1).real
                + np.sum(C.conj() * (z - B.real)).real
            )
        ),
        lambda z, g: B.real + 1 + shrunk(z - B.real - 1 - 2 * g * (C + 0.5), 2 * g),
    ),
    "regularized": (
        pb.Regularize(pb.NormL1(), 2, C),
        lambda z: l1(z) + squares(z - C),
        lambda z, g: shrunk(z + 2 * g * C, g) / (1 + 2 * g),
    ),
    "conjugate": (
        pb.Conjugate(pb.SqrNormL2(1, B)),
        lambda z: squares(z) / 2 + np.vdot(B, z).real,
        lambda z, g: (z - g * B) / (1 + g),
    ),
    "envelope": (
        pb.MoreauEnvelope(pb.SqrNormL2(1, B), 1),
        lambda z: squares(z - B) / 4,
        lambda z, g: (2 * z + g * B) / (2 + g),
    ),
    "frame": (
        pb.Precompose(pb.NormL1(1, ROWS), FRAME, mu=4),
        lambda z: l1(FRAME @ z),
        lambda z, g: z + FRAME.conj().T @ (shrunk(FRAME @ z, 4 * g) - FRAME @ z) / 4,
    ),
    "real frame": (
        pb.Precompose(pb.Translate(pb.NormL1(), B), ROTATION, mu=1),
        lambda z: l1(ROTATION @ z - B),
        lambda z, g: ROTATION.T @ (B + shrunk(ROTATION @ z - B, g)),
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_wrappers_in_every_layout(name):
    (f, value, prox), x = FUNCTIONS[name], draw(3, 4)
    f, expected = pickle.loads(pickle.dumps(f)), prox(x, 0.4)
    for dtype in (np.complex128, np.complex64):
        tolerance = 200 * float(np.finfo(dtype).eps)
        for hold in layouts.WRITABLE:
            held = hold(x.astype(dtype))
            assert f(held) == pytest.approx(value(x), rel=tolerance)
            least, z = f.value_and_prox(held, 0.4, out=held)
            assert z is held
            assert least == pytest.approx(value(expected), rel=tolerance)
            assert_allclose(z, expected, atol=tolerance)
    if "frame" not in name:
        steps = rng.random(x.shape) + 0.1
        assert_allclose(f.prox(x, steps), prox(x, steps), atol=1e-14)


def test_long_arrays_sets_and_singular_values():
    x, b = draw(2, 50, 41)
    assert_allclose(pb.Translate(pb.NormL1(), b).prox(x), b + shrunk(x - b, 1), atol=1e-14)
    assert_allclose(pb.SqrNormL2(1, b[0]).gradient(x), x - b[0], atol=1e-14)
    assert_allclose(pb.Translate(pb.NuclearNorm(), b).prox(x), b + pb.NuclearNorm().prox(x - b))
    ball = pb.Translate(pb.IndBallL2(1e-6), 1e6 * b)
    assert (ball.is_indicator, ball(ball.prox(x)), ball(x)) == (True, 0, np.inf)
    assert not (2 * pb.Tilt(pb.IndBallL2(), 1j)).is_indicator


@pytest.mark.parametrize("hold", HOLDS)
def test_the_gradient_of_a_sum_of_compositions(hold):
    A, b, x = draw(5, 3), draw(5), draw(3)
    composed = pb.Precompose(pb.SqrNormL2(1, b), hold(A))
    assert_allclose((composed + pb.SqrNormL2(2)).gradient(x), A.conj().T @ (A @ x - b) + 2 * x)
    assert 1 <= composed.lipschitz() / np.linalg.norm(A, 2) ** 2 <= 1 + 1e-6


def test_no_imaginary_part_is_dropped():
    f, x = pb.SqrNormL2(1, [1j, 2]), np.ones(2)
    assert f.gradient(x).tolist() == [1 - 1j, -1]
    assert f.prox(x.astype(np.float32)).dtype == np.complex64
    loss = pb.LeastSquaresLoss([1j, 2], np.eye(2))
    for call in (
        lambda: f.prox(x, out=x),
        lambda: f.hessian_vec(x, x),
        lambda: f.restrict([0]),
        lambda: loss.predictor(x),
        lambda: loss.gradient_entries(x, [0]),
        lambda: pb.FiberSum(f).prox(np.ones((2, 2))),
        lambda: pb.SeparableSum(f, f).prox((x, x)),
        lambda: pb.Translate(pb.IndBox(0, 1), 1j).prox(x),
        lambda: pb.gradient_mapping(pb.SqrNormL2(), f, x, 1.0),
        lambda: pb.losses.Smoothed(pb.SqrNormL2(1, 1j), 1),
        lambda: pb.minimize(loss, pb.IndNonnegative()),
        lambda: pb.minimize_path(loss, pb.NormL1),
        lambda: pb.CoordinateDescent(loss, pb.NormL1()),
        lambda: pb.LogisticLoss([0, 1], 1j * np.eye(2)),
        lambda: pb.LeastSquaresLoss([0, 1], np.eye(2), offset=1j),
    ):
        with pytest.raises(TypeError, match=r"complex|real numbers|separable"):
            call()
    assert x.tolist() == [1, 1]
    bad = complex(0, np.inf)
    for build in (
        lambda: pb.Tilt(f, bad),
        lambda: pb.LeastSquaresLoss([bad], [[1]]),
        lambda: pb.LeastSquaresLoss([1], [[bad]]),
        lambda: pb.Precompose(pb.NormL1(), [[bad]]),
    ):
        with pytest.raises(ValueError, match="must be finite"):
            build()


def least_of(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)


@pytest.mark.parametrize("hold", [np.array, aslinearoperator, np.real])
@pytest.mark.parametrize("intercept", [False, True])
def test_minimize_regressions(hold, intercept):
    X, y, center = hold(draw(12, 6)), draw(12) + 3j, draw(6)
    z, shift = cp.Variable(6, complex=True), cp.Variable(complex=True)
    fitting = cp.sum_squares(X @ np.eye(6) @ z + intercept * shift - y) / 2
    loss = pb.LeastSquaresLoss(y, X, intercept=intercept)
    lasso = 2 * cp.sum(cp.abs(z))
    for terms, least, rel in (
        ([], least_of(fitting), 1e-6),
        ([pb.NormL1(2)], least_of(fitting + lasso), 1e-6),
        ([pb.SqrNormL2(2, center)], least_of(fitting + cp.sum_squares(z - center)), 1e-6),
        ([pb.NormL1(2), pb.IndBallL2(0.2)], least_of(fitting + lasso, cp.norm(z) <= 0.2), 1e-4),
    ):
        fit = pb.minimize(loss, *terms)
        assert (fit.x.dtype, fit.x.shape) == (complex, loss.shape)
        assert fit.fun == pytest.approx(least, rel=rel)
        assert loss(fit.x) + sum(f(fit.x[:6]) for f in terms) == pytest.approx(fit.fun)


def test_minimize_an_image_from_some_of_its_frequencies():
    shape = (5, 6)
    F = np.kron(*(np.fft.fft(np.eye(n), norm="ortho") for n in shape))[::2]
    y, z = F @ draw(30), cp.Variable(30, complex=True)
    least = least_of(cp.sum_squares(F @ z - y) / 2 + 0.1 * variation(z, shape))
    composed = pb.Precompose(pb.FiberSum(pb.NormL2(0.1), axis=0), pb.Differences(shape))
    for penalty in (pb.TotalVariation(0.1), composed):
        fit = pb.minimize(pb.LeastSquaresLoss(y, aslinearoperator(F)), pb.Reshape(penalty, shape))
        assert fit.fun == pytest.approx(least, rel=1e-4)


def test_minimize_takes_the_kind_of_x_from_its_start():
    A, seen = draw(2, 3), []
    terms = pb.SqrNormL2(1, [1, 2, 3]), pb.Precompose(pb.NormL1(), A)
    z = cp.Variable(3, complex=True)
    fit = pb.minimize(*terms, x0=np.zeros(3, np.float32), callback=lambda r: seen.append(r.x))
    assert fit.fun == pytest.approx(
        least_of(cp.sum_squares(z - np.arange(1, 4)) / 2 + cp.sum(cp.abs(A @ z))), rel=1e-4
    )
    assert {(x.dtype, x.shape) for x in [*seen, fit.x]} == {(np.dtype(np.complex64), (3,))}
    assert_allclose(pb.minimize(terms[0], pb.NormL1(), x0=draw(3)).x, [0j, 1, 2], atol=1e-6)
    with pytest.raises(ValueError, match=r"x0 must have shape \(3,\), got \(2,\)"):
        pb.minimize(*terms, x0=draw(2))
    with pytest.raises(ValueError, match="pass x0"):
        pb.minimize(pb.SqrNormL2(1, 1j))
