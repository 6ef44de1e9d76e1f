"""Projections at ties, boundaries and deficient ranks, and the distance to a set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proxbase as pb
from case import DTYPES
from exponential import project_onto_cone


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


@pytest.mark.parametrize("spread", [0, 2, 12])
def test_the_exponential_cones_split_a_point_of_any_proportions(spread):
    rng = np.random.default_rng(spread)
    points = rng.standard_normal((15, 3)) * 10 ** rng.uniform(-spread, spread, (15, 3))
    points[rng.random((15, 3)) < 0.1] = 0
    primal, dual = pb.IndExpPrimal(), pb.IndExpDual()
    for x in points:
        z, polar = primal.prox(x), -dual.prox(-x)
        rounding = 4 * np.finfo(float).eps * abs(x).max()
        assert_allclose(z, project_onto_cone(x), rtol=0, atol=rounding)
        assert_allclose(z + polar, x, rtol=0, atol=rounding)
        assert primal(z) == dual(-polar) == 0
        single = x.astype(np.float32)
        assert primal(primal.prox(single)) == dual(dual.prox(single)) == 0


def test_the_derivative_of_the_exponential_cones_in_every_region():
    x, v = np.random.default_rng(0).standard_normal((2, 500, 3))
    for f in map(pb.FiberSum, (pb.IndExpPrimal(), pb.IndExpDual())):
        differences = (f.prox(x + 1e-7 * v) - f.prox(x - 1e-7 * v)) / 2e-7
        assert_allclose(f.prox_jvp(x, v), differences, rtol=0, atol=1e-7)


def test_a_union_breaks_ties_towards_zero_and_then_by_order():
    def nearest(x, *points):
        return pb.PointwiseMinimum([pb.IndBox(p, p) for p in points]).prox([x]).item()

    assert (nearest(2, 3, 1), nearest(1, 2, 0), nearest(0, -1, 1), nearest(0, 1, -1)) == (
        1,
        0,
        -1,
        1,
    )
