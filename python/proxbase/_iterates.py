"""The sparse iterates as NumPy sees them. Their entries, and all the work on those, are in C++."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from proxbase._arrays import as_real
from proxbase._loader import core
from proxbase._storage import Storage


def matvec(A: Any, x: ArrayLike, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """A @ x, for a dense or sparse matrix A and a vector or matrix x, in the dtype of x.

    For an iterate, and a dense or CSC matrix, it reads only the columns of the stored entries.
    """
    return core.matvec(A, x, out)  # type: ignore[no-any-return]


def _dense(operand: Any) -> Any:
    return operand._dense() if isinstance(operand, Iterate) else operand


def _rebuild(
    cls: type["Iterate"], arguments: tuple[Any, ...], active: Any, stored: Any
) -> "Iterate":
    x = cls.__new__(cls)
    Storage.__init__(x, *arguments)
    for k in active:
        x.activate(k)
    for i, value in zip(*stored, strict=True):
        x[i] = value
    return x


class Iterate(Storage, NDArrayOperatorsMixin):
    """An array that stores only its active coordinates. NumPy's operations see its dense form."""

    _kind: str

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__, cls._kind = "proxbase", cls.__name__

    def __init__(self, source: Any, groups: Any, dtype: DTypeLike | None) -> None:
        """`source` is a shape if it is an int or a tuple, and data otherwise."""
        if dtype is not None and np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(
                f"{self._kind}: dtype must be float32 or float64, got {np.dtype(dtype)}"
            )
        values = None
        if not isinstance(source, Integral | tuple):
            dense = source.toarray() if hasattr(source, "toarray") else source
            values = as_real(dense, self._kind, "an array in place of the shape")
            if values.ndim == 0:
                raise TypeError(
                    f"{self._kind}: needs an integer, a tuple or an array, got {source!r}"
                )
            source, dtype = values.shape, values.dtype if dtype is None else dtype
        super().__init__(self._kind, source, np.dtype(dtype) == np.float32, groups)
        if values is not None:
            self._assign(values)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dense())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"{self._kind}: the dense form is always a copy")
        return np.asarray(self._dense(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.matmul and not options and self._is_factor_of(*inputs):
            return matvec(*inputs)
        if method == "at" and isinstance(inputs[0], Iterate):
            raise TypeError(f"{self._kind}: {ufunc.__name__}.at would change only a dense copy")
        targets = options.get("out", ())
        if targets:
            options["out"] = tuple(map(_dense, targets))
        result = getattr(ufunc, method)(*map(_dense, inputs), **options)
        for target, values in zip(targets, options.get("out", ()), strict=True):
            if isinstance(target, Iterate):
                target._assign(values)
        return targets[0] if len(targets) == 1 else result

    def _is_factor_of(self, A: Any, x: Any) -> bool:
        """Whether `matvec` gives what NumPy would for A @ x."""
        plain = x is self and self.ndim <= 2 and type(A) in (np.ndarray, np.memmap) and A.ndim == 2
        return plain and np.result_type(A.dtype, self.dtype) == self.dtype

    def __copy__(self) -> "Iterate":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self._kind, self.shape, self.dtype == np.float32, self._groups())
        return _rebuild, (type(self), arguments, self.active_coordinates, self._stored())

    def __repr__(self) -> str:
        active = f"{self.nactive} of {self.ncoordinates} coordinates active"
        return f"<{self._kind} of shape {self.shape} and dtype {self.dtype}, {active}>"


class SparseIterate(Iterate):
    """An array of any shape that stores only some entries.

    Reading and writing an entry take O(1), and a function that preserves zeros touches only the
    stored ones.

    Example::

        x = pb.SparseIterate(1000)
        x[7] = 3
        pb.NormL1().prox(x, out=x)
    """

    def __init__(self, shape: ArrayLike, *, dtype: DTypeLike | None = None) -> None:
        super().__init__(shape, None, dtype)


class SymmetricSparseIterate(Iterate):
    """A symmetric p × p matrix that stores only some entries, each once.

    The flat indices r·p + c and c·p + r name one coordinate, which is listed with r ≥ c.

    Example::

        x = pb.SymmetricSparseIterate(100)
        x[2, 7] = 3
        pb.NormL1().prox(x, out=x)
    """

    def __init__(self, p: ArrayLike, *, dtype: DTypeLike | None = None) -> None:
        super().__init__((p, p) if isinstance(p, Integral) else p, None, dtype)


class AtomIterate(Iterate):
    """An array whose coordinates are groups that partition its entries, of which it stores only
    some.

    A group penalty with the same groups touches only the active ones.

    Example::

        x = pb.AtomIterate(1000, groups=2)
        x.atom(7)[:] = 3, 4
        pb.NormL1().prox(x, out=x)
    """

    def __init__(self, p: ArrayLike, groups: Any, *, dtype: DTypeLike | None = None) -> None:
        super().__init__(p, groups, dtype)

    @property
    def groups(self) -> int | list[NDArray[np.intp]]:
        return self._groups()  # type: ignore[no-any-return]

    def atom(self, k: SupportsIndex) -> NDArray[Any]:
        """Activate group k, and return a view of it that may be written while it stays active."""
        return self._atom(k)
