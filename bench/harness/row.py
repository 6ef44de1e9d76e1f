"""A row is one computation, spelled for each contender."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, lru_cache
from importlib import import_module

import numpy as np

import proxbase as pb


@dataclass(frozen=True)
class Call:
    """An expression of `x` and `out`, and the code that prepares it, as for `timeit`."""

    code: str
    setup: str = ""
    # Run before the check alone, to bring a peer's `result` into the form of ours.
    compare: str | None = "result"
    threads: int | None = None


@dataclass(frozen=True)
class Julia:
    """Constructors in Julia. They see the row's variables, and the precision as `T`."""

    operators: str | None = None  # ProximalOperators.jl
    base: str | None = None  # ProximalBase.jl from 0.5 on
    early_base: str | None = None  # ProximalBase.jl 0.3
    # The shape in which ProximalOperators.jl takes x, if it is not ours.
    shape: tuple | None = None


class Floor(Enum):
    """The passes over x, an array of parameters w or a matrix X that a computation cannot avoid."""

    READ = "vdot(x, x)"
    READ_BOTH = "vdot(x, w)"
    COPY = "copyto(out, x)"
    COMBINE = "add(x, w, out=out)"
    READ_THEN_COPY = "vdot(x, x), copyto(out, x)"
    READ_THEN_COMBINE = "vdot(x, w), add(x, w, out=out)"
    READ_MATRIX = "vdot(entries := X.ravel('K'), entries)"

    @property
    def call(self):
        setup = "from numpy import add, copyto, vdot"
        return Call(self.value, setup + "; w = x.copy()" * (", w" in self.value), compare=None)


@dataclass(frozen=True)
class Row:
    name: str
    # Draws one input from a random generator, or with `sequence`, the list of all in their order.
    draw: Callable
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)
    # Without any, the row has the general goal.
    targets: tuple = ()
    # Code that every contender's setup may build on. It sees np, pb, rng and the first input x.
    setup: str = ""
    sequence: bool = False
    # The largest difference from a peer's result, relative to its largest entry.
    tolerance: float = 1e-9
    # For proxbase and for BLAS; None leaves both at their defaults.
    threads: int | None = 1
    quick: bool = True
    floor: Floor = Floor.COPY
    # Whether we and the fastest peer both make one call of BLAS or LAPACK, or one pass over memory.
    one_call: bool = False
    # What Julia and C++ call: "prox" with a unit step, "value", "gradient", or "sweep", which
    # writes each entry into an iterate and takes its prox_coordinate.
    oracle: str = "prox"
    julia: Julia | None = None
    # The function that C++ builds, as Python spells it.
    cpp: str | None = None
    # A function of the inputs and the row's variables, which moves the inputs into its domain.
    adapt: Callable | None = None
    # A smaller row of the same computation. Only the peer that was fastest there runs here.
    after: str | None = None
    # Where the row stands in the table of all functions: function, oracle, size and precision.
    cell: tuple | None = None

    def prepare(self):
        """The inputs, and the variables that all contenders share."""
        inputs = draw_inputs(self.draw, self.sequence)
        names = {"np": np, "pb": pb, "rng": np.random.default_rng(1), "x": inputs[0]}
        names["out"] = np.empty_like(inputs[0])
        exec(self.setup, names)
        return (self.adapt(inputs, names) if self.adapt else inputs), names


@lru_cache(maxsize=10)
def draw_inputs(draw, sequence):
    """Enough inputs that no branch predictor can learn them."""
    rng = np.random.default_rng(2)
    first = draw(rng)
    if sequence:
        return first
    count = int(np.clip(400_000 // max(1, np.size(first)), 2, 512))
    return [first] + [draw(rng) for _ in range(count - 1)]


@cache
def normal(shape, dtype=np.float64):
    return lambda rng: rng.standard_normal(shape, dtype)


def prox(function, gamma="1.0"):
    return Call(f"f.prox(x, {gamma}, out=out)", f"f = pb.{function}")


def families():
    """The files of bench/rows, by name."""
    found = pkgutil.iter_modules(import_module("rows").__path__)
    return {module.name: import_module(f"rows.{module.name}") for module in found}


@cache
def all_rows():
    return {row.name: row for family in families().values() for row in family.ROWS}
