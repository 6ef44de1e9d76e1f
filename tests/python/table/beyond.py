import cvxpy as cp
import numpy as np
from scipy.linalg import polar

import proxbase as pb
from case import Case, indicator
from oracles import EVEN, ITERATION, METRIC, NORM, SMOOTH, SMOOTH_SEPARABLE, STEPS
from table.calculus import NORMAL, dot, flat, huber, l1, l2, program
from table.separable import CENTER, FULL, LABELS, ROW, SHAPE, row

COUNTS = np.abs(np.rint(3 * CENTER))
WEIGHTS = np.random.default_rng(9).uniform(0, 2, 29) * (np.arange(29) % 7 > 0)
SLICES = [[30, 2, 4, 9, 11, 12], [0, 34, 17]]
ITERATIVE = {"tolerance": 1e-6, "single_tolerance": 1e-5}


def differences(z):
    across = cp.hstack([cp.diff(z, axis=1), np.zeros((5, 1))])
    down = cp.vstack([cp.diff(z, axis=0), np.zeros((1, 7))])
    return cp.vstack([cp.vec(across, order="C"), cp.vec(down, order="C")])


def distance_model(z):
    inside = cp.Variable(SHAPE)
    return 4 * l2(z - inside), [inside >= 0, inside <= 1]


def entrywise(name, loss, y, terms):
    return row(
        f"Entrywise-{name}",
        lambda s: pb.Entrywise(loss, y, FULL),
        lambda x: FULL * terms(x),
        oracles=SMOOTH_SEPARABLE,
        scales=False,
    )


CASES = [
    row("IndBinary", lambda s: pb.IndBinary(0, s), lambda x: indicator((x == 0) | (x == 1))),
    entrywise("Logistic", pb.losses.Logistic(), LABELS > 0, lambda x: np.logaddexp(0, -LABELS * x)),
    entrywise("Poisson", pb.losses.Poisson(), COUNTS, lambda x: np.exp(x) - COUNTS * x),
    entrywise("Huber", pb.losses.Huber(0.5), CENTER, lambda x: huber(x - CENTER, 0.5)),
    program(
        "IndHyperslab",
        lambda s: pb.IndHyperslab(NORMAL, -s, 2 * s),
        constraints=lambda z: [dot(NORMAL, z) >= -1, dot(NORMAL, z) <= 2],
        oracles=METRIC,
    ),
    program(
        "IndSOC", lambda s: pb.IndSOC(), constraints=lambda z: [cp.norm(z[1:]) <= z[0]], shape=(6,)
    ),
    Case(
        "IndStiefel",
        lambda s: pb.IndStiefel(),
        (5, 3),
        value=lambda x: indicator(np.allclose(x.T @ x, np.eye(3))),
        prox=lambda x, gamma: polar(x)[0],
        scales=False,
        oracles=NORM,
    ),
    Case(
        "Distance",
        lambda s: pb.Distance(pb.IndBox(0, s), 4 * s),
        SHAPE,
        value=lambda x: 4 * np.linalg.norm(x - x.clip(0, 1)),
        model=distance_model,
    ),
    program(
        "SumLargest", lambda s: pb.SumLargest(4, 1.5 * s), lambda z: 1.5 * cp.sum_largest(z, 4)
    ),
    program("SumLargest-all", lambda s: pb.SumLargest(99, 0.5 * s), lambda z: 0.5 * cp.sum(z)),
    program(
        "Reshape",
        lambda s: pb.Reshape(pb.NuclearNorm(s), (3, 4)),
        lambda z: cp.normNuc(cp.reshape(z, (3, 4), order="C")),
        shape=(12,),
    ),
    Case(
        "Reshape-separable",
        lambda s: pb.Reshape(pb.NormL1(s, ROW), SHAPE),
        (35,),
        terms=lambda x: np.tile(ROW, 5) * abs(x),
        oracles=EVEN,
    ),
    program(
        "SlicedSum",
        lambda s: pb.SlicedSum([(pb.TotalVariation1D(s), SLICES[0]), (pb.IndBallL1(s), SLICES[1])]),
        lambda z: cp.tv(flat(z, SLICES[0])),
        lambda z: [l1(flat(z, SLICES[1])) <= 1],
    ),
    program(
        "SlicedSum-smooth",
        lambda s: pb.SlicedSum([(pb.SqrNormL2(2), slice(0, 7))]),
        lambda z: cp.sum_squares(z[0]),
        oracles=NORM | STEPS | SMOOTH,
    ),
    program(
        "TotalVariation1D-weighted",
        lambda s: pb.TotalVariation1D(s, WEIGHTS),
        lambda z: WEIGHTS @ cp.abs(cp.diff(z)),
        shape=(30,),
    ),
    program(
        "TotalVariation2D",
        lambda s: pb.TotalVariation2D(0.4 * s, tol=1e-14),
        lambda z: 0.4 * l1(differences(z)),
        oracles=ITERATION,
        **ITERATIVE,
    ),
    program(
        "TotalVariation2D-isotropic",
        lambda s: pb.TotalVariation2D(0.4 * s, isotropic=True, tol=1e-13),
        lambda z: 0.4 * cp.sum(cp.norm(differences(z), 2, axis=0)),
        oracles=ITERATION,
        **ITERATIVE,
    ),
]
