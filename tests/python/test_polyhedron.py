"""The projection onto a polyhedron, by its conditions of optimality, on degenerate problems."""

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, nnls

import proxbase as pb
from case import DTYPES


def assert_projects(f, A, x):
    """z is inside, and x − z is a nonnegative combination of the normals of the faces at z."""
    z, lengths = f.prox(x), norm(A, axis=1)
    size = max(norm(x), norm(z))
    above, below = A @ z - f.upper, f.lower - A @ z
    assert (np.maximum(above, below) <= 1e-13 * size * lengths).all()
    assert f(z) == 0
    units = A / np.where(lengths > 0, lengths, 1)[:, None]
    near = -1e-12 * size * lengths
    normals = np.vstack([units[above >= near], -units[below >= near], np.zeros_like(x)])
    assert nnls(normals.T, x - z, maxiter=10_000)[1] <= 1e-11 * size


def around(rng, A, equations=0.0, tight=0.0):
    """Bounds that some point meets, with these shares of equations and of faces through it."""
    image, m = A @ rng.standard_normal(A.shape[1]), len(A)
    gaps = rng.choice([0.5, 2, np.inf], (2, m)) * norm(A, axis=1).clip(1e-300)
    gaps[0, rng.random(m) < tight] = 0
    gaps[:, rng.random(m) < equations] = 0
    return A, image - gaps[0], image + gaps[1]


def gaussian(rng, m, n):
    return rng.standard_normal((m, n))


PROBLEMS = {
    "tall": lambda rng: around(rng, gaussian(rng, 60, 20)),
    "wide": lambda rng: around(rng, gaussian(rng, 8, 30), 0.3),
    "many faces at a vertex": lambda rng: around(rng, gaussian(rng, 50, 10), tight=0.4),
    "one point": lambda rng: around(rng, gaussian(rng, 60, 6), tight=1),
    "dependent equations": lambda rng: around(
        rng, gaussian(rng, 30, 8) @ gaussian(rng, 8, 15), 0.3
    ),
    "repeated rows": lambda rng: around(rng, np.tile(gaussian(rng, 10, 12), (4, 1)), 0.05, 0.5),
    "small integers": lambda rng: (
        rng.integers(-1, 2, (80, 7)) * 1.0,
        -np.inf,
        rng.integers(0, 2, 80),
    ),
    "unlike rows": lambda rng: around(
        rng, gaussian(rng, 30, 9) * np.logspace(-99, 99, 30)[:, None]
    ),
    "narrow angles": lambda rng: around(rng, 1 + 1e-4 * gaussian(rng, 25, 8), tight=0.3),
    "pointed cone": lambda rng: (gaussian(rng, 40, 8) + 1, 0, np.inf),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_projections_from_anywhere_and_from_nearby_are_optimal(name):
    for rng in map(np.random.default_rng, range(4)):
        A, lower, upper = PROBLEMS[name](rng)
        f = pb.IndPolyhedron(sp.csr_array(A) if rng.random() < 0.3 else A, lower, upper)
        for size in (3, 1e-3, 1e12, 30):
            x = size * rng.standard_normal(A.shape[1])
            for point in (x, x + 0.05 * size * rng.standard_normal(x.size), np.rint(x), f.prox(x)):
                assert_projects(f, A, point)


def test_a_long_walk_leaves_no_trace():
    rng = np.random.default_rng(0)
    problem = around(rng, gaussian(rng, 40, 12), 0.05)
    f, x = pb.IndPolyhedron(*problem), np.zeros(12)
    for move in rng.standard_normal((5000, 12)):
        f.prox(x := 0.98 * x + move)
    assert_allclose(f.prox(x), pb.IndPolyhedron(*problem).prox(x), rtol=0, atol=1e-13)


def test_it_is_empty_when_a_linear_program_says_so():
    rng, verdicts = np.random.default_rng(1), set()
    for _ in range(40):
        A, upper = rng.integers(-2, 3, (12, 4)), rng.integers(-2, 4, 12)
        verdicts.add(is_empty := linprog(np.zeros(4), A, upper, bounds=(None, None)).status == 2)
        if is_empty:
            with pytest.raises(ValueError, match="IndPolyhedron: the set is empty"):
                pb.IndPolyhedron(A, -np.inf, upper)
        else:
            assert_projects(pb.IndPolyhedron(A, -np.inf, upper), A, rng.standard_normal(4))
    assert verdicts == {False, True}


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_point_inside_stays_and_a_tip_is_exact(dtype):
    f = pb.IndPolyhedron([[1, 2], [3, -1], [0, 0]], 0, np.inf)
    assert_array_equal(f.prox(np.array([-7.1, -0.3], dtype)), 0)
    assert_array_equal(f.prox(x := np.array([0.7, 0.1], dtype)), x)
    assert_array_equal(pb.IndPolyhedron(np.zeros((0, 2)), 0, 1).prox(x), x)
    assert pb.IndPolyhedron(np.zeros((2, 0)), 0, 1).prox(x[:0]).shape == (0,)


def test_it_keeps_its_own_matrix():
    f = pb.IndPolyhedron(A := np.eye(2), 0, 1)
    A[:] = 7
    assert f.prox([3, -3]).tolist() == [1, 0]


def test_the_tip_of_a_pyramid_rests_although_two_faces_would_explain_it():
    f = pb.IndPolyhedron([[1, 0, 1], [-1, 0, 1], [0, 1, 1], [0, -1, 1]], -np.inf, 1)
    assert_allclose(f.prox_jvp([0, 0, 5], [1, 2, 3]), 0, atol=1e-15)


def test_the_solvers_take_it():
    rng = np.random.default_rng(2)
    A, lower, upper = around(rng, gaussian(rng, 30, 10), 0.1)
    X, y, z = gaussian(rng, 20, 10), 5 * rng.standard_normal(20), cp.Variable(10)
    inside = [A @ z >= lower.clip(-1e3), A @ z <= upper.clip(None, 1e3)]
    for terms, added, accuracy in ([], 0, 1e-6), ([pb.NormL1()], cp.norm1(z), 1e-4):
        fit = pb.minimize(pb.LeastSquaresLoss(y, X), pb.IndPolyhedron(A, lower, upper), *terms)
        problem = cp.Problem(cp.Minimize(cp.sum_squares(X @ z - y) / 2 + added), inside)
        assert fit.success
        assert fit.fun == pytest.approx(problem.solve(cp.CLARABEL), rel=accuracy)
