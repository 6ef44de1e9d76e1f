"""A row of the table: a function, and what is known of it without asking proxbase."""

import inspect
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import proxbase as pb
from oracles import ALL, PROXIMABLE

DTYPES = [np.float64, np.float32]


def normal(rng, shape):
    return 2 * rng.standard_normal(shape)


@dataclass(frozen=True)
class Case:
    id: str
    # Builds the function for data of size s: its prox at s·x is s times that for s = 1 at x.
    build: Callable
    shape: tuple
    # The value by its definition. A separable function gives its terms instead, entry by entry.
    value: Callable | None = None
    terms: Callable | None = None
    # A proximable function needs an oracle: `terms` for a grid search, `model` (the objective and
    # constraints of a cvxpy variable), or `prox` (x, gamma) by enumeration or another library.
    model: Callable | None = None
    prox: Callable | None = None
    # Like `prox`, but right only to the resolution of a numerical search.
    search: Callable | None = None
    sample: Callable = normal
    # False where no choice of parameters makes the prox scale with the data.
    scales: bool = True
    # The accuracy of an iterative prox; the others are held to rounding.
    tolerance: float = 0.0
    # The same in float32, where that is coarser.
    single_tolerance: float = 0.0
    # What it offers, by the documentation. The tests choose their rows by this.
    oracles: frozenset = PROXIMABLE

    def has(self, *oracles):
        assert ALL.issuperset(oracles), "a misspelt oracle would choose no row"
        return self.oracles.issuperset(oracles)

    def make(self, scale=1.0):
        return self.build(scale)

    def array_oracles(self, f=None):
        """The oracles that map an array to one of its shape, each as call(x, out=None)."""
        f, calls = self.make() if f is None else f, {}
        if self.has("prox"):
            calls["prox"] = lambda x, out=None: f.prox(x, 0.7, out=out)
            calls["value_and_prox"] = lambda x, out=None: f.value_and_prox(x, 0.7, out=out)[1]
        if self.has("gradient"):
            calls["gradient"] = f.gradient
            calls["value_and_gradient"] = lambda x, out=None: f.value_and_gradient(x, out=out)[1]
        if self.has("entries", "kkt_violation"):
            calls["kkt_violation"] = lambda x, out=None: f.kkt_violation(x, out=out)
        return calls

    def defined_value(self, x):
        x = np.asarray(x, dtype=np.float64)
        with np.errstate(all="ignore"):
            return float(self.value(x) if self.value else self.terms(x).sum())

    def points(self, count, dtype=np.float64):
        rng = np.random.default_rng(zlib.crc32(self.id.encode()))
        return [self.sample(rng, self.shape).astype(dtype) for _ in range(count)]

    def point(self, dtype=np.float64):
        return self.points(1, dtype)[0]

    def assert_close(self, actual, expected, ulps=64):
        """Equal to a few ulps of the data's scale, in the precision of `actual`."""
        actual, expected = np.asarray(actual), np.asarray(expected, dtype=np.float64)
        relative = max(ulps * np.finfo(actual.dtype).eps, self.tolerance)
        if actual.dtype == np.float32:
            relative = max(relative, self.single_tolerance)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=2.0)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=relative * scale)


def indicator(inside):
    return np.where(inside, 0.0, np.inf)


def public_classes():
    members = (getattr(pb, name) for name in pb.__all__)
    return [c for c in members if isinstance(c, type) and hasattr(c, "_fields")]


def documented_classes():
    """The functions, the scalar losses and the iterates."""
    losses = [getattr(pb.losses, name) for name in pb.losses.__all__ if name != "ScalarLoss"]
    iterates = [pb.SparseIterate, pb.SymmetricSparseIterate, pb.AtomIterate]
    return [*public_classes(), *losses, *iterates]


def example_lines(cls):
    """Those of its docstring: the last one uses the object that the others make."""
    return inspect.cleandoc(cls.__doc__.split("Example::")[1]).splitlines()
