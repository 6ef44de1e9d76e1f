"""Matrices whose values are equal to rounding, as the results of spectral proxes are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb
from case import DTYPES
from decompositions import orthonormal


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("n", "rank", "count"), [(10, 3, 3000), (4, 3, 1000), (40, 25, 100)])
def test_a_projector_is_its_own_projection(n, rank, count, dtype):
    rng, tolerance = np.random.default_rng(0), 64 * float(np.finfo(dtype).eps)
    sets = [pb.IndPSD(), pb.SingularValue(pb.IndBallLinf(1)), pb.IndBallRank(rank)]
    for _ in range(count):
        Q = orthonormal(rng, n, rank)
        P = (Q @ Q.T).astype(dtype)
        for f in sets:
            assert abs(f.prox(P) - P).max() < tolerance
        assert pb.NuclearNorm()(P) == pytest.approx(rank, rel=tolerance)


@pytest.mark.parametrize("n", [2, 3, 8, 16, 30])
def test_an_orthogonal_matrix_is_its_own_polar_factor(n):
    rng, f = np.random.default_rng(1), pb.IndStiefel()
    for _ in range(300):
        Q = orthonormal(rng, n, n)
        assert_allclose(f.prox(Q), Q, rtol=0, atol=2e-14)
