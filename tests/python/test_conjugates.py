"""Conjugates that Moreau's identity would get wrong, and functions of singular values."""

import time

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb

FAR = np.float32([3e8, 4e8])
PROJECTIONS = {
    "fibers": (pb.FiberSum(pb.NormL2()), [FAR], [[0.6, 0.8]]),
    "fibers that overflow": (pb.FiberSum(pb.NormL2()), [FAR * 1e12], [[0.6, 0.8]]),
    "slices": (pb.SliceSum(pb.NormL1(), pb.NormL2(2)), [FAR], [[1, 2]]),
    "index sets": (pb.SlicedSum([(pb.NormL1(), [1])]), FAR, [0, 1]),
    "reshaped": (pb.Reshape(pb.NuclearNorm(), (1, 2)), FAR, [0.6, 0.8]),
    "largest": (pb.SumLargest(1, 2), FAR, [0, 2]),
    "all are largest": (pb.SumLargest(5, 2), FAR, [2, 2]),
    "a cone": (pb.IndHalfspace([0, 1], 0), FAR, [0, 4e8]),
    "any norm": (pb.GroupNormLinf(1, 1), FAR, [1, 1]),
}


@pytest.mark.parametrize(("f", "x", "expected"), PROJECTIONS.values(), ids=PROJECTIONS)
def test_a_far_point_is_projected_onto_the_dual_set(f, x, expected):
    dual, x = pb.Conjugate(f), np.array(x)
    value, z = dual.value_and_prox(x)
    assert_allclose(z, expected, rtol=1e-6)
    assert (value, dual(z), dual(x)) == (0, 0, np.inf)


def test_so_is_a_tuple():
    dual = pb.Conjugate(pb.SeparableSum(pb.NormL2(), pb.NormL1()))
    z = dual.prox((FAR, FAR))
    assert_allclose(z, [[0.6, 0.8], [1, 1]], rtol=1e-6)
    assert (dual(z), dual((FAR, FAR))) == (0, np.inf)


def test_the_gradient_of_an_envelope_at_a_far_point():
    for f in (pb.NormL2(), pb.FiberSum(pb.NormL2()), pb.GroupNormL2(1, 2, 1)):
        value, gradient = pb.MoreauEnvelope(f, 1).value_and_gradient(FAR)
        assert_allclose(gradient, [0.6, 0.8], rtol=1e-6)
        assert value == pytest.approx(5e8)


@pytest.mark.parametrize("wrap", [pb.Translate, pb.Tilt, pb.MoreauEnvelope])
def test_nested_conjugates_are_built_at_once(wrap):
    f, start = pb.NormL2(), time.process_time()
    for _ in range(15):
        f = pb.Conjugate(wrap(f, 0.1))
    assert np.isfinite(f.value_and_prox([3.0, 4])[0])
    # A deep copy at each level would make the time exponential in the depth.
    assert time.process_time() - start < 2


def test_the_ky_fan_norm_from_the_largest_entries():
    f, inside = pb.SingularValue(pb.SumLargest(2)), np.diag([0.3, 0.2, 0.1])
    assert f.is_convex
    assert not f.prox(inside).any()
    assert_allclose(pb.Conjugate(f).prox(inside), inside)
    assert pb.Conjugate(f)(inside) == 0


@pytest.mark.parametrize(
    ("f", "is_convex"),
    [
        (pb.Tilt(pb.NormL2(), -5), False),
        (pb.Tilt(pb.NormL2(), 5), True),
        (pb.NormL1Fused(0, 1), False),
        (pb.Conjugate(pb.Constrained(pb.IndBox(-1, 1), pb.IndHyperplane(1, 0))), False),
        (2 * pb.Conjugate(pb.IndSimplex()), True),
        (pb.IndSimplex(equality=False), True),
        (pb.IndSimplex(), False),
        (pb.Translate(pb.NormL1(), 1), False),
        (pb.SqrNormL2(1, -1), True),
        (pb.Distance(pb.IndHalfspace(-1, -1)), False),
    ],
    ids=lambda f: repr(f)[:40],
)
def test_a_function_of_singular_values_is_convex_if_it_grows_with_each(f, is_convex):
    F = pb.SingularValue(f)
    assert F.is_convex == is_convex
    # The midpoints of matrices of the same values have smaller ones.
    rises = [F(np.diag([a, 0])) > F(np.diag([a, b])) for a, b in ((0.5, 0.5), (0.3, 0.3), (2, 1))]
    assert any(rises) != is_convex


def test_the_conjugate_of_such_a_function_that_is_not_even():
    X, Z = np.diag([3, 0.3, 0.1]), cp.Variable((3, 3))
    for f, model in (
        (pb.Conjugate(pb.IndSimplex(4)), 4 * cp.sigma_max(Z)),
        (pb.LinearFunction(0.5), 0.5 * cp.normNuc(Z)),
        (pb.SqrNormL2(1, -0.5), 0.5 * cp.normNuc(Z) + cp.sum_squares(Z) / 2),
    ):
        cp.Problem(cp.Minimize(model + cp.sum_squares(Z - X) / 2)).solve(cp.CLARABEL)
        assert_allclose(pb.SingularValue(f).prox(X), Z.value, atol=1e-3)
        assert_allclose(pb.Conjugate(pb.SingularValue(f)).prox(X), X - Z.value, atol=1e-3)
