"""The worked examples of the mathematics, and what the table cannot say of the wrappers."""

import pickle
import signal
import warnings
from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb
from case import DTYPES
from signals import SIGNALS, draw

rng = np.random.default_rng(7)
V = [0.9, -0.4, 0.3, 1.6]


def capped(k, upper=1, C=pb.IndHyperplane):
    return pb.Constrained(pb.IndBox(0, upper), C(1, k))


EXAMPLES = {
    "tilt": (pb.Tilt(pb.NormL1(), [0.3, 0.3, -0.3]), [2, -1, 0.5], 0.7, [1.09, -0.51, 0.01]),
    "tilted ball": (pb.Tilt(pb.IndBallL2(1), [1, 1]), [4, 5], 1, [0.6, 0.8]),
    "dual ball": (pb.Conjugate(pb.NormL2()), [3, 4], 0.5, [0.6, 0.8]),
    "Moreau's identity cancels": (pb.Conjugate(pb.NormL1()), [1e17], 1, [1]),
    "and under a factor": (pb.Conjugate(2 * pb.NormL1()), [1e17], 1, [2]),
    "ℓ0 on a box": (pb.Constrained(pb.NormL0(), pb.IndBox(-1, 0.5)), [2], 1, [0]),
    "zero-sum lasso": (
        pb.Constrained(pb.NormL1(0.2), pb.IndHyperplane(1, 0)),
        V,
        1,
        [0.1, -0.8, -0.1, 0.8],
    ),
    "capped simplex": (capped(2), V, 1, [0.8, 0, 0.2, 1]),
    "flat root": (capped(2), [5, 5, -5, -5], 1, [1, 1, 0, 0]),
    "root at the end": (capped(4), [5, 5, -5, -5], 1, [1, 1, 1, 1]),
    "end lost in rounding": (capped(0.30000000000000010, 0.1), [5, 0, -5], 1, [0.1, 0.1, 0.1]),
    "multiplier lost in rounding": (capped(1), np.float32([2e8, 2e8]), 1, [0.5, 0.5]),
    "masked by −inf": (capped(1), [-np.inf, 0.3, 0.1], 1, [0, 0.6, 0.4]),
    "sparse unit vector": (
        pb.Constrained(pb.NormL1(0.5), pb.IndSphereL2()),
        [2, -0.3, 1, 0.2],
        1,
        np.array([3, 0, 1, 0]) / 10**0.5,
    ),
    "nothing passes the threshold": (
        pb.Constrained(pb.NormL1(5, [1, 1, 2]), pb.IndSphereL2(2)),
        [1, -2, 3],
        1,
        [0, -2, 0],
    ),
    "no group passes": (
        pb.Constrained(pb.GroupNormL2(9, 2), pb.IndSphereL2()),
        [1, 0, 3, -4],
        1,
        [0, 0, 0.6, -0.8],
    ),
    "a free entry costs nothing": (
        pb.Constrained(pb.GroupNormL2(9, [[0, 2]]), pb.IndSphereL2()),
        [3, 0, 4],
        1,
        [0, 1, 0],
    ),
    "truncated power step": (
        pb.Constrained(pb.IndBallL0(2), pb.IndSphereL2()),
        [3, 1, -4],
        1,
        [0.6, 0, -0.8],
    ),
    "sparse in a ball": (
        pb.Constrained(pb.IndBallL0(2), pb.IndBallL2()),
        [3, 1, -4],
        1,
        [0.6, 0, -0.8],
    ),
    "sum-to-zero regression": (
        pb.Constrained(
            pb.LeastSquaresLoss([1, 2, 0.5, 1.5], [[1, 0, 2], [0.5, 1, 0], [0, 1, 1], [1, 1, 1]]),
            pb.IndAffine([[1, 1, 1]], [0]),
        ),
        [0, 0, 0],
        10,
        np.array([-10, 5, 5]) / 23,
    ),
}


@pytest.mark.parametrize(("f", "x", "gamma", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_example(f, x, gamma, expected):
    value, z = f.value_and_prox(x, gamma)
    assert_allclose(z, expected, rtol=0, atol=4e-15)
    assert_array_equal(z == 0, np.equal(expected, 0))
    assert f(z) == pytest.approx(value, abs=1e-14)


def test_the_output_may_be_the_input():
    x = np.array([0.25, -3])
    assert pb.Conjugate(pb.NormL1()).prox(x, 2, out=x).tolist() == [0.25, -1]


def test_three_stages_of_the_local_linear_approximation():
    y, x = [3, -0.4, 1.2, 0.1], np.zeros(4)
    for _ in range(3):
        x = pb.NormL1(1, pb.MCP(0.8, 2).lla_weights(x)).prox(y)
    assert_allclose(x, [3, 0, 0.7, 0])
    assert_allclose(pb.MCP(0.5, 3).lla_weights([0, 0.6, 2]), [0.5, 0.3, 0])
    assert_allclose(pb.SLOPE([1, 0.8, 0.5, 0.2]).prox([3, -1, 0.5, 2]), [2, -0.5, 0.3, 1.2])


def solved(objective, constraints, z, x):
    cp.Problem(cp.Minimize(objective + cp.sum_squares(z - x) / 2), constraints).solve(cp.CLARABEL)
    return z.value


EYE = np.eye(4)
OF_EIGENVALUES = {
    "cone": (pb.IndNonnegative(), lambda Z: (0, [Z >> 0])),
    "trace on the cone": (pb.NormL1Nonneg(0.5), lambda Z: (0.5 * cp.trace(Z), [Z >> 0])),
    "trace norm": (pb.NormL1(0.5), lambda Z: (0.5 * cp.normNuc(Z), [])),
    "Frobenius norm": (pb.NormL2(), lambda Z: (cp.norm(Z, "fro"), [])),
    "spectral norm": (pb.NormLinf(), lambda Z: (cp.sigma_max(Z), [])),
    "interval": (pb.IndBox(-0.5, 1), lambda Z: (0, [Z >> -0.5 * EYE, Z << EYE])),
    "nuclear ball": (pb.IndBallL1(2), lambda Z: (0, [cp.normNuc(Z) <= 2])),
    "density matrices": (pb.IndSimplex(), lambda Z: (0, [Z >> 0, cp.trace(Z) == 1])),
    "fused eigenvalues": (pb.NormL1Fused(0.5, 0), lambda Z: (0.5 * cp.normNuc(Z), [])),
    "Fantope": (capped(2), lambda Z: (0, [Z >> 0, Z << EYE, cp.trace(Z) == 2])),
    "largest eigenvalues": (pb.Conjugate(capped(2)), lambda Z: (cp.lambda_sum_largest(Z, 2), [])),
}


@pytest.mark.parametrize(("f", "model"), OF_EIGENVALUES.values(), ids=OF_EIGENVALUES)
def test_functions_of_eigenvalues(f, model):
    X, Z = np.random.default_rng(1).standard_normal((4, 4)), cp.Variable((4, 4), symmetric=True)
    objective, constraints = model(Z)
    value, P = pb.Spectral(f).value_and_prox(X + X.T)
    assert_allclose(P, solved(objective, constraints, Z, X + X.T), atol=1e-3)
    assert (
        pb.Spectral(f)(P)
        == pytest.approx(value)
        == pytest.approx(cp.sum(objective).value, abs=1e-3)
    )


def ky_fan(Z):
    return 0.7 * cp.lambda_sum_largest(cp.bmat([[np.zeros((3, 3)), Z], [Z.T, np.zeros((4, 4))]]), 2)


OF_SINGULAR_VALUES = {
    "spectral norm": (pb.NormLinf(), lambda Z: (cp.sigma_max(Z), [])),
    "nuclear ball": (pb.IndBallL1(2), lambda Z: (0, [cp.normNuc(Z) <= 2])),
    "spectral ball": (pb.IndBallLinf(1), lambda Z: (0, [cp.sigma_max(Z) <= 1])),
    "elastic net": (pb.ElasticNet(0.5, 2), lambda Z: (0.5 * cp.normNuc(Z) + cp.sum_squares(Z), [])),
    "Ky Fan norm": (pb.Conjugate(capped(1.4, 0.7, pb.IndHalfspace)), lambda Z: (ky_fan(Z), [])),
}


@pytest.mark.parametrize(("f", "model"), OF_SINGULAR_VALUES.values(), ids=OF_SINGULAR_VALUES)
def test_functions_of_singular_values(f, model):
    X, Z = np.random.default_rng(2).standard_normal((3, 4)), cp.Variable((3, 4))
    objective, constraints = model(Z)
    F = pb.SingularValue(f)
    value, P = F.value_and_prox(X)
    assert_allclose(P, solved(objective, constraints, Z, X), atol=1e-3)
    assert F(P) == pytest.approx(value) == pytest.approx(cp.sum(objective).value, abs=1e-3)
    # Moreau's identity, and Fenchel's equality at the pair that it gives.
    dual = pb.Conjugate(F)
    assert_allclose(dual.prox(X), X - P, atol=1e-13)
    assert value + dual(X - P) == pytest.approx(np.vdot(P, X - P))


def all_pairs(v):
    return sum(cp.abs(v[k] - v[j]) for k, j in combinations(range(3), 2))


FIBERS = {
    "group lasso": (pb.NormL2(0.8), lambda v: 0.8 * cp.norm(v)),
    "group graphical lasso": (
        pb.SparseGroupNormL2(0.3, 0.5, [range(3)], [1]),
        lambda v: 0.3 * cp.norm1(v) + 0.5 * cp.norm(v),
    ),
    "largest entry": (pb.NormLinf(), lambda v: cp.norm(v, np.inf)),
    "fused graphical lasso": (
        pb.NormL1Fused(0.3, 0.2),
        lambda v: 0.3 * cp.norm1(v) + 0.2 * all_pairs(v),
    ),
    "time-varying lasso": (pb.FusedLasso(0.3, 0.4), lambda v: 0.3 * cp.norm1(v) + 0.4 * cp.tv(v)),
    "total variation": (pb.TotalVariation1D(0.4), lambda v: 0.4 * cp.tv(v)),
}


@pytest.mark.parametrize(("f", "penalty"), FIBERS.values(), ids=FIBERS)
def test_penalties_across_stacked_matrices(f, penalty):
    x = np.random.default_rng(3).standard_normal((4, 4, 3))
    lower = np.where(np.tri(4, dtype=bool)[..., None], x, x.transpose(1, 0, 2))
    for diagonal, on_diagonal in (
        (..., penalty),
        (None, lambda v: 0),
        (pb.NormL1Fused(0, 0.2), lambda v: 0.2 * all_pairs(v)),
    ):
        for symmetric in (False, True):
            z = cp.Variable((16, 3))
            objective = sum((on_diagonal if k % 5 == 0 else penalty)(z[k]) for k in range(16))
            expected = solved(objective, [], z, (lower if symmetric else x).reshape(16, 3)).reshape(
                x.shape
            )
            for axis in range(3):
                F = pb.FiberSum(f, diagonal=diagonal, symmetric=symmetric, axis=axis)
                for order in "CF":
                    value, P = F.value_and_prox(np.array(np.moveaxis(x, 2, axis), order=order))
                    assert_allclose(np.moveaxis(P, axis, 2), expected, atol=1e-3)
                    assert F(P) == pytest.approx(value) == pytest.approx(objective.value, abs=1e-3)
    assert type(pb.FiberSum(f).diagonal) is type(f)


@pytest.mark.parametrize(
    "f", [pb.NormL2(2), pb.IndIsotonic(), capped(1.5)], ids=lambda f: type(f).__name__
)
def test_many_fibers_along_any_axis_on_any_threads(f):
    x, before = rng.standard_normal((9, 40, 3, 50)), pb.get_num_threads()
    for axis in range(4):
        results = []
        for threads in (1, 3):
            pb.set_num_threads(threads)
            results.append(pb.FiberSum(f, axis=axis).prox(x))
        pb.set_num_threads(before)
        assert_array_equal(*results)
        assert_allclose(results[0], np.apply_along_axis(f.prox, axis, x), rtol=0, atol=1e-14)


def test_the_joint_graphical_lasso_likelihood_acts_on_each_matrix():
    S = [np.cov(rng.standard_normal((4, 20))) for _ in range(3)]
    parts = [pb.LogDetLoss(s, 1 / 3) for s in S]
    expected = np.stack([part.prox(EYE) for part in parts])
    assert_allclose(pb.SliceSum(parts, axis=0).prox(np.stack([EYE] * 3)), expected)
    stacked = np.stack([EYE] * 3, axis=-1)
    assert_allclose(pb.SliceSum(parts).prox(stacked), np.moveaxis(expected, 0, -1))
    stacked[0, 0, 2] = np.inf
    with pytest.raises(ValueError, match="LogDetLoss"):
        pb.SliceSum(parts).prox(stacked, out=stacked)
    assert_array_equal(stacked[..., 0], EYE)


def test_tuples():
    f = pb.SeparableSum(pb.NormL1(), pb.NuclearNorm(), pb.NormL1Fused(0.5, 1))
    x = (np.float32([3, -0.5]), np.asfortranarray([[3.0, 0, 0], [0, 2, 0]]), ([4, 1], [0, 2]))
    value, (a, B, (c, d)) = f.value_and_prox(x)
    assert (a.dtype, a.tolist(), c.tolist(), d.tolist()) == (np.float32, [2, 0], [2.5, 1], [0.5, 1])
    assert_allclose(B, [[2, 0, 0], [0, 1, 0]], atol=1e-15)
    assert value == pytest.approx(f((a, B, (c, d)))) == pytest.approx(2 + 3 + 2.5 + 2)
    assert pb.NormL1Fused(0.5, 1).prox((4, 0.0)) == (2.5, 0.5)

    smooth = 2 * pb.SeparableSum([pb.SqrNormL2(), pb.SqrNormL2(3)])
    out = (np.ones(2), np.ones((1, 1)))
    assert smooth.gradient(out, out=out) is out
    assert (out[0].tolist(), out[1].tolist(), smooth.lipschitz()) == ([2, 2], [[6]], 6)
    assert pb.Conjugate(pb.SeparableSum(pb.NormL1(), pb.NormL2())).prox(([3], [0, 4]))[
        1
    ].tolist() == [0, 1]
    for bad, error in (
        ((out[0],), ValueError),
        ((out[0], np.ones(1)), ValueError),
        (out[0], TypeError),
        ((out[0], np.float32([[1]])), TypeError),
    ):
        with pytest.raises(error, match="out"):
            smooth.prox(out, out=bad)
    assert out[0].tolist() == [2, 2]


def multiplier_by_bisection(prox, x, a, b):
    low, high = -1e7, 1e7
    for _ in range(90):
        middle = (low + high) / 2
        low, high = (middle, high) if np.sum(a * prox(x - middle * a)) > b else (low, middle)
    return prox(x - low * a)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", SIGNALS)
def test_multipliers_of_long_vectors_cold_and_warm(kind, dtype):
    n = 20_000
    weights = np.linspace(0.5, 1.5, n)
    for f, a, b in (
        (pb.IndBox(0, 1), 1, 10),
        (pb.IndBox(0, 1), -2, -n),
        (pb.NormL1(0.5), 1, 0),
        (pb.Berhu(1, 1, weights), weights - 0.8, 50),
    ):
        constrained, x = pb.Constrained(f, pb.IndHyperplane(a, b)), draw(kind, n, dtype)
        for point in (x, x + dtype(1e-3) * draw("normal", n, dtype), x, 3 - x):
            z = constrained.prox(point)
            expected = multiplier_by_bisection(f.prox, point.astype(float), a, b)
            assert_allclose(
                z, expected, rtol=0, atol=64 * np.finfo(dtype).eps * max(abs(point).max(), 1)
            )
            assert constrained(z) < np.inf


def test_a_halfspace_is_slack_or_tight_from_any_start():
    f = pb.Constrained(pb.NormL1(), pb.IndHalfspace(1, 100))
    for n in (500, 50_000):
        for shift in (3, -3, 3, 3.001, 0.001):
            x = draw("normal", n) + shift
            free = pb.NormL1().prox(x)
            expected = (
                free if free.sum() <= 100 else multiplier_by_bisection(pb.NormL1().prox, x, 1, 100)
            )
            assert_allclose(f.prox(x), expected, rtol=0, atol=1e-13)


def correlation_set(p, **options):
    diagonal = np.eye(p, dtype=bool)
    return pb.IndIntersection(
        pb.IndPSD(),
        pb.IndBox(np.where(diagonal, 1, -np.inf), np.where(diagonal, 1, np.inf)),
        **options,
    )


def test_the_nearest_correlation_matrix_and_its_warm_start():
    R = rng.uniform(-1, 1, (8, 8))
    R, Z, f = R + R.T, cp.Variable((8, 8), PSD=True), correlation_set(8)
    P = f.prox(R)
    cold = f.iterations
    assert_allclose(P, solved(0, [cp.diag(Z) == 1], Z, R), atol=1e-3)
    assert (f.converged, f(P), np.diag(P).tolist()) == (True, 0, [1] * 8)
    assert_allclose(f.prox(R + 1e-7), P, atol=1e-6)
    assert f.iterations < 0.7 * cold
    # Corrections that would mislead are dropped.
    assert_allclose(f.prox(np.eye(8)), np.eye(8), atol=1e-15)
    assert f.iterations == 1


@pytest.mark.parametrize("far", [10, 1e6, 1e12])
def test_an_iterate_that_rests_is_not_taken_for_the_answer(far):
    f = 2 * pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, 1))
    z = f.prox([far, far - 0.5])
    assert_allclose(z, [0.75, 0.25], atol=max(1e-9, 1e-14 * far))
    assert (f.converged, f(z)) == (True, 0)


def test_an_empty_intersection_warns():
    f = pb.Tilt(pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, -1), maxiter=500), 1)
    with pytest.warns(pb.ConvergenceWarning, match="500 iterations"):
        f.prox([0.5, 0.5])
    assert (f.converged, f.iterations) == (False, 500)
    assert not hasattr(pb.NormL1(), "converged")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_interrupts_a_long_iteration():
    f = pb.IndIntersection(pb.IndBox(0, 1), pb.IndHalfspace(1, -1), maxiter=10**12)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        f.prox([0.5, 0.5])
    signal.signal(signal.SIGVTALRM, previous)


def test_operators_and_the_limit_of_nesting():
    f = np.float64(2) * pb.NormL1() * 3
    assert (repr(f), f([1, -1])) == ("Scaled(f=Scaled(f=NormL1(), alpha=2.0), alpha=3.0)", 12)
    assert sum([pb.NormL1()] * 99, pb.NormL2())([1]) == 100
    f = pb.NormL1()
    for _ in range(32):
        f = pb.Translate(f, 1)
    assert pickle.loads(pickle.dumps(f)).prox(np.full(5000, 35.0))[-1] == 34
    with pytest.raises(ValueError, match="nested at most 32 deep"):
        pb.Scaled(f, 2)


def test_a_conjugate_without_a_known_value_has_one_at_its_prox():
    f = pb.Conjugate(pb.NegEntropy())
    value, z = f.value_and_prox([0.3, 2.0])
    assert value == pytest.approx(np.exp(z - 1).sum())
    with pytest.raises(NotImplementedError, match="no known value"):
        f(z)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_set_far_from_the_origin_holds_its_projections(dtype):
    x = draw("normal", 12, dtype).reshape(3, 4) * dtype(5)
    sets = [
        pb.IndBox(0.1, 0.7),
        pb.IndBallL2(),
        pb.IndBallL1(),
        pb.IndSimplex(),
        pb.IndSphereL2(),
        pb.IndHyperplane(0.3, 0),
        pb.IndToeplitz(),
    ]
    for f in [*sets, pb.IndBallL0(3), pb.IndBallRank(1), capped(2), pb.FiberSum(pb.IndIsotonic())]:
        for size in (1e-3, 1, 1e5):
            b = size * np.sqrt(np.arange(12).reshape(3, 4))
            moved = pb.Translate(f, b)
            assert moved(moved.prox(x + b.astype(dtype))) == 0, f


REFUSALS = [
    (ValueError, "Scaled(NormL1(), 0)", "alpha must be finite and positive"),
    (TypeError, "Scaled(abs, 1)", "f must be a proxbase Function"),
    (ValueError, "Tilt(NormL1(1, [1, 2]), [1, 2, 3])", "c of shape .* must broadcast with weights"),
    (
        ValueError,
        "Tilt(GroupNormL2(1, [[0], [1]]), 1).prox([1, 2, 3], [1, 2])",
        "entries in no group",
    ),
    (TypeError, "Conjugate(MCP(1))", "f must be convex and proximable, but this MCP is not"),
    (TypeError, "MoreauEnvelope(NormL0(), 1)", "convex"),
    (ValueError, "Precompose(NormL1(), [[1, 1]], mu=1)", "A Aᵀ must be 1 times"),
    (NotImplementedError, "Precompose(NormL1(), [[1, 1]]).prox([1, 2])", "proximable"),
    (
        TypeError,
        "Constrained(NormL2(), IndBox(0, 1))",
        "no exact prox of NormL2 on IndBox. C may be a box",
    ),
    (TypeError, "Constrained(MCP(1), IndHyperplane(1, 0))", "no exact prox"),
    (TypeError, "Constrained(NormL2(), IndSphereL2())", "no exact prox"),
    (ValueError, "Constrained(NormL1Nonneg(), IndBox(-2, -1))", "the set is empty"),
    (ValueError, "Constrained(IndBox(-2, -1), IndSimplex())", "the set is empty"),
    (
        ValueError,
        "Constrained(IndBox(0, 1), IndHyperplane(1, 5)).prox([5, 5, -5, -5])",
        "the set is empty",
    ),
    (
        ValueError,
        "Constrained(IndBox(0, 1), IndHalfspace(1, -1)).prox([0.0] * 20_000)",
        "the set is empty",
    ),
    (ValueError, "Sum()", "at least one function"),
    (TypeError, "SeparableSum(NormL1()).prox([1])", "x must be a tuple of 1 arrays"),
    (ValueError, "SeparableSum(NormL1())(([1], [2]))", "tuple of 1 arrays, got 2"),
    (ValueError, "NormL1Fused(1, 1)(([1], [2, 3]))", "must have one shape"),
    (ValueError, "SliceSum(NormL1())([[1, 2]])", "a slice for each"),
    (ValueError, "FiberSum(NormL2(), axis=2)([[1]])", "axis 2 is out of range"),
    (ValueError, "FiberSum(NormL2(), symmetric=True)([[1]])", "square matrices"),
    (TypeError, "IndIntersection(IndBox(0, 1), NormL1())", "the indicator of a set"),
    (TypeError, "IterativeSum(NormL1(), MCP(1))", "convex, but this MCP is not"),
    (ValueError, "IndIntersection(IndBox(0, 1), maxiter=0)", "maxiter must be at least 1"),
]


@pytest.mark.parametrize(("error", "call", "message"), REFUSALS)
def test_refusal(error, call, message):
    with pytest.raises(error, match=message):
        eval(call, vars(pb).copy())


def random_composition(rng, depth):
    """A convex function of 6 entries, and a function that builds its objective and constraints."""
    a, c = rng.uniform(0.3, 2), rng.standard_normal(6)
    if depth == 0:
        return [
            (pb.NormL1(a), lambda z: (a * cp.norm1(z), [])),
            (pb.NormL2(a), lambda z: (a * cp.norm(z), [])),
            (pb.IndSimplex(a), lambda z: (0, [z >= 0, cp.sum(z) == a])),
            (pb.IndBox(-a, 1), lambda z: (0, [z >= -a, z <= 1])),
            (pb.TotalVariation1D(a), lambda z: (a * cp.tv(z), [])),
        ][rng.integers(5)]
    f, inner = random_composition(rng, depth - 1)
    A, u = a * np.linalg.qr(rng.standard_normal((6, 6)))[0], cp.Variable(6)

    def model(at, plus=0, times=1):
        objective, constraints = inner(at)
        return times * objective + plus, constraints

    return [
        (a * f, lambda z: model(z, times=a)),
        (pb.Tilt(f, c, a), lambda z: model(z, c @ z + a)),
        (pb.Regularize(f, a, c), lambda z: model(z, a / 2 * cp.sum_squares(z - c))),
        (pb.Translate(f, c), lambda z: model(z - c)),
        (pb.Precompose(f, A, a * a), lambda z: model(A @ z)),
        (pb.MoreauEnvelope(f, a), lambda z: model(u, cp.sum_squares(u - z) / (2 * a))),
        (pb.Conjugate(pb.Conjugate(f)), inner),
    ][rng.integers(7)]


@pytest.mark.parametrize("seed", range(60))
def test_random_compositions(seed):
    rng = np.random.default_rng(seed)
    (f, model), x, z = (
        random_composition(rng, 1 + seed % 5),
        3 * rng.standard_normal(6),
        cp.Variable(6),
    )
    objective, constraints = model(z)
    value, p = f.value_and_prox(x)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        assert_allclose(p, solved(objective, constraints, z, x), atol=2e-3)
    assert f(p) == pytest.approx(value) == pytest.approx(cp.sum(objective).value, abs=1e-2)
    dual_value, q = pb.Conjugate(f).value_and_prox(x)
    assert_allclose(p + q, x, atol=1e-12)
    assert value + dual_value == pytest.approx(p @ q, abs=1e-10)
    assert_allclose(f.prox(x.astype(np.float32)), p, atol=1e-4)
