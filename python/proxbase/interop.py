"""Adapters for other packages' solvers. Each imports its package when it is called."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._function import Function

__all__ = ["CoptFunction", "to_copt", "to_pyproximal", "to_torch"]


def _shaped(f: Function, x: ArrayLike) -> NDArray[Any]:
    """These solvers work on flat vectors, also where the function takes a matrix."""
    return np.reshape(x, f.shape or np.shape(x))


class CoptFunction:
    """A function with the methods that copt's solvers call."""

    def __init__(self, f: Function) -> None:
        self.f = f

    def __call__(self, x: ArrayLike) -> float:
        return self.f(_shaped(self.f, x))

    def prox(self, x: ArrayLike, step_size: float) -> NDArray[Any]:
        return self.f.prox(_shaped(self.f, x), step_size).reshape(np.shape(x))

    def f_grad(self, x: ArrayLike, return_gradient: bool = True) -> Any:
        if not return_gradient:
            return self(x)
        value, gradient = self.f.value_and_gradient(_shaped(self.f, x))
        return value, gradient.reshape(np.shape(x))

    @property
    def lipschitz(self) -> float:
        return self.f.lipschitz()


def to_copt(f: Function) -> CoptFunction:
    """`f` with copt's `.prox(x, step_size)` and `.f_grad(x)`."""
    return CoptFunction(f)


def to_pyproximal(f: Function) -> Any:
    """`f` as a PyProximal ProxOperator. It has a `grad` of its own if f is smooth."""
    flat = CoptFunction(f)

    class Operator(import_module("pyproximal").ProxOperator):  # type: ignore[misc]
        def __call__(self, x: ArrayLike) -> float:
            return flat(x)

        def prox(self, x: ArrayLike, tau: float) -> NDArray[Any]:
            return flat.prox(x, tau)

        def grad(self, x: ArrayLike) -> Any:
            return flat.f_grad(x)[1] if f.is_smooth else super().grad(x)

    return Operator(None, f.is_smooth)


def to_torch(f: Function) -> Callable[..., Any]:
    """The function `prox(x, gamma=1.0)` of CPU tensors, with autograd in x through `f.prox_jvp`."""
    torch = import_module("torch")

    class Prox(torch.autograd.Function):  # type: ignore[misc, name-defined]
        @staticmethod
        def forward(ctx: Any, x: Any, gamma: NDArray[Any]) -> Any:
            ctx.save_for_backward(x)
            ctx.save_for_forward(x)
            ctx.gamma = gamma
            return torch.from_numpy(f.prox(x.detach().numpy(), gamma))

        @staticmethod
        def jvp(ctx: Any, v: Any, _: None) -> Any:
            x = ctx.saved_tensors[0].detach().numpy()
            return torch.from_numpy(f.prox_jvp(x, v.detach().numpy(), ctx.gamma))

        @staticmethod
        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(ctx: Any, upstream: Any) -> tuple[Any, None]:
            # The Jacobian is symmetric in the metric of the steps. A step per group is constant
            # wherever entries interact, and so needs no correction.
            x, gamma = ctx.saved_tensors[0].detach().numpy(), ctx.gamma
            metric = 1.0 if gamma.size == 1 or f._has_groups else gamma
            pulled = f.prox_jvp(x, upstream.numpy() * metric, gamma) / metric
            return torch.from_numpy(np.asarray(pulled, x.dtype)), None

    def prox(x: Any, gamma: Any = 1.0) -> Any:
        if getattr(gamma, "requires_grad", False):
            raise ValueError("to_torch: gamma has no gradient; detach it, or scale x instead")
        return Prox.apply(x, np.array(gamma.numpy() if torch.is_tensor(gamma) else gamma))

    return prox
