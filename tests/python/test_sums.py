"""Sums of functions: over the whole array, and over its index sets, slices or fibers."""

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES


def test_a_sum_on_either_side_stays_flat():
    f = pb.NormL1()
    for _ in range(50):
        f = pb.NormL2() + f
    assert len((f + f).fs) == 102


@pytest.mark.parametrize("dtype", DTYPES)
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


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_slice_that_refuses_leaves_the_earlier_ones_unwritten(dtype):
    x, out = np.ones((2, 3, 3), dtype), np.zeros((2, 3, 3), dtype)
    x[1, 0, 0] = np.nan
    with pytest.raises(ValueError, match="finite"):
        pb.SliceSum(pb.NormL1(0.1), pb.NuclearNorm(), axis=0).prox(x, out=out)
    with pytest.raises(ValueError, match="empty"):
        pb.SlicedSum([(pb.NormL1(0.1), range(9)), (pb.IndSphereL2(), [])]).prox(x, out=out)
    assert not out.any()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", range(1, 7))
def test_fibers_across_the_slow_axes(length, dtype):
    x = np.random.default_rng(0).standard_normal((3, length, 701), dtype)
    norms = np.linalg.norm(x.astype(float), axis=1, keepdims=True)
    value, z = pb.FiberSum(pb.NormL2(), axis=1).value_and_prox(x)
    eps = float(np.finfo(dtype).eps)
    np.testing.assert_allclose(z, x * np.maximum(1 - 1 / norms, 0), rtol=0, atol=16 * eps)
    assert value == pytest.approx(np.maximum(norms - 1, 0).sum(), rel=16 * eps)


@pytest.mark.parametrize(
    "held", ["apart", "in place", "swapped", "shifted", "strided", "unaligned"]
)
def test_a_long_tuple_gives_one_result_wherever_its_arrays_lie(held):
    n = 3000
    memory = np.random.default_rng(5).standard_normal(4 * n)
    x = memory[:n], memory[n : 2 * n]
    out = {
        "apart": (memory[2 * n : 3 * n], memory[3 * n :]),
        "in place": x,
        "swapped": x[::-1],
        "shifted": (memory[1 : n + 1], memory[3 * n :]),
        "strided": (memory[2 * n :: 2], memory[2 * n + 1 :: 2]),
        "unaligned": (np.zeros(8 * n + 1, np.uint8)[1:].view(float), memory[3 * n :]),
    }[held]
    soft, scaled = x[0] - x[0].clip(-1, 1), x[1] / 3
    f = pb.SeparableSum(pb.NormL1(), pb.SqrNormL2(2))
    assert f(x) == pytest.approx(abs(x[0]).sum() + x[1] @ x[1])
    assert f.value_and_prox(x, out=out)[0] == pytest.approx(abs(soft).sum() + scaled @ scaled)
    np.testing.assert_allclose(out, (soft, scaled), rtol=1e-15)


def test_a_quotient_is_scaled():
    f = pb.NormL1(3) / np.int64(4)
    assert (type(f), f([2])) == (pb.Scaled, 1.5)
    with pytest.raises(TypeError, match="unsupported operand"):
        f / f
