import numpy as np
import pytest
from sklearn.linear_model import lasso_path

import proxbase as pb
from solver_problems import LOSSES, data, differences, free_first, response

X, ETA = data("plain")
Y = response("squares", ETA)
P = X.shape[1]
LOSS = pb.LeastSquaresLoss(Y, X)


@pytest.mark.parametrize(("kind", "ratio"), [("plain", 1e-4), ("wide", 1e-2)])
def test_the_lasso_path_is_that_of_scikit_learn(kind, ratio):
    X, eta = data(kind)
    y = response("squares", eta)
    path = pb.minimize_path(pb.LeastSquaresLoss(y, X), pb.NormL1)
    levels, coefficients, _ = lasso_path(X, y, eps=ratio, tol=1e-14, max_iter=10**6)
    np.testing.assert_allclose(path.levels, levels * len(y), rtol=1e-10)
    np.testing.assert_allclose(path.x, coefficients.T, atol=1e-6)
    assert not path.x[0].any()
    assert path.success.all()
    assert path.nit.shape == path.fun.shape == (100,)


PENALTIES = {
    "weighted": lambda lam: pb.NormL1(lam, free_first(P)),
    "net": lambda lam: pb.ElasticNet(lam, lam),
    "net as a sum": lambda lam: pb.NormL1(lam) + pb.SqrNormL2(0.1),
    "nonnegative": pb.NormL1Nonneg,
    "groups": lambda lam: pb.GroupNormL2(lam, [[5, 0], [2, 7, 9], [1, 3, 4]]),
    "sparse groups": lambda lam: pb.SparseGroupNormL2(lam, lam, 3),
    "sorted": lambda lam: pb.SLOPE(lam * np.linspace(2, 1, P)),
    "variation": pb.TotalVariation1D,
}


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("loss", ["squares", "logistic", "poisson"])
@pytest.mark.parametrize("kind", ["plain", "degenerate"])
def test_each_level_is_solved_and_the_first_is_the_least_with_nothing_active(kind, loss, name):
    f = LOSSES[loss][0](response(loss, ETA), data(kind)[0], intercept=True)
    penalty = PENALTIES[name]
    path = pb.minimize_path(f, penalty, count=8, ratio=0.01)
    for level, x, fun in zip(path.levels, path.x, path.fun, strict=True):
        assert fun == pytest.approx(f(x) + penalty(level)(x[:-1]), rel=1e-9)
        assert fun == pytest.approx(
            pb.minimize(f, penalty(level), method="admm", tol=1e-8).fun, rel=1e-6
        )
    assert penalty(1)(path.x[0, :-1]) == 0
    assert penalty(1)(pb.minimize(f, penalty(0.99 * path.levels[0])).x[:-1]) > 0


@pytest.mark.parametrize("penalty", [pb.SCAD, pb.MCP, lambda lam: pb.GroupMCP(lam, 3)])
def test_a_nonconvex_path_is_stationary(penalty):
    path = pb.minimize_path(LOSS, penalty, count=20)
    assert not path.x[0].any()
    assert path.x[1].any()
    for level, x in zip(path.levels, path.x, strict=True):
        assert penalty(level).kkt_violation(LOSS.gradient(x), x=x).max() <= 1e-6 * path.levels[0]


def test_the_path_of_the_graphical_lasso_starts_at_a_diagonal_matrix():
    S = np.cov(X.T)
    path = pb.minimize_path(
        pb.LogDetLoss(S), lambda lam: pb.NormL1(lam, 1 - np.eye(P)), count=4, ratio=0.1
    )
    assert path.levels[0] == pytest.approx(abs(np.triu(S, 1)).max())
    np.testing.assert_allclose(path.x[0], np.diag(1 / np.diag(S)), rtol=1e-5)
    assert path.x.shape == (4, P, P)


@pytest.mark.parametrize(
    "penalty",
    [
        pb.NormL1,
        pb.SqrNormL2,
        lambda r: pb.IndBox(r / 100, r),
        lambda lam: pb.Precompose(pb.NormL1(lam), differences(P)),
        lambda lam: pb.NormL1(lam) if lam > 2 else pb.GroupNormL2(lam, 2) if lam else pb.NormL2(0),
    ],
)
@pytest.mark.parametrize("loss", [LOSS, pb.Regularize(LOSS, 2.0)])
def test_given_levels_are_solved_in_their_order(loss, penalty):
    levels = [5, 1e4, 1, 1, 0, 3]
    path = pb.minimize_path(loss, penalty, levels)
    assert path.levels.tolist() == levels
    np.testing.assert_allclose(
        path.fun, [pb.minimize(loss, penalty(lam)).fun for lam in levels], 1e-4
    )


def test_a_failed_level_warns_once_and_is_shown(capsys):
    with pytest.warns(pb.ConvergenceWarning, match="1 of 2 levels") as caught:
        path = pb.minimize_path(pb.LogisticLoss(ETA > 0, X), pb.NormL1, [1, 0], verbose=True)
    assert (len(caught), path.success.tolist()) == (1, [True, False])
    assert "separable" in capsys.readouterr().out.splitlines()[1]


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((LOSS, pb.NormL1()), {}, TypeError, "must map a level to a function"),
        ((LOSS, abs), {}, TypeError, "the result of penalty"),
        ((LOSS, pb.SqrNormL2), {}, ValueError, "no level.*pass levels"),
        ((pb.LeastSquaresLoss(0 * Y, X), pb.NormL1), {}, ValueError, "at any level.*pass levels"),
        ((LOSS, pb.NormL1, [1, -1]), {}, ValueError, "levels must be"),
        ((LOSS, pb.NormL1, 1), {}, ValueError, "levels must be a vector"),
        ((LOSS, pb.NormL1), {"count": 0}, ValueError, "count"),
        ((LOSS, pb.NormL1), {"ratio": 2}, ValueError, "ratio"),
        ((LOSS, lambda lam: 1 / 0), {}, ZeroDivisionError, "division"),
    ],
)
def test_bad_arguments(arguments, options, error, message):
    with pytest.raises(error, match=message):
        pb.minimize_path(*arguments, **options)
