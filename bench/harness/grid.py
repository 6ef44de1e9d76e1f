"""Turns a function into rows: each of its oracles, at each size, in both precisions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from harness.row import Call, Floor, Julia, Row, normal

SIZES = {"10": 10, "1e3": 10**3, "1e5": 10**5, "1e7": 10**7}
SQUARES = {"10": (3, 3), "1e3": (32, 32), "1e5": (316, 316), "1e7": (3162, 3162)}
# Up to this size Python's own cost of a call shows, so Julia is compared with C++.
TINY = 10**3
HEADLINE = ("1e5", np.float64)
TOLERANCES = {np.float64: 1e-7, np.float32: 2e-3}  # peers' sums and closed forms set these
CALLS = {
    "prox": "f.prox(x, 1.0, out=out)",
    "value": "f(x)",
    "gradient": "f.gradient(x, out=out)",
}
# The floor of a value, from that of a prox.
READS = {
    Floor.COPY: Floor.READ,
    Floor.READ_THEN_COPY: Floor.READ,
    Floor.COMBINE: Floor.READ_BOTH,
    Floor.READ_THEN_COMBINE: Floor.READ_BOTH,
}

Peers = str | dict[str, str | Call]


@dataclass(frozen=True)
class Case:
    """A function and its peers. A peer given as text is an expression in NumPy."""

    function: str
    prox: Peers = field(default_factory=dict)
    value: Peers = field(default_factory=dict)
    gradient: Peers = field(default_factory=dict)
    julia: Julia | None = None
    floor: Floor = Floor.COPY
    # The oracles whose rows are `one_call`, or True for all.
    one_call: tuple | bool = ()
    # For the prox and for the value at the headline size, in float64.
    targets: tuple = ()
    value_targets: tuple = ()
    setup: str = ""
    # Makes the row's `draw` from a size and a precision.
    inputs: Callable = normal
    sizes: dict = field(default_factory=lambda: SIZES)
    # For a function whose spelling is too long to be its name.
    label: str | None = None
    # Whether `inputs` draws a whole sequence.
    sequence: bool = False

    @property
    def name(self):
        return self.label or self.function.replace("pb.", "")

    def row(self, oracle, size, dtype, **options):
        peers = getattr(self, oracle)
        peers = {"NumPy": peers} if isinstance(peers, str) else peers
        precision = np.dtype(dtype).name
        by_oracle = {"prox": self.targets, "value": self.value_targets}
        targets = by_oracle.get(oracle, ()) if (size, dtype) == HEADLINE else ()
        defaults = {
            "name": f"{self.name} {oracle} {size} {precision}",
            "draw": self.inputs(self.sizes[size], dtype),
            "ours": Call(CALLS[oracle], f"f = pb.{self.function}"),
            "peers": {name: Call(p) if isinstance(p, str) else p for name, p in peers.items()},
            "targets": targets,
            "setup": f"size, n, T = {self.sizes[size]}, x.size, x.dtype.type\n{self.setup}",
            "tolerance": TOLERANCES[dtype],
            "sequence": self.sequence,
            "quick": bool(targets),
            "floor": READS.get(self.floor, self.floor) if oracle == "value" else self.floor,
            "one_call": self.one_call is True or oracle in (self.one_call or ()),
            "oracle": oracle,
            "julia": self.julia,
            "cpp": self.function if self.julia and SIZES[size] <= TINY else None,
            "adapt": None if oracle == "prox" else self.into_domain,
            "after": f"{self.name} {oracle} 1e5 {precision}" if size == "1e7" else None,
            "cell": (self.name, oracle, size, precision),
        }
        return Row(**defaults | options)

    def build(self, names):
        return eval(f"pb.{self.function}", names)

    def into_domain(self, inputs, names):
        """Outside of the domain, a value may be known from the first entry."""
        f = self.build(names)
        outside = f.is_indicator or not np.isfinite(f(inputs[0]))
        return [f.prox(x) for x in inputs] if outside else inputs

    def smallest(self):
        return self.build(self.row("prox", "10", np.float64).prepare()[1])

    def oracles(self):
        f = self.smallest()
        return ["prox"] * f.is_proximable + ["value"] + ["gradient"] * f.is_smooth


def grid(cases):
    return [
        case.row(oracle, size, dtype)
        for case in cases
        for size, dtype, oracle in product(case.sizes, TOLERANCES, case.oracles())
    ]
