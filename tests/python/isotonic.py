"""Isotonic regression by pooling adjacent violators, as a reference."""

import numpy as np


def pool_violators(y):
    pools = []
    for value in y.astype(np.longdouble):
        total, size = value, 1
        while pools and pools[-1][0] * size > total * pools[-1][1]:
            last = pools.pop()
            total, size = total + last[0], size + last[1]
        pools.append((total, size))
    return np.repeat([float(t / s) for t, s in pools], [s for _, s in pools])
