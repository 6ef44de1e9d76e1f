"""The rules of `minimize`: its start, its intercept, its result and its failures."""

import _thread
import pickle
import signal
import threading
import time

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import linear_model
from sklearn.covariance import graphical_lasso
from sklearn.datasets import load_breast_cancer, load_diabetes

import proxbase as pb
from solver_problems import ACCURACY, assert_solves, data, differences, least_value, response

METHODS = list(ACCURACY)
X, ETA = data("plain")
Y = response("squares", ETA)
P = X.shape[1]
LOSS = pb.LeastSquaresLoss(Y, X)
WITH_INTERCEPT = pb.LeastSquaresLoss(Y, X, intercept=True)


def test_the_lasso_on_raw_data_is_that_of_scikit_learn():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    theirs = linear_model.Lasso(5.0, tol=1e-14, max_iter=10**6).fit(X, y)
    fit = pb.minimize(pb.NormL1(5.0 * len(y)), pb.LeastSquaresLoss(y, X, intercept=True))
    np.testing.assert_allclose(fit.x, np.r_[theirs.coef_, theirs.intercept_], rtol=1e-7)
    assert 0 <= fit.gap <= 1e-9 * fit.fun
    assert fit.residual <= 1e-7


def test_ridge_logistic_regression_on_raw_data_is_that_of_scikit_learn():
    X, y = load_breast_cancer(return_X_y=True)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    fit = pb.minimize(pb.LogisticLoss(y, X, intercept=True), pb.SqrNormL2())
    np.testing.assert_allclose(fit.x, np.r_[theirs.coef_[0], theirs.intercept_], atol=1e-5)


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("rows", [pb.FiberSum(pb.NormL2(20)), pb.GroupNormL2(20, 3, 1.0)])
def test_the_multi_task_lasso_is_that_of_scikit_learn(rows, storage, method):
    y = np.c_[Y, Y**2, ETA]
    theirs = linear_model.MultiTaskLasso(20 / len(y), tol=1e-14, max_iter=10**5).fit(X, y)
    fit = pb.minimize(pb.LeastSquaresLoss(y, storage(X), intercept=True), rows, method=method)
    expected = np.r_[theirs.coef_.T, [theirs.intercept_]]
    np.testing.assert_allclose(fit.x, expected, atol=10 * ACCURACY[method] ** 0.75)
    np.testing.assert_array_equal(fit.x == 0, expected == 0)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_graphical_lasso_is_that_of_scikit_learn(scale, method):
    S = np.cov(X.T)
    theirs = graphical_lasso(S, 0.3, tol=1e-10, enet_tol=1e-12, max_iter=1000)[1]
    terms = pb.LogDetLoss(scale * S), pb.NormL1(0.3 * scale, 1 - np.eye(P))
    fit = pb.minimize(*terms, method=method)
    assert_solves(fit, sum(f(theirs / scale) for f in terms), sum(f(fit.x) for f in terms))
    assert (fit.x == 0).any()


@pytest.mark.parametrize("size", [12, 450])
@pytest.mark.parametrize("storage", [sp.csr_array, sp.linalg.aslinearoperator])
def test_deblurring_in_a_box(storage, size):
    rng = np.random.default_rng(0)
    blur = sp.diags_array([0.25, 0.5, 0.25], offsets=[-1, 0, 1], shape=(size, size)).tocsr()
    y = blur @ (np.arange(size) % 50 > 5) + 0.1 * rng.standard_normal(size)
    D = sp.csr_array(differences(size))
    terms = (
        pb.LeastSquaresLoss(y, storage(blur)),
        pb.Precompose(pb.NormL1(0.1), storage(D)),
        pb.IndBox(0, 1),
    )
    x = cp.Variable(size)
    least = least_value(cp.sum_squares(blur @ x - y) / 2 + 0.1 * cp.tv(x), [x >= 0, x <= 1])
    fit = pb.minimize(*terms)
    assert fit.method == "primal-dual"
    assert_solves(fit, least, sum(f(fit.x) for f in terms))


@pytest.mark.parametrize("kind", ["plain", "raw"])
def test_quantile_regression_and_a_support_vector_machine(kind):
    X, labels, x = data(kind)[0], response("hinge", ETA), cp.Variable(P)
    check = pb.Translate(pb.CheckLoss(0.3), Y)
    for terms, objective in [
        (
            (pb.Precompose(check, X), pb.NormL1(0.5)),
            cp.sum(cp.maximum(0.3 * (X @ x - Y), -0.7 * (X @ x - Y))) + 0.5 * cp.norm1(x),
        ),
        (
            (pb.Precompose(pb.HingeLoss(labels), X), pb.SqrNormL2()),
            cp.sum(cp.pos(1 - cp.multiply(labels, X @ x))) + cp.sum_squares(x) / 2,
        ),
    ]:
        fit = pb.minimize(*terms)
        assert_solves(fit, least_value(objective), sum(f(fit.x) for f in terms))


@pytest.mark.parametrize("size", [40, 500])
def test_basis_pursuit_has_exact_zeros_and_meets_its_equations(size):
    A = np.random.default_rng(1).standard_normal((size // 2, size))
    truth = np.r_[1.0, -2, 3, np.zeros(size - 3)]
    for equations in pb.IndAffine(A, A @ truth), pb.Precompose(pb.IndBox(A @ truth, A @ truth), A):
        fit = pb.minimize(pb.NormL1(), equations)
        assert_solves(fit, 6, pb.NormL1()(fit.x) + equations(fit.x))
        assert np.count_nonzero(fit.x) <= size // 2


def test_wrapped_and_summed_terms_are_taken_apart():
    D, shift = differences(P), np.linspace(0, 1, P)
    x = cp.Variable(P)
    least = least_value(
        cp.sum_squares(X @ x - Y) + 2 * cp.tv(x - shift) + 2 * cp.sum(x) + cp.sum_squares(x)
    )
    variation = pb.Tilt(pb.Translate(pb.Precompose(pb.NormL1(), D), shift), 1.0)
    whole = 2 * (pb.Regularize(LOSS, 1.0) + variation)
    fit = pb.minimize(whole)
    assert_solves(fit, least, whole(fit.x))


def test_a_prox_that_iterates():
    image = np.random.default_rng(2).standard_normal((8, 9))
    terms = pb.SqrNormL2(center=image), pb.TotalVariation2D(0.3)
    x = cp.Variable(image.shape)
    variation = sum(cp.sum(cp.abs(cp.diff(x, axis=axis))) for axis in (0, 1))
    fit = pb.minimize(*terms)
    assert fit.success
    assert fit.fun == pytest.approx(
        least_value(cp.sum_squares(x - image) / 2 + 0.3 * variation), 1e-5
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("intercept", [False, True])
def test_slope_on_a_wide_design_is_a_fixed_point_of_the_whole_problem(order, intercept):
    rng = np.random.default_rng(3)
    X = np.asarray(rng.standard_normal((100, 2000)), order=order)
    loss = pb.LeastSquaresLoss(X[:, :8].sum(1) + 1, X, intercept=intercept)
    penalty = pb.SLOPE(np.linspace(30, 15, 2000))
    fit = pb.minimize(loss, penalty)
    moved = fit.x - loss.gradient(fit.x) / 100
    moved[:2000] = penalty.prox(moved[:2000], 1 / 100)
    assert fit.success
    np.testing.assert_allclose(moved, fit.x, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("loss", [LOSS, pb.LogisticLoss(Y > 2, X), 0.01 * LOSS])
@pytest.mark.parametrize(
    "penalty", [pb.MCP(3), pb.SCAD(0.1), pb.LogPenalty(1, 0.5), pb.GroupMCP(2, 3)]
)
def test_a_nonconvex_problem_ends_at_a_stationary_point(penalty, loss, method):
    fit = pb.minimize(loss, penalty, method=method)
    assert fit.success
    worst = penalty.kkt_violation(loss.gradient(fit.x), x=fit.x).max()
    assert worst <= 10 * ACCURACY[method] * np.linalg.norm(loss.gradient(np.zeros(P)))


class Absolute(pb.SeparableFunction):
    is_convex = True

    def _value(self, x):
        return 2 * np.abs(x)

    def _prox(self, x, gamma):
        return np.sign(x) * np.maximum(np.abs(x) - 2 * gamma, 0)


class Squares(pb.Function):
    is_convex, intercept, shape = True, True, (P + 1,)

    def _value(self, x):
        return np.sum((X @ x[:-1] + x[-1] - Y) ** 2) / 2

    def _gradient(self, x):
        return np.c_[X, np.ones(len(Y))].T @ (X @ x[:-1] + x[-1] - Y)


@pytest.mark.parametrize(
    ("loss", "method"),
    [(WITH_INTERCEPT, method) for method in (None, *METHODS)]
    + [(Squares(), method) for method in (None, *METHODS[1:])],
)
def test_functions_of_ones_own(loss, method):
    fit = pb.minimize(loss, Absolute(), method=method)
    assert fit.method == (method or "gradient")
    least = pb.minimize(WITH_INTERCEPT, pb.NormL1(2)).fun
    assert_solves(fit, least, loss(fit.x) + 2 * abs(fit.x[:-1]).sum())


def test_weights_and_an_offset_are_repeated_rows_and_a_fixed_column():
    counts, weights = response("poisson", ETA), np.arange(len(Y)) % 3
    fit = pb.minimize(
        pb.PoissonLoss(counts, X, weights=weights, offset=ETA, intercept=True), pb.NormL1(3)
    )
    rows = np.repeat(np.arange(len(Y)), weights)
    repeated = pb.PoissonLoss(counts[rows], np.c_[X, ETA][rows], intercept=True)
    fixed = pb.IndBox(np.r_[np.full(P, -np.inf), 1], np.r_[np.full(P, np.inf), 1])
    other = pb.minimize(repeated, pb.NormL1(3, np.r_[np.ones(P), 0]), fixed)
    np.testing.assert_allclose(fit.x, np.delete(other.x, P), atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_intercept_is_free_unless_a_term_has_its_shape(method):
    free = pb.minimize(WITH_INTERCEPT, pb.NormL1(1e4), method=method)
    np.testing.assert_allclose(free.x, np.r_[np.zeros(P), Y.mean()], rtol=1e-2)
    bound = pb.minimize(WITH_INTERCEPT, pb.NormL1(1e4, np.ones(P + 1)), method=method)
    assert not bound.x.any()


def test_a_sum_is_split_unless_it_would_penalize_an_intercept():
    np.testing.assert_array_equal(
        pb.minimize(LOSS + pb.NormL1()).x, pb.minimize(LOSS, pb.NormL1()).x
    )
    with pytest.raises(
        ValueError, match=r"NormL1 would act on the intercept.*minimize\(loss, penalty\)"
    ):
        pb.minimize(WITH_INTERCEPT + pb.NormL1())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["plain", "raw", "degenerate", "wide"])
def test_a_level_of_zero_is_least_squares(kind, method):
    X, eta = data(kind)
    y = response("squares", eta)
    design = np.c_[X, np.ones(len(y))]
    least = np.sum((design @ np.linalg.lstsq(design, y)[0] - y) ** 2) / 2
    fit = pb.minimize(pb.LeastSquaresLoss(y, X, intercept=True), pb.NormL1(0), method=method)
    assert fit.success
    assert abs(fit.fun - least) <= ACCURACY[method] * least + 1e-10 * y @ y


def test_polynomial_features_and_a_response_far_from_zero():
    t = np.linspace(1990, 2020, 200)
    X, y = np.c_[t, t**2, t**3], np.sin(t / 3) + 1e7
    fit = pb.minimize(pb.LeastSquaresLoss(y, X, intercept=True))
    least = np.polynomial.Polynomial.fit(t, y - 1e7, 3, full=True)[1][0][0] / 2
    assert fit.success
    assert fit.fun == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_start_sets_the_dtype_and_is_left_alone(method):
    x0 = np.full(2 * P, 5, np.float32)[::2]
    fit = pb.minimize(LOSS, pb.NormL1(2), pb.IndBox(-0.1, 0.3), x0=x0, method=method)
    assert fit.x.dtype == np.float32
    assert (x0 == 5).all()
    assert pb.IndBox(-0.1, 0.3)(fit.x) == 0
    assert fit.fun == pytest.approx(
        pb.minimize(LOSS, pb.NormL1(2), pb.IndBox(-0.1, 0.3)).fun, ACCURACY[method]
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_start_at_the_solution_or_at_an_overflow(method):
    terms = pb.PoissonLoss(response("poisson", ETA), X), pb.NormL1(2)
    best = pb.minimize(*terms)
    for x0 in best.x, np.full(P, 1e3):
        fit = pb.minimize(*terms, x0=x0, method=method)
        assert_solves(fit, best.fun, sum(f(fit.x) for f in terms))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (4, 2)])
def test_tiny_problems_and_a_response_of_zeros(shape, method):
    fit = pb.minimize(
        pb.LeastSquaresLoss(np.zeros(shape[0]), np.ones(shape)), pb.NormL1(), method=method
    )
    assert (fit.success, fit.fun, fit.x.tolist()) == (True, 0, [0] * shape[1])


def test_sets_alone_give_a_point_of_them_all():
    sets = pb.IndBallL1(1), pb.IndHyperplane([1, 2, 3], 2), pb.IndBallL2(0.6)
    fit = pb.minimize(*sets)
    assert fit.success
    assert [C(fit.x) for C in sets] == [0, 0, 0]


FLAT = pb.QuadraticFunction(np.diag([1.0, 0]), [1, 1])
SEPARABLE = pb.LogisticLoss(ETA > 0, X)


@pytest.mark.parametrize(
    ("terms", "methods"),
    [
        ((FLAT,), METHODS),
        ((FLAT, pb.NormL1(0.5)), METHODS),
        ((pb.LeastSquaresLoss(Y[:5], X[:5]), pb.LinearFunction(1e-3)), METHODS),
        ((SEPARABLE,), METHODS[:2]),
        ((pb.LinearFunction([1, -1]), pb.IndNonnegative()), METHODS[1:]),
        ((pb.NegLog(1, [1, 1]),), METHODS[1:]),
        ((pb.LogDetLoss(np.ones((2, 2))),), METHODS[1:]),
        ((LOSS, pb.IndBallL2(1), pb.IndHalfspace(1, -10)), METHODS[2:]),
        ((LOSS, pb.IndBox(0, 1), pb.Precompose(pb.IndBox(2, 3), differences(P))), METHODS[3:]),
    ],
)
def test_a_problem_with_no_solution_is_no_success(terms, methods):
    for method in methods:
        with pytest.warns(
            pb.ConvergenceWarning, match="unbounded|infeasible|without bound|no step"
        ):
            assert not pb.minimize(*terms, method=method).success


def test_a_penalty_gives_separable_classes_a_solution():
    x = cp.Variable(P)
    least = least_value(cp.sum(cp.logistic(X @ x)) - (ETA > 0) @ X @ x + 1e-3 * cp.norm1(x))
    fit = pb.minimize(SEPARABLE, pb.NormL1(1e-3))
    assert_solves(fit, least, SEPARABLE(fit.x) + 1e-3 * abs(fit.x).sum())


HARD = pb.LogisticLoss(Y > 2, X), pb.NormL1(0.1)


@pytest.mark.parametrize("method", METHODS)
def test_the_cap_warns_and_a_callback_may_stop(method, capsys):
    with pytest.warns(pb.ConvergenceWarning, match="maxiter"):
        capped = pb.minimize(*HARD, method=method, maxiter=2, verbose=True)
    assert (capped.success, capped.nit) == (False, 2)
    assert capsys.readouterr().out.count(method) == 3
    seen = []

    def watch(result):
        seen.append(result)
        assert result.fun == pytest.approx(sum(f(result.x) for f in HARD))
        if result.nit == 2:
            raise StopIteration

    stopped = pb.minimize(*HARD, method=method, callback=watch)
    assert (stopped.success, [result.nit for result in seen]) == (False, [1, 2])
    np.testing.assert_array_equal(stopped.x, capped.x)
    with pytest.raises(ZeroDivisionError):
        pb.minimize(*HARD, method=method, callback=lambda result: 1 / 0)


@pytest.mark.parametrize(
    ("terms", "options", "error", "message"),
    [
        ((), {}, TypeError, "at least one term"),
        ((LOSS, 2), {}, TypeError, "each term must be a proxbase Function"),
        ((pb.NormL1(), pb.SqrNormL2()), {}, ValueError, "pass x0"),
        ((LOSS,), {"x0": np.zeros(3)}, ValueError, "x0 must have shape"),
        ((LOSS,), {"x0": np.full(P, np.nan)}, ValueError, "x0 must be finite"),
        ((LOSS,), {"x0": np.full(P, "a")}, TypeError, "x0"),
        ((LOSS, pb.NormL1(1, [1, 2])), {}, ValueError, "NormL1: weights"),
        ((LOSS,), {"method": "newton"}, ValueError, "method must be"),
        ((LOSS,), {"tol": 0}, ValueError, "tol must be"),
        ((LOSS,), {"maxiter": 0}, ValueError, "maxiter must be"),
        ((LOSS,), {"callback": 3}, TypeError, "callback must be callable"),
        ((LOSS, pb.NormL2()), {"method": "coordinate"}, TypeError, "NormL2 is not separable"),
        (
            (LOSS, pb.NormL2(), pb.NormLinf()),
            {"method": "gradient"},
            TypeError,
            "NormL2 and NormLinf",
        ),
        ((LOSS, pb.Precompose(pb.NormL1(), X)), {"method": "admm"}, TypeError, "Precompose"),
        (
            (LOSS, pb.FiberSum(pb.NormL1() + pb.NormL2())),
            {},
            TypeError,
            "FiberSum.*no gradient and no prox",
        ),
        ((LOSS, pb.IndBox(-2, -1), pb.NegLog()), {}, ValueError, "empty"),
    ],
)
def test_bad_arguments(terms, options, error, message):
    with pytest.raises(error, match=message):
        pb.minimize(*terms, **options)


def test_results_repeat_pickle_and_do_not_disturb_other_threads():
    first = pickle.loads(pickle.dumps(pb.minimize(*HARD)))
    results = []
    threads = [
        threading.Thread(target=lambda: results.append(pb.minimize(*HARD).x)) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    np.testing.assert_array_equal(results, [first.x] * 4)


def test_a_long_run_lets_other_threads_work_and_can_be_interrupted(request):
    # A shell makes its background jobs ignore Ctrl-C.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    start = time.monotonic()
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pb.minimize(LOSS, pb.IndBallL2(1), pb.IndHalfspace(1, -10), maxiter=10**12)
    assert time.monotonic() - start < 20


@pytest.mark.parametrize("loss", ["squares", "logistic"])
@pytest.mark.parametrize("penalty", [pb.NormL1, lambda lam: pb.GroupNormL2(lam, 4)])
@pytest.mark.parametrize(
    "design",
    [
        lambda rng: rng.standard_normal((6000, 200)) + 1,
        lambda rng: rng.standard_normal((200, 6000)).T.astype(np.float32),
        lambda rng: rng.standard_normal((2000, 200)).T + 1,
        lambda rng: sp.random_array((1500, 4000), density=0.01, format="csr", rng=rng),
        lambda rng: sp.random_array((1500, 4000), density=0.01, format="csc", rng=rng),
    ],
    ids=["tall", "tall float32", "wide", "CSR", "CSC"],
)
def test_large_working_sets_meet_the_optimality_conditions(design, penalty, loss):
    rng = np.random.default_rng(4)
    X = design(rng)
    y = X[:, :40] @ rng.standard_normal(40) + rng.standard_normal(X.shape[0])
    y = y if loss == "squares" else y > np.median(y)
    f = (pb.LeastSquaresLoss if loss == "squares" else pb.LogisticLoss)(y, X, intercept=True)
    path = pb.minimize_path(f, penalty, count=12, ratio=0.02)
    cold = pb.minimize(f, penalty(path.levels[-1]))
    for level, x in [*zip(path.levels, path.x, strict=True), (path.levels[-1], cold.x)]:
        gradient = f.gradient(x)
        assert penalty(level).kkt_violation(gradient[:-1], x=x[:-1]).max() <= 1e-4 * level
        assert abs(gradient[-1]) <= 1e-4 * level
