"""Projections at ties, boundaries and deficient ranks, and the distance to a set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb
from case import DTYPES


def test_a_tie_between_two_values_goes_to_the_lower():
    assert pb.IndBinary(-1, 1).prox([0, 1e-9, -7]).tolist() == [-1, 1, -1]


def test_the_cone_from_inside_its_boundary_and_its_polar():
    assert [pb.IndSOC().prox([t, 3, 4]).tolist() for t in (6, 5, -6)] == [
        [6, 3, 4],
        [5, 3, 4],
        [0, 0, 0],
    ]


def test_a_matrix_of_deficient_rank_gets_orthonormal_columns():
    for x in (np.zeros((3, 2)), np.ones((40, 30)), np.diag([1, 1e-12])):
        Q = pb.IndStiefel().prox(x)
        assert_allclose(Q.T @ Q, np.eye(x.shape[1]), atol=1e-13)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_distance_adds_up_over_blocks_at_any_scale(dtype):
    x = np.random.default_rng(0).standard_normal(5000)
    x[1000:3000] = 0
    reach = np.finfo(dtype).maxexp * 3 // 4
    for scale in (2.0**-reach, 1, 2.0**reach):
        f = pb.Distance(pb.IndBallLinf(scale))
        expected = np.linalg.norm((x.astype(dtype) - x.astype(dtype).clip(-1, 1)).astype(float))
        assert f((x * scale).astype(dtype)) / scale == pytest.approx(
            expected, rel=8 * float(np.finfo(dtype).eps)
        )
