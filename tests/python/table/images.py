import cvxpy as cp
import numpy as np
import scipy.sparse as sp

import proxbase as pb
from case import Case
from imaging import difference_matrices, variation
from oracles import ITERATION, PAIRS, REGRESSION
from table.calculus import huber, program
from table.separable import SHAPE

VOLUME = (3, 4, 5)
DIFFERENCES = sp.vstack(difference_matrices(VOLUME))


def total_variation(name, kind, shape, tol, **options):
    return program(
        kind.__name__ + name,
        lambda s: kind(0.4 * s, tol=tol, **options),
        lambda z: 0.4 * variation(cp.vec(z, order="C"), shape, **options),
        shape=shape,
        oracles=ITERATION | PAIRS,
        tolerance=1e-6,
        single_tolerance=1e-5,
    )


CASES = [
    total_variation("", pb.TotalVariation2D, SHAPE, 1e-14, isotropic=False),
    total_variation("-isotropic", pb.TotalVariation2D, SHAPE, 1e-13, isotropic=True),
    total_variation("-volume", pb.TotalVariation, VOLUME, 1e-13),
    total_variation("-colour", pb.TotalVariation, VOLUME, 1e-13, channel_axis=-1),
    Case(
        "Precompose-differences",
        lambda s: pb.Precompose(pb.MoreauEnvelope(pb.NormL1(s), 1), pb.Differences(VOLUME)),
        VOLUME,
        lambda x: huber(DIFFERENCES @ np.ravel(x), 1).sum(),
        oracles=REGRESSION | PAIRS,
    ),
]
