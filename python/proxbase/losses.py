"""The losses ℓ(η, y) of one observation y at its linear predictor η, for GLMLoss."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from proxbase._arrays import as_real
from proxbase._classes import docstring
from proxbase._function import Function
from proxbase._loader import core
from proxbase._overrides import refuse_hooks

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
    return _rebuild_as(globals()[name], name, *arguments)


def _rebuild_as(cls: type["ScalarLoss"], name: str, *arguments: Any) -> "ScalarLoss":
    loss = object.__new__(cls)
    loss._loss = core.Loss(name, arguments)
    return loss


class ScalarLoss:
    """A convex function of η. Its methods take numbers or arrays, which broadcast together."""

    _loss: Any

    def __init_subclass__(cls, example: str = "") -> None:
        if cls.__module__ == __name__ and cls.__name__ in __all__:
            call = f"loss = pb.losses.{cls.__name__}({example})"
            cls.__doc__ = docstring(cls.__name__, call, "loss.value_and_deriv([-2.0, 0.5], 1)")

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        refuse_hooks(cls)
        return super().__new__(cls)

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

    def _parameter(self, position: int) -> Any:
        return self._loss.describe()[1 + position]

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
        attributes = {name: value for name, value in vars(self).items() if name != "_loss"}
        return _rebuild_as, (type(self), *self._loss.describe()), attributes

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


class Huber(ScalarLoss, example="1.0"):
    @property
    def delta(self) -> float:
        return cast(float, self._parameter(0))

    def __init__(self, delta: float) -> None:
        self._loss = core.Loss("Huber", (delta,))


class SquaredHinge(ScalarLoss):
    def __init__(self) -> None:
        self._loss = core.Loss("SquaredHinge", ())


class _QuantileLoss(ScalarLoss):
    @property
    def tau(self) -> float:
        return cast(float, self._parameter(0))

    @property
    def h(self) -> float:
        return cast(float, self._parameter(1))


class SmoothCheck(_QuantileLoss, example="0.25, h=0.5"):
    def __init__(self, tau: float, h: float) -> None:
        self._loss = core.Loss("SmoothCheck", (tau, h))


class ConvolutionCheck(_QuantileLoss, example="0.25, h=0.5"):
    @property
    def kernel(self) -> str:
        return cast(str, self._parameter(2))

    def __init__(
        self, tau: float, h: float, *, kernel: Literal["epanechnikov", "uniform"] = "epanechnikov"
    ) -> None:
        self._loss = core.Loss("ConvolutionCheck", (tau, h, kernel))


class Smoothed(ScalarLoss, example="pb.NormL1(), gamma=0.5"):
    @property
    def phi(self) -> Function:
        return cast(Function, self._parameter(0))

    @property
    def gamma(self) -> float:
        return cast(float, self._parameter(1))

    def __init__(self, phi: Function, gamma: float) -> None:
        self._loss = core.Loss("Smoothed", (phi, gamma))
