import cvxpy as cp
import numpy as np

import proxbase as pb
from oracles import ITERATION
from table.calculus import l1, program

ITERATIVE = {"tolerance": 1e-6, "single_tolerance": 1e-5}


def differences(z):
    across = cp.hstack([cp.diff(z, axis=1), np.zeros((5, 1))])
    down = cp.vstack([cp.diff(z, axis=0), np.zeros((1, 7))])
    return cp.vstack([cp.vec(across, order="C"), cp.vec(down, order="C")])


CASES = [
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
