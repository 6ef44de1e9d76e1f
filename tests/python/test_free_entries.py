"""A SlicedSum of unlike penalties has their coordinates, and the solvers use them."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb

rng = np.random.default_rng(3)
X, Y = rng.standard_normal((30, 12)), 3 * rng.standard_normal(30)
LOSS = pb.LeastSquaresLoss(Y, X)
SEPARABLE = [(pb.ElasticNet(9, 2), [7, 2, 4]), (pb.IndNonnegative(), slice(8, 10))]
GROUPED = [(pb.GroupNormL2(12, [[3, 0], [1]], 1), [0, 1, 5, 3]), *SEPARABLE]


@pytest.mark.parametrize("terms", [SEPARABLE, GROUPED], ids=["separable", "grouped"])
def test_it_is_solved_by_coordinates(terms):
    f, z = pb.SlicedSum(terms), cp.Variable(12)
    penalty = 9 * cp.norm1(z[[7, 2, 4]]) + cp.sum_squares(z[[7, 2, 4]])
    if terms is GROUPED:
        penalty += 12 * (cp.norm(z[[3, 0]]) + cp.abs(z[1]))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(X @ z - Y) / 2 + penalty), [z[8:10] >= 0])
    fit = pb.minimize(LOSS, 2 * f / 2, tol=1e-10)
    assert (fit.method, fit.fun) == ("coordinate", pytest.approx(problem.solve(cp.CLARABEL)))
    assert f.kkt_violation(LOSS.gradient(fit.x), x=fit.x).max() < 1e-6


def test_its_groups_are_those_of_the_terms_in_order():
    f, x = pb.SlicedSum(GROUPED), 30 * X[0]
    groups = [[3, 0], [1], [7], [2], [4], [8], [9]]
    steps = np.linspace(0.5, 2, 7)
    stepped, violations = x.copy(), f.kkt_violation(x)
    for k, step in enumerate(steps):
        assert_array_equal(f.prox_coordinate(stepped, k, step), f.prox(x, step)[groups[k]])
        assert f.kkt_violation(x, k) == violations[k]
    assert_array_equal(f.prox(x, steps), stepped)
    norms = [np.linalg.norm(x[group]) for group in groups]
    assert_allclose(violations, [*np.subtract(norms[:5], [12, 12, 9, 9, 9]), -x[8], -x[9]])


def test_concave_terms_give_their_weights():
    f = pb.SlicedSum([(pb.MCP(1, 4), [2]), (pb.GroupMCP(2, 2, 1, a=10), [0, 3])])
    assert_allclose(f.lla_weights([3, 9, 2, 4]), [0.5, 1.5])
    assert (f.lla_weight(2, 0), f.lla_weight(5, 1)) == (0.5, 1.5)


@pytest.mark.parametrize("count", [3, 200])
@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("order", "CF")
def test_blocks_of_a_long_array_reach_the_right_terms(order, scattered, count):
    x, weights = np.random.default_rng(0).random((2, 50, 70))
    indices = np.random.default_rng(1).permutation(3400) if scattered else np.arange(3400)
    parts = np.array_split(indices, 2 * count)[::2]
    f = pb.SlicedSum([(pb.PlusConstant(pb.NormL1(1, weights.flat[p]), 1), p) for p in parts])
    weights *= np.isin(np.arange(x.size), np.concatenate(parts)).reshape(x.shape)
    mine, theirs = (pb.Tilt(g, x / 2) for g in (f, pb.PlusConstant(pb.NormL1(1, weights), count)))
    held = np.array(2 * x, order=order)
    for step in (0.5, x + 0.1):
        value, z = mine.value_and_prox(held, step)
        assert value == pytest.approx(theirs(z))
        assert_allclose(z, theirs.prox(held, step), rtol=0, atol=1e-15)
    assert_allclose(mine.kkt_violation(held), theirs.kkt_violation(held))


def test_it_is_restricted_without_a_shape():
    f = pb.Translate(pb.SlicedSum([(pb.NormL1(), [5, 2]), (pb.SqrNormL2(4), [3])]), 1)
    assert f.restrict([9, 2])([7, 4]) == 3 + 1 + 2
    assert f.restrict([9]).prox_entry(7, 0) == 7
