"""A user's separable function on some of its entries."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proxbase._function import SeparableFunction


class Restriction(SeparableFunction):
    """The terms of `f` at some flat indices, as a function of a vector.

    The methods of `f` may use arrays that broadcast against x, such as weights. So they are given
    a whole array, with the vector's entries in their places.
    """

    def __init__(self, f: Any, indices: NDArray[np.intp], shape: tuple[int, ...] | None) -> None:
        self.f, self.indices = f, indices
        self.whole_shape = self._shape_of_arrays() if shape is None else shape
        size = math.inf if self.whole_shape is None else math.prod(self.whole_shape)
        if indices.max(initial=-1) >= size:
            raise IndexError(
                f"{type(f).__name__}: an index must be below {size}, the number of entries, "
                f"got {indices.max()}"
            )

    def __repr__(self) -> str:
        return f"{self.f!r}.restrict({self.indices.tolist()}, shape={self.whole_shape})"

    def _shape_of_arrays(self) -> tuple[int, ...] | None:
        """The shape that `f` broadcasts one entry to; None if it holds no array."""
        shape = np.shape(self.f._prox(np.ones(1), 1.0))
        return None if math.prod(shape) == 1 else shape

    def _declared(self) -> dict[str, Any]:
        return self.f._declared() | {  # type: ignore[no-any-return]
            "shape": None if self.whole_shape is None else self.indices.shape,
            "is_permutation_invariant": False,
        }

    def _spread(self, part: Any, fill: Any) -> Any:
        if self.whole_shape is None or np.ndim(part) == 0:
            return part
        whole = np.full(self.whole_shape, fill, part.dtype)
        whole.flat[self.indices] = part
        return whole

    def _embed(self, x: NDArray[Any]) -> Any:
        # Zero may be outside the domain, where NumPy would warn of a logarithm or a quotient.
        return self._spread(x, 0 if self.f.preserves_zeros else 1)

    def _pick(self, method: str, whole: Any) -> Any:
        if self.whole_shape is None:
            return whole
        if np.shape(whole) != self.whole_shape:
            raise ValueError(
                f"{type(self.f).__name__}: the result of {method} must have the shape of x, "
                f"{self.whole_shape}, got {np.shape(whole)}"
            )
        return np.asarray(whole).flat[self.indices]

    def _value(self, x: NDArray[Any]) -> Any:
        terms = self.f._value(self._embed(x))
        is_total = np.ndim(terms) == 0 and self.f.preserves_zeros
        return terms if is_total else self._pick("_value", terms)

    def _prox(self, x: NDArray[Any], gamma: Any) -> Any:
        return self._pick("_prox", self.f._prox(self._embed(x), self._spread(gamma, 1)))

    def _gradient(self, x: NDArray[Any]) -> Any:
        return self._pick("_gradient", self.f._gradient(self._embed(x)))

    def _slopes(self, x: NDArray[Any]) -> list[Any]:
        return [self._pick("_slopes", side) for side in self.f._slopes(self._embed(x))]

    def _lipschitz(self) -> Any:
        return self.f._lipschitz()
