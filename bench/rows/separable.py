import numpy as np

from harness import (
    SQUARES,
    AtMost,
    Call,
    Case,
    Faster,
    Floor,
    Julia,
    Published,
    Row,
    grid,
    normal,
    prox,
)

WEIGHTS = "w = rng.random(x.shape, T) + 0.5"
SOFT = "np.subtract(x, np.clip(x, -0.5, 0.5, out=out), out=out)"
L1 = "np.abs(x, out=out).sum()"
VECTORIZE = "import numba; from skglm.utils.prox_funcs import *; each = numba.vectorize"
PIECEWISE = (AtMost(1.6),)


def pyproximal(function):
    return Call("g.prox(x, 1.0)", f"import pyproximal; g = pyproximal.{function}")


def skglm(call):
    return Call(call, "from skglm.utils.prox_funcs import *")


def scipy(call):
    return {"SciPy": Call(call, "from scipy.special import *")}


def inside(condition):
    return f"0.0 if {condition} else np.inf"


LASSO = Case(
    "NormL1(0.5)",
    {"NumPy": SOFT, "skglm": skglm("ST_vec(x, 0.5)")},
    f"0.5 * {L1}",
    julia=Julia("NormL1(T(0.5))", "NormL1(T(0.5))", "ProxL1(T(0.5))"),
    targets=(AtMost(1.2), Published(1.96)),
)
SCAD = Case(
    "SCAD(0.5)",
    {"PyProximal": pyproximal("SCAD(0.5)")},
    {"skglm": skglm("value_SCAD(x, 0.5, 3.7)")},
    julia=Julia(base="SCAD(T(0.5))"),
    targets=PIECEWISE,
)
CASES = [
    LASSO,
    Case(
        "NormL1(0.5, w)",
        {
            "NumPy": Call(
                "np.subtract(x, np.clip(x, low, t, out=out), out=out)", "t = w / 2; low = -t"
            )
        },
        "0.5 * (np.abs(x, out=out) @ w)",
        julia=Julia("NormL1(w / 2)", "NormL1(T(0.5), w)", "ProxL1(T(0.5), w)"),
        floor=Floor.COMBINE,
        targets=(AtMost(1.8), Published(2.80)),
        setup=WEIGHTS,
    ),
    Case(
        "NormL1Nonneg(0.5)",
        "np.maximum(np.subtract(x, 0.5, out=out), 0, out=out)",
        "0.5 * x.sum() if x.min() >= 0 else np.inf",
        julia=Julia(base="NormL1Nonneg(T(0.5))"),
        targets=PIECEWISE,
    ),
    Case(
        "ElasticNet(0.5, 1)",
        f"np.multiply({SOFT}, 0.5, out=out)",
        f"0.5 * ({L1} + x @ x)",
        julia=Julia("ElasticNet(T(0.5), T(1))", "ElasticNet(T(0.5), T(1))"),
        targets=(*PIECEWISE, Published(2.92)),
    ),
    Case(
        "Berhu(0.5, 1)",
        "np.copysign(np.clip((t := abs(x)) - 0.5, 0, t / 1.5, out=out), x, out=out)",
        f"0.5 * {L1} + 0.25 * ((t := np.maximum(out - 1, 0, out=out)) @ t)",
        julia=Julia(base="Berhu(T(0.5), T(1))"),
        targets=PIECEWISE,
    ),
    Case(
        "CheckLoss(0.3)",
        "np.subtract(x, np.clip(x, -0.7, 0.3, out=out), out=out)",
        f"0.5 * {L1} - 0.2 * x.sum()",
        julia=Julia(base="CheckLoss(T(0.3))"),
        targets=PIECEWISE,
    ),
    Case(
        "HingeLoss()",
        "np.maximum(np.minimum(np.add(x, 1, out=out), 1, out=out), x, out=out)",
        "np.maximum(np.subtract(1, x, out=out), 0, out=out).sum()",
        targets=PIECEWISE,
    ),
    Case(
        "HingeLoss(y)",
        "np.add(x, y * np.clip(1 - y * x, 0, 1, out=out), out=out)",
        "np.maximum(1 - np.multiply(y, x, out=out), 0, out=out).sum()",
        julia=Julia("HingeLoss(y, T(1))", "HingeLoss(y)"),
        floor=Floor.COMBINE,
        setup="y = np.copysign(1, rng.random(n, T) - 0.5)",
    ),
    Case(
        "EpsInsensitiveLoss(0.5)",
        f"np.subtract(x, np.clip({SOFT}, -1, 1, out=out), out=out)",
        f"np.abs({SOFT}, out=out).sum()",
        julia=Julia(base="EpsInsensitiveLoss(T(0.5))"),
        targets=PIECEWISE,
    ),
    Case(
        "NegEntropy()",
        scipy("wrightomega(x - 1)"),
        "x @ np.log(x, out=out)",
        julia=Julia(base="NegEntropy(T(1))"),
        targets=(Faster(8, "SciPy"),),
    ),
    Case(
        "KLDivergence(2)",
        scipy("wrightomega(x + T(np.log(2)))"),
        "x @ np.log(x, out=out) - (1 + np.log(2)) * x.sum() + 2 * n",
        targets=(Faster(8, "SciPy"),),
    ),
    Case(
        "NegLog()",
        "np.multiply(x + np.sqrt(x * x + 4), 0.5, out=out)",
        "-np.log(x, out=out).sum()",
        julia=Julia("LogBarrier(T(1), T(0), T(1))", "NegLog(T(1))"),
    ),
    Case(
        "NormL0(0.5)",
        "np.multiply(x, np.abs(x, out=out) > 1, out=out)",
        "0.5 * np.count_nonzero(x != 0)",
        julia=Julia("NormL0(T(0.5))", "NormL0(T(0.5))"),
        targets=(*PIECEWISE, Published(11.69)),
    ),
    Case(
        "MCP(0.5)",
        "np.copysign(np.clip(1.5 * ((t := abs(x)) - 0.5), 0, t, out=out), x, out=out)",
        "0.5 * (t := np.minimum(np.abs(x, out=out), 1.5, out=out)).sum() - t @ t / 6",
        julia=Julia(base="MCP(T(0.5))"),
        targets=PIECEWISE,
    ),
    SCAD,
    Case(
        "CappedL1(0.5, 1)",
        f"np.where(abs(x) > 1.25, x, {SOFT})",
        "0.5 * np.minimum(np.abs(x, out=out), 1, out=out).sum()",
        julia=Julia(base="CappedL1(T(0.5), T(1))"),
        targets=PIECEWISE,
    ),
    Case(
        "LogPenalty(0.5, 0.25)",
        {"PyProximal": pyproximal("Log(0.5 * np.log(5), 4)")},
        "0.5 * np.log1p(4 * np.abs(x, out=out), out=out).sum()",
        julia=Julia(base="LogPenalty(T(0.5), T(0.25))"),
        targets=(Faster(15, "PyProximal"),),
    ),
    *[
        Case(
            f"NormLq(0.5, {q})",
            {
                "skglm": Call(
                    "each(x, 0.5, out=out)",
                    f"{VECTORIZE}({scalar}.py_func)",
                )
            },
            f"0.5 * {power}.sum()",
            julia=Julia(base=f"NormLq(T(0.5), T({q}))"),
        )
        for q, scalar, power in (
            ("1 / 2", "prox_05", "np.sqrt(np.abs(x, out=out), out=out)"),
            ("2 / 3", "prox_2_3", "np.power(np.abs(x, out=out), 2 / 3, out=out)"),
        )
    ],
    Case(
        "IndBox(-1, 0.5)",
        "np.clip(x, -1, 0.5, out=out)",
        inside("x.min() >= -1 and x.max() <= 0.5"),
        julia=Julia("IndBox(T(-1), T(0.5))", "IndBox(T(-1), T(0.5))"),
        targets=(*PIECEWISE, Published(3.90)),
    ),
    Case(
        "IndNonnegative()",
        "np.maximum(x, 0, out=out)",
        inside("x.min() >= 0"),
        julia=Julia("IndNonnegative()", "IndNonnegative()"),
        one_call=True,
        targets=PIECEWISE,
    ),
    Case(
        "IndBallLinf(1)",
        "np.clip(x, -1, 1, out=out)",
        inside("x.min() >= -1 and x.max() <= 1"),
        julia=Julia("IndBallLinf(T(1))", "IndBallLinf(T(1))"),
        targets=PIECEWISE,
    ),
    Case(
        "IndPattern(P)",
        "np.multiply(x, P, out=out)",
        {"NumPy": Call(inside("not ((x != 0) & outside).any()"), "outside = ~P")},
        targets=PIECEWISE,
        setup="P = rng.integers(0, 2, n, bool)",
    ),
    Case(
        "IndBanded(k, x.shape)",
        "np.multiply(x, P, out=out)",
        {"NumPy": Call(inside("not ((x != 0) & outside).any()"), "outside = ~P")},
        targets=PIECEWISE,
        setup="k = len(x) // 15; P = np.triu(np.tri(len(x), k=k, dtype=bool), -k)",
        sizes=SQUARES,
    ),
    # The peers of a zero function never read x, and so do not report a NaN.
    Case(
        "ZeroFunction()",
        julia=Julia("IndFree()", "ZeroFunction()", "ProxZero()"),
        targets=PIECEWISE,
    ),
    Case(
        "LinearFunction(w)",
        "np.subtract(x, w, out=out)",
        "w @ x",
        "np.positive(w, out=out)",
        Julia("Linear(w)", "LinearFunction(w)"),
        Floor.COMBINE,
        setup=WEIGHTS,
        one_call=True,
    ),
    Case(
        "SqrNormL2(0.5)",
        "np.multiply(x, 1 / 1.5, out=out)",
        "0.25 * (x @ x)",
        "np.multiply(x, 0.5, out=out)",
        Julia("SqrNormL2(T(0.5))", "SqrNormL2(T(0.5))"),
        targets=PIECEWISE,
        one_call=True,
    ),
    Case(
        "IndBinary()",
        "np.greater(x, 0.5, out=out, casting='unsafe')",
        julia=Julia("IndBinary(T(0), T(1))"),
        one_call=("prox",),
    ),
]


def with_value(case):
    row = case.row("prox", "1e5", np.float64)
    both = Call("f.value_and_prox(x, 1.0, out=out)[1]", row.ours.setup)
    name, target = f"{case.name} value_and_prox", AtMost(1.3, "prox")
    return Row(name, row.draw, both, {"prox": row.ours}, (target,), row.setup, quick=False)


def on_two_threads(function, factor):
    single = Call("f.prox(x, 1.0, out=out)", f"f = pb.{function}", threads=1)
    return Row(
        f"{function} 1e7, two threads",
        normal(10**7, np.float64),
        prox(function),
        {"one thread": single},
        (Faster(factor, "one thread"),),
        threads=2,
        quick=False,
    )


ROWS = [
    *grid(CASES),
    Row(
        "NormL1(0.5) step per entry",
        normal(10**5),
        prox("NormL1(0.5)", "w"),
        {"NumPy": Call("np.subtract(x, np.clip(x, -(t := 0.5 * w), t, out=out), out=out)")},
        setup=f"T = np.float64; {WEIGHTS}",
        floor=Floor.READ_THEN_COMBINE,
    ),
    *[
        Row(f"{case.name}, 8 entries", normal(8), prox(case.function), targets=(AtMost(2),))
        for case in (LASSO, SCAD)
    ],
    *map(with_value, CASES),
    on_two_threads("NormL1(0.5)", 1),
    on_two_threads("NegEntropy()", 1.6),
    on_two_threads("LogPenalty(0.5, 0.25)", 1.6),
    on_two_threads("NormLq(0.5, 0.7)", 1.6),
]
