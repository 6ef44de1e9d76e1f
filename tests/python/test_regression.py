"""Losses of a design matrix, in every form that the matrix may take."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.sparse.linalg import LinearOperator
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import proxbase as pb
from matrices import DENSE, FORMS, SPARSE, random_matrix

every_form = pytest.mark.parametrize("form", FORMS)


def assert_close(actual, expected, relative=1e-12):
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=relative * scale)


@pytest.fixture
def rng():
    return np.random.default_rng(8)


@pytest.fixture
def _restored_threads():
    before = pb.get_num_threads()
    yield
    pb.set_num_threads(before)


@pytest.mark.parametrize("shape", [(45, 19), (3, 21), (9, 1), (1, 9)], ids=str)
@every_form
def test_every_oracle_of_a_logistic_loss(rng, form, shape):
    n, p = shape
    X = random_matrix(rng, n, p)
    y, w, offset = rng.integers(0, 2, n), rng.uniform(0, 2, n), rng.standard_normal(n)
    f = pb.LogisticLoss(y, FORMS[form](X), weights=w, offset=offset, intercept=True)
    A = np.column_stack([X, np.ones(n)])
    beta, v = rng.standard_normal((2, p + 1))
    beta[::3] = 0
    eta = A @ beta + offset
    gradient = A.T @ (w * (expit(eta) - y))
    chosen = [p, 0]

    for point in (beta, pb.SparseIterate(beta)):
        assert f(point) == pytest.approx(w @ (np.logaddexp(0, eta) - y * eta), rel=1e-13)
        assert_close(f.predictor(point), eta)
        assert_close(f.gradient(point), gradient)
        assert_close(f.gradient_entries(point, chosen), gradient[chosen])
        assert_close(f.hessian_vec(point, v), A.T @ (w * expit(eta) * expit(-eta) * (A @ v)))
    assert_close(f.coordinate_lipschitz(), w @ A**2 / 4)
    assert 1 <= f.lipschitz() / (np.linalg.eigvalsh(A.T * w @ A)[-1] / 4) <= 1 + 1e-6
    restricted = pickle.loads(pickle.dumps(f.restrict(chosen)))
    assert type(restricted) is pb.LogisticLoss
    assert_close(restricted.predictor(beta[chosen]), A[:, chosen] @ beta[chosen] + offset)


@pytest.mark.parametrize("shape", [(45, 7), (5, 21)], ids=str)
@every_form
def test_every_oracle_of_least_squares_with_many_responses(rng, form, shape):
    X, Y = random_matrix(rng, *shape), rng.standard_normal((shape[0], 3))
    f = pb.LeastSquaresLoss(Y, FORMS[form](X))
    B = random_matrix(rng, shape[1], 3)
    for point in (B, np.asfortranarray(B), pb.SparseIterate(B), pb.AtomIterate(B, 3)):
        value, gradient = f.value_and_gradient(point)
        assert value == pytest.approx(np.sum((X @ B - Y) ** 2) / 2, rel=1e-13)
        assert_close(gradient, X.T @ (X @ B - Y))
        assert_close(f.predictor(point), X @ B)
    assert 1 <= f.lipschitz() / np.linalg.norm(X, 2) ** 2 <= 1 + 1e-6
    assert_close(f.coordinate_lipschitz(), np.sum(X**2, axis=0)[:, None] + 0 * B)
    expected = np.linalg.solve(2 * X.T @ X + np.eye(len(B)), 2 * X.T @ Y + B)
    if form == "LinearOperator":
        assert np.linalg.norm(f.prox(B, 2.0) - expected) <= 1e-10 * np.linalg.norm(expected)
    else:
        assert_close(f.prox(B, 2.0), expected)
        assert_close(pickle.loads(pickle.dumps(f)).gradient(B), gradient)


@pytest.mark.usefixtures("_restored_threads")
@pytest.mark.parametrize("shape", [(4099, 301), (13, 70_001), (300_007, 3)], ids=str)
@pytest.mark.parametrize("form", ["c_order", "f_order", "float32", "csr", "csc"])
def test_large_products_do_not_depend_on_the_threads(rng, form, shape):
    X, y = random_matrix(rng, *shape), rng.standard_normal(shape[0])
    beta = rng.standard_normal(shape[1])
    f = pb.LeastSquaresLoss(y, FORMS[form](X))
    results = []
    for threads in (1, 3):
        pb.set_num_threads(threads)
        results.append(np.hstack([f(beta), *f.value_and_gradient(beta)]))
    np.testing.assert_array_equal(*results)
    assert_close(results[0][:2], np.sum((X @ beta - y) ** 2) / 2)
    assert_close(results[0][2:], X.T @ (X @ beta - y))


@pytest.mark.parametrize("form", ["c_order", "f_order", "float32", "strided"])
def test_many_responses_span_several_tiles(rng, form):
    X, Y = random_matrix(rng, 530, 270), rng.standard_normal((530, 20))
    B = rng.standard_normal((270, 20))
    assert_close(pb.LeastSquaresLoss(Y, FORMS[form](X)).gradient(B), X.T @ (X @ B - Y))


@pytest.mark.usefixtures("_restored_threads")
@pytest.mark.parametrize("width", [1, 2, 6, 7])
@pytest.mark.parametrize("shape", [(1, 1), (2311, 259), (37, 9001), (70_003, 11)], ids=str)
@pytest.mark.parametrize("form", ["c_order", "f_order", "float32", "float32-F", "rows-backwards"])
def test_any_number_of_responses_in_both_precisions(rng, form, shape, width):
    X, Y = random_matrix(rng, *shape, 1), rng.standard_normal((shape[0], width))
    B = random_matrix(rng, shape[1] + 1, width, 1)
    f = pb.LeastSquaresLoss(Y, FORMS[form](X), intercept=True)
    residual = X @ B[:-1] + B[-1] - Y
    expected = np.vstack([X.T @ residual, residual.sum(0)])
    for dtype, relative in ((np.float64, 1e-13), (np.float32, 1e-6)):
        pb.set_num_threads(1)
        gradient = f.gradient(B.astype(dtype))
        assert_close(gradient, expected, relative)
        pb.set_num_threads(3)
        np.testing.assert_array_equal(f.gradient(B.astype(dtype)), gradient)


@pytest.mark.parametrize("order", "CF")
def test_float32_sums_keep_their_digits(order):
    X = np.full((2_000_000, 2), 0.1, np.float32, order)
    gradient = pb.LeastSquaresLoss(np.zeros(len(X)), X).gradient(np.float32([1, 1]))
    assert gradient.dtype == np.float32
    np.testing.assert_allclose(gradient, 2 * len(X) * float(X[0, 0]) ** 2, rtol=2e-7)


@pytest.mark.parametrize("form", ["c_order", "f_order", "strided", "float32", "csr", "csc-untidy"])
def test_the_matrix_is_borrowed_until_the_first_prox(rng, form):
    X, y, beta = random_matrix(rng, 12, 5), rng.standard_normal(12), rng.standard_normal(5)
    held = FORMS[form](X)
    entries = held.data if form in SPARSE else held
    f = pb.LeastSquaresLoss(y, held)
    before = f.lipschitz()
    assert f.X is held
    entries *= 2
    assert_close(f.predictor(beta), 2 * X @ beta)
    assert f.lipschitz() == pytest.approx(4 * before)

    z = f.prox(beta)
    entries *= 0
    assert_close(f.gradient(z), beta - z, 1e-11)
    assert_close(f.X @ beta, 2 * X @ beta)
    assert sp.issparse(f.X) == (form in SPARSE)


@pytest.mark.parametrize("shape", [(1031, 45), (19, 4500), (4500, 19)], ids=str)
@pytest.mark.parametrize("order", "CF")
def test_float32_products_are_right_to_single_precision(rng, order, shape):
    X, y = random_matrix(rng, *shape), rng.standard_normal(shape[0])
    beta = rng.standard_normal(shape[1] + 1, np.float32)
    f = pb.LeastSquaresLoss(y, X.astype(np.float32, order), intercept=True)
    residual = X @ beta[:-1] + beta[-1] - y
    assert_close(f.gradient(beta), np.r_[X.T @ residual, residual.sum()], 4 * np.finfo("f").eps)


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.bool_])
def test_scipy_may_tidy_the_matrix_afterwards(dtype):
    X = sp.csr_array((np.array([0, 1, 3], dtype), [2, 1, 0], [0, 3]), shape=(1, 3))
    f, expected = pb.LeastSquaresLoss([0], X), X @ [1, 10, 100]
    X.sort_indices()
    X.eliminate_zeros()
    assert f.predictor([1, 10, 100]) == expected


def test_a_memory_map_is_borrowed_and_kept_alive(rng, tmp_path):
    X = random_matrix(rng, 12, 5)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    f = pb.LeastSquaresLoss(np.zeros(12), mapped)
    assert np.shares_memory(f.X, mapped)
    del mapped
    gc.collect()
    assert_close(f.predictor(np.ones(5)), X.sum(axis=1))


def test_threads_may_race_to_the_first_prox(rng):
    X, y, x = rng.standard_normal((300, 150)), rng.standard_normal(300), rng.standard_normal(150)
    f = pb.LeastSquaresLoss(y, X)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(f.prox, [x] * 8))
    assert_close(results, np.tile(np.linalg.solve(X.T @ X + np.eye(150), X.T @ y + x), (8, 1)))


@pytest.mark.parametrize("gamma", [1e-12, 1.0, 1e14])
@pytest.mark.parametrize("shape", [(3, 7), (6, 4), (15, 4)], ids=str)
def test_the_prox_is_accurate_at_any_step(rng, shape, gamma):
    X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    X[:, 1] = X[:, 0]
    x = rng.standard_normal(shape[1])
    with mpmath.workdps(60):
        A = mpmath.matrix(X)
        system = gamma * A.T * A + mpmath.eye(shape[1])
        expected = mpmath.lu_solve(system, gamma * A.T * mpmath.matrix(y) + mpmath.matrix(x))
    assert_close(pb.LeastSquaresLoss(y, X).prox(x, gamma), [float(v) for v in expected], 1e-14)


@pytest.mark.parametrize("hold", [np.array, sp.csr_array, sp.csc_array])
def test_the_prox_of_a_matrix_taller_than_a_block(rng, hold):
    X, y = random_matrix(rng, 530_000, 3, 0.2), rng.standard_normal(530_000)
    expected = np.linalg.solve(X.T @ X + np.eye(3), X.T @ y + 1)
    assert_close(pb.LeastSquaresLoss(y, hold(X)).prox(np.ones(3)), expected, 1e-11)


@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_the_scale_of_the_matrix_does_not_matter(rng, scale):
    X, y, x = rng.standard_normal((30, 4)), rng.standard_normal(30), rng.standard_normal(4)
    plain, scaled = pb.LeastSquaresLoss(y, X), pb.LeastSquaresLoss(y, scale * X)
    assert scaled.lipschitz() / scale**2 == pytest.approx(plain.lipschitz(), rel=1e-6)
    assert_close(scaled.prox(x / scale, scale**-2) * scale, plain.prox(x))


def test_lipschitz_is_a_tight_bound_on_hard_spectra(rng):
    n = 3000
    differences = sp.diags([1.0, -1.0], offsets=[0, 1], shape=(n - 1, n))
    twins = [np.r_[1, np.full(5, 1 - gap), rng.uniform(0, 0.9, 500)] for gap in (1e-3, 1e-5, 1e-6)]
    for X in [sp.eye(9), *(sp.diags(rng.permutation(values)) for values in twins)]:
        assert 1 <= pb.LeastSquaresLoss(np.zeros(X.shape[0]), X).lipschitz() <= 1 + 1e-6
    # Here the eigenvalues crowd towards the largest, and the bound is promised to 1%.
    exact = 4 * np.cos(np.pi / 2 / n) ** 2
    assert 1 <= pb.LeastSquaresLoss(np.zeros(n - 1), differences).lipschitz() / exact <= 1.01


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (7, 2)], ids=str)
@pytest.mark.parametrize("hold", [np.array, sp.csr_array, sp.csc_array])
def test_a_matrix_with_no_nonzeros(hold, shape):
    f, x = pb.LeastSquaresLoss(np.ones(shape[0]), hold(np.zeros(shape))), np.ones(shape[1])
    assert (f(x), f.lipschitz()) == (shape[0] / 2, 0)
    np.testing.assert_array_equal(f.gradient(x), 0 * x)
    np.testing.assert_array_equal(f.prox(x), x)


def test_an_overflow_is_infinite_unless_its_weight_is_zero():
    X = [[1000.0], [1.0]]
    assert pb.PoissonLoss([1, 1], X)([1]) == pb.PoissonLoss([1, 1], X).lipschitz() == np.inf
    value, gradient = pb.PoissonLoss([1, 1], X, weights=[0, 1]).value_and_gradient([1])
    assert (value, *gradient) == pytest.approx((np.e - 1, np.e - 1))


@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # older scikit-learn has only C
def test_scipy_fits_the_model_that_scikit_learn_does(rng):
    X, w = rng.standard_normal((200, 4)), rng.uniform(0, 2, 200)
    y = rng.random(200) < expit(X[:, 0] + 0.5)
    f = pb.LogisticLoss(y, X, weights=w, intercept=True)
    fit = minimize(
        f.value_and_gradient, np.zeros(5), jac=True, hessp=f.hessian_vec, method="trust-ncg"
    )
    model = LogisticRegression(C=1e12, tol=1e-12).fit(X, y, sample_weight=w)
    np.testing.assert_allclose(fit.x, np.r_[model.coef_[0], model.intercept_], atol=1e-5)


def test_an_operator_that_fails_changes_nothing():
    def refuse(v):
        raise KeyError("mine")

    out = np.full(2, 7.0)
    operator = LinearOperator((2, 2), matvec=lambda v: v, rmatvec=refuse, dtype=float)
    with pytest.raises(KeyError, match="mine"):
        pb.LeastSquaresLoss([1, 2], operator).gradient([1, 1], out=out)
    assert (out == 7).all()
    with pytest.raises(TypeError, match="a product with X must hold real numbers"):
        pb.LeastSquaresLoss([1, 2], LinearOperator((2, 2), lambda v: 1j * v, dtype=float))([1, 1])


@pytest.mark.parametrize("form", DENSE | SPARSE)
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_an_entry_that_is_not_finite_is_located(form, bad):
    X = np.ones((4, 3))
    X[2, 1] = bad
    with pytest.raises(ValueError, match=rf"HuberLoss: X must be finite, got {bad} at \(2, 1\)"):
        pb.HuberLoss(np.ones(4), FORMS[form](X), 1)


def damaged():
    matrix = sp.csr_array(np.eye(3))
    matrix.indices[1] = 3
    return matrix


X3, Y3 = np.arange(6.0).reshape(3, 2), np.array([1.0, 0, 1])


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: pb.LeastSquaresLoss(X3, Y3), ValueError, "y comes before X"),
        (lambda: pb.LogisticLoss(sp.csr_array(X3), Y3), TypeError, "y comes before X"),
        (lambda: pb.LogisticLoss(Y3[:2], X3), ValueError, r"\(2,\) and X of shape \(3, 2\)"),
        (lambda: pb.LogisticLoss(Y3[:, None, None], X3), ValueError, "y must be a vector"),
        (lambda: pb.LogisticLoss(2 * Y3 - 1, X3), ValueError, "labels of ±1"),
        (lambda: pb.GLMLoss(pb.losses.SquaredHinge(), Y3, X3), ValueError, "labels of 0 and 1"),
        (lambda: pb.PoissonLoss(-Y3, X3), ValueError, "y must be finite and nonnegative"),
        (lambda: pb.LeastSquaresLoss([1, np.nan, 2], X3), ValueError, "y must be finite"),
        (
            lambda: pb.LogisticLoss(Y3, X3, weights=-Y3),
            ValueError,
            "weights must be finite and non",
        ),
        (lambda: pb.LogisticLoss(Y3, X3, weights=[1, 2]), ValueError, "one for each row of X"),
        (lambda: pb.LogisticLoss(Y3, X3, offset=np.inf), ValueError, "offset must be finite"),
        (lambda: pb.HuberLoss(Y3, X3, 0), ValueError, "HuberLoss: delta"),
        (lambda: pb.GLMLoss(pb.losses.Logistic, Y3, X3), TypeError, "loss must be an instance"),
        (lambda: pb.HuberLoss(Y3, 1j * X3, 1), TypeError, "X must hold real numbers"),
        (lambda: pb.LeastSquaresLoss(Y3, damaged()), ValueError, "damaged sparse matrix"),
        (lambda: pb.LeastSquaresLoss(Y3, X3)(Y3), ValueError, r"x must have shape \(2,\)"),
        (lambda: pb.NormL1().predictor(Y3), NotImplementedError, "a loss of a design matrix"),
    ],
)
def test_bad_arguments_are_named(build, error, message):
    with pytest.raises(error, match=message):
        build()
