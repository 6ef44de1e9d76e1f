import cvxpy as cp
import numpy as np

import proxbase as pb
from case import Case
from table.calculus import l2
from table.separable import SHAPE


def distance_model(z):
    inside = cp.Variable(SHAPE)
    return 4 * l2(z - inside), [inside >= 0, inside <= 1]


CASES = [
    Case(
        "Distance",
        lambda s: pb.Distance(pb.IndBox(0, s), 4 * s),
        SHAPE,
        value=lambda x: 4 * np.linalg.norm(x - x.clip(0, 1)),
        model=distance_model,
    ),
]
