from itertools import combinations

import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case, indicator
from oracles import METRIC, NORM, PROXIMABLE, STEPS

SHAPE = (3, 4)
NORMAL = np.random.default_rng(4).standard_normal(SHAPE)
GROUPS = [[11, 2, 7], [5, 4], [0, 9, 10, 3]]
ROUNDING = 1e-12


def convex(name, build, constraints, shape=SHAPE, **options):
    def value(x):
        return indicator(
            all(np.max(c.violation()) <= ROUNDING for c in constraints(cp.Constant(x)))
        )

    return Case(name, build, shape, value=value, model=lambda z: (0, constraints(z)), **options)


def sparse(name, build, supports, shape=SHAPE, read=lambda x: x, oracles=NORM):
    """The union of the subspaces with the given supports, searched one by one."""
    masks = [np.isin(np.arange(np.prod(shape)), support).reshape(shape) for support in supports]
    return Case(
        name,
        build,
        shape,
        value=lambda x: indicator(any(not read(x)[~mask].any() for mask in masks)),
        prox=lambda x, gamma: max((read(x) * mask for mask in masks), key=np.linalg.norm),
        oracles=oracles,
    )


def group_supports(groups, s, k):
    free = sorted(set(range(12)).difference(*groups))
    for first, second in combinations(groups, s):
        for a in combinations(first, min(k, len(first))):
            for b in combinations(second, min(k, len(second))):
                yield [*a, *b, *free]


def symmetric_supports(s, diagonal):
    cells = [(r, c) for r in range(4) for c in range(r + diagonal)]
    for chosen in combinations(cells, s):
        yield [i for r, c in chosen for i in (4 * r + c, 4 * c + r)] + [0, 5, 10, 15] * (
            not diagonal
        )


def mirrored(x):
    return np.tril(x) + np.tril(x, -1).T


def dot(a, z):
    return cp.sum(cp.multiply(np.broadcast_to(a, SHAPE), z))


CASES = [
    convex(
        "IndBallL1",
        lambda s: pb.IndBallL1(5 * s),
        lambda z: [cp.sum(cp.abs(z)) <= 5],
        oracles=NORM | STEPS,
    ),
    convex(
        "IndBallL1-inside",
        lambda s: pb.IndBallL1(99 * s),
        lambda z: [cp.sum(cp.abs(z)) <= 99],
        oracles=NORM | STEPS,
    ),
    convex(
        "IndBallL2", lambda s: pb.IndBallL2(3 * s), lambda z: [cp.norm(z, "fro") <= 3], oracles=NORM
    ),
    convex(
        "IndSimplex",
        lambda s: pb.IndSimplex(3 * s),
        lambda z: [z >= 0, cp.sum(z) == 3],
        oracles=METRIC,
    ),
    convex(
        "IndSimplex-large",
        lambda s: pb.IndSimplex(40 * s),
        lambda z: [z >= 0, cp.sum(z) == 40],
        oracles=METRIC,
    ),
    convex(
        "IndSimplex-solid",
        lambda s: pb.IndSimplex(9 * s, equality=False),
        lambda z: [z >= 0, cp.sum(z) <= 9],
        oracles=METRIC,
    ),
    convex(
        "IndHyperplane",
        lambda s: pb.IndHyperplane(NORMAL, 2 * s),
        lambda z: [dot(NORMAL, z) == 2],
        oracles=METRIC,
    ),
    convex(
        "IndHyperplane-sum",
        lambda s: pb.IndHyperplane(s, 0),
        lambda z: [cp.sum(z) == 0],
        oracles=METRIC,
    ),
    convex(
        "IndHalfspace",
        lambda s: pb.IndHalfspace(NORMAL[0], -s),
        lambda z: [dot(NORMAL[0], z) <= -1],
        oracles=METRIC,
    ),
    convex(
        "IndHyperslab",
        lambda s: pb.IndHyperslab(NORMAL, -s, 2 * s),
        lambda z: [dot(NORMAL, z) >= -1, dot(NORMAL, z) <= 2],
        oracles=METRIC,
    ),
    convex("IndSOC", lambda s: pb.IndSOC(), lambda z: [cp.norm(z[1:]) <= z[0]], (6,)),
    convex("IndToeplitz", lambda s: pb.IndToeplitz(), lambda z: [z[1:, 1:] == z[:-1, :-1]]),
    convex(
        "IndToeplitz-symmetric",
        lambda s: pb.IndToeplitz(symmetric=True),
        lambda z: [z[1:, 1:] == z[:-1, :-1], z == z.T],
        (4, 4),
    ),
    Case(
        "IndSphereL2",
        lambda s: pb.IndSphereL2(7 * s),
        SHAPE,
        value=lambda x: indicator(abs(np.linalg.norm(x) - 7) < ROUNDING),
        prox=lambda x, gamma: (
            7
            * np.linalg.svd(x.reshape(-1, 1), full_matrices=False)[0].reshape(SHAPE)
            * np.linalg.svd(x.reshape(-1, 1))[2]
        ),
        oracles=NORM,
    ),
    sparse("IndBallL0", lambda s: pb.IndBallL0(3), combinations(range(12), 3)),
    sparse(
        "IndBallL0-free-diagonal",
        lambda s: pb.IndBallL0(2, diagonal=False),
        [(*c, 0, 5, 10) for c in combinations(range(12), 2)],
    ),
    sparse(
        "IndBallL0-symmetric",
        lambda s: pb.IndBallL0(3, symmetric=True),
        symmetric_supports(3, True),
        (4, 4),
        mirrored,
        oracles=PROXIMABLE - {"prox_jvp"},
    ),
    sparse(
        "IndBallL0-symmetric-free-diagonal",
        lambda s: pb.IndBallL0(2, symmetric=True, diagonal=False),
        symmetric_supports(2, False),
        (4, 4),
        mirrored,
        oracles=PROXIMABLE - {"prox_jvp"},
    ),
    sparse(
        "IndBallGroupL0",
        lambda s: pb.IndBallGroupL0(2, 3),
        group_supports(np.arange(12).reshape(4, 3), 2, 3),
    ),
    sparse(
        "IndBallGroupL0-scattered",
        lambda s: pb.IndBallGroupL0(2, GROUPS, k=2),
        group_supports(GROUPS, 2, 2),
    ),
]
