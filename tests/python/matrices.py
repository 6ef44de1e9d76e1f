"""The same matrix in the ways that users hold one."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator

import layouts


def with_long_indices(X):
    matrix = sp.csc_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def untidy(kind):
    """Each entry in two halves, and each line backwards."""

    def hold(X):
        tidy = kind(X)
        lines = np.repeat(np.arange(len(tidy.indptr) - 1), np.diff(tidy.indptr))
        order = np.repeat(np.lexsort((-tidy.indices, lines)), 2)
        return kind((tidy.data[order] / 2, tidy.indices[order], 2 * tidy.indptr), shape=X.shape)

    return hold


DENSE = {hold.__name__: hold for hold in layouts.READABLE} | {
    "part-of-rows": lambda X: np.hstack([X, X])[:, : X.shape[1]],
    "part-of-columns": lambda X: np.asfortranarray(np.vstack([X, X]))[: len(X)],
    "rows-backwards": lambda X: X[::-1].copy()[::-1],
    "float32": lambda X: X.astype(np.float32),
    "float32-F": lambda X: np.asfortranarray(X, np.float32),
    "DataFrame": pd.DataFrame,
    "list": lambda X: X.tolist(),
}
SPARSE = {
    "csr": sp.csr_array,
    "csc": sp.csc_matrix,
    "coo": sp.coo_array,
    "csr-float32": lambda X: sp.csr_array(X, dtype=np.float32),
    "csc-int64": with_long_indices,
    "csr-untidy": untidy(sp.csr_array),
    "csc-untidy": untidy(sp.csc_array),
    "sparse-DataFrame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
}
FORMS = DENSE | SPARSE | {"LinearOperator": aslinearoperator}


def random_matrix(rng, rows, columns, density=0.6):
    """Of numbers that float32 holds exactly, so that every form is the same matrix."""
    values = rng.standard_normal((rows, columns), np.float32).astype(np.float64)
    return values * (rng.random((rows, columns)) < density)
