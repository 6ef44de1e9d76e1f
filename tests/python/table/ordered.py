import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case
from oracles import METRIC, NORM
from table.calculus import program
from table.sets import convex

N = 37
LEVELS = np.linspace(1.5, 0, N)
WEIGHTS = np.random.default_rng(9).uniform(0, 2, 29) * (np.arange(29) % 7 > 0)


def penalty(name, build, expression, n=N, **options):
    return Case(
        name,
        build,
        (n,),
        value=lambda x: expression(cp.Constant(x)).value,
        model=lambda z: (expression(z), []),
        **options,
    )


def all_pairs(z):
    first, second = np.triu_indices(z.size, 1)
    return cp.norm1(z[first] - z[second])


CASES = [
    penalty(
        "TotalVariation1D",
        lambda s: pb.TotalVariation1D(1.2 * s),
        lambda z: 1.2 * cp.norm1(cp.diff(z)),
    ),
    penalty(
        "FusedLasso",
        lambda s: pb.FusedLasso(0.3 * s, 0.8 * s),
        lambda z: 0.3 * cp.norm1(z) + 0.8 * cp.norm1(cp.diff(z)),
    ),
    *[
        penalty(
            f"NormL1Fused-{n}",
            lambda s: pb.NormL1Fused(0.3 * s, 0.2 * s),
            lambda z: 0.3 * cp.norm1(z) + 0.2 * all_pairs(z),
            n,
        )
        for n in (2, 9)
    ],
    penalty(
        "SLOPE",
        lambda s: pb.SLOPE(LEVELS * s),
        lambda z: cp.dotsort(cp.abs(z), LEVELS),
        oracles=NORM,
    ),
    convex(
        "IndIsotonic", lambda s: pb.IndIsotonic(), lambda z: [cp.diff(z) >= 0], (N,), oracles=METRIC
    ),
    convex(
        "IndIsotonic-decreasing",
        lambda s: pb.IndIsotonic(decreasing=True),
        lambda z: [cp.diff(z) <= 0],
        (N,),
        oracles=METRIC,
    ),
    program(
        "SumLargest", lambda s: pb.SumLargest(4, 1.5 * s), lambda z: 1.5 * cp.sum_largest(z, 4)
    ),
    program("SumLargest-all", lambda s: pb.SumLargest(99, 0.5 * s), lambda z: 0.5 * cp.sum(z)),
    penalty(
        "TotalVariation1D-weighted",
        lambda s: pb.TotalVariation1D(s, WEIGHTS),
        lambda z: WEIGHTS @ cp.abs(cp.diff(z)),
        n=30,
    ),
]
