"""Adapters for other packages' solvers. Each imports its package when it is called."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._function import Function

__all__ = ["CoptFunction", "TorchProx", "to_copt", "to_pyproximal", "to_torch"]


def _shaped(f: Function, x: ArrayLike) -> NDArray[Any]:
    """These solvers work on flat vectors, also where the function takes a matrix."""
    return np.reshape(x, f.shape or np.shape(x))


class CoptFunction:
    """A function with the methods that copt's solvers call."""

    def __init__(self, f: Function) -> None:
        self.f = f

    def __call__(self, x: ArrayLike) -> float:
        return self.f(_shaped(self.f, x))

    def prox(self, x: ArrayLike, step_size: float = 1.0) -> NDArray[Any]:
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
    """`f` with copt's `.prox(x, step_size=1.0)` and `.f_grad(x)`."""
    return CoptFunction(f)


@cache
def _pyproximal_class() -> type:
    class Operator(import_module("pyproximal").ProxOperator):  # type: ignore[misc]
        def __init__(self, f: Function) -> None:
            super().__init__(None, f.is_smooth)
            self.flat = CoptFunction(f)

        def __call__(self, x: ArrayLike) -> Any:
            # Backtracking compares this with a bound that it computes in the dtype of x. A value
            # with more digits could exceed that bound at every step.
            value = self.flat(x)
            is_single = np.asarray(x).dtype in (np.float32, np.complex64)
            with np.errstate(over="ignore"):
                return np.float32(value) if is_single else value

        def prox(self, x: ArrayLike, tau: float) -> NDArray[Any]:
            return self.flat.prox(x, tau)

        def grad(self, x: ArrayLike) -> Any:
            return self.flat.f_grad(x)[1] if self.hasgrad else super().grad(x)

        def __reduce__(self) -> tuple[Any, ...]:
            return to_pyproximal, (self.flat.f,)

    return Operator


def to_pyproximal(f: Function) -> Any:
    """`f` as a PyProximal ProxOperator. It has a `grad` of its own if f is smooth."""
    return _pyproximal_class()(f)


@cache
def _autograd_class() -> Any:
    torch = import_module("torch")

    class Prox(torch.autograd.Function):  # type: ignore[misc, name-defined]
        @staticmethod
        def forward(ctx: Any, x: Any, f: Function, gamma: NDArray[Any]) -> Any:
            ctx.save_for_backward(x)
            ctx.save_for_forward(x)
            ctx.f, ctx.gamma = f, gamma
            return torch.from_numpy(f.prox(x.detach().numpy(), gamma))

        @staticmethod
        def jvp(ctx: Any, v: Any, *_: None) -> Any:
            x = ctx.saved_tensors[0].detach().numpy()
            return torch.from_numpy(ctx.f.prox_jvp(x, v.detach().numpy(), ctx.gamma))

        @staticmethod
        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(ctx: Any, upstream: Any) -> tuple[Any, None, None]:
            # The Jacobian is symmetric in the metric of the steps. A step per group is constant
            # wherever entries interact, and so needs no correction.
            x, f, gamma = ctx.saved_tensors[0].detach().numpy(), ctx.f, ctx.gamma
            metric = 1.0 if gamma.size == 1 or f._has_groups else gamma
            pulled = f.prox_jvp(x, upstream.numpy() * metric, gamma) / metric
            return torch.from_numpy(np.asarray(pulled, x.dtype)), None, None

    return Prox


class TorchProx:
    """The prox of a function on CPU tensors, with autograd in x through `f.prox_jvp`."""

    def __init__(self, f: Function) -> None:
        self.f = f

    def __call__(self, x: Any, gamma: Any = 1.0) -> Any:
        torch = import_module("torch")
        if getattr(gamma, "requires_grad", False):
            raise ValueError("to_torch: gamma has no gradient; detach it, or scale x instead")
        if x.dtype in (torch.float16, torch.bfloat16):
            return self(x.float(), gamma).to(x.dtype)
        steps = np.array(gamma.double().numpy() if torch.is_tensor(gamma) else gamma)
        return _autograd_class().apply(x, self.f, steps)


def to_torch(f: Function) -> TorchProx:
    """The function `prox(x, gamma=1.0)` of CPU tensors. Half precisions come back as they came."""
    _autograd_class()  # a missing PyTorch shows now
    return TorchProx(f)
