"""The pieces for those who write a solver: CoordinateDescent, and violations at a point."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp

import proxbase as pb
from solver_problems import COORDINATE, LOSSES, data, least_value, regression, response

X, ETA = data("plain")
Y = response("squares", ETA)
P = X.shape[1]


@pytest.mark.parametrize("storage", [np.asarray, np.asfortranarray, sp.csr_array, sp.csc_array])
def test_a_sweep_of_least_squares_is_the_textbook_one(storage):
    x, design = np.linspace(-1, 1, P + 1), np.c_[X, np.ones(len(Y))]
    descent = pb.CoordinateDescent(
        pb.LeastSquaresLoss(Y, storage(X), intercept=True), pb.NormL1(4), x
    )
    for chosen, passes in [(None, 2), ([3, P, 1], 1), ([5], 1), ([2, 7, 2], 3), ([], 1), (None, 1)]:
        descent.sweep(chosen, passes=passes)
        for j in list(range(P + 1) if chosen is None else chosen) * passes:
            squares = design[:, j] @ design[:, j]
            v = x[j] + design[:, j] @ (Y - design @ x) / squares
            x[j] = np.sign(v) * max(abs(v) - 4 * (j < P) / squares, 0)
        np.testing.assert_allclose(descent.x, x, atol=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("penalty", [name for name in COORDINATE if name not in ("net", "boxed")])
def test_an_active_set_loop_descends_to_the_minimum(penalty, loss):
    (f, g), least = regression("plain", loss, penalty)
    descent, last = pb.CoordinateDescent(f, g), np.inf
    for _ in range(1000):
        violations = descent.violations()
        if violations.max() < 1e-5:
            break
        descent.sweep(violations > violations.max() / 100, passes=3)
        value = f(descent.x) + g(descent.x[:-1])
        assert value <= last + 1e-12
        last = value
    assert last == pytest.approx(least, rel=1e-6)


def test_it_pickles_keeps_its_dtype_and_survives_bad_input():
    descent = pb.CoordinateDescent(pb.LeastSquaresLoss(Y, X), pb.NormL1(4), np.zeros(P, np.float32))
    descent.sweep()
    before = descent.x
    with pytest.raises(IndexError, match="must be below 12"):
        descent.sweep([0, P])
    with pytest.raises(ValueError, match="passes"):
        descent.sweep(passes=-1)
    with pytest.raises(ValueError, match="mask"):
        descent.sweep([True])
    with pytest.raises(TypeError, match="NormL2 is not separable"):
        pb.CoordinateDescent(pb.LeastSquaresLoss(Y, X), pb.NormL2())
    assert before.dtype == np.float32
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(descent)).x, before)


POINT = np.array([0, 0, 0, 0.5, 0, -0.25, 1, -1, 0.5])
GRADIENT = np.array([0.5, -3, 1, 2, 0.25, 1, -0.5, 2, 1.5])


@pytest.mark.parametrize(
    "f",
    [
        pb.NormL1(1, np.arange(9)),
        pb.MCP(1),
        pb.Berhu(1, 0.4),
        pb.IndBox(-1, 1),
        pb.Regularize(pb.Translate(2 * pb.NormL1(), 0.5), 3.0),
        pb.PrecomposeDiagonal(pb.CheckLoss(0.3), -2, 1),
    ],
)
def test_the_violation_of_an_entry_is_its_steepest_one_sided_descent(f):
    def rate(i, step):
        change = f.value_entry(POINT[i] + step, i) - f.value_entry(POINT[i], i)
        return -(GRADIENT[i] * step + change) / abs(step)

    expected = [max(rate(i, 1e-7), rate(i, -1e-7)) for i in range(9)]
    np.testing.assert_allclose(f.kkt_violation(GRADIENT, x=POINT), expected, atol=1e-5)


# The term of a group in cvxpy, and the norm of the directions.
GROUP_TERMS = [
    (pb.GroupNormL2(2, 3, 1.0), lambda v: 2 * cp.norm2(v), 2),
    (pb.SparseGroupNormL2(0.5, 2, 3, 1.0), lambda v: cp.norm1(v) / 2 + 2 * cp.norm2(v), 2),
    (pb.GroupNormLinf(2, 3), lambda v: 2 * cp.norm_inf(v), "inf"),
    (
        pb.Regularize(pb.Tilt(3 * pb.GroupNormL2(1, 3, 1.0), 0.5), 2.0),
        lambda v: 3 * cp.norm2(v) + cp.sum(v) / 2 + cp.sum_squares(v),
        2,
    ),
    (pb.Translate(pb.GroupNormL2(1, 3, 1.0), 0.5), lambda v: cp.norm2(v - 0.5), 2),
    (pb.PrecomposeDiagonal(pb.GroupNormL2(1, 3, 1.0), -2), lambda v: 2 * cp.norm2(v), 2),
    (pb.MoreauEnvelope(pb.GroupNormL2(1, 3, 1.0), 1.0), lambda v: cp.huber(cp.norm2(v), 1) / 2, 2),
]


@pytest.mark.parametrize(("f", "term", "norm"), GROUP_TERMS)
def test_the_violation_of_a_group_is_the_best_descent_in_a_small_ball(f, term, norm):
    radius, direction = 1e-3, cp.Variable(3)
    for k, found in enumerate(f.kkt_violation(GRADIENT, x=POINT)):
        x, g = POINT.reshape(3, 3)[k], GRADIENT.reshape(3, 3)[k]
        change = (term(x + radius * direction) - term(cp.Constant(x)).value) / radius
        rate = -least_value(g @ direction + change, [cp.norm(direction, norm) <= 1])
        assert max(found, 0) == pytest.approx(rate, abs=1e-2)


def test_on_the_sphere_of_a_group_ball_only_the_way_along_it_counts():
    balls = pb.Conjugate(pb.GroupNormL2(5, 2, 1.0))
    found = balls.kkt_violation([-3, -1, 3, 4, 3, 4], x=[5, 0, 3, 4, 1, 1])
    np.testing.assert_allclose(found, [1, 5, 5])


@pytest.mark.parametrize(
    "f", [pb.NormL1(), pb.SCAD(1), pb.GroupMCP(1, [[8, 0], [3, 4, 5]]), pb.GroupNormLinf(1, 3)]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_violations_agree_at_zero_one_by_one_and_on_iterates(f, dtype):
    g, x = np.asfortranarray(GRADIENT.reshape(3, 3), dtype), POINT.reshape(3, 3)
    np.testing.assert_allclose(f.kkt_violation(g, x=0 * x), f.kkt_violation(g), rtol=1e-6)
    whole = f.kkt_violation(g, x=x)
    assert whole.dtype == dtype
    for point in x, np.asfortranarray(x), pb.SparseIterate(x):
        np.testing.assert_array_equal(f.kkt_violation(g, x=point, out=np.empty_like(whole)), whole)
        assert [f.kkt_violation(g, k, x=point) for k in range(whole.size)] == list(whole.flat)
    with pytest.raises(ValueError, match="x must have the shape of g"):
        f.kkt_violation(g, x=POINT)
