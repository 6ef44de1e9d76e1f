"""The operator of forward differences, which C++ applies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._arrays import as_complex, is_complex
from proxbase._loader import core


class Differences:
    """The operator that maps an array of `shape` to its forward differences along each axis.

    They have the shape `(len(shape), *shape)`, and are 0 at the far border. No matrix is stored.
    In `Precompose`, x keeps `shape`.

    Example::

        D = pb.Differences((2, 3))
        D([[1.0, 2.0, 4.0], [0.0, 0.0, 0.0]])
    """

    __array_ufunc__ = None

    def __init__(self, shape: int | Sequence[int]) -> None:
        self._shape: tuple[int, ...] = core.differences_shape(shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the arrays that it takes."""
        return self._shape

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """The differences of x; also written `D @ x`."""
        return self._apply(x, forward=True)

    __matmul__ = __call__

    def adjoint(self, x: ArrayLike) -> NDArray[Any]:
        """The transpose at an array of differences: minus their divergence."""
        return self._apply(x, forward=False)

    def _apply(self, x: ArrayLike, forward: bool) -> NDArray[Any]:
        if not is_complex(x):
            return np.asarray(core.differences(self._shape, x, forward))
        z = as_complex(x, "Differences", "x")
        result = self._apply(z.real, forward).astype(z.dtype)
        result.imag = self._apply(z.imag, forward)
        return result

    def __repr__(self) -> str:
        return f"Differences(shape={self._shape})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shape,)


Differences.__module__ = "proxbase"
