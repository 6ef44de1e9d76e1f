"""The loop over entries: outputs larger than the cache, and special values within a packet."""

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES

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
