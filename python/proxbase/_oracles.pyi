from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proxbase._storage import Pybind11Type, Storage

_Array: TypeAlias = NDArray[Any]
_Arrays: TypeAlias = tuple[_Array, ...]
_Iterate = TypeVar("_Iterate", bound=Storage)
_Dense = TypeVar("_Dense", bound=_Array | _Arrays)
_Out = TypeVar("_Out", bound=_Array | _Arrays | Storage)
_Shape: TypeAlias = int | Sequence[int] | None

class Oracles(metaclass=Pybind11Type):
    @property
    def is_smooth(self) -> bool:
        """Whether it has a gradient."""

    @property
    def is_proximable(self) -> bool:
        """Whether it has a prox."""

    @property
    def is_separable(self) -> bool:
        """Whether it is a sum of terms of one entry, each with a prox."""

    @property
    def is_convex(self) -> bool:
        """Whether it is known to be convex."""

    @property
    def is_indicator(self) -> bool:
        """Whether it is 0 on a set and inf off it."""

    @property
    def preserves_zeros(self) -> bool:
        """Whether it is separable, with each term and its prox 0 at 0."""

    @property
    def is_permutation_invariant(self) -> bool:
        """Whether the order of the entries does not matter."""

    @property
    def is_sign_invariant(self) -> bool:
        """Whether the signs of the entries do not matter."""

    @property
    def is_homogeneous(self) -> bool:
        """Whether f(t x) = t f(x) for t > 0, as for a norm or a cone."""

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The shape that x must have, or None."""

    @property
    def iterations(self) -> int:
        """How many rounds the last call took."""

    @property
    def converged(self) -> bool:
        """Whether the last call met its tolerance."""

    def __call__(self, x: ArrayLike) -> float:
        """The value at x; inf outside the domain."""

    @overload
    def prox(self, x: ArrayLike, gamma: ArrayLike = 1.0, *, out: _Out) -> _Out:
        """The minimizer of f(z) + ‖z − x‖² / (2 gamma), written to `out` if given, which may be
        x.
        """

    @overload
    def prox(self, x: _Iterate, gamma: ArrayLike = 1.0, *, out: None = None) -> _Iterate:
        """The minimizer of f(z) + ‖z − x‖² / (2 gamma), written to `out` if given, which may be
        x.
        """

    @overload
    def prox(self, x: _Arrays, gamma: ArrayLike = 1.0, *, out: None = None) -> Any:
        """The minimizer of f(z) + ‖z − x‖² / (2 gamma), written to `out` if given, which may be
        x.
        """

    @overload
    def prox(self, x: ArrayLike, gamma: ArrayLike = 1.0, *, out: None = None) -> _Array:
        """The minimizer of f(z) + ‖z − x‖² / (2 gamma), written to `out` if given, which may be
        x.
        """

    @overload
    def value_and_prox(
        self, x: ArrayLike, gamma: ArrayLike = 1.0, *, out: _Out
    ) -> tuple[float, _Out]:
        """(f(y), y) for y = prox(x, gamma)."""

    @overload
    def value_and_prox(
        self, x: _Iterate, gamma: ArrayLike = 1.0, *, out: None = None
    ) -> tuple[float, _Iterate]:
        """(f(y), y) for y = prox(x, gamma)."""

    @overload
    def value_and_prox(
        self, x: _Arrays, gamma: ArrayLike = 1.0, *, out: None = None
    ) -> tuple[float, Any]:
        """(f(y), y) for y = prox(x, gamma)."""

    @overload
    def value_and_prox(
        self, x: ArrayLike, gamma: ArrayLike = 1.0, *, out: None = None
    ) -> tuple[float, _Array]:
        """(f(y), y) for y = prox(x, gamma)."""

    @overload
    def gradient(self, x: ArrayLike, *, out: _Dense) -> _Dense:
        """The gradient at x, written to `out` if given."""

    @overload
    def gradient(self, x: _Arrays, *, out: None = None) -> Any:
        """The gradient at x, written to `out` if given."""

    @overload
    def gradient(self, x: ArrayLike, *, out: None = None) -> _Array:
        """The gradient at x, written to `out` if given."""

    @overload
    def value_and_gradient(self, x: ArrayLike, *, out: _Dense) -> tuple[float, _Dense]:
        """(f(x), gradient), as scipy.optimize.minimize(jac=True) takes them."""

    @overload
    def value_and_gradient(self, x: _Arrays, *, out: None = None) -> tuple[float, Any]:
        """(f(x), gradient), as scipy.optimize.minimize(jac=True) takes them."""

    @overload
    def value_and_gradient(self, x: ArrayLike, *, out: None = None) -> tuple[float, _Array]:
        """(f(x), gradient), as scipy.optimize.minimize(jac=True) takes them."""

    def gradient_entries(
        self, x: ArrayLike, S: ArrayLike | slice, *, out: _Array | None = None
    ) -> _Array:
        """The partial derivatives at x for the flat indices S, without computing the others."""

    def hessian_vec(self, x: ArrayLike, v: ArrayLike, *, out: _Array | None = None) -> _Array:
        """The Hessian at x times v."""

    def predictor(self, x: ArrayLike, *, out: _Array | None = None) -> _Array:
        """The linear predictor of a loss of a design matrix: X x, plus its intercept and offset."""

    def prox_jvp(
        self, x: ArrayLike, v: ArrayLike, gamma: ArrayLike = 1.0, *, out: _Array | None = None
    ) -> _Array:
        """The derivative of the prox at x along v."""

    def lipschitz(self) -> float:
        """An upper bound on the Lipschitz constant of the gradient; inf if there is none."""

    def coordinate_lipschitz(self, *, shape: _Shape = None) -> Any:
        """For each entry, a Lipschitz constant of its partial derivative along that entry. The
        result has the shape of x, or broadcasts to it where neither the function nor `shape`
        tells that.
        """

    def value_entry(self, v: float, i: SupportsIndex, *, shape: _Shape = None) -> float:
        """The term of the flat index i at the number v. `shape` is that of x, where the
        parameters broadcast to it.
        """

    def prox_entry(
        self, v: float, i: SupportsIndex, gamma: float = 1.0, *, shape: _Shape = None
    ) -> float:
        """The prox of the term of the flat index i at the number v."""

    def prox_coordinate(self, x: _Array | Storage, k: SupportsIndex, gamma: float = 1.0) -> Any:
        """Replaces coordinate k of x, an entry or a group, by its prox, and returns the new
        value.
        """

    @overload
    def kkt_violation(
        self,
        g: ArrayLike,
        k: SupportsIndex,
        *,
        x: ArrayLike | Storage | None = None,
        out: None = None,
    ) -> float:
        """The steepest rate of descent of coordinate k at x, or as it leaves zero, given the
        whole gradient g of the smooth part: positive when it should move. Without k, an array
        of them all.
        """

    @overload
    def kkt_violation(
        self,
        g: ArrayLike,
        k: None = None,
        *,
        x: ArrayLike | Storage | None = None,
        out: _Array | None = None,
    ) -> _Array:
        """The steepest rate of descent of coordinate k at x, or as it leaves zero, given the
        whole gradient g of the smooth part: positive when it should move. Without k, an array
        of them all.
        """

    def lla_weight(self, v: float, i: SupportsIndex, *, shape: _Shape = None) -> float:
        """The slope from the right of the penalty on entry i at |v|, or on group i at the norm
        v.
        """

    def lla_weights(self, x: ArrayLike, *, out: _Array | None = None) -> _Array:
        """The weights w of the local linear approximation at x: NormL1(1, w), or GroupNormL2(1,
        groups, w), majorizes the penalty up to a constant.
        """

    def restrict(self, S: ArrayLike | slice, *, shape: _Shape = None) -> Any:
        """The function of z = x[S], with x zero elsewhere. S is distinct flat indices, or a
        mask.
        """

    @property
    def _coordinate_groups(self) -> int | list[NDArray[np.intp]] | None: ...
    def _initialize(self, entry: int, arguments: tuple[Any, ...]) -> None: ...
    def _parameter(self, i: int) -> Any: ...
