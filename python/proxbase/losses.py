"""The losses ℓ(η, y) of one observation y at its linear predictor η, for GLMLoss."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from proxbase._arrays import as_real
from proxbase._classes import DESCRIPTIONS
from proxbase._function import Function
from proxbase._loader import core

__all__ = [
    "ConvolutionCheck",
    "Huber",
    "Logistic",
    "Poisson",
    "ScalarLoss",
    "SmoothCheck",
    "Smoothed",
    "Squared",
    "SquaredHinge",
]


def _rebuild(name: str, *arguments: Any) -> "ScalarLoss":
    loss: ScalarLoss = object.__new__(globals()[name])
    loss._loss = core.Loss(name, arguments)
    return loss


def _parameter(position: int) -> Any:
    return property(lambda self: self._loss.describe()[1 + position])


class ScalarLoss:
    """A convex function of η. Its methods take numbers or arrays, which broadcast together."""

    _loss: Any

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__doc__ = DESCRIPTIONS[cls.__name__]

    def __call__(self, eta: ArrayLike, y: ArrayLike) -> Any:
        return self._evaluate(eta, y, 0)[0]

    def deriv(self, eta: ArrayLike, y: ArrayLike) -> Any:
        """The derivative with respect to η."""
        return self._evaluate(eta, y, 1)[0]

    def deriv2(self, eta: ArrayLike, y: ArrayLike) -> Any:
        """The second derivative in η: the weight of the observation in a Newton step."""
        return self._evaluate(eta, y, 2)[0]

    def value_and_deriv(self, eta: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        """The value and the derivative, in one pass."""
        value, deriv = self._evaluate(eta, y, 0, 1)
        return value, deriv

    @property
    def curvature(self) -> float:
        """An upper bound on the second derivative; inf if there is none."""
        return float(self._loss.curvature())

    def _evaluate(self, eta: ArrayLike, y: ArrayLike, *orders: int) -> list[Any]:
        who = type(self).__name__
        eta, y = as_real(eta, who, "eta"), as_real(y, who, "y")
        try:
            both = np.broadcast_arrays(eta, y)
        except ValueError:
            message = f"{who}: eta of shape {eta.shape} must broadcast with y of shape {y.shape}"
            raise ValueError(message) from None
        results = {order: np.empty(both[0].shape) for order in orders}
        inputs = (np.ascontiguousarray(array, np.float64) for array in both)
        self._loss.evaluate(who, *inputs, *map(results.get, range(3)))
        with np.errstate(over="ignore"):
            return [result.astype(eta.dtype, copy=False)[()] for result in results.values()]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, self._loss.describe()

    def __repr__(self) -> str:
        name, *arguments = self._loss.describe()
        shown = (f"kernel={v!r}" if isinstance(v, str) else repr(v) for v in arguments)
        return f"losses.{name}({', '.join(shown)})"


class Squared(ScalarLoss):
    def __init__(self) -> None:
        self._loss = core.Loss("Squared", ())


class Logistic(ScalarLoss):
    def __init__(self) -> None:
        self._loss = core.Loss("Logistic", ())


class Poisson(ScalarLoss):
    def __init__(self) -> None:
        self._loss = core.Loss("Poisson", ())


class Huber(ScalarLoss):
    delta: float = _parameter(0)

    def __init__(self, delta: float) -> None:
        self._loss = core.Loss("Huber", (delta,))


class SquaredHinge(ScalarLoss):
    def __init__(self) -> None:
        self._loss = core.Loss("SquaredHinge", ())


class SmoothCheck(ScalarLoss):
    tau: float = _parameter(0)
    h: float = _parameter(1)

    def __init__(self, tau: float, h: float) -> None:
        self._loss = core.Loss("SmoothCheck", (tau, h))


class ConvolutionCheck(ScalarLoss):
    tau: float = _parameter(0)
    h: float = _parameter(1)
    kernel: str = _parameter(2)

    def __init__(
        self, tau: float, h: float, *, kernel: Literal["epanechnikov", "uniform"] = "epanechnikov"
    ) -> None:
        self._loss = core.Loss("ConvolutionCheck", (tau, h, kernel))


class Smoothed(ScalarLoss):
    phi: Function = _parameter(0)
    gamma: float = _parameter(1)

    def __init__(self, phi: Function, gamma: float) -> None:
        self._loss = core.Loss("Smoothed", (phi, gamma))
