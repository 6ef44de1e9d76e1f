import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case, indicator
from oracles import GROUPED, LLA, NORM
from table.separable import mcp, scad

SHAPE = (4, 6)
# How groups are given, their indices, and their weights.
GROUPINGS = {
    "rows": (6, np.arange(24).reshape(4, 6), None),
    "pairs": (2, np.arange(24).reshape(12, 2), np.arange(12) / 6),
    "ragged": (
        [range(1), slice(1, 12), [12, 13, 14], []],
        [[0], range(1, 12), [12, 13, 14], []],
        None,
    ),
    "scattered": ([[23, 2, 7], [5, 4], [11, 0, 9, 17, 20]],) * 2 + ([1.5, 0, 0.7],),
}


def radial_search(penalty, members, weights):
    """The best of many lengths for each group, refined around the best."""

    def prox(x, gamma):
        z = x.ravel().copy()
        for group, weight in zip(members, weights, strict=True):
            norm = np.linalg.norm(z[group])
            lengths = np.linspace(0, norm, 4001)
            best = lengths[
                np.argmin(penalty(lengths, weight) + (lengths - norm) ** 2 / (2 * gamma))
            ]
            if 0 < best < norm:
                # The cost is a parabola here, so three of its points give the vertex.
                h = norm / 4000
                near = best + np.array([-h, 0, h])
                left, mid, right = penalty(near, weight) + (near - norm) ** 2 / (2 * gamma)
                best += h * (left - right) / (2 * (left - 2 * mid + right))
            z[group] *= best / norm if norm else 0
        return z.reshape(x.shape)

    return prox


def rows(kind, groups, members, given):
    members = [list(group) for group in members]
    roots = np.sqrt([len(group) for group in members]) if given is None else given
    ones = np.ones(len(members)) if given is None else given

    def total(term, weights):
        def value(x):
            flat = x.flatten(order="C")
            return sum(term(flat[g], w) for g, w in zip(members, weights, strict=True) if g)

        return value

    def convex(name, build, weights, term):
        return Case(
            f"{name}-{kind}",
            build,
            SHAPE,
            value=total(lambda v, w: term(np.linalg.norm, v, w), weights),
            model=lambda z: (total(lambda v, w: term(cp.norm, v, w), weights)(z), []),
            oracles=GROUPED,
        )

    def folded(name, build, penalty):
        return Case(
            f"{name}-{kind}",
            build,
            SHAPE,
            value=total(lambda v, w: penalty(np.linalg.norm(v), w), roots),
            search=radial_search(penalty, members, roots),
            oracles=GROUPED | LLA,
        )

    return [
        convex(
            "GroupNormL2",
            lambda s: pb.GroupNormL2(0.9 * s, groups, given),
            roots,
            lambda norm, v, w: 0.9 * w * norm(v, 2),
        ),
        convex(
            "GroupNormLinf",
            lambda s: pb.GroupNormLinf(2 * s, groups, given),
            ones,
            lambda norm, v, w: 2 * w * norm(v, np.inf),
        ),
        convex(
            "SparseGroupNormL2",
            lambda s: pb.SparseGroupNormL2(0.4 * s, 0.6 * s, groups, given),
            roots,
            lambda norm, v, w: 0.4 * norm(v, 1) + 0.6 * w * norm(v, 2),
        ),
        folded(
            "GroupMCP",
            lambda s: pb.GroupMCP(0.8 * s, groups, given),
            lambda t, w: mcp(t, 0.8 * w, 3),
        ),
        folded(
            "GroupSCAD",
            lambda s: pb.GroupSCAD(0.6 * s, groups, given),
            lambda t, w: scad(t, 0.6 * w, 3.7),
        ),
    ]


def pinned(cls, order):
    """An infinite weight leaves its group, here the second row, no value but zero."""

    def others(norm, z):
        return norm(z[0], order) + 2 * norm(z[3], order)

    return Case(
        f"{cls.__name__}-pinned",
        lambda s: cls(s, 6, [1, np.inf, 0, 2]),
        SHAPE,
        value=lambda x: others(np.linalg.norm, x) + indicator(not x[1].any()),
        model=lambda z: (others(cp.norm, z), [z[1] == 0]),
        oracles=GROUPED,
    )


PENALTIES = [
    *[case for kind, grouping in GROUPINGS.items() for case in rows(kind, *grouping)],
    pinned(pb.GroupNormL2, 2),
    pinned(pb.GroupNormLinf, np.inf),
]

CASES = [
    Case(
        "NormL2",
        lambda s: pb.NormL2(2.5 * s),
        SHAPE,
        value=lambda x: 2.5 * np.linalg.norm(x),
        model=lambda z: (2.5 * cp.norm(z, "fro"), []),
        oracles=NORM,
    ),
    Case(
        "NormLinf",
        lambda s: pb.NormLinf(5 * s),
        SHAPE,
        value=lambda x: 5 * abs(x).max(),
        model=lambda z: (5 * cp.max(cp.abs(z)), []),
        oracles=NORM,
    ),
    *PENALTIES,
]
