"""The losses ℓ(η, y) of one observation y at its linear predictor η, for GLMLoss."""

import copy
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._arrays import as_real
from proxbase._function import Function
from proxbase._loader import core
from proxbase._overrides import refuse_hooks

__all__ = [
    "ConvolutionCheck",
    "Gamma",
    "Huber",
    "Logistic",
    "Poisson",
    "ScalarLoss",
    "SmoothCheck",
    "Smoothed",
    "Squared",
    "SquaredHinge",
    "Tweedie",
]


def _rebuild(name: str, *arguments: Any) -> "ScalarLoss":
    if name == "ScalarLoss":
        return cast(ScalarLoss, copy.deepcopy(arguments[0]))
    return _rebuild_as(globals()[name], name, *arguments)


def _rebuild_as(cls: type["_BuiltIn"], name: str, *arguments: Any) -> "ScalarLoss":
    loss = object.__new__(cls)
    loss._loss = core.Loss(name, arguments)
    return loss


class ScalarLoss:
    """A convex function of η. Its methods take numbers or arrays, which broadcast together.

    For a loss of your own, subclass it with `_value(eta, y)` and `_deriv(eta, y)`, which work
    entrywise on float64 vectors. `_deriv2(eta, y)` and `curvature` are optional.
    """

    # An upper bound on the second derivative.
    curvature: float = np.inf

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

    def _compiled(self) -> Any:
        if not (hasattr(self, "_value") and hasattr(self, "_deriv")):
            raise TypeError(f"{type(self).__name__}: define _value(eta, y) and _deriv(eta, y)")
        return core.Loss("ScalarLoss", (self,))

    def _copy_for_a_function(self) -> Any:
        return copy.deepcopy(self)._compiled()

    def _of_order(self, order: int, eta: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float64]:
        """The user's value or derivative, or an estimate of a second one that is not defined."""
        name, who = ("_value", "_deriv", "_deriv2")[order], type(self).__name__
        # A solver's trial step may overflow, and is then shortened.
        with np.errstate(all="ignore"):
            if not hasattr(self, name):
                step = 1e-6 * np.where(
                    eta == 0, np.where(y == 0, 1, np.minimum(abs(y), 1)), abs(eta)
                )
                rise = self._of_order(1, eta + step, y) - self._of_order(1, eta - step, y)
                return np.asarray(np.maximum(rise / (2 * step), 0), np.float64)
            result = as_real(
                getattr(self, name)(eta.copy(), y.copy()), who, f"the result of {name}"
            )
        if result.shape != eta.shape and (order < 2 or result.ndim > 0):
            needed = f"the shape of eta, {eta.shape}, got {result.shape}"
            raise ValueError(f"{who}: the result of {name} must have {needed}")
        return np.full(eta.shape, result, np.float64)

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
        self._compiled().evaluate(who, *inputs, *map(results.get, range(3)))
        with np.errstate(over="ignore"):
            return [result.astype(eta.dtype, copy=False)[()] for result in results.values()]


class _BuiltIn(ScalarLoss):
    """A loss that C++ computes."""

    _loss: Any

    @property
    def curvature(self) -> float:  # type: ignore[override]
        """An upper bound on the second derivative; inf if there is none."""
        return float(self._loss.curvature())

    def _parameter(self, position: int) -> Any:
        return self._loss.describe()[1 + position]

    def _compiled(self) -> Any:
        return self._loss

    def _copy_for_a_function(self) -> Any:
        return self._loss

    def __reduce__(self) -> tuple[Any, ...]:
        attributes = {name: value for name, value in vars(self).items() if name != "_loss"}
        return _rebuild_as, (type(self), *self._loss.describe()), attributes

    def __repr__(self) -> str:
        name, *arguments = self._loss.describe()
        shown = (f"kernel={v!r}" if isinstance(v, str) else repr(v) for v in arguments)
        return f"losses.{name}({', '.join(shown)})"


class Squared(_BuiltIn):
    """The squared loss, (η − y)² / 2.

    Example::

        loss = pb.losses.Squared()
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self) -> None:
        self._loss = core.Loss("Squared", ())


class Logistic(_BuiltIn):
    """The logistic loss, log(1 + exp(η)) − y η, for a label y of 0 or 1, or a proportion.

    Example::

        loss = pb.losses.Logistic()
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self) -> None:
        self._loss = core.Loss("Logistic", ())


class Poisson(_BuiltIn):
    """The Poisson loss with the log link, exp(η) − y η, for a count y ≥ 0. Its curvature is
    unbounded.

    Example::

        loss = pb.losses.Poisson()
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self) -> None:
        self._loss = core.Loss("Poisson", ())


class Gamma(_BuiltIn):
    """The Gamma loss with the log link, y exp(−η) + η, for y > 0. Its curvature is unbounded.

    Example::

        loss = pb.losses.Gamma()
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self) -> None:
        self._loss = core.Loss("Gamma", ())


class Tweedie(_BuiltIn):
    """Tweedie's loss with the log link, y exp((1 − p) η) / (p − 1) + exp((2 − p) η) / (2 − p).

    The power p is strictly between 1 and 2, and y ≥ 0. Its curvature is unbounded.

    Example::

        loss = pb.losses.Tweedie(1.5)
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    @property
    def power(self) -> float:
        return cast(float, self._parameter(0))

    def __init__(self, power: float) -> None:
        self._loss = core.Loss("Tweedie", (power,))


class Huber(_BuiltIn):
    """Huber's loss of r = η − y: r² / 2 up to |r| = delta, and delta (|r| − delta / 2) beyond.

    Example::

        loss = pb.losses.Huber(1.0)
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    @property
    def delta(self) -> float:
        return cast(float, self._parameter(0))

    def __init__(self, delta: float) -> None:
        self._loss = core.Loss("Huber", (delta,))


class SquaredHinge(_BuiltIn):
    """The squared hinge loss, max(0, 1 − y η)², for a label y of ±1.

    Example::

        loss = pb.losses.SquaredHinge()
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self) -> None:
        self._loss = core.Loss("SquaredHinge", ())


class _QuantileLoss(_BuiltIn):
    @property
    def tau(self) -> float:
        return cast(float, self._parameter(0))

    @property
    def h(self) -> float:
        return cast(float, self._parameter(1))


class SmoothCheck(_QuantileLoss):
    """The Moreau envelope, at the scale h, of the check loss of u = y − η.

    It is u² / (2h) from u = −h (1 − tau) to u = h tau, and linear beyond. 0 < tau < 1 and h > 0.

    Example::

        loss = pb.losses.SmoothCheck(0.25, h=0.5)
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    def __init__(self, tau: float, h: float) -> None:
        self._loss = core.Loss("SmoothCheck", (tau, h))


class ConvolutionCheck(_QuantileLoss):
    """The check loss of u = y − η, convolved with a kernel of bandwidth h.

    It is the check loss for |u| ≥ h, and a polynomial between. 0 < tau < 1 and h > 0; the kernel is
    "epanechnikov" or "uniform".

    Example::

        loss = pb.losses.ConvolutionCheck(0.25, h=0.5)
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    @property
    def kernel(self) -> str:
        return cast(str, self._parameter(2))

    def __init__(
        self, tau: float, h: float, *, kernel: Literal["epanechnikov", "uniform"] = "epanechnikov"
    ) -> None:
        self._loss = core.Loss("ConvolutionCheck", (tau, h, kernel))


class Smoothed(_BuiltIn):
    """The Moreau envelope of a convex scalar function phi at r = η − y: the least value over t of
    phi(t) + (t − r)² / (2 gamma).

    phi is a separable function whose parameters are numbers. Smoothed(NormL1(delta), 1) is
    Huber(delta). The sign of r matters: Smoothed(CheckLoss(tau), gamma) fits the 1 − tau quantile.

    Example::

        loss = pb.losses.Smoothed(pb.NormL1(), gamma=0.5)
        loss.value_and_deriv([-2.0, 0.5], 1)
    """

    @property
    def phi(self) -> Function:
        return cast(Function, self._parameter(0))

    @property
    def gamma(self) -> float:
        return cast(float, self._parameter(1))

    def __init__(self, phi: Function, gamma: float) -> None:
        self._loss = core.Loss("Smoothed", (phi, gamma))
