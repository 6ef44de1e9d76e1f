"""The base of the losses that are written in Python over data too large to copy or read twice."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from proxbase._function import Function


class DataLoss(Function):
    """Its `_evaluate` gives the value and the gradient at once, which a solver asks for in turn."""

    shape: tuple[int, ...] | None = None
    is_convex: bool = True
    # Tells `minimize` that the last coefficient, or the last row, is to be left unpenalized.
    intercept: bool = False
    _last: tuple[NDArray[Any], float, NDArray[Any]] | None = None

    def _evaluate(self, x: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        raise NotImplementedError

    def _at(self, x: NDArray[Any]) -> tuple[NDArray[Any], float, NDArray[Any]]:
        last = self._last  # read once, since another thread may replace it
        if last is None or last[0].dtype != x.dtype or not np.array_equal(last[0], x):
            last = self._last = (x, *self._evaluate(x))
        return last

    def _value(self, x: NDArray[Any]) -> float:
        return self._at(x)[1]

    def _gradient(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._at(x)[2]

    def __deepcopy__(self, memo: Any) -> "DataLoss":
        # Wrappers copy their functions. This one never changes, and its data must not be copied.
        return self
