"""The base of every function. Its oracles are C++ methods, reached without a Python frame."""

import math
from itertools import chain
from typing import Any, SupportsFloat, SupportsIndex

import proxbase
from proxbase._oracles import Oracles
from proxbase._overrides import TRAITS


class ConvergenceWarning(RuntimeWarning):
    """An iteration stopped at its cap before it met its tolerance."""


class Function(Oracles):
    """A function of an array, with a prox, a gradient or both; its traits say which.

    One object serves float32 and float64, and may be called from many threads at once.

    For a function of your own, subclass it and define `_value(x)` with `_prox(x, gamma)`,
    `_gradient(x)` or both, and `_lipschitz()` if you know it. Declare traits, and `shape`, as class
    attributes (`is_convex = True`); they are false by default. With `intercept = True`, `minimize`
    hides the last entry of x, or its last row, from the other terms.

    Example::

        class Quartic(pb.Function):
            is_convex = True

            def _value(self, x):
                return np.sum(x**4)

            def _gradient(self, x):
                return 4 * x**3

        Quartic().value_and_gradient([3.0, -0.5, 2.0])
    """

    __array_ufunc__ = None  # so that np.float64(2) * f comes here

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Done here so that a subclass's __init__ need not call this class's.
        self = super().__new__(cls)
        Oracles.__init__(self)
        return self

    def __init__(self) -> None:
        pass

    def __mul__(self, alpha: float) -> "proxbase.Scaled":
        if isinstance(alpha, Function):
            return NotImplemented
        return proxbase.Scaled(self, alpha)

    __rmul__ = __mul__

    def __truediv__(self, n: float) -> "proxbase.Scaled":
        if not isinstance(n, SupportsFloat):
            return NotImplemented
        if not 0 < float(n) < math.inf:
            raise ValueError(f"Scaled: the divisor must be finite and positive, got {n}")
        return proxbase.Scaled(self, 1 / float(n))

    def __add__(self, other: "Function") -> "proxbase.Sum":
        if not isinstance(other, Function):
            return NotImplemented
        # A chain of additions stays one level deep.
        sides = (side.fs if type(side) is proxbase.Sum else [side] for side in (self, other))
        return proxbase.Sum(*chain.from_iterable(sides))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # The default for protocols 0 and 1 builds a bare base object, which pybind11 aborts on.
        return super().__reduce_ex__(max(2, int(protocol)))

    def __getstate__(self) -> Any:
        return vars(self)

    def _lipschitz(self) -> float:
        return math.inf

    def _declared(self) -> dict[str, Any]:
        """What a user's subclass says of itself. The extension module asks at its first use."""
        cls = type(self)

        def declared(name: str) -> Any:
            return None if getattr(cls, name) is getattr(Oracles, name) else getattr(self, name)

        if not hasattr(cls, "_value"):
            raise TypeError(f"{cls.__name__}: a subclass of Function must define _value(self, x)")
        traits = {name: bool(declared(name)) for name in TRAITS}
        entrywise = isinstance(self, SeparableFunction)
        separable = entrywise and hasattr(cls, "_prox")
        return traits | {
            "name": cls.__name__,
            "shape": declared("shape"),
            "entrywise": entrywise,
            "is_separable": separable,
            "preserves_zeros": separable and traits["preserves_zeros"],
            "is_proximable": hasattr(cls, "_prox"),
            "is_smooth": hasattr(cls, "_gradient"),
            "has_slopes": hasattr(cls, "_slopes"),
            "intercept": getattr(self, "intercept", False) is True,
        }


class SeparableFunction(Function):
    """The base of your own sum of one scalar function over the entries.

    Its `_value`, `_prox` and `_gradient` work entrywise on a whole array at a time, and `gamma` is
    a number or an array of the shape of x. Declare `is_permutation_invariant` if all entries have
    the same term, and they may be given just the entries that matter. With `_slopes(x)`, the
    derivatives from left and right, it has `kkt_violation`.

    Example::

        class PositivePart(pb.SeparableFunction):
            def _value(self, x):
                return np.maximum(x, 0)

            def _prox(self, x, gamma):
                return x - np.clip(x, 0, gamma)

        PositivePart().prox([3.0, -0.5, 2.0])
    """


for public in (ConvergenceWarning, Function, SeparableFunction):
    public.__module__ = "proxbase"
