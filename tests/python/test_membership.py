"""A set forgives its own rounding, and nothing else."""

import math

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES
from decompositions import orthonormal

OUTSIDE = [
    (pb.IndBox(0, 1e10), [-100.0]),
    (pb.IndBox(-1e10, 1), [1.001]),
    (pb.IndBinary(0, 1e10), [100.0]),
    (pb.IndSimplex(1e10, equality=False), [-100.0]),
    (pb.IndHyperslab(1, 0, 1e10), [-100.0]),
    (pb.Conjugate(pb.CheckLoss(1 - 1e-10, 1e10)), [-100.0]),
    (pb.Translate(pb.IndBox(-np.inf, 0), [0, 1e20]), [100.0, 0]),
    (pb.Constrained(pb.NormL1(), pb.IndBox(0, 1e10)), [-100.0]),
    (pb.Spectral(pb.IndBox(0, 1e10)), [[-100.0]]),
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("f", "x"), OUTSIDE, ids=[repr(f)[:40] for f, _ in OUTSIDE])
def test_a_far_bound_does_not_loosen_the_near_one(f, x, dtype):
    x = np.array(x, dtype)
    assert f(x) == np.inf
    assert f(f.prox(x)) < np.inf


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "f",
    [
        pb.IndIntersection(pb.IndNonnegative(), pb.IndHalfspace([1, 2, 3], 0)),
        pb.IndIntersection(pb.IndHyperplane([1, 2, 3], 0), pb.IndBox(0, 1)),
        pb.IndIntersection(pb.IndSOC(), pb.IndHalfspace([2, 1, 0], 0)),
        pb.IndIntersection(pb.IndIsotonic(), pb.IndIsotonic(decreasing=True), pb.IndSOC()),
        pb.IterativeSum(pb.NormL1Nonneg(), pb.IndHalfspace([1, 2, 3], 0)),
    ],
    ids=["orthant", "box", "cone", "three", "sum"],
)
def test_sets_that_meet_only_at_the_origin_hold_their_projection(f, dtype):
    for x in 3 * np.random.default_rng(0).standard_normal((50, 3)).astype(dtype):
        z = f.prox(x)
        assert f(z) == pytest.approx(0, abs=1e-4)
        assert abs(z).max() < 1e3 * np.finfo(dtype).eps


STEEP = [pb.NormL0(1), pb.NormLq(1, 0.05), pb.LogPenalty(0.1, 1e-12), pb.IndBinary(0, 0.7)]
STEEP += [pb.NormL1(1, np.resize([np.inf, 1], 4)), pb.GroupNormL2(1, 2, [np.inf, 1])]
STEEP += [pb.GroupNormLinf(1, 2, [np.inf, 1]), pb.TotalVariation1D(1, [np.inf, 0, 1])]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("f", STEEP, ids=lambda f: type(f).__name__)
def test_the_rounding_of_a_wrapper_does_not_turn_zeros_into_nonzeros(f, dtype):
    rng = np.random.default_rng(1)
    shifts = rng.standard_normal((2, 4))
    for g in (
        pb.Precompose(f, orthonormal(rng, 4, 4), 1.0),
        pb.Precompose(f, 3 * orthonormal(rng, 7, 4).T, 9.0),
        pb.Translate(pb.Translate(f, shifts[0]), shifts[1]),
    ):
        for size in np.repeat([0.1, 1, 5], 10):
            value, z = g.value_and_prox((size * rng.standard_normal(g.shape or 4)).astype(dtype))
            assert g(z) == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize(
    ("f", "C"),
    [
        (pb.NegLog(), pb.IndBox(-1, 0)),
        (pb.Translate(pb.NegLog(), [1, 2]), pb.IndBox(0, 2)),
        (pb.Conjugate(pb.NegLog()), pb.IndNonnegative()),
        (pb.NormL1(1, [1, np.inf]), pb.IndBox(1, 2)),
        (pb.MCP(1, 3, [1, np.inf]), pb.IndBox(1, 2)),
        (pb.NormL1(1, np.inf), pb.IndSphereL2()),
        (pb.NegLog(), pb.IndSimplex(0)),
        (pb.NegLog(), pb.IndHalfspace(1, 0)),
    ],
    ids=lambda f: type(f).__name__,
)
def test_a_set_that_misses_the_domain_is_empty(f, C):
    with pytest.raises(ValueError, match="the set is empty"):
        pb.Constrained(f, C).prox([1.0, 2])


def test_a_set_that_touches_a_closed_domain_is_not():
    for f in (pb.NegEntropy(), pb.NormL1Nonneg(), pb.NegLog(1, 0), pb.Conjugate(pb.NegEntropy())):
        assert pb.Constrained(f, pb.IndBox(-1, 0)).prox([3.0]).tolist() == [0]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("order", "CF")
def test_any_one_entry_can_spoil_a_toeplitz_matrix(symmetric, order, dtype):
    f = pb.IndToeplitz(symmetric=symmetric)
    shape = (5, 5) if symmetric else (4, 6)
    x = f.prox(np.random.default_rng(0).standard_normal(shape, dtype))
    assert f(np.array(x, order=order)) == 0
    for i, j in np.ndindex(shape):
        is_alone = not symmetric and np.diagonal(x, j - i).size == 1
        for entry, value in ((9, 0 if is_alone else np.inf), (np.inf, np.inf), (np.nan, np.nan)):
            spoiled = np.array(x, order=order)
            spoiled[i, j] = entry
            np.testing.assert_equal(f(spoiled), value)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "CF")
def test_orthonormal_columns_are_told_from_nearly_orthonormal_ones(order, dtype):
    q = orthonormal(np.random.default_rng(0), 60, 25)
    root = math.sqrt(np.finfo(dtype).eps)
    for stretch, value in (
        (0, 0),
        (root / 8, 0),
        (root * 0.8, 0),
        (8 * root, np.inf),
        (-1, np.inf),
    ):
        x = np.array(q * np.r_[np.ones(24), 1 + stretch], dtype, order=order)
        assert pb.IndStiefel()(x) == value
