"""The quick routes that only some inputs take, each at the edge of its condition."""

import math
import pickle

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES
from decompositions import orthonormal

pytestmark = pytest.mark.parametrize("dtype", DTYPES)


def soft(x, threshold):
    return x - np.clip(x, -threshold, threshold)


def test_an_output_too_large_for_the_cache_is_written_whole(dtype):
    n = 32_000_000 // np.dtype(dtype).itemsize + 11
    x = np.random.default_rng(0).standard_normal(n, dtype)
    expected = soft(x, 0.5)
    padded = np.full(n + 4, 7, dtype)
    value, _ = pb.NormL1(0.5).value_and_prox(x, out=padded[3:-1])
    np.testing.assert_array_equal(padded, np.r_[7, 7, 7, expected, 7])
    assert value == pytest.approx(
        abs(expected).sum(dtype=float) / 2, rel=4 * float(np.finfo(dtype).eps)
    )
    np.testing.assert_array_equal((2 * pb.NormL1(0.25)).prox(x), expected)
    np.testing.assert_array_equal(pb.NormL1(0.5).prox(x, out=x), expected)


@pytest.mark.parametrize("f", [pb.LogPenalty(0.5, 0.25), pb.NormLq(0.5, 0.7), pb.NegEntropy()])
def test_an_odd_neighbour_changes_no_logarithm(f, dtype):
    x = np.random.default_rng(0).uniform(0.1, 9, 64).astype(dtype)
    for odd in (0, -1, np.finfo(dtype).smallest_subnormal, np.inf, -np.inf, np.nan):
        mixed = x.copy()
        mixed[::2] = odd
        np.testing.assert_array_equal(f.prox(mixed)[1::2], f.prox(x)[1::2])


@pytest.mark.parametrize("in_place", [False, True])
def test_slices_may_be_runs_in_any_order_with_gaps(in_place, dtype):
    x = np.random.default_rng(0).standard_normal(9000, dtype)
    late, early, spaced = slice(6000, 8990), slice(5, 3000), slice(3001, 5000, 2)
    parts = {2.0: late, 0.5: early, 4.0: spaced}
    f = pb.SlicedSum([(pb.SqrNormL2(lam), part) for lam, part in parts.items()])
    curvature = np.zeros_like(x)
    for lam, part in parts.items():
        curvature[part] = lam
    for oracle, expected in ((f.prox, x / (1 + curvature)), (f.gradient, x * curvature)):
        given = x.copy()
        result = oracle(given, out=given if in_place else None)
        np.testing.assert_allclose(result, expected, rtol=2 * np.finfo(dtype).eps)


def test_a_slice_that_refuses_leaves_the_earlier_ones_unwritten(dtype):
    x, out = np.ones((2, 3, 3), dtype), np.zeros((2, 3, 3), dtype)
    x[1, 0, 0] = np.nan
    with pytest.raises(ValueError, match="finite"):
        pb.SliceSum(pb.NormL1(0.1), pb.NuclearNorm(), axis=0).prox(x, out=out)
    with pytest.raises(ValueError, match="empty"):
        pb.SlicedSum([(pb.NormL1(0.1), range(9)), (pb.IndSphereL2(), [])]).prox(x, out=out)
    assert not out.any()


@pytest.mark.parametrize("length", range(1, 7))
def test_fibers_across_the_slow_axes(length, dtype):
    x = np.random.default_rng(0).standard_normal((3, length, 701), dtype)
    norms = np.linalg.norm(x.astype(float), axis=1, keepdims=True)
    value, z = pb.FiberSum(pb.NormL2(), axis=1).value_and_prox(x)
    eps = float(np.finfo(dtype).eps)
    np.testing.assert_allclose(z, x * np.maximum(1 - 1 / norms, 0), rtol=0, atol=16 * eps)
    assert value == pytest.approx(np.maximum(norms - 1, 0).sum(), rel=16 * eps)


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


def test_a_distance_adds_up_over_blocks_at_any_scale(dtype):
    x = np.random.default_rng(0).standard_normal(5000)
    x[1000:3000] = 0
    reach = np.finfo(dtype).maxexp * 3 // 4
    for scale in (2.0**-reach, 1, 2.0**reach):
        f = pb.Distance(pb.IndBallLinf(scale))
        expected = np.linalg.norm(soft(x.astype(dtype), 1).astype(float))
        assert f((x * scale).astype(dtype)) / scale == pytest.approx(
            expected, rel=8 * float(np.finfo(dtype).eps)
        )


def test_a_quadratic_loses_no_digit_of_its_matrix(dtype):
    rng = np.random.default_rng(0)
    root, x = rng.standard_normal((40, 40), dtype), rng.standard_normal(40)
    exact = root @ root.T
    uneven = exact.copy()
    uneven[0, 1] = np.nextafter(uneven[0, 1], np.inf)
    for A in (exact, uneven):
        symmetric = A.astype(float) / 2 + A.T.astype(float) / 2
        f = pickle.loads(pickle.dumps(pb.QuadraticFunction(A)))
        np.testing.assert_array_equal(f.A, symmetric)
        np.testing.assert_allclose(f.gradient(x), symmetric @ x, rtol=0, atol=1e-12)
