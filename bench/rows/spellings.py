"""One computation as users may spell it: on short fibers, and on arrays as they hold them."""

from dataclasses import replace
from functools import cache

import numpy as np

from harness import AtMost, Call, Faster, Floor, NearBestSpelling, Row, normal, prox

N = 100_000
LENGTHS = (2, 3, 10)

BY_HAND = """
def lengths(x):
    return np.sqrt(np.einsum("ij,ij->i" if axis else "ij,ij->j", x, x)).reshape(across)

def level(keys, mass):
    ranked = np.flip(np.sort(keys, axis), axis)
    return ((np.cumsum(ranked, axis) - mass) / counts).max(axis, keepdims=True)

def clip_mass(x):
    top = np.maximum(level(abs(x), 1), 0)
    return np.clip(x, -top, top, out=out)

across = (-1, 1) if axis else (1, -1)
counts = np.arange(1, K + 1).reshape(across[::-1])
w = rng.uniform(0.5, 1.5, K)
"""
# A function of a fiber, the same sum in NumPy, and the same sum without FiberSum.
FIBERS = {
    "IndBallL2()": (
        "np.divide(x, np.maximum(lengths(x), 1), out=out)",
        "Conjugate(pb.GroupNormL2(1, K, 1))",
    ),
    "NormL2()": (
        "np.multiply(x, np.maximum(1 - 1 / lengths(x), 0), out=out)",
        "GroupNormL2(1, K, 1)",
    ),
    "IndSphereL2()": ("np.divide(x, lengths(x), out=out)", None),
    "CubeNormL2()": ("np.multiply(x, 2 / (1 + np.sqrt(1 + 12 * lengths(x))), out=out)", None),
    "IndSimplex()": ("np.maximum(x - level(x, 1), 0, out=out)", None),
    "NormLinf()": ("clip_mass(x)", "GroupNormLinf(1, K)"),
    "IndBallL1()": ("np.subtract(x, clip_mass(x), out=out)", "Conjugate(pb.GroupNormLinf(1, K))"),
    "IndBallL0(1)": (
        "np.multiply(x, abs(x) == abs(x).max(axis, keepdims=True), out=out)",
        "IndBallGroupL0(x.size, K, k=1)",
    ),
    "IndHyperplane(1, 1)": (
        "np.subtract(x, (x.sum(axis, keepdims=True) - 1) / K, out=out)",
        None,
    ),
    "IndSOC()": (None, None),
    "GroupMCP(0.5, K)": (None, "GroupMCP(0.5, K)"),
    "SparseGroupNormL2(0.3, 0.5, K)": (None, "SparseGroupNormL2(0.3, 0.5, K)"),
    "NormL1(0.5)": ("np.subtract(x, np.clip(x, -0.5, 0.5, out=out), out=out)", "NormL1(0.5)"),
    "NormL1(0.5, w)": (None, "NormL1(0.5, w)"),
    "Translate(pb.IndBallL2(), w)": (None, "Translate(pb.FiberSum(pb.IndBallL2()), w)"),
    "Conjugate(pb.NormLinf())": (None, "FiberSum(pb.IndBallL1())"),
    "TotalVariation1D()": (None, None),
    "IndIsotonic()": (None, None),
    "SLOPE(np.sort(w)[::-1])": (None, None),
}
FIBER_TARGETS = {
    ("IndBallL2()", 2): AtMost(3),
    ("IndBallL2()", 3): AtMost(3),
    ("IndSimplex()", 3): Faster(6),
    ("IndSimplex()", 10): Faster(6),
}


def along_rows(function):
    """It reads the same memory as rows of K, so its result is not compared."""
    return Call(
        "f.prox(x.reshape(-1, K), 1.0, out=rows)",
        f"f = pb.{function}; rows = out.reshape(-1, K)",
        compare=None,
    )


def fibers(function, length, axis):
    numpy, plain = FIBERS[function]
    others = {"NumPy": Call(numpy)} if numpy else {}
    if plain:
        others["plain"] = along_rows(plain)
    others["other axis"] = (
        Call(
            "f.prox(x.reshape(K, -1), 1.0, out=columns)",
            f"f = pb.FiberSum(pb.{function}, axis=0); columns = out.reshape(K, -1)",
            compare=None,
        )
        if axis
        else along_rows(f"FiberSum(pb.{function})")
    )
    target = FIBER_TARGETS.get((function, length))
    return Row(
        f"FiberSum({function.replace('pb.', '')}), {'rows' if axis else 'columns'} of {length}",
        normal((N // length, length) if axis else (length, N // length)),
        prox(f"FiberSum(pb.{function}, axis={axis})"),
        others,
        (NearBestSpelling(), *filter(None, [target])),
        f"K, axis = {length}, {axis}{BY_HAND}",
        quick=False,
    )


# The value of the sum in NumPy, at a point of the domain.
VALUES = {
    "NormL2()": "lengths(x).sum()",
    "NormLinf()": "np.abs(x, out=out).max(axis).sum()",
    "IndBallL2()": "0.0 if lengths(x).max() <= 1.001 else np.inf",
    "IndSimplex()": "0.0 if x.min() >= 0 and abs(x.sum(axis) - 1).max() < 1e-4 else np.inf",
}


def fiber_values(function, length, axis):
    row = fibers(function, length, axis)
    build = f"pb.FiberSum(pb.{function}, axis={axis})"
    return replace(
        row,
        name=f"{row.name}, value",
        ours=Call("f(x)", f"f = {build}"),
        peers={"NumPy": Call(VALUES[function])},
        targets=(),
        floor=Floor.READ,
        adapt=lambda inputs, names: list(map(eval(build, names).prox, inputs)),
    )


@cache
def held(shape, how):
    return lambda rng: how(rng.standard_normal(shape))


def every_other(x):
    return np.repeat(x, 2, -1)[..., ::2]


def backwards(x):
    return x[::-1]


def columns_of_a_table(x):
    return np.pad(x, ((0, 0), (0, 1)))[:, :-1]


MATRIX = (N // 10, 10)
# How the input is held, and the call. The plain spelling is that of a C-ordered x and `out`.
HOLDINGS = {
    "every other entry": (N, every_other, "f.prox(x, 1.0, out=out)"),
    "reversed": (N, backwards, "f.prox(x, 1.0, out=out)"),
    "one column": ((N, 1), columns_of_a_table, "f.prox(x, 1.0, out=out)"),
    "ten columns of eleven": (MATRIX, columns_of_a_table, "f.prox(x, 1.0, out=out)"),
    "F order": (MATRIX, np.asfortranarray, "f.prox(x, 1.0, out=out)"),
    "F order into C order": (MATRIX, np.asfortranarray, "f.prox(x, 1.0, out=plain)"),
    "without out": (N, np.asarray, "f.prox(x, 1.0)"),
    "a step per entry": (N, np.asarray, "f.prox(x, steps, out=out)"),
}
HELD_FUNCTIONS = (
    "NormL1(0.5)",
    "SCAD(0.5)",
    "NormL2()",
    "GroupNormL2(1, 10)",
    "GroupNormLinf(1, 10)",
    "IndSimplex()",
    "IndBallL1(10)",
    "IndHyperplane(1, 0)",
    "IndBallL0(1000)",
    "Tilt(pb.NormL1(), 0.1)",
    "IndIsotonic()",
)
PLAIN = """
plain = np.empty(x.shape)
steps = rng.uniform(0.5, 1.5, x.size // 10 if hasattr(f, "groups") else x.size)
"""
PLAIN_INPUTS = "from itertools import cycle; copies = cycle(rng.standard_normal((4, *x.shape)))"


def holding(function, name):
    shape, how, call = HOLDINGS[name]
    setup = f"f = pb.{function}{PLAIN}"
    return Row(
        f"{function.replace('pb.', '')}, {name}",
        held(shape, how),
        Call(call, setup),
        {"plain": Call("f.prox(next(copies), 1.0, out=plain)", setup + PLAIN_INPUTS, compare=None)},
        (NearBestSpelling(),),
        quick=False,
    )


def can_take(function, name):
    if name == "a step per entry":
        return function not in ("NormL2()", "IndBallL0(1000)")
    return function != "IndIsotonic()" or HOLDINGS[name][0] == N


def broadcast(name, shape, weights):
    """Weights that repeat, against the same weights written out."""
    return Row(
        f"NormL1(0.5, w), {name}",
        normal(shape),
        prox("NormL1(0.5, w)"),
        {"plain": prox("NormL1(0.5, np.broadcast_to(w, x.shape))")},
        (NearBestSpelling(),),
        f"w = rng.uniform(0.5, 1.5, {weights})",
        quick=False,
    )


ROWS = [
    *[fibers(f, length, axis) for f in FIBERS for length in LENGTHS for axis in (-1, 0)],
    *[fiber_values(f, length, axis) for f in VALUES for length in LENGTHS for axis in (-1, 0)],
    *[holding(f, name) for f in HELD_FUNCTIONS for name in HOLDINGS if can_take(f, name)],
    broadcast("a weight per column of 3", (N // 3, 3), 3),
    broadcast("a weight per row of 3", (N // 3, 3), (N // 3, 1)),
    broadcast("a weight per column of 100", (N // 100, 100), 100),
    broadcast("a weight per row of 100", (N // 100, 100), (N // 100, 1)),
]
