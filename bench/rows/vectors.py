import numpy as np

from harness import AtMost, Call, Faster, Row, normal, prox

N = 100_000
INPUTS = {
    "n=10": normal(10),
    "n=1e3": normal(1000),
    "n=1e7": normal(10**7),
    "sorted": lambda rng: np.sort(rng.standard_normal(N)),
    "constant": lambda rng: np.full(N, rng.uniform(1, 2)),
    "tied": lambda rng: rng.integers(-2, 3, N).astype(float),
    "heavy-tailed": lambda rng: rng.standard_cauchy(N),
}


def noisy_steps(rng):
    return np.repeat(3 * rng.standard_normal(N // 500), 500) + rng.standard_normal(N)


def slow_ramp(rng):
    return np.linspace(0, rng.uniform(1, 2), N) ** 2


SORTED_LEVEL = """
def level(keys, mass):
    ranked = np.sort(keys)[::-1]
    return ((np.cumsum(ranked) - mass) / np.arange(1, keys.size + 1)).max()
"""
KEEP_LARGEST = """
def keep_largest(x, s, out):
    kept = np.argpartition(np.abs(x), -s)[-s:]
    out.fill(0)
    out[kept] = x[kept]
    return out
"""
SKGLM_SLOPE = """
from skglm.utils.prox_funcs import prox_SLOPE
def slope(x, out):
    magnitudes = np.abs(x)
    order = np.argsort(-magnitudes)
    out[order] = prox_SLOPE(magnitudes[order], lam)
    return np.copysign(out, x, out=out)
"""
SHRINK_GROUPS = """
def shrink_groups(x, out):
    rows = x.reshape(-1, 10)
    factors = np.maximum(1 - np.sqrt(10 / np.einsum("ij,ij->i", rows, rows)), 0)
    return np.multiply(rows, factors[:, None], out=out.reshape(-1, 10))
"""
SETUP = "n = x.size; s = max(1, n // 100); lam = np.linspace(2, 0.1, n); a = rng.standard_normal(n)"


def condat(lam):
    return {"condat-tv": Call(f"tv_denoise(x, {lam})", "from condat_tv import tv_denoise")}


def simplex(mass):
    return {
        "NumPy": Call(f"np.maximum(x - level(x, {mass}), 0, out=out)", SORTED_LEVEL),
        "copt": Call(
            f"project(x, {mass})", "from copt.constraint import euclidean_proj_simplex as project"
        ),
    }


# Each function, its peers, and its target at n = 1e5.
FUNCTIONS = {
    "NormL2(10)": (
        {"NumPy": Call("np.multiply(x, max(1 - 10 / np.sqrt(x @ x), 0), out=out)")},
        AtMost(1.8),
    ),
    "IndSimplex(1)": (simplex("1.0"), AtMost(2)),
    "IndSimplex(n / 10)": (simplex("n / 10"), AtMost(4)),
    "NormLinf(1)": (
        {"NumPy": Call("np.clip(x, -(t := max(level(abs(x), 1), 0)), t, out=out)", SORTED_LEVEL)},
        AtMost(2.2),
    ),
    "IndBallL1(10)": (
        {
            "copt": Call(
                "project(x, 10)", "from copt.constraint import euclidean_proj_l1ball as project"
            )
        },
        AtMost(2.5),
    ),
    "IndBallL0(s)": (
        {"NumPy": Call("keep_largest(x, s, out)", KEEP_LARGEST, compare=None)},
        AtMost(5),
    ),
    "GroupNormL2(1, 10)": ({"NumPy": Call("shrink_groups(x, out)", SHRINK_GROUPS)}, AtMost(2.9)),
    "TotalVariation1D(1)": (condat(1.0), Faster(2)),
    "IndIsotonic()": (
        {
            "SciPy": Call(
                "isotonic_regression(x).x", "from scipy.optimize import isotonic_regression"
            )
        },
        Faster(5),
    ),
    "SLOPE(lam)": ({"skglm": Call("slope(x, out)", SKGLM_SLOPE)}, Faster(4)),
}
OTHERS = {
    "IndBallL2(10)": {"NumPy": Call("np.multiply(x, min(10 / np.sqrt(x @ x), 1), out=out)")},
    "IndSphereL2(10)": {},
    "IndHyperplane(a, 1)": {
        "NumPy": Call("np.subtract(x, (a @ x - 1) / aa * a, out=out)", "aa = a @ a")
    },
    "IndHalfspace(1, -n)": {},
    "IndBallGroupL0(s // 10, 10)": {},
    "IndBallGroupL0(s // 10, 10, k=3)": {},
    "GroupNormL2(1, 4)": {},
    "GroupNormL2(1, rng.permutation(n).reshape(-1, 10))": {},
    "GroupNormL2(1, np.split(np.arange(n), np.sort(rng.choice(n, n // 10))))": {},
    "GroupNormLinf(1, 10)": {},
    "SparseGroupNormL2(0.3, 0.5, 10)": {},
    "GroupMCP(0.5, 10)": {},
    "GroupSCAD(0.5, 10)": {},
    "FusedLasso(0.3, 1)": {},
    "NormL1Fused(0.3, 1e-5)": {},
}


def row(name, draw, function, peers, target, **options):
    targets = (target,) if target else ()
    return Row(name, draw, prox(function), peers, targets, SETUP, tolerance=1e-7, **options)


ROWS = [
    *[row(name, normal(N), name, *rest) for name, rest in FUNCTIONS.items()],
    *[
        row(
            f"TotalVariation1D({lam}) {kind}",
            draw,
            f"TotalVariation1D({lam})",
            condat(lam),
            Faster(factor),
        )
        for kind, draw, lam, factor in (
            ("noise", normal(N), 0.1, 2),
            ("noise", normal(N), 10.0, 2),
            ("noisy steps", noisy_steps, 1.0, 2),
            ("noisy steps", noisy_steps, 10.0, 2),
            ("slow ramp", slow_ramp, 100.0, 1),
        )
    ],
    *[
        row(name[:44], normal(N), name, peers, Faster(1) if peers else None)
        for name, peers in OTHERS.items()
    ],
    Row("IndToeplitz() 316 × 316", normal((316, 316)), prox("IndToeplitz()")),
    *[
        row(f"{name} {kind}", draw, name, peers, Faster(1), quick=False)
        for name, (peers, _) in FUNCTIONS.items()
        for kind, draw in INPUTS.items()
    ],
]
