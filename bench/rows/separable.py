import numpy as np

from harness import AtMost, Call, Faster, Row, normal, prox

N = 100_000
WEIGHTS = "w = rng.uniform(0.5, 1.5, x.shape)"


def pyproximal(function, gamma="1.0"):
    return Call(f"g.prox(x, {gamma})", f"import pyproximal; g = pyproximal.{function}")


SOFT = {
    "NumPy": Call("np.subtract(x, np.clip(x, -0.5, 0.5, out=out), out=out)"),
    "skglm": Call("ST_vec(x, 0.5)", "from skglm.utils.prox_funcs import ST_vec"),
}
OMEGA = "from scipy.special import wrightomega"

PIECEWISE = {
    "NormL1Nonneg(0.5)": {"NumPy": Call("np.maximum(np.subtract(x, 0.5, out=out), 0, out=out)")},
    "ElasticNet(0.5, 1)": {},
    "Berhu(0.5, 1)": {},
    "CheckLoss(0.3)": {},
    "HingeLoss()": {},
    "EpsInsensitiveLoss(0.5)": {},
    "NormL0(0.5)": {"NumPy": Call("np.multiply(x, np.abs(x) > 1, out=out)")},
    "MCP(0.5)": {},
    "SCAD(0.5)": {"PyProximal": pyproximal("SCAD(0.5)")},
    "CappedL1(0.5, 1)": {},
    "IndBox(-1, 0.5)": {"NumPy": Call("np.clip(x, -1, 0.5, out=out)")},
    "IndNonnegative()": {"NumPy": Call("np.maximum(x, 0, out=out)")},
    "IndBallLinf(1)": {},
    "ZeroFunction()": {},
    "LinearFunction(0.5)": {},
    "SqrNormL2(0.5)": {},
}
SMOOTH_RULES = {
    "NegEntropy()": ({"SciPy": Call("wrightomega(x - 1)", OMEGA)}, 8),
    "KLDivergence(2)": ({"SciPy": Call("wrightomega(x + np.log(2))", OMEGA)}, 8),
    "LogPenalty(0.5, 0.25)": ({"PyProximal": pyproximal("Log(0.5 * np.log(5), 4)")}, 15),
    "NegLog()": ({"NumPy": Call("(x + np.sqrt(x * x + 4)) / 2")}, 2),
    "NormLq(0.5, 0.5)": ({}, None),
    "NormLq(0.5, 0.7)": ({}, None),
}


def with_value(function):
    alone = Call("f.prox(x, 1.0, out=out)", f"f = pb.{function}", compare=None)
    both = Call("f.value_and_prox(x, 1.0, out=out)[1]", f"f = pb.{function}")
    return Row(
        f"{function} value_and_prox", normal(N), both, {"prox": alone}, (AtMost(1.3, "prox"),)
    )


def on_two_threads(function, factor):
    single = Call("f.prox(x, 1.0, out=out)", f"f = pb.{function}", threads=1)
    return Row(
        f"{function} n=1e7, two threads",
        normal(10**7),
        prox(function),
        {"one thread": single},
        (Faster(factor, "one thread"),),
        threads=2,
        quick=False,
    )


ROWS = [
    Row("NormL1(0.5)", normal(N), prox("NormL1(0.5)"), SOFT, (AtMost(1.2),)),
    Row(
        "NormL1(0.5) float32",
        normal(N, np.float32),
        prox("NormL1(0.5)"),
        SOFT,
        (AtMost(1.2),),
        tolerance=1e-6,
    ),
    Row("NormL1(0.5, w)", normal(N), prox("NormL1(0.5, w)"), {}, (AtMost(1.8),), WEIGHTS),
    Row(
        "NormL1(0.5, w) float32",
        normal(N, np.float32),
        prox("NormL1(0.5, w)"),
        {},
        (AtMost(1.8),),
        WEIGHTS,
    ),
    Row("NormL1(0.5) step per entry", normal(N), prox("NormL1(0.5)", "w"), setup=WEIGHTS),
    Row("NormL1(0.5) n=8", normal(8), prox("NormL1(0.5)"), SOFT, (AtMost(2),)),
    Row("SCAD(0.5) n=8", normal(8), prox("SCAD(0.5)"), {}, (AtMost(2),)),
    *[Row(name, normal(N), prox(name), peers, (AtMost(1.6),)) for name, peers in PIECEWISE.items()],
    Row("SCAD(0.5, 3.7, w)", normal(N), prox("SCAD(0.5, 3.7, w)"), setup=WEIGHTS),
    Row("IndPattern(P)", normal(N), prox("IndPattern(w > 1)"), {}, (AtMost(1.6),), WEIGHTS),
    Row("IndBanded(20, 316)", normal((316, 316)), prox("IndBanded(20, 316)"), {}, (AtMost(1.6),)),
    *[
        Row(name, normal(N), prox(name), peers, (Faster(factor),) if factor else ())
        for name, (peers, factor) in SMOOTH_RULES.items()
    ],
    *map(with_value, ["NormL1(0.5)", *PIECEWISE, *SMOOTH_RULES]),
    on_two_threads("NormL1(0.5)", 1),
    on_two_threads("NegEntropy()", 1.6),
    on_two_threads("LogPenalty(0.5, 0.25)", 1.6),
    on_two_threads("NormLq(0.5, 0.7)", 1.6),
]
