"""Matrices of a given spectrum, and functions of spectra by NumPy's decompositions."""

import numpy as np


def orthonormal(rng, rows, columns):
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


def symmetric_part(x):
    return (x + x.T) / 2


def with_singular_values(rng, shape, values):
    u, v = (orthonormal(rng, extent, len(values)) for extent in shape)
    return (u * values) @ v.T


def with_eigenvalues(rng, size, values):
    v = orthonormal(rng, size, len(values))
    return symmetric_part((v * values) @ v.T)


def map_singular_values(x, change):
    u, s, vt = np.linalg.svd(np.asarray(x, np.float64), full_matrices=False)
    return (u * change(s)) @ vt


def map_eigenvalues(x, change):
    """`change` gets them in descending order, as it gets singular values."""
    w, v = np.linalg.eigh(symmetric_part(np.asarray(x, np.float64)))
    return (v * change(w[::-1])[::-1]) @ v.T


def lowered(threshold):
    return lambda values: np.maximum(values - threshold, 0)


def leading(rank):
    return lambda values: np.where(np.arange(len(values)) < rank, np.maximum(values, 0), 0)
