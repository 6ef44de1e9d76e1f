"""QuadraticFunction, KronQuadratic and IndAffine."""

import pickle

import mpmath
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.fft import dct, idct
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import proxbase as pb
from case import DTYPES
from matrices import FORMS, random_matrix

EPS = np.finfo(float).eps


@pytest.fixture
def rng():
    return np.random.default_rng(9)


def gram(rng, p, rank=None):
    """Of small integers, which float32 holds exactly."""
    X = rng.integers(-2, 3, (rank or 2 * p, p)) * (rng.random((rank or 2 * p, p)) < 0.4)
    return (X.T @ X).astype(float)


@pytest.mark.parametrize("form", FORMS)
def test_a_quadratic_of_any_form(rng, form):
    A, (b, x) = gram(rng, 9, 6), random_matrix(rng, 2, 9)
    f = pb.QuadraticFunction(FORMS[form](A), b, 2)
    for point in (x, pb.SparseIterate(x)):
        assert f(point) == pytest.approx(x @ A @ x / 2 + b @ x + 2, rel=1e-13)
        np.testing.assert_allclose(f.gradient(point), A @ x + b, atol=1e-13)
        np.testing.assert_allclose(
            f.gradient_entries(point, [4, 1]), (A @ x + b)[[4, 1]], atol=1e-13
        )
    assert 1 <= f.lipschitz() / np.linalg.eigvalsh(A)[-1] <= 1 + 1e-6
    np.testing.assert_array_equal(f.coordinate_lipschitz(), np.diag(A))
    np.testing.assert_array_equal(f.restrict([4, 1]).A @ np.eye(2), A[[4, 1]][:, [4, 1]])
    if form != "LinearOperator":
        np.testing.assert_allclose(f.prox(x), np.linalg.solve(A + np.eye(9), x - b), atol=1e-13)


def assert_to_rounding(actual, expected, ulps, scale=0):
    rounding = np.finfo(actual.dtype).eps * max(abs(expected).max(), scale)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=ulps * rounding)


@pytest.mark.parametrize("p", [257, 515, 1303])
@pytest.mark.parametrize("stored", DTYPES)
def test_a_large_quadratic_is_read_by_one_triangle(rng, stored, p):
    A, (b, x) = gram(rng, p, 60), random_matrix(rng, 2, p)
    f = pb.QuadraticFunction(A.astype(stored), b)
    for dtype in DTYPES:
        value, gradient = f.value_and_gradient(x.astype(dtype))
        assert value == pytest.approx(x @ A @ x / 2 + b @ x, rel=16 * float(np.finfo(dtype).eps))
        assert_to_rounding(gradient, A @ x + b, 16)


@pytest.mark.parametrize("shape", [(203, 187), (61, 1031), (707, 709)], ids=str)
@pytest.mark.parametrize("scale", [2.0**-49, 1, 2.0**49], ids=["tiny", "unit", "huge"])
def test_float32_proxes_are_right_to_single_precision(rng, shape, scale):
    X = rng.integers(-2, 3, shape).astype(float)
    y, x = (scale * random_matrix(rng, 1, size, 1)[0] for size in shape)
    H, rows, gamma = X.T @ X, X[:-20], 0.03
    shifted = np.eye(len(x)) + gamma * H
    single = X.astype(np.float32)
    for f, expected in (
        (pb.LeastSquaresLoss(y, single), np.linalg.solve(shifted, x + gamma * X.T @ y)),
        (pb.QuadraticFunction(H.astype(np.float32), -x), np.linalg.solve(shifted, x + gamma * x)),
        (
            pb.IndAffine(single[:-20], y[:-20]),
            x + np.linalg.lstsq(rows, y[:-20] - rows @ x, None)[0],
        ),
    ):
        z = f.prox(x.astype(np.float32), gamma)
        assert_to_rounding(z, expected, 4, abs(x).max())
        assert np.isfinite(f(z))
        # The rounded copy of the basis serves float32 alone.
        np.testing.assert_allclose(f.prox(x, gamma), expected, rtol=0, atol=1e-11 * scale)


def test_a_float32_point_from_afar_lands_in_a_large_set(rng):
    A = rng.standard_normal((90, 401), np.float32)
    f = pb.IndAffine(A, 1)
    far = 1e9 * A.sum(0)
    assert (f(far), f(f.prox(far))) == (np.inf, 0)


@pytest.mark.parametrize("shape", [(7, 3), (131, 150)], ids=str)
@pytest.mark.parametrize("factor", [1, 0.1, 2.0**100], ids=["floats", "doubles", "far apart"])
def test_kron_quadratic_in_single_precision(rng, shape, factor):
    A, B = gram(rng, shape[0]) * factor, gram(rng, shape[1]) / factor
    theta, C = 2.0**40 * random_matrix(rng, *shape), rng.standard_normal(shape)
    f = pb.KronQuadratic(A, B, C)
    for order in "CF":
        value, gradient = f.value_and_gradient(np.array(theta, np.float32, order=order))
        assert value == pytest.approx(np.vdot(theta, A @ theta @ B / 2 + C), rel=1e-6)
        assert_to_rounding(gradient, A @ theta @ B + C, 8)


def test_a_symmetric_operator_needs_no_rmatvec():
    f = pb.QuadraticFunction(LinearOperator((3, 3), lambda v: 2 * v), 1)
    assert f.gradient([1, 2, 3]).tolist() == [3, 5, 7]
    assert f.gradient_entries([1, 2, 3], [1]) == 5


def test_the_matrices_are_copied(rng):
    A, x = gram(rng, 4), rng.standard_normal((4, 4))
    functions = [pb.QuadraticFunction(A), pb.IndAffine(A[:2], A[:2] @ x[0]), pb.KronQuadratic(A, A)]
    points = [x[0], x[0], x]
    before = [f(point) for f, point in zip(functions, points, strict=True)]
    A += 1
    assert [f(point) for f, point in zip(functions, points, strict=True)] == before


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_forgiven(rng, dtype):
    X = rng.standard_normal((20, 60)).astype(dtype)
    for A in (np.linalg.inv(X @ X.T), X.T @ X):
        for f in (pb.QuadraticFunction(A), pb.KronQuadratic(A, A)):
            kept = pickle.loads(pickle.dumps(f)).A
            np.testing.assert_array_equal(kept, (A.astype(float) + A.T) / 2)


@pytest.mark.parametrize("density", [0, 0.002, 0.5])
@pytest.mark.parametrize("shape", [(70, 90), (5, 1)], ids=str)
def test_kron_quadratic_of_matrices_vectors_and_iterates(rng, shape, density):
    A, B, C = gram(rng, shape[0]), gram(rng, shape[1]), rng.standard_normal(shape)
    f, theta = pb.KronQuadratic(A, B, C), random_matrix(rng, *shape, density)
    gradient = A @ theta @ B + C
    close = {"rtol": 0, "atol": 1e-13 * abs(gradient).max()}
    for dense in (theta, theta.ravel()):
        for point in (dense, pb.SparseIterate(dense)):
            assert f(point) == pytest.approx(np.sum(theta * (gradient + C)) / 2, rel=1e-12)
            assert f.value_and_gradient(point)[0] == pytest.approx(f(point), rel=1e-12)
            np.testing.assert_allclose(f.gradient(point), gradient.reshape(dense.shape), **close)
            for chosen in ([3], np.arange(theta.size)):
                np.testing.assert_allclose(
                    f.gradient_entries(point, chosen), gradient.flat[chosen], **close
                )
    exact = np.linalg.eigvalsh(A)[-1] * np.linalg.eigvalsh(B)[-1]
    assert exact <= f.lipschitz() <= exact * (1 + 1e-6)
    np.testing.assert_array_equal(f.coordinate_lipschitz(), np.outer(np.diag(A), np.diag(B)))


def test_kron_quadratic_has_a_symmetric_gradient_at_a_symmetric_iterate(rng):
    A, B, C = gram(rng, 6), gram(rng, 6), rng.standard_normal((6, 6))
    half = random_matrix(rng, 6, 6, 0.2)
    theta = half + half.T
    f, x = pb.KronQuadratic(A, B, C), pb.SymmetricSparseIterate(theta)
    expected = (A @ theta @ B + B @ theta @ A + C + C.T) / 2
    value, gradient = f.value_and_gradient(x)
    assert (value, f(x)) == pytest.approx((f(theta), f(theta)), rel=1e-13)
    np.testing.assert_array_equal(gradient, gradient.T)
    np.testing.assert_allclose(gradient, expected, atol=1e-12)
    np.testing.assert_allclose(
        f.gradient_entries(x, [1, 6, 14]), expected.flat[[1, 6, 14]], atol=1e-12
    )
    np.testing.assert_allclose(f.hessian_vec(x, theta), expected - (C + C.T) / 2, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [[0, 1, 2], [0, 1, 0, 2]], ids=["independent", "dependent"])
def test_an_affine_set_of_any_form(rng, form, rows):
    A, (solution, x) = random_matrix(rng, 3, 9)[rows], rng.standard_normal((2, 9))
    f = pb.IndAffine(FORMS[form](A), A @ solution)
    z = f.prox(x)
    np.testing.assert_allclose(z, x - np.linalg.pinv(A) @ A @ (x - solution), atol=1e-13)
    assert (f(z), f(solution), f(x), f(z + 1e-6 * A[0])) == (0, 0, np.inf, np.inf)


@pytest.mark.parametrize("hold", [np.array, sp.csr_array])
@pytest.mark.parametrize("condition", [5, 1e2, 5e3, 1e7, 1e11])
def test_the_projection_loses_no_more_than_the_condition_number(rng, hold, condition):
    U, V = (np.linalg.qr(rng.standard_normal((n, 5)))[0] for n in (5, 12))
    A = U * np.geomspace(1, 1 / condition, 5) @ V.T
    solution, x = rng.standard_normal((2, 12))
    b = A @ solution
    with mpmath.workdps(80):
        M, v = mpmath.matrix(A), mpmath.matrix(x)
        expected = [float(t) for t in v - M.T * mpmath.lu_solve(M * M.T, M * v - mpmath.matrix(b))]
    f = pb.IndAffine(hold(A), b)
    assert abs(f.prox(x) - expected).max() <= 8 * EPS * condition
    assert f(f.prox(x)) == f(solution) == 0


@pytest.mark.parametrize("hold", [np.array, sp.csr_array])
def test_the_scale_of_an_equation_does_not_matter(rng, hold):
    A, b, x = rng.standard_normal((3, 6)), rng.standard_normal(3), rng.standard_normal(6)
    scales = np.array([1e-150, 1, 1e150])
    scaled = pb.IndAffine(hold(scales[:, None] * A), scales * b)
    np.testing.assert_allclose(scaled.prox(x), pb.IndAffine(A, b).prox(x), atol=1e-14)


@pytest.mark.parametrize("hold", [np.array, sp.csr_array])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_point_from_afar_lands_in_the_set(hold, dtype):
    for A, b in (([[1.0, 1]], [1]), ([[1.0, 1]], [0]), ([[3.0, 1], [1, 2]], [0, 0])):
        f = pb.IndAffine(hold(A), b)
        assert f(f.prox(np.array([3e14, 3e14], dtype))) == 0


def test_unsorted_indices_are_read_and_left_alone():
    A = sp.csr_array(([2.0, 1.0], [1, 0], [0, 2]), shape=(1, 2))
    np.testing.assert_allclose(pb.IndAffine(A, [5]).prox([0, 0]), [1, 2], rtol=4 * EPS)
    assert (A.indices.tolist(), A.data.tolist()) == ([1, 0], [2, 1])


def test_no_equations_leave_every_point():
    np.testing.assert_array_equal(pb.IndAffine(np.zeros((0, 2)), []).prox([1, 2]), [1, 2])
    assert pb.IndAffine(np.zeros((1, 2)), 0)([1, 2]) == 0


def test_a_tight_frame_needs_only_products(rng):
    n, m = 50_000, 100
    A = LinearOperator(
        (m, n), lambda v: 3 * dct(v, norm="ortho")[:m], lambda v: 3 * idct(v, n=n, norm="ortho")
    )
    b, x = rng.standard_normal(m), rng.standard_normal(n)
    expected = idct(np.r_[b / 3, dct(x, norm="ortho")[m:]], norm="ortho")
    np.testing.assert_allclose(pb.IndAffine(A, b, mu=9).prox(x), expected, atol=1e-13)


def test_a_frame_that_is_tight_to_single_precision(rng):
    A = np.linalg.qr(rng.standard_normal((30, 8)))[0].T.astype(np.float32)
    f = pb.IndAffine(A, 1, mu=1)
    np.testing.assert_allclose(A @ f.prox(rng.standard_normal(30)), 1, atol=1e-12)


LOPSIDED, INDEFINITE = np.array([[2.0, 1], [0, 2]]), [[1, 2], [2, 1]]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pb.QuadraticFunction(LOPSIDED), r"A must be symmetric, but holds 0 at \(1, 0\)"),
        (lambda: pb.QuadraticFunction(sp.csr_array(LOPSIDED)), "A must be symmetric"),
        (lambda: pb.QuadraticFunction(aslinearoperator(LOPSIDED)), "A must be symmetric"),
        (lambda: pb.QuadraticFunction(INDEFINITE), "A must be positive semidefinite"),
        (lambda: pb.QuadraticFunction(-sp.eye(2)), "A must be positive semidefinite"),
        (lambda: pb.QuadraticFunction(np.ones((2, 3))), "A must be square"),
        (lambda: pb.QuadraticFunction([[np.nan]]), "A must be finite"),
        (lambda: pb.QuadraticFunction(np.eye(2), [1, 2, 3]), "b must be a number or one for each"),
        (lambda: pb.KronQuadratic(np.eye(2), LOPSIDED), "B must be symmetric"),
        (lambda: pb.KronQuadratic(INDEFINITE, np.eye(2)), "A must be positive semidefinite"),
        (lambda: pb.KronQuadratic(np.eye(2), np.eye(3), np.ones((3, 2))), "C must broadcast"),
        (lambda: pb.KronQuadratic(np.eye(2), np.eye(3))(np.ones((3, 2))), "x must have shape"),
        (lambda: pb.IndAffine([[1, 1], [2, 2]], [1, 2.0001]), "b must be in the range of A"),
        (lambda: pb.IndAffine(sp.csr_array([[1, 1, 1], [0, 0, 0]]), 1), "b must be in the range"),
        (lambda: pb.IndAffine([[1, 1]], [1, 2]), "b must be a number or one for each row"),
        (lambda: pb.IndAffine([[1, np.inf]], 1), "A must be finite"),
        (lambda: pb.IndAffine([[1, 1]], 1, mu=1), "must be 1 times the identity"),
        (lambda: pb.IndAffine([[1, 1]], 1, mu=0), "mu must be finite and positive"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_quadratic_loses_no_digit_of_its_matrix(dtype):
    rng = np.random.default_rng(0)
    root, x = rng.standard_normal((40, 40), dtype), rng.standard_normal(40)
    exact = root @ root.T
    uneven = exact.copy()
    uneven[0, 1] = np.nextafter(uneven[0, 1], np.inf)
    for A in (exact, uneven):
        symmetric = A.astype(float) / 2 + A.T.astype(float) / 2
        f = pickle.loads(pickle.dumps(pb.QuadraticFunction(A)))
        np.testing.assert_array_equal(f.A, symmetric)
        np.testing.assert_allclose(f.gradient(x), symmetric @ x, rtol=0, atol=1e-12)
