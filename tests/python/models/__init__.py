"""Functions written in NumPy, beside the calls that build them in proxbase.

A recipe takes the shape of x and returns a Model. `leaves` has a recipe for each kind of function,
and `wrappers` makes recipes of recipes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


class Unfit(Exception):
    """The recipe has no function for this shape."""


class Refused(Exception):
    """By the rules, the call in `args[0]` must raise the error in `args[1]`."""


@dataclass(frozen=True)
class Model:
    build: Callable
    # The oracles that it must have, and the facts from which those of a wrapper follow:
    #   convex, indicator, homogeneous, keeps_zeros   its traits
    #   even, exchangeable, singular   it ignores signs; order; all but the singular values
    #   dual_value, dual_gradient, dual_kkt_violation   the oracles of its conjugate
    #   rises   it never falls as a nonnegative entry grows, though no trait shows that
    #   boxable   it is not convex, but Constrained takes it on a box
    #   plane   it may be a hyperplane, on which Constrained takes a box
    #   ballable   it is a norm or a cone plus a quadratic, which Constrained takes on a ball
    #   shaped, opaque   it holds a Reshape; an array of which proxbase knows nothing
    #   iterative, limit   it holds an iteration; a value that the model finds as a limit
    facts: frozenset
    value: Callable
    # (x, gamma) gives the value at the proximal point, and that point.
    solve: Callable | None = None
    gradient: Callable | None = None
    lla_weights: Callable | None = None
    predictor: Callable | None = None
    # The gradient of its conjugate, where that is known outright.
    dual_gradient: Callable | None = None
    # For a function of a tuple, cuts the flat vector that the model works on into that tuple.
    split: Callable | None = None

    def has(self, *facts):
        return self.facts.issuperset(facts)

    def prox(self, x, gamma):
        return self.solve(x, gamma)[1]


def words(text):
    return frozenset(text.split())


def solver(value, prox):
    def solve(x, gamma):
        z = prox(x, gamma)
        return value(z), z

    return solve


def parameter(shape, seed, low=-1.0, high=1.0):
    """Numbers that differ from entry to entry, but let a symmetric matrix stay so."""
    a = np.random.default_rng(seed).uniform(low, high, shape)
    return (a + a.T) / 2 if is_square(shape) else a


def is_square(shape):
    return len(shape) == 2 and shape[0] == shape[1]


def outside(excess):
    return 0.0 if np.max(excess) <= 1e-9 else np.inf


def squares(x):
    return np.sum(abs(x) ** 2)


def shrunk(x, size, by):
    """x, whose magnitude or norm is `size`, shortened by `by`."""
    return x * np.maximum(size - by, 0) / np.where(size == 0, 1, size)
