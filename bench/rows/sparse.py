"""A hundred proxes at one step with a sparse matrix, from cold, against a factorization by hand."""

from harness import Call, Faster, Row, normal

BANDED = """
bands = [rng.standard_normal(len(x) - abs(k)) for k in range(-2, 3)]
X = sp.diags_array(bands, offsets=range(-2, 3))
"""
RANDOM = """
places = rng.integers(2 * len(x), size=10 * len(x)), rng.integers(len(x), size=10 * len(x))
X = sp.coo_array((rng.standard_normal(10 * len(x)), places), (2 * len(x), len(x)))
"""
DISJOINT = """
X = sp.coo_array((rng.standard_normal(len(x)), (np.arange(len(x)) // 5, np.arange(len(x)))))
"""
SETUP = """
import scipy.sparse as sp
from functools import partial
from scipy.linalg import cho_factor, cho_solve, cho_solve_banded, cholesky_banded
from scipy.sparse.linalg import splu
{}
X = X.tocsr()
y = rng.standard_normal(X.shape[0])

def lu(A):
    return splu(A.tocsc()).solve

def dense(A):
    return partial(cho_solve, cho_factor(A.toarray()), check_finite=False)

def banded(A):
    bands = [np.pad(A.diagonal(k), (k, 0)) for k in range(4, -1, -1)]
    return partial(cho_solve_banded, (cholesky_banded(bands), False), check_finite=False)

def least_squares(factor):
    solve, products = factor(X.T @ X + sp.eye_array(len(x))), X.T @ y
    return lambda v, out: solve(v + products)

def affine(factor):
    solve, transposed = factor(X @ X.T), X.T
    return lambda v, out: v + transposed @ solve(y - X @ v)

def hundred(prox, x):
    for _ in range(100):
        z = prox(x, out=out)
    return z
"""


def row(name, size, matrix, function, by_hand, factors):
    return Row(
        f"{function.partition('(')[0]} 100 proxes, {name}",
        normal(size),
        Call(f"hundred(pb.{function}.prox, x)"),
        {f"SciPy {factor}": Call(f"hundred({by_hand}({factor}), x)") for factor in factors},
        (Faster(1),),
        SETUP.format(matrix),
        quick=False,
    )


LOSS = "LeastSquaresLoss(y, X)", "least_squares"
ROWS = [
    row("banded 20,000", 20_000, BANDED, *LOSS, ["lu", "banded"]),
    row("sparse 4000×2000", 2000, RANDOM, *LOSS, ["lu", "dense"]),
    row("8,000 disjoint rows", 40_000, DISJOINT, "IndAffine(X, y)", "affine", ["lu"]),
]
