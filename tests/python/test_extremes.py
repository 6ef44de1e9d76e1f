"""Infinite weights, masked entries, and steps or levels that dwarf the data."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb
from case import DTYPES

PENALTIES = {
    "NormL1": pb.NormL1,
    "NormL1Nonneg": pb.NormL1Nonneg,
    "ElasticNet": lambda lam, w: pb.ElasticNet(lam, 0.5, w),
    "Berhu": lambda lam, w: pb.Berhu(lam, 1, w),
    "MCP": lambda lam, w: pb.MCP(lam, 3, w),
    "SCAD": lambda lam, w: pb.SCAD(lam, 3.7, w),
    "CappedL1": lambda lam, w: pb.CappedL1(lam, 1, w),
    "LogPenalty": lambda lam, w: pb.LogPenalty(lam, 0.1, w),
    "NormLq": lambda lam, w: pb.NormLq(lam, 0.5, w),
    "GroupNormL2": lambda lam, w: pb.GroupNormL2(lam, 1, w),
    "GroupNormLinf": lambda lam, w: pb.GroupNormLinf(lam, 1, w),
    "SparseGroupNormL2": lambda lam, w: pb.SparseGroupNormL2(0.1, lam, 1, w),
    "GroupMCP": lambda lam, w: pb.GroupMCP(lam, 1, w),
    "GroupSCAD": lambda lam, w: pb.GroupSCAD(lam, 1, w),
}


@pytest.mark.parametrize(
    ("weight", "dtype"), [(np.inf, np.float64), (np.inf, np.float32), (1e39, np.float32)]
)
@pytest.mark.parametrize("build", PENALTIES.values(), ids=PENALTIES)
def test_an_infinite_weight_pins_its_entry(build, weight, dtype):
    f, rest = build(0.5, [weight, 1]), build(0.5, [1])
    x, pinned = np.array([50, 4], dtype), np.array([0, 4], dtype)
    assert f(pinned) == pytest.approx(rest(pinned[1:]))
    assert f(x) > 1e38
    for gamma in (0.7, 9, [0.7, 0.7]):
        value, z = f.value_and_prox(x, gamma)
        expected_value, expected = rest.value_and_prox(x[1:], np.max(gamma))
        assert_allclose(z, [0, *expected], rtol=1e-6)
        assert value == pytest.approx(expected_value, rel=1e-6)
    assert f.kkt_violation(-x)[0] < -1e38
    assert_allclose(f.prox_jvp(x, [1, 1]), [0, *rest.prox_jvp(x[1:], [1])], rtol=1e-6)
    assert f.restrict([0]).prox(x[:1]) == 0
    assert f(pb.SparseIterate(pinned)) == pytest.approx(f(pinned))
    assert_array_equal(pickle.loads(pickle.dumps(f)).weights, [weight, 1])
    # At the level zero no weight matters.
    assert build(0, [weight, 1]).value_and_prox(x)[0] == build(0, None).value_and_prox(x)[0]
    assert_array_equal(build(0, [weight, 1]).prox(x), build(0, None).prox(x))


def test_the_adaptive_lasso_and_its_relatives():
    f = pb.NormL1(1, [np.inf, 1])
    assert (f.value_entry(0, 0), f.value_entry(1, 0), f.prox_entry(9, 0)) == (0, np.inf, 0)
    assert pb.Conjugate(f).prox([9, 9]).tolist() == [9, 1]
    assert pb.MoreauEnvelope(f, 2).value_and_gradient([4, 0])[1].tolist() == [2, 0]
    assert pb.Constrained(f, pb.IndHyperplane(1, 3)).prox([9, 9]).tolist() == [0, 3]
    assert pb.Constrained(f, pb.IndSphereL2()).prox([9, 0.5]).tolist() == [0, 1]
    assert pb.CheckLoss(0.3, [np.inf, 1]).value_and_prox([9, 0])[0] == 0
    value, z = pb.TotalVariation1D(1, [np.inf, 0]).value_and_prox([1, 5, 9])
    assert (value, z.tolist()) == (0, [3, 3, 9])
    assert not pb.GroupNormLinf(1, 5000, np.inf).prox(np.arange(5000.0)).any()
    for g in (pb.HingeLoss(1, 1e39), pb.EpsInsensitiveLoss(2, 1e39), pb.SqrNormL2(1e39, 2)):
        assert g(np.float32([2])) == 0


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 4, 5000, 20_000])
def test_a_row_that_is_masked_all_over(n, dtype):
    row = np.full(n, np.finfo(dtype).min)
    for f in (pb.IndSimplex(), pb.Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, 1))):
        assert_allclose(f.prox(row), 1 / n, rtol=1e-5)
        assert_allclose(f.prox(row, np.full(n, 0.5)), 1 / n, rtol=1e-5)
        half = np.where(np.arange(n) % 2, row, dtype(0.25))
        assert_allclose(f.prox(half), (half > 0) / np.sum(half > 0), rtol=1e-3)


@pytest.mark.parametrize("mask", [-np.inf, np.finfo(float).min])
def test_sparsemax_of_masked_scores(mask):
    f = pb.MoreauEnvelope(pb.Conjugate(pb.IndSimplex()), 1)
    value, gradient = f.value_and_gradient([mask, 0.5, 0.25])
    assert (value, gradient.tolist()) == (0.140625, [0, 0.625, 0.375])
    assert f([mask, 0.5, 0.25]) == value
    assert pb.FiberSum(f).gradient([[mask, 0.5, 0.25]]).tolist() == [[0, 0.625, 0.375]]
    value, z = pb.Conjugate(pb.IndSimplex()).value_and_prox([mask, 0.5, 0.25], 0.5)
    assert (value, z.tolist()) == (0.125, [mask, 0.125, 0.125])


def test_an_infinite_entry_that_stays_has_not_moved():
    x = [np.inf, -2]
    assert pb.MoreauEnvelope(pb.NormL1(), 1).gradient(x).tolist() == [1, -1]
    value, gradient = pb.MoreauEnvelope(pb.IndNonnegative(), 1).value_and_gradient(x)
    assert (value, gradient.tolist()) == (2, [0, -2])
    value, z = pb.Distance(pb.IndNonnegative()).value_and_prox(x)
    assert (value, z.tolist()) == (1, [np.inf, -1])


def exact_isotonic(x, steps):
    """By the min–max formula, in rational numbers."""
    weights = [1 / Fraction(step) for step in steps]

    def mean(i, j):
        return sum(weights[k] * Fraction(x[k]) for k in range(i, j + 1)) / sum(weights[i : j + 1])

    n = len(x)
    return [
        float(max(min(mean(i, j) for j in range(k, n)) for i in range(k + 1))) for k in range(n)
    ]


def test_isotonic_regression_with_steps_of_any_size():
    assert_allclose(pb.IndIsotonic().prox([0, 5, 1.0], [1e-85, 1e85, 1e85]), [0, 3, 3], rtol=1e-15)
    rng = np.random.default_rng(0)
    for size in np.repeat([1e-100, 1, 1e100], 10):
        x, steps = size * rng.standard_normal(12), rng.choice([1e-140, 1, 3, 1e140], 12)
        expected = exact_isotonic(x, steps)
        assert_allclose(pb.IndIsotonic().prox(x, steps), expected, rtol=0, atol=1e-14 * size)


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 1e-5), (np.float64, 1e-20)])
def test_a_high_level_does_not_hide_the_largest_entry(dtype, size):
    x = np.array([1, 2, 0, -3], dtype) * dtype(size)
    assert pb.Constrained(pb.NormL1(1e3), pb.IndSphereL2(1)).prox(x[:2]).tolist() == [0, 1]
    assert pb.Constrained(pb.GroupNormL2(1e3, 2), pb.IndSphereL2()).prox(x)[3] == -1
