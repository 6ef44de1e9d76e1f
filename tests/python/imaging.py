"""Differences and total variation by their definitions, for NumPy and for cvxpy."""

from functools import reduce

import cvxpy as cp
import numpy as np
import scipy.sparse as sp


def difference_matrices(shape):
    """For each axis, the matrix of the forward differences of a flat array."""

    def along(n):
        return sp.diags_array(1.0 * (np.arange(n) < n - 1)) @ (
            sp.eye_array(n, k=1) - sp.eye_array(n)
        )

    return [
        reduce(
            sp.kron, [along(n) if k == axis else sp.eye_array(n) for k, n in enumerate(shape)]
        ).tocsr()
        for axis in range(len(shape))
    ]


def variation(flat, shape, isotropic=True, channel_axis=None):
    """The total variation of a flat cvxpy expression, which may be complex."""
    entries = np.arange(np.prod(shape)).reshape(shape)
    matrices = difference_matrices(shape)
    channels = [entries]
    if channel_axis is not None:
        channels = np.moveaxis(entries, channel_axis, 0)
        del matrices[channel_axis]
    sizes = cp.vstack([D[c.ravel()] @ flat for D in matrices for c in channels])
    if not isotropic:
        return cp.sum(cp.abs(sizes))
    parts = cp.vstack([cp.real(sizes), cp.imag(sizes)]) if sizes.is_complex() else sizes
    return cp.sum(cp.norm(parts, 2, axis=0))
