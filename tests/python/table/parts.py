"""Functions that see x in another shape, or in parts."""

import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case
from oracles import EVEN, NORM, PAIRS, PROXIMABLE, SMOOTH, STEPS
from table.calculus import flat, l1, program
from table.separable import ROW, SHAPE

SLICES = [[30, 2, 4, 9, 11, 12], [0, 34, 17]]


CASES = [
    program(
        "Reshape",
        lambda s: pb.Reshape(pb.NuclearNorm(s), (3, 4)),
        lambda z: cp.normNuc(cp.reshape(z, (3, 4), order="C")),
        shape=(12,),
        oracles=PROXIMABLE | PAIRS,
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
]
