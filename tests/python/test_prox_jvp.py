"""The derivative of every prox that has one, against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import layouts
import proxbase as pb
from table import CASES, having


def assert_derivative(f, x, v, gamma, prox=None):
    prox = prox or f.prox
    differences = (prox(x + 1e-6 * v, gamma) - prox(x - 1e-6 * v, gamma)) / 2e-6
    assert_allclose(
        f.prox_jvp(x, v, gamma), differences, rtol=0, atol=1e-6 * max(1, abs(differences).max())
    )


def test_only_iterations_and_mirrored_readers_lack_one():
    lacking = [c.id for c in CASES if c.has("prox") and not c.has("prox_jvp")]
    exempt = ("IndIntersection", "IterativeSum", "TotalVariation", "IndBallL0-symmetric")
    assert [name for name in lacking if not name.startswith(exempt)] == []


@having("prox_jvp")
def test_it_matches_finite_differences(case):
    f, points = case.make(), case.points(4)
    v = np.random.default_rng(1).standard_normal(case.shape)
    for x, gamma in zip(points, (0.1, 0.7, 2.4, 4.2), strict=True):
        assert_derivative(f, x, v, gamma, case.prox)
    for steps in (np.exp(v), np.linspace(0.5, 2, 4)):
        try:
            f.prox(x, steps)
        except ValueError:
            assert not (steps.shape == x.shape and case.has("entry_steps"))
            continue
        assert_derivative(f, x, v[::-1], steps)


@having("prox_jvp")
def test_it_takes_any_arrays(case):
    f, (x, v) = case.make(), case.points(2)
    expected = f.prox_jvp(x, v, 0.7)
    for hold in layouts.WRITABLE:
        held, along = hold(x), hold(v)
        case.assert_close(f.prox_jvp(held, v, 0.7, out=held).astype(float), expected, ulps=4096)
        case.assert_close(f.prox_jvp(x, along, 0.7, out=along).astype(float), expected, ulps=4096)
    single = f.prox_jvp(x.astype(np.float32), v, 0.7)
    assert single.dtype == np.float32
    assert_allclose(single, expected, atol=2e-3 * abs(expected).max(initial=1))
    with pytest.raises(ValueError, match="v must have the shape of x"):
        f.prox_jvp(x, v[..., None])


SIMPLEX = pb.IndSimplex(4)
REPEATED = {
    "eigenvalues": (
        [
            pb.IndPSD(),
            pb.TracePSD(0.5),
            pb.Spectral(SIMPLEX),
            pb.Spectral(pb.NormL2()),
            pb.LogDetLoss(np.eye(5)),
        ],
        [2, 2, 2, -1, -1],
    ),
    "singular values": (
        [
            pb.NuclearNorm(0.5),
            pb.IndBallRank(3),
            pb.SingularValue(pb.NormL2()),
            pb.SingularValue(pb.NormLinf()),
        ],
        [2, 2, 2, 0, 0],
    ),
    "one zero": (
        [pb.SingularValue(pb.SqrNormL2()), pb.SingularValue(pb.IndBallLinf(1.5))],
        [3, 2, 1, 1, 0],
    ),
}


@pytest.mark.parametrize("kind", REPEATED)
def test_repeated_values(kind):
    rng = np.random.default_rng(2)
    functions, values = REPEATED[kind]
    V = np.linalg.qr(rng.standard_normal((5, 5)))[0]
    U = V if kind == "eigenvalues" else np.linalg.qr(rng.standard_normal((7, 5)))[0]
    for f in functions:
        for x in (U * values @ V.T, V * values @ U.T):
            assert_derivative(f, x, rng.standard_normal(x.shape), 1.0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(23, 23), (41, 23), (23, 30)], ids=str)
@pytest.mark.parametrize("top", [3, 1000], ids=["narrow", "wide"])
def test_dropped_singular_values_may_be_lost_in_rounding(top, shape, dtype):
    rng = np.random.default_rng(4)
    s = np.r_[np.geomspace(top, 1.5, 6), np.geomspace(0.5, 1e-14, 14), 0, 0, 0]
    U, V = (np.linalg.qr(rng.standard_normal((side, 23)))[0] for side in shape)
    v = rng.standard_normal(shape)
    # The map is X h(XᵀX), whose derivative takes divided differences of h in the squares.
    x, gaps = U * s @ V.T, np.subtract.outer(s**2, s**2)
    for f, cut in ((pb.NuclearNorm(1), 1), (pb.IndBallRank(6), 0)):
        h, slope = (np.r_[kept, np.zeros(17)] for kept in (1 - cut / s[:6], cut / 2 / s[:6] ** 3))
        quotients = np.subtract.outer(h, h) / np.where(gaps == 0, 1, gaps) + np.diag(slope)
        inner = V.T @ (x.T @ v + v.T @ x) @ V
        outside = U * h @ U.T @ (v - v @ V @ V.T)
        expected = (v @ V * h + U * s @ (quotients * inner)) @ V.T + outside
        rounding = 64 * top * np.finfo(dtype).eps
        assert_allclose(f.prox_jvp(x.astype(dtype), v), expected, rtol=0, atol=rounding)


def test_long_vectors():
    rng = np.random.default_rng(3)
    x, v = rng.standard_normal((2, 30_000))
    capped = pb.Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, 500))
    for f in (
        pb.SparseGroupNormL2(0.3, 0.5, 10),
        pb.GroupNormLinf(5, 3000),
        capped,
        pb.Tilt(pb.Conjugate(pb.NegEntropy()), 1),
    ):
        assert_derivative(f, x, v / 100, 0.7)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (pb.SingularValue(pb.LinearFunction(1)), np.diag([3, 0.5, 0.2])),
        (pb.SingularValue(pb.Tilt(pb.SqrNormL2(), 1)), np.eye(3, 4) * [[3], [0.5], [0]]),
        (pb.SingularValue(pb.SumLargest(2)), np.diag([3, 0.5, 0.2])),
        (pb.TotalVariation1D(1, [1, 0, 1]), np.array([1.0, 2, 1, 2])),
        (pb.TotalVariation1D(1, [0, 0, 1]), np.ones(4)),
    ],
    ids=lambda item: type(item).__name__,
)
def test_the_derivative_of_a_prox_that_is_clipped_or_cut(f, x):
    v = np.random.default_rng(0).standard_normal(x.shape)
    assert_allclose(
        f.prox_jvp(x, v), (f.prox(x + 1e-6 * v) - f.prox(x - 1e-6 * v)) / 2e-6, atol=1e-6
    )
