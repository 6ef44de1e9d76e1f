import numpy as np

from harness import AtMost, Call, Case, Faster, Floor, Julia, Row, grid, normal, prox

N = 100_000


def far_apart(rng):
    return [rng.standard_normal(N) + shift for shift in (-2, 3, 0, 5)]


def slowly_changing(rng):
    x, drift = rng.standard_normal(N), 1e-3 * rng.standard_normal((2, N))
    return [x, x + drift[0], x + drift[0] + drift[1], x + drift[1]]


def near_correlation(rng):
    noise = rng.uniform(-1, 1, (200, 200))
    return np.triu(noise, 1) + np.triu(noise, 1).T + np.eye(200)


DYKSTRA = """
def nearest_correlation(x):
    z, correction = x, np.zeros_like(x)
    while True:
        values, vectors = np.linalg.eigh(z + correction)
        root = vectors[:, values > 0] * np.sqrt(values[values > 0])
        psd = root @ root.T
        correction, moved, last = z + correction - psd, z - psd, z
        z = psd.copy()
        np.fill_diagonal(z, 1)
        if max(map(np.linalg.norm, (moved, z - last, z - psd))) < 1e-10 * np.linalg.norm(z):
            return z
"""
CORRELATION = """IndIntersection(
    pb.IndPSD(), pb.IndBox(np.where(eye, 1, -np.inf), np.where(eye, 1, np.inf)), warmstart=False
)"""
LASSO = "Constrained(pb.NormL1(0.5), pb.IndHyperplane(1, 0))"

TWO_NORMS = """
def dykstra(x):
    z, p, q = x, 0, 0
    while True:
        last, y = z, z + p
        p = np.clip(y, -0.3, 0.3)
        y -= p
        q = (v := y + q) * min(10 / np.linalg.norm(v), 1)
        z = v - q
        if max(np.linalg.norm(z - last), np.linalg.norm(z - y)) < 1e-10 * np.linalg.norm(z):
            return z
"""
BY_HAND = """
def soft(v, t):
    return np.subtract(v, np.clip(v, -t, t), out=out)

def l1(v):
    return np.abs(v, out=out).sum()

def by_halves(v):
    np.subtract(v[0], np.clip(v[0], -1, 1, out=out[0]), out=out[0])
    np.maximum(v[1], 0, out=out[1])
    return out

def lengths(v):
    return np.sqrt(np.einsum("ij,ij->i", v, v))
"""
# Newton's method on the multiplier, kept inside a bracket.
MULTIPLIERS = """
def solve(v, total, point, moving, t):
    low, high = v.min() - 1, v.max() + 1
    while abs(excess := point(v - t).sum(dtype=float) - total) > 1e-12 * max(total, 1):
        low, high = (t, high) if excess > 0 else (low, t)
        step = excess / max(np.count_nonzero(moving()), 1)
        if abs(step) < np.finfo(v.dtype).eps * max(abs(t), 1):
            break
        t = v.dtype.type(t + step if low < t + step < high else (low + high) / 2)
    return t

def capped(v, k):
    solve(v, k, lambda u: np.clip(u, 0, 1, out=out), lambda: (out > 0) & (out < 1), 0.0)
    return out

last = [0.0]
def zero_sum(v, low, high):
    soft = lambda u: np.subtract(u, np.clip(u, low, high, out=out), out=out)
    last[0] = solve(v, 0, soft, lambda: out != 0, last[0])
    return out
"""
TOWARDS_BOX = """
def towards_box(x):
    offset = x - np.clip(x, -0.1, 0.1)
    return x - offset / max(np.linalg.norm(offset), 1)
"""
SOFT = "def soft(x, t): return x - np.clip(x, -t, t)"
FIBERS = {"10": (3, 4), "1e3": (250, 4), "1e5": (25_000, 4), "1e7": (2_500_000, 4)}
PAIRS = {"10": (2, 5), "1e3": (2, 500), "1e5": (2, 50_000), "1e7": (2, 5_000_000)}


def case(function, *peers, operators=None, setup="", **options):
    julia = operators and Julia(operators)
    return Case(function, *peers, julia=julia, setup=BY_HAND + MULTIPLIERS + setup, **options)


CASES = [
    case(
        "Scaled(pb.NormL1(), 0.5)",
        "soft(x, 0.5)",
        "0.5 * l1(x)",
        operators="Postcompose(NormL1(T(1)), T(0.5), T(0))",
    ),
    case(
        "Tilt(pb.NormL1(), c)",
        "soft(x - c, 1)",
        "l1(x) + c @ x",
        operators="Tilt(NormL1(T(1)), c, T(0))",
        setup="c = rng.random(n, T)",
        floor=Floor.COMBINE,
    ),
    case(
        "Translate(pb.NormL1(), b)",
        "np.subtract(x, np.clip(np.subtract(x, b, out=out), -1, 1, out=out), out=out)",
        "l1(np.subtract(x, b, out=out))",
        operators="Translate(NormL1(T(1)), -b)",
        setup="b = rng.random(n, T)",
        floor=Floor.COMBINE,
    ),
    case(
        "Regularize(pb.NormL1(), 1)",
        "np.multiply(soft(x, 1), 0.5, out=out)",
        "l1(x) + x @ x / 2",
        operators="Regularize(NormL1(T(1)), T(1), T(0))",
    ),
    case(
        "Conjugate(pb.NormL1())",
        "np.clip(x, -1, 1, out=out)",
        "0.0 if x.min() >= -1 and x.max() <= 1 else np.inf",
    ),
    case(
        "MoreauEnvelope(pb.NormL1(), 1)",
        "np.subtract(x, np.clip(np.multiply(x, 0.5, out=out), -1, 1, out=out), out=out)",
        "(c := np.clip(x, -1, 1, out=out)) @ x - c @ c / 2",
        "np.clip(x, -1, 1, out=out)",
        operators="MoreauEnvelope(NormL1(T(1)), T(1))",
    ),
    case(
        "Sum(pb.SqrNormL2(), pb.LinearFunction(c))",
        {},
        "x @ x / 2 + c @ x",
        "np.add(x, c, out=out)",
        setup="c = rng.random(n, T)",
        floor=Floor.COMBINE,
    ),
    case(
        "Precompose(pb.NormL1(), X, mu=1)",
        "np.subtract(x, np.clip(X @ x, -1, 1) @ X, out=out)",
        "np.abs(X @ x).sum()",
        operators="Precompose(NormL1(T(1)), X, T(1), T(0))",
        setup="X = np.linalg.qr(rng.standard_normal((n, n // 2)))[0].T.astype(T, 'C')",
        floor=Floor.READ_MATRIX,
        sizes={"10": 4, "1e3": 44, "1e5": 448},
    ),
    case(
        "PrecomposeDiagonal(pb.NormL1(), a)",
        "np.subtract(x, np.clip(x, -a, a), out=out)",
        "np.abs(a * x).sum()",
        operators="PrecomposeDiagonal(NormL1(T(1)), a, T(0))",
        setup="a = 0.5 + rng.random(n, T)",
        floor=Floor.COMBINE,
    ),
    case(
        "Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, n / 10))",
        "capped(x, n / 10)",
        "0.0 if x.min() >= 0 and x.max() <= 1 and abs(10 * x.sum() / n - 1) < 1e-4 else np.inf",
        floor=Floor.READ_THEN_COPY,
        label="Constrained, the capped simplex",
    ),
    case(
        "FiberSum(pb.NormL2())",
        "np.multiply(x, np.maximum(1 - 1 / lengths(x), 0)[:, None], out=out)",
        "lengths(x).sum()",
        targets=(AtMost(4),),
        sizes=FIBERS,
    ),
    case(
        "SliceSum(pb.NormL1(), pb.IndNonnegative(), axis=0)",
        "by_halves(x)",
        "np.abs(x[0], out=out[0]).sum() if x[1].min() >= 0 else np.inf",
        sizes=PAIRS,
    ),
    Case(
        "Distance(pb.IndBallLinf(0.1))",
        "towards_box(x)",
        "np.linalg.norm(x - np.clip(x, -0.1, 0.1))",
        setup=TOWARDS_BOX,
        floor=Floor.READ_THEN_COPY,
    ),
    Case(
        "SumLargest(k)",
        "np.subtract(x, capped(x, k), out=out)",
        "np.partition(x, -k)[-k:].sum()",
        setup=f"{MULTIPLIERS}k = 1 + n // 100",
        floor=Floor.READ_THEN_COPY,
    ),
    Case("Reshape(pb.NormL1(), (2, n // 2))", "soft(x, 1)", "np.abs(x).sum()", setup=SOFT),
    Case(
        "SlicedSum([(pb.NormL1(), slice(0, n // 2)), (pb.IndNonnegative(), slice(n // 2, n))])",
        "np.concatenate([soft(x[: n // 2], 1), np.maximum(x[n // 2 :], 0)], out=out)",
        setup=SOFT,
        label="SlicedSum(NormL1(), IndNonnegative())",
    ),
]

# Every parameter is a scalar.
AFFINE_CHAINS = {
    "Scaled": "Scaled(pb.NormL1(), 0.5)",
    "Tilt": "Tilt(pb.NormL1(), 0.1)",
    "Translate": "Translate(pb.NormL1(), 0.5)",
    "Regularize": "Regularize(pb.NormL1(), 1, 0.2)",
    "all four": "Regularize(pb.Translate(pb.Tilt(pb.Scaled(pb.NormL1(), 0.5), 0.1), 0.5), 1, 0.2)",
    "all four reversed": (
        "Scaled(pb.Tilt(pb.Translate(pb.Regularize(pb.NormL1(), 1, 0.2), 0.5), 0.1), 0.5)"
    ),
}
ORACLES = {
    "value": "f(x)",
    "prox": "f.prox(x, 1.0, out=out)",
    "value_and_prox": "f.value_and_prox(x, 1.0, out=out)[1]",
}


def affine_chain(chain, oracle):
    """The same call of NormL1 alone sets the time. Its result differs, so it is not compared."""
    return Row(
        f"affine over NormL1: {chain}, {oracle}",
        normal(N),
        Call(ORACLES[oracle], f"f = pb.{AFFINE_CHAINS[chain]}"),
        {"unwrapped": Call(ORACLES[oracle], "f = pb.NormL1()", compare=None)},
        (AtMost(1.6, "unwrapped"),),
    )


ROWS = [
    *grid(CASES),
    Row(
        "SeparableSum(NormL1(), IndNonnegative())",
        normal((2, N // 2)),
        Call(
            "f.prox((x[0], x[1]), out=(out[0], out[1]))",
            "f = pb.SeparableSum(pb.NormL1(), pb.IndNonnegative())",
        ),
        {"NumPy": Call("by_halves(x)", BY_HAND)},
        (AtMost(1.3),),
    ),
    Row(
        "IterativeSum(NormL1(0.3), NormL2(10))",
        normal(N),
        prox("IterativeSum(pb.NormL1(0.3), pb.NormL2(10), warmstart=False)"),
        {"NumPy": Call("dykstra(x)", TWO_NORMS)},
        tolerance=1e-7,
    ),
    *[
        Row(
            f"capped simplex k={k}, {kind}",
            draw,
            prox(f"Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, {k}))"),
            targets=(AtMost(copies),),
            sequence=True,
        )
        for k in (10, N // 2)
        for kind, draw, copies in (("far start", far_apart, 5), ("warm", slowly_changing, 2.7))
    ],
    Row(
        "zero-sum lasso, far start",
        far_apart,
        prox(LASSO),
        {"NumPy": Call("zero_sum(x, -0.5, 0.5)", MULTIPLIERS)},
        sequence=True,
    ),
    Row("zero-sum lasso, warm", slowly_changing, prox(LASSO), targets=(AtMost(4),), sequence=True),
    Row(
        "weighted zero-sum lasso, warm",
        slowly_changing,
        prox(LASSO.replace("0.5", "0.5, w")),
        {"NumPy": Call("zero_sum(x, low, high)", f"{MULTIPLIERS}high = w / 2; low = -high")},
        setup="w = rng.random(x.size)",
        sequence=True,
    ),
    Row(
        "three wrappers over NormL1",
        normal(N),
        prox("Translate(pb.Tilt(2 * pb.NormL1(0.25), 0.1), 0.5)"),
        targets=(AtMost(2.5),),
    ),
    Row(
        "three other wrappers over NormL1",
        normal(N),
        prox("Regularize(pb.Translate(pb.Tilt(pb.NormL1(0.5), 0.1), 0.5), 1)"),
        targets=(AtMost(2.5),),
    ),
    *[affine_chain(chain, oracle) for chain in AFFINE_CHAINS for oracle in ORACLES],
    Row(
        "MoreauEnvelope(NormL1(), 1) gradient against np.clip",
        normal(N),
        Call("f.gradient(x, out=out)", "f = pb.MoreauEnvelope(pb.NormL1(), 1)"),
        {"NumPy": Call("np.clip(x, -1, 1, out=out)")},
        (Faster(1, "NumPy"),),
    ),
    *[
        Row(
            f"FiberSum(2 * NormL2()) K=4, {oracle}",
            normal((N // 4, 4)),
            Call(code, "f = pb.FiberSum(2 * pb.NormL2())"),
            {"unwrapped": Call(code, "f = pb.FiberSum(pb.NormL2(2))")},
            (AtMost(1.1, "unwrapped"),),
        )
        for oracle, code in ORACLES.items()
    ],
    Row(
        "FiberSum(NormL2) K=4, axis=0",
        normal((4, N // 4)),
        prox("FiberSum(pb.NormL2(), axis=0)"),
        targets=(AtMost(4),),
    ),
    Row(
        "nearest correlation p=200, cold",
        near_correlation,
        prox(CORRELATION),
        {"NumPy": Call("nearest_correlation(x)", DYKSTRA)},
        (Faster(2),),
        "eye = np.eye(200)",
        tolerance=1e-7,
    ),
]
