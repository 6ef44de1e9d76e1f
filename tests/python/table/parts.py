"""Functions that see x in another shape, or in parts."""

import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case
from oracles import COMPLEX, EVEN, FOLDED, GROUPED, PAIRS, PROXIMABLE, SMOOTH_SEPARABLE
from table.calculus import flat, l1, l2, program
from table.separable import ROW, SHAPE, mcp, scad

SLICES = [[30, 2, 4, 9, 11, 12], [0, 34, 17]]


def spread(k, values):
    """An array with the values in slice k, and zeros elsewhere."""
    array = np.zeros(SHAPE)
    array.flat[SLICES[k]] = values
    return array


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
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    Case(
        "SlicedSum-separable",
        lambda s: pb.SlicedSum([(pb.MCP(s), SLICES[0]), (pb.SCAD(s, 3.7, [1, 2, 3]), SLICES[1])]),
        SHAPE,
        terms=lambda x: (
            np.where(spread(0, 1), mcp(abs(x), 1, 3), 0)
            + np.where(spread(1, 1), scad(abs(x), spread(1, [1, 2, 3]), 3.7), 0)
        ),
        oracles=FOLDED,
    ),
    program(
        "SlicedSum-groups",
        lambda s: pb.SlicedSum(
            [(pb.GroupNormL2(s, 3, 1), SLICES[0]), (pb.ElasticNet(s, 2), SLICES[1][:2])]
        ),
        lambda z: (
            l2(flat(z, SLICES[0][:3]))
            + l2(flat(z, SLICES[0][3:]))
            + l1(flat(z, SLICES[1][:2]))
            + cp.sum_squares(flat(z, SLICES[1][:2]))
        ),
        oracles=GROUPED,
    ),
]
