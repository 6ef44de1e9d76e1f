"""Polyhedra, the exponential cones, the cube of the norm, and pointwise minima."""

import cvxpy as cp
import numpy as np
import scipy.sparse

import proxbase as pb
from case import Case, indicator
from exponential import distance_from_cone
from oracles import METRIC, NORM, SMOOTH
from table.sets import convex

rng = np.random.default_rng(21)
A = rng.standard_normal((9, 6))
A[8] = A[0] + A[1]
LOWER = np.array([-1, 0.5, -np.inf, -1, -2, 0, -np.inf, -1, -0.25])
UPPER = np.array([1, 0.5, 1, np.inf, 0, 2, np.inf, 1, 1])
HAS_LOWER, HAS_UPPER = np.isfinite(LOWER), np.isfinite(UPPER)


def near_the_curved_part(rng, shape):
    return 1 + rng.standard_normal(shape)


def best_of(x, gamma):
    """Soft thresholding or a point of the box, whichever costs less."""
    shrunk, clipped = np.sign(x) * np.maximum(abs(x) - gamma, 0), x.clip(0, 2)
    costs = [np.sum((z - x) ** 2 / (2 * gamma)) for z in (shrunk, clipped)]
    return shrunk if costs[0] + abs(shrunk).sum() < costs[1] else clipped


CASES = [
    convex(
        "IndPolyhedron",
        lambda s: pb.IndPolyhedron(A, s * LOWER, s * UPPER),
        lambda z: [A[HAS_LOWER] @ z >= LOWER[HAS_LOWER], A[HAS_UPPER] @ z <= UPPER[HAS_UPPER]],
        (6,),
    ),
    convex(
        "IndPolyhedron-cone",
        lambda s: pb.IndPolyhedron(scipy.sparse.csc_array(s * A), 0, np.inf),
        lambda z: [A @ z >= 0],
        (6,),
    ),
    Case(
        "IndExpPrimal",
        lambda s: pb.IndExpPrimal(),
        (3,),
        value=lambda x: indicator(distance_from_cone(x) < 1e-12),
        model=lambda z: (0, [cp.ExpCone(z[0], z[1], z[2])]),
        sample=near_the_curved_part,
    ),
    Case(
        "IndExpDual",
        lambda s: pb.IndExpDual(),
        (3,),
        value=lambda x: indicator(np.linalg.norm(x) - distance_from_cone(-x) < 1e-12),
        model=lambda z: (0, [cp.ExpCone(z[0] - z[1], -z[0], z[2])]),
        sample=lambda rng, shape: -near_the_curved_part(rng, shape),
    ),
    Case(
        "CubeNormL2",
        lambda s: pb.CubeNormL2(0.1 / s),
        (3, 4),
        value=lambda x: 0.1 * np.linalg.norm(x) ** 3,
        model=lambda z: (0.1 * cp.norm(z, "fro") ** 3, []),
        oracles=NORM | SMOOTH,
    ),
    Case(
        "PointwiseMinimum",
        lambda s: pb.PointwiseMinimum(pb.NormL1(s), pb.IndBox(0, 2 * s)),
        (2, 3),
        value=lambda x: min(abs(x).sum(), indicator(abs(x - 1).max() <= 1)),
        prox=best_of,
        oracles=METRIC,
    ),
]
