"""Sparse matrices and linear operators, to and from C++. SciPy is imported only to make one."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proxbase._arrays import as_complex, as_real


def as_compressed(given: Any, who: str, name: str) -> tuple[Any, ...] | None:
    """A CSR or CSC matrix with its index pointers, indices and values; None if it is not sparse.

    They are the caller's own wherever C++ can read those.
    """
    if hasattr(given, "columns") and hasattr(given, "sparse"):
        given = given.sparse.to_coo()
    if not hasattr(given, "tocsr"):
        return None
    if given.ndim != 2:
        raise ValueError(f"{who}: {name} must be a matrix, got shape {given.shape}")
    matrix = given if given.format in ("csr", "csc") else given.tocsr()
    narrow = matrix.indptr.dtype == matrix.indices.dtype == np.int32
    starts, indices = (
        np.require(array, np.int32 if narrow else np.intp, ["C", "A"])
        for array in (matrix.indptr, matrix.indices)
    )
    values = np.ascontiguousarray(as_real(matrix.data, who, name))
    parts = (values, indices, starts)
    if not all(map(operator.is_, parts, (matrix.data, matrix.indices, matrix.indptr))):
        # SciPy sorts a matrix in place at will, so its arrays are borrowed all or none.
        matrix = type(matrix)(parts, shape=matrix.shape, copy=True)
        return matrix, matrix.indptr, matrix.indices, matrix.data
    return matrix, starts, indices, values


def from_compressed(
    values: NDArray[Any],
    indices: NDArray[Any],
    starts: NDArray[Any],
    shape: tuple[int, int],
    by_rows: bool,
) -> Any:
    from scipy.sparse import csc_array, csr_array

    return (csr_array if by_rows else csc_array)((values, indices, starts), shape=shape)


def complex_parts(given: Any, who: str, name: str) -> tuple[Any, Any]:
    """The real and imaginary parts of a dense or sparse matrix."""
    if not hasattr(given, "tocsr"):
        array = as_complex(given, who, name)
        return array.real, array.imag
    # SciPy's own `real` would sort the caller's matrix in place.
    matrix = given.tocsr(copy=True)
    return matrix.real, matrix.imag


def implicit_product(
    matrix: Any, factor: NDArray[Any], forward: bool, rows: int, who: str, name: str
) -> NDArray[Any]:
    """The product of an operator, or of its adjoint, with each column of `factor`.

    The last axis of that holds one real number, or the two parts of a complex one.
    """
    multiply = matrix.matvec if forward else matrix.rmatvec
    dtype, convert = (complex, as_complex) if factor.shape[2] == 2 else (float, as_real)
    result = np.empty((rows, factor.shape[1]), dtype)
    for c, column in enumerate(factor.view(dtype)[:, :, 0].T):
        image = convert(multiply(np.ascontiguousarray(column)), who, f"a product with {name}")
        if image.size != rows:
            raise ValueError(
                f"{who}: a product with {name} must have {rows} entries, got {image.size}"
            )
        result[:, c] = image.ravel()
    return result
