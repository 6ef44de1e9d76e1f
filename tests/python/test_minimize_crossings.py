"""Losses, penalties, methods and awkward data in combination, at default settings."""

import warnings

import numpy as np
import pytest
import scipy.sparse as sp

import proxbase as pb
from solver_problems import (
    ACCURACY,
    BY_METHOD,
    COORDINATE,
    LOSSES,
    PENALTIES,
    assert_solves,
    data,
    regression,
    response,
)

METHODS = list(BY_METHOD)
DEFAULTS = {name: method for method, penalties in BY_METHOD.items() for name in penalties}


def check(kind, loss, penalty, method):
    terms, least = regression(kind, loss, penalty)
    fit = pb.minimize(*terms, method=method)
    # Badly scaled columns may make the default method hand over to ADMM.
    assert fit.method == (method or DEFAULTS[penalty]) or (kind, method, fit.method) == (
        "raw",
        None,
        "admm",
    )
    assert_solves(fit, least, terms[0](fit.x) + sum(term(fit.x[:-1]) for term in terms[1:]))
    if fit.gap is not None:
        assert fit.fun - least - 1e-8 * least <= fit.gap <= 1e-4 * least


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("kind", ["plain", "raw", "degenerate", "wide"])
def test_the_default_method_finds_the_minimum(kind, loss, penalty):
    check(kind, loss, penalty, None)


@pytest.mark.parametrize("loss", ["squares", "poisson", "huber"])
@pytest.mark.parametrize("kind", ["raw", "wide"])
@pytest.mark.parametrize(
    ("penalty", "method"),
    [
        (name, method)
        for name in PENALTIES
        for method in METHODS[METHODS.index(DEFAULTS[name]) + 1 :]
    ],
)
def test_so_does_each_more_general_method(kind, loss, penalty, method):
    # One step for a whole group cannot follow columns whose scales differ by 1e5.
    if (kind, method) == ("raw", "gradient") and "groups" in penalty:
        terms, least = regression(kind, loss, penalty)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            fit = pb.minimize(*terms, method=method, maxiter=10_000)
        assert fit.fun <= (1 + ACCURACY[method]) * least if fit.success else caught
    else:
        check(kind, loss, penalty, method)


LAYOUTS = {
    "F": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "float32": lambda X: X.astype(np.float32),
    "CSR": sp.csr_array,
    "CSC": sp.csc_array,
    "operator": sp.linalg.aslinearoperator,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("penalty", ["lasso", "groups", "norm", "two norms", "trend"])
@pytest.mark.parametrize("loss", ["squares", "logistic"])
@pytest.mark.parametrize("kind", ["degenerate", "wide"])
def test_every_layout_of_the_design_gives_that_minimum(kind, loss, penalty, layout):
    (_, *others), least = regression(kind, loss, penalty)
    X, eta = data(kind)
    f = LOSSES[loss][0](response(loss, eta), LAYOUTS[layout](X), intercept=True)
    fit = pb.minimize(f, *others)
    assert_solves(fit, least, f(fit.x) + sum(term(fit.x[:-1]) for term in others))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("of_y", [1e-6, 1, 1e6])
@pytest.mark.parametrize("of_x", [1e-6, 1, 1e6])
def test_the_units_of_the_data_do_not_matter(of_x, of_y, method):
    X, eta = data("plain")
    loss = pb.LeastSquaresLoss(of_y * response("squares", eta), of_x * X, intercept=True)
    fit = pb.minimize(loss, pb.NormL1(2 * of_x * of_y), method=method)
    least = regression("plain", "squares", "lasso")[1] * of_y**2
    assert fit.success
    assert abs(fit.fun - least) <= ACCURACY[method] * least


@pytest.mark.parametrize("penalty", COORDINATE)
@pytest.mark.parametrize("sparse", [False, True])
def test_a_quadratic_has_the_solution_of_its_least_squares(penalty, sparse):
    X, eta = data("degenerate")
    y = response("squares", eta)
    X, y = X - X.mean(0), y - y.mean()
    f = pb.QuadraticFunction(sp.csr_array(X.T @ X) if sparse else X.T @ X, -X.T @ y, y @ y / 2)
    (_, *others), least = regression("degenerate", "squares", penalty)
    fit = pb.minimize(*others, f)
    assert fit.method == "coordinate"
    assert_solves(fit, least, f(fit.x) + sum(term(fit.x) for term in others))
