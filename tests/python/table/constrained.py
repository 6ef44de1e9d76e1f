"""The pairs of Constrained that rest on signs, on order or on the choice of a support."""

from itertools import combinations

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq

import proxbase as pb
from case import Case, indicator
from oracles import METRIC, SEPARABLE
from table.calculus import dot, l1, l2, program, within
from table.separable import CENTER, ROW, SHAPE, mcp

LINE = (12,)


def onto_simplex(x, equality):
    if not equality and x.clip(0).sum() <= 2:
        return x.clip(0)
    level = brentq(lambda t: (x - t).clip(0).sum() - 2, x.max() - 3, x.max(), xtol=1e-15)
    return (x - level).clip(0)


def sparse(name, build, project, holds):
    """Three nonzeros among six, by trying every support."""

    def prox(x, gamma):
        candidates = np.zeros((20, 6))
        for z, support in zip(candidates, map(list, combinations(range(6), 3)), strict=True):
            z[support] = project(x.flat[support])
        return min(candidates.reshape(-1, 2, 3), key=lambda z: np.linalg.norm(z - x))

    def value(x):
        return indicator(np.count_nonzero(x) <= 3 and x.min() >= 0 and holds(x))

    return Case(f"Constrained-{name}", build, (2, 3), value=value, prox=prox)


CASES = [
    program(
        "Constrained-nonnegative-groups",
        lambda s: pb.Constrained(pb.Tilt(pb.GroupNormL2(s, 7, 2), -s), pb.IndNonnegative()),
        lambda z: 2 * cp.sum(cp.norm(z, axis=1)) - cp.sum(z),
        lambda z: [z >= 0],
    ),
    program(
        "Constrained-nonnegative-ball",
        lambda s: pb.Constrained(pb.IndBox(0, np.inf), pb.IndBallL1(5 * s)),
        constraints=lambda z: [z >= 0, l1(z) <= 5],
        oracles=METRIC,
    ),
    program(
        "Constrained-shifted-orthant",
        lambda s: pb.Constrained(
            pb.Translate(pb.NormL2(s), s * CENTER), pb.Translate(pb.IndNonnegative(), s * CENTER)
        ),
        lambda z: l2(z - CENTER),
        lambda z: [z >= CENTER],
    ),
    program(
        "Constrained-exchanged",
        lambda s: pb.Constrained(
            pb.Regularize(pb.IndHyperplane(ROW, s), 0.5), pb.Translate(pb.IndBallLinf(s), s / 2)
        ),
        lambda z: cp.sum_squares(z) / 4,
        lambda z: [dot(ROW, z) == 1, z >= -0.5, z <= 1.5],
        oracles=METRIC,
    ),
    program(
        "Constrained-variation",
        lambda s: pb.Constrained(pb.TotalVariation1D(0.5 * s), pb.IndBox(-0.5 * s, s)),
        lambda z: 0.5 * cp.tv(z),
        lambda z: [z >= -0.5, z <= 1],
        LINE,
    ),
    program(
        "Constrained-fused",
        lambda s: pb.Constrained(
            pb.Constrained(pb.FusedLasso(0.2 * s, 0.4 * s), pb.IndBox(0.25 * s, 9 * s)),
            pb.IndBallLinf(1.5 * s),
        ),
        lambda z: 0.2 * l1(z) + 0.4 * cp.tv(z),
        lambda z: [z >= 0.25, z <= 1.5],
        LINE,
    ),
    program(
        "Constrained-isotonic",
        lambda s: pb.Constrained(pb.IndBox(-0.5 * s, 0.5 * s), pb.IndIsotonic()),
        constraints=lambda z: [cp.diff(z) >= 0, cp.abs(z) <= 0.5],
        shape=LINE,
        oracles=METRIC,
    ),
    Case(
        "Constrained-box-within-box",
        lambda s: pb.Constrained(
            pb.Constrained(pb.MCP(s), pb.IndBox(-s, 9 * s)),
            pb.Constrained(pb.IndBallLinf(3 * s), pb.IndBox(-2 * s, s * (1 + ROW))),
        ),
        SHAPE,
        terms=lambda x: mcp(abs(x), 1, 3) + within(x, -1, np.minimum(3, 1 + ROW)),
        oracles=SEPARABLE,
    ),
    sparse(
        "sparse-nonnegative",
        lambda s: pb.Constrained(pb.IndBallL0(3), pb.IndNonnegative()),
        lambda x: x.clip(0),
        lambda x: True,
    ),
    sparse(
        "sparse-simplex",
        lambda s: pb.Constrained(pb.IndBallL0(3), pb.IndSimplex(2 * s)),
        lambda x: onto_simplex(x, True),
        lambda x: abs(x.sum() - 2) < 1e-12,
    ),
    sparse(
        "sparse-solid-simplex",
        lambda s: pb.Constrained(pb.IndSimplex(2 * s, equality=False), pb.IndBallL0(3)),
        lambda x: onto_simplex(x, False),
        lambda x: x.sum() < 2 + 1e-12,
    ),
]
