"""The solvers, which run in C++, and their results."""

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._arrays import as_complex, as_real, as_selection, is_complex
from proxbase._function import ConvergenceWarning, Function
from proxbase._loader import core

_Method = Literal["coordinate", "gradient", "admm", "primal-dual"]


@dataclass(eq=False)
class MinimizeResult:
    """What `minimize` has found.

    `x`, `fun`, `success`, `nit` and `message` are as in SciPy. `method` is the one that ran, and
    `residual` its relative measure of optimality, at most `tol` on success. `gap` is a duality gap,
    which bounds `fun` minus the minimum, or None where none is known.
    """

    x: NDArray[Any]
    fun: float
    success: bool
    nit: int
    message: str
    method: _Method
    residual: float
    gap: float | None


@dataclass(eq=False)
class PathResult:
    """What `minimize_path` has found, with the `levels` along the first axis of each array."""

    levels: NDArray[np.float64]
    x: NDArray[np.float64]
    fun: NDArray[np.float64]
    success: NDArray[np.bool_]
    nit: NDArray[np.intp]


def show(line: str) -> None:
    print(line, flush=True)


def _start(
    x0: ArrayLike | None, who: str, convert: Callable[..., NDArray[Any]] = as_real
) -> tuple[NDArray[Any] | None, Any]:
    """The start as an array, and the dtype of the result."""
    start = None if x0 is None else convert(x0, who, "x0")
    return start, np.float64 if start is None else start.dtype


def minimize(
    *terms: Function,
    x0: ArrayLike | None = None,
    method: _Method | None = None,
    tol: float | None = None,
    maxiter: int | None = None,
    callback: Callable[[MinimizeResult], object] | None = None,
    verbose: bool = False,
) -> MinimizeResult:
    """Minimize the sum of the terms, given in any order.

    A term that is no loss of a design matrix sees the coefficients without the intercept, unless
    its own shape includes it. `x0` is the start and sets the dtype; it is needed only if no term
    tells the shape of x. By default the method suits the terms, and a convex objective is found to
    a relative 1e-6, or 1e-4 by "admm" and "primal-dual". `callback(result)` is called after each
    iteration, and may raise StopIteration. Any other failure gives a ConvergenceWarning. x is
    complex if `x0` is, or if a term holds complex numbers.

    Example::

        X = np.array([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
        pb.minimize(pb.LeastSquaresLoss([3.0, 3.0, 0.0], X), pb.NormL1(1.0)).x
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"minimize: callback must be callable, got {type(callback).__name__}")
    start, dtype = _start(x0, "minimize", as_complex if is_complex(x0) else as_real)
    stopped = False

    def result(fields: tuple[Any, ...]) -> MinimizeResult:
        x, *others, has_pairs = fields
        if has_pairs:
            x = x.view(complex)[..., 0].astype(np.promote_types(dtype, np.complex64), copy=False)
            return MinimizeResult(x, *others)
        return MinimizeResult(x.astype(dtype, copy=False), *others)

    def wants_to_stop(fields: tuple[Any, ...]) -> bool:
        nonlocal stopped
        assert callback is not None
        try:
            callback(result(fields))
        except StopIteration:
            stopped = True
        return stopped

    watcher = None if callback is None else wants_to_stop
    fit = result(core.minimize(terms, start, method, tol, maxiter, watcher, bool(verbose)))
    if not fit.success and not stopped:
        warnings.warn(f"minimize: {fit.message}", ConvergenceWarning, stacklevel=2)
    return fit


def check_penalty_map(who: str, penalty: object) -> None:
    if isinstance(penalty, Function) or not callable(penalty):
        raise TypeError(
            f"{who}: penalty must map a level to a function, as pb.NormL1 or "
            f"lambda lam: pb.MCP(lam, 3) does, got {penalty!r}"
        )


def minimize_path(
    loss: Function,
    penalty: Callable[[float], Function],
    levels: ArrayLike | None = None,
    *,
    count: int = 100,
    ratio: float | None = None,
    tol: float | None = None,
    maxiter: int | None = None,
    verbose: bool = False,
) -> PathResult:
    """Minimize `loss + penalty(level)` at each level, starting from the last solution.

    `penalty` maps a level to a function: `pb.NormL1`, `pb.SCAD` or a lambda. Without `levels`,
    `count` of them fall geometrically from the least at which no penalized coefficient is active
    to `ratio` times that: 1e-2 if there are more coefficients than rows, else 1e-4. `tol` and
    `maxiter` are those of `minimize`, for each level.

    Example::

        X = np.array([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
        pb.minimize_path(pb.LeastSquaresLoss([3.0, 3.0, 1.0], X), pb.NormL1, count=4).x
    """
    check_penalty_map("minimize_path", penalty)
    path = PathResult(
        *core.minimize_path(loss, penalty, levels, count, ratio, tol, maxiter, bool(verbose))
    )
    if failed := path.levels[~path.success].tolist():
        warnings.warn(
            f"minimize_path: no convergence at {len(failed)} of {len(path.levels)} levels, the "
            f"first {failed[0]:.6g}; see .success, and verbose=True for the reasons",
            ConvergenceWarning,
            stacklevel=2,
        )
    return path


class CoordinateDescent:
    """Cyclic coordinate descent on a loss of a design matrix or a quadratic, plus a separable or
    group penalty. It keeps the predictor, so a step costs one column.

    The coordinates are the flat indices of x. For a group penalty they are its groups, followed by
    the entries in no group, an intercept among them. `x0` is the start, and sets the dtype of `x`.

    Example::

        X = np.array([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
        descent = pb.CoordinateDescent(pb.LeastSquaresLoss([3.0, 3.0, 0.0], X), pb.NormL1(1.0))
        descent.sweep(passes=5)
        descent.x
    """

    def __init__(self, loss: Function, penalty: Function, x0: ArrayLike | None = None) -> None:
        start, self._dtype = _start(x0, "CoordinateDescent")
        self._terms = loss, penalty
        self._descent = core.Descent(loss, penalty, start)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self._terms, self.x)

    @property
    def x(self) -> NDArray[Any]:
        """A copy of the present point."""
        with self._lock:
            return np.asarray(self._descent.x(), self._dtype)

    @property
    def ncoordinates(self) -> int:
        """The number of coordinates."""
        return int(self._descent.ncoordinates())

    def sweep(self, coordinates: ArrayLike | None = None, *, passes: int = 1) -> None:
        """Step the coordinates in the order given, or those of a mask, or all, `passes` times."""
        listed = None
        if coordinates is not None:
            listed, mask = as_selection(coordinates, "CoordinateDescent", "coordinates")
            if mask is not None and np.prod(mask) != self.ncoordinates:
                raise ValueError(
                    f"CoordinateDescent: a mask must have {self.ncoordinates} entries, got {mask}"
                )
        with self._lock:
            self._descent.sweep(listed, passes)

    def violations(self) -> NDArray[np.float64]:
        """The steepest rate of descent of each coordinate. None is positive at a solution."""
        with self._lock:
            return self._descent.violations()  # type: ignore[no-any-return]


for public in (CoordinateDescent, MinimizeResult, PathResult, minimize, minimize_path):
    public.__module__ = "proxbase"
