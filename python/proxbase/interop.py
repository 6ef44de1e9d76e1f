"""Adapters for other packages' solvers and arrays. Each imports its package when it is called."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._function import Function

__all__ = ["CoptFunction", "TorchProx", "from_dask", "to_copt", "to_pyproximal", "to_torch"]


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


class TorchProx:
    """The prox of a function on CPU tensors, with autograd in x and gamma through `f.prox_jvp`."""

    def __init__(self, f: Function) -> None:
        self.f = f

    def __call__(self, x: Any, gamma: Any = 1.0) -> Any:
        return import_module("proxbase._torch").prox(self.f, x, gamma)


def to_torch(f: Function) -> TorchProx:
    """The function `prox(x, gamma=1.0)` of CPU tensors. Half precisions come back as they came.

    It has first derivatives in x and gamma, also under `torch.func` and `vmap`.
    """
    if not isinstance(f, Function):
        raise TypeError(f"to_torch: f must be a proxbase Function, got {type(f).__name__}")
    import_module("proxbase._torch")  # a missing PyTorch shows now
    return TorchProx(f)


class _Shard:
    """The loss of one chunk. On a cluster it is an actor, which Dask never moves."""

    def __init__(self, make_loss: Callable[[Any, Any], Function], y: Any, X: Any) -> None:
        self.loss = loss = make_loss(y, X)
        if not (isinstance(loss, Function) and loss.is_smooth):
            raise TypeError(f"from_dask: make_loss must return a smooth Function, got {loss!r}")

    def traits(self) -> tuple[Any, ...]:
        return self.loss.shape, bool(getattr(self.loss, "intercept", False)), self.loss.is_convex

    def value_and_gradient(self, x: NDArray[Any]) -> Any:
        return self.loss.value_and_gradient(x)

    def lipschitz(self) -> float:
        return self.loss.lipschitz()


class _DaskLoss(Function):
    shape: tuple[int, ...] | None = None
    is_convex: bool = True
    # A solver asks for the value and the gradient in turn, and one round of the workers gives both.
    _last: tuple[NDArray[Any], float, Any] | None = None

    def __init__(self, shards: list[Any]) -> None:
        self.shards = shards
        first, *others = self._ask("traits")
        if other := next((traits for traits in others if traits != first), None):
            raise ValueError(
                "from_dask: the losses of all chunks must agree in their shape, intercept and "
                f"convexity, got {first} and {other}"
            )
        self.shape, self.intercept, self.is_convex = first

    def _ask(self, method: str, *arguments: Any) -> list[Any]:
        """All work at once. The answers come in the order of the chunks, so their sum repeats."""
        answers = [getattr(shard, method)(*arguments) for shard in self.shards]
        return answers if isinstance(self.shards[0], _Shard) else [a.result() for a in answers]

    def _at(self, x: NDArray[Any]) -> tuple[NDArray[Any], float, Any]:
        last = self._last  # read once, since another thread may replace it
        if last is None or last[0].dtype != x.dtype or not np.array_equal(last[0], x):
            values, gradients = zip(*self._ask("value_and_gradient", x), strict=True)
            last = self._last = (x, sum(values), np.sum(gradients, axis=0, dtype=np.float64))
        return last

    def _value(self, x: NDArray[Any]) -> float:
        return self._at(x)[1]

    def _gradient(self, x: NDArray[Any]) -> Any:
        return self._at(x)[2]

    def _lipschitz(self) -> float:
        return float(sum(self._ask("lipschitz")))

    def __deepcopy__(self, memo: Any) -> "_DaskLoss":
        # Wrappers copy their functions. This one never changes, and its data must not be copied.
        return self


def from_dask(make_loss: Callable[[Any, Any], Function], y: Any, X: Any) -> Function:
    """The sum of the smooth `make_loss(y_chunk, X_chunk)` over the chunks of rows of Dask arrays.

    Each loss is built once, and stays where its chunk is. Only coefficients and gradients travel.
    Without a client, the losses are kept in this process. `y` may also be an array in memory.
    """
    dask, arrays = import_module("dask"), import_module("dask.array")
    if not isinstance(X, arrays.Array):
        raise TypeError(f"from_dask: X must be a Dask array, got {type(X).__name__}")
    y = arrays.asarray(y)
    if X.ndim != 2 or y.shape[:1] != X.shape[:1] or np.isnan(X.shape).any():
        raise ValueError(
            "from_dask: X must be a matrix of known size with a row for each of y, "
            f"got shapes {X.shape} and {y.shape}"
        )
    whole_rows = (array.rechunk((X.chunks[0], *array.shape[1:])) for array in (y, X))
    chunks = zip(*(array.to_delayed().ravel() for array in whole_rows), strict=True)
    shards = [dask.delayed(_Shard)(make_loss, *pair) for pair in chunks]
    try:
        client = import_module("distributed").get_client()
    except (ModuleNotFoundError, ValueError):
        return _DaskLoss(list(dask.compute(*shards)))
    return _DaskLoss(client.gather(client.compute(shards, actors=True)))
