"""What a type checker must accept in a user's project, and the types that it must find."""

import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

import proxbase as pb

Vector = NDArray[np.float64]


def arrays(f: pb.Function, beta: Vector, single: NDArray[np.float32]) -> Vector:
    beta = f.prox(beta)
    single = f.gradient(single)
    _, beta = f.value_and_prox([1.0, 2.0], 0.5)
    assert_type(f.prox(beta, out=beta), Vector)
    assert_type(f.value_and_gradient(beta, out=beta), tuple[float, Vector])
    return f.hessian_vec(beta, beta)


def tuples(f: pb.Function, low_rank: Vector, sparse: Vector) -> None:
    both = (low_rank, sparse)
    assert_type(f.prox(both, out=both), tuple[Vector, Vector])
    assert_type(f.gradient(both, out=both), tuple[Vector, Vector])
    low_rank, sparse = f.prox(both)


def iterates(f: pb.Function, x: pb.SparseIterate, dense: Vector) -> Vector:
    assert_type(f.prox(x), pb.SparseIterate)
    assert_type(f.prox(dense, out=x), pb.SparseIterate)
    return f.gradient(x)
