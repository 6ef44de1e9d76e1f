import numpy as np

from harness import SQUARES, AtMost, Call, Case, Faster, Floor, Julia, Published, grid

N = 100_000
BY_HAND = """
def level(keys, mass):
    ranked = np.sort(keys)[..., ::-1]
    counts = np.arange(1, keys.shape[-1] + 1)
    return ((np.cumsum(ranked, -1, float) - mass) / counts).max(-1, keepdims=True).astype(T)

def clip_mass(x, mass, out):
    top = np.maximum(level(abs(x), mass), 0)
    return np.clip(x, -top, top, out=out)

def keep_largest(x, s, out):
    kept = np.argpartition(np.abs(x), -s)[-s:]
    out.fill(0)
    out[kept] = x[kept]
    return out

def soft(x, t, out):
    return np.subtract(x, np.clip(x, -t, t), out=out)

def tens(x):
    return x.reshape(-1, 10)

def norms(x):
    return np.sqrt(np.einsum("ij,ij->i", tens(x), tens(x)))

def radial(x, rule, out):
    t = np.maximum(norms(x), 1e-30)
    return np.multiply(tens(x), (rule(t) / t)[:, None], out=tens(out))

def keep_groups(x, s, out):
    return radial(x, lambda t: keep_largest(t, s, np.empty_like(t)), out)

def thin_out(x, k):
    magnitudes = abs(tens(x))
    return tens(x) * (magnitudes >= np.sort(magnitudes)[:, -k, None])

def scad(t, lam, a=3.7):
    return np.minimum(np.maximum(np.maximum(t - lam, 0), ((a - 1) * t - a * lam) / (a - 2)), t)

def scad_value(t, lam, a=3.7):
    t = np.minimum(t, a * lam)
    bent = np.maximum(t - lam, 0)
    return lam * t.sum() - bent @ bent / (2 * (a - 1))

root = 10**0.5
s = max(1, n // 100)
"""
SKGLM_SLOPE = """
from skglm.utils.prox_funcs import prox_SLOPE
def slope(x, out):
    magnitudes = np.abs(x)
    order = np.argsort(-magnitudes)
    out[order] = prox_SLOPE(magnitudes[order], lam)
    return np.copysign(out, x, out=out)
"""
ALL_PAIRS = """
from scipy.optimize import isotonic_regression
pull = (np.arange(1 - n, n, 2) / n).astype(T)
def fuse(x, out):
    order = np.argsort(x)
    out[order] = isotonic_regression(x[order] - pull).x
    return soft(out, 0.3, out)
"""
TOEPLITZ = """
diagonal = np.subtract.outer(np.arange(len(x)), np.arange(len(x))).ravel() + len(x) - 1
lengths = np.bincount(diagonal)
"""
ANY_GROUPS = """
sizes, owner = np.array(list(map(len, groups))), np.empty(n, int)
owner[np.concatenate(groups)] = np.repeat(np.arange(len(sizes)), sizes)

def shrink_groups(x):
    factors = np.maximum(1 - np.sqrt(sizes / np.bincount(owner, x * x)), 0)
    return np.multiply(x, factors[owner], out=out)
"""
CONE = """
def cone(x, out):
    length = np.sqrt(x[1:] @ x[1:])
    if length <= x[0]:
        return np.positive(x, out=out)
    out[0] = height = max((length + x[0]) / 2, 0)
    np.multiply(x[1:], height / length, out=out[1:])
    return out
"""
NORMAL = "a = rng.random(n, T) - 0.25; aa = a @ a"
TWO_PASSES = {"floor": Floor.READ_THEN_COPY}
# The value is one dot product on both sides.
ONE_DOT = {"one_call": ("value",)}


def case(function, *peers, setup="", **options):
    return Case(function, *peers, setup=BY_HAND + setup, **TWO_PASSES | options)


def in_julia(constructor, **others):
    """For a function that ProximalOperators.jl and ProximalBase.jl spell alike."""
    return Julia(constructor, constructor, **others)


def inside(condition):
    return f"0.0 if {condition} else np.inf"


def copt(function, radius):
    return Call(f"{function}(x, {radius})", f"from copt.constraint import {function}")


def condat(call):
    return {"condat-tv": Call(call, "from condat_tv import tv_denoise")}


def simplex(radius, *targets):
    return case(
        f"IndSimplex({radius})",
        {
            "NumPy": f"np.maximum(x - level(x, {radius}), 0, out=out)",
            "copt": copt("euclidean_proj_simplex", radius),
        },
        inside(f"x.min() >= 0 and abs(x.sum() / ({radius}) - 1) < 1e-4"),
        julia=in_julia(f"IndSimplex(T({radius}))"),
        targets=targets,
    )


def total_variation(lam, factor=2):
    return case(
        f"TotalVariation1D({lam})",
        condat(f"tv_denoise(x, {lam})"),
        f"{lam} * np.abs(np.subtract(x[1:], x[:-1], out=out[1:]), out=out[1:]).sum()",
        julia=in_julia(f"TotalVariation1D(T({lam}))"),
        targets=(Faster(factor, "condat-tv"),),
        floor=Floor.COPY,
    )


def group_case(function, rule, value, **options):
    return case(function, f"radial(x, lambda t: {rule}, out)", value, floor=Floor.COPY, **options)


# These search or sort, so they also run on inputs that are hard for that.
SEARCHES = [
    case(
        "NormLinf(1)",
        "clip_mass(x, 1, out)",
        "max(x.max(), -x.min())",
        julia=in_julia("NormLinf(T(1))"),
        targets=(AtMost(2.2), Published(2.49)),
    ),
    simplex("1", AtMost(2), Published(1.42)),
    simplex("n / 10", AtMost(4)),
    case(
        "IndBallL1(10)",
        {
            "NumPy": "soft(x, np.maximum(level(abs(x), 10), 0), out)",
            "copt": copt("euclidean_proj_l1ball", 10),
        },
        inside("np.abs(x, out=out).sum() <= 10.001"),
        julia=in_julia("IndBallL1(T(10))"),
        targets=(AtMost(2.5), Published(1.73)),
    ),
    case(
        "IndBallL0(s)",
        "keep_largest(x, s, out)",
        inside("np.count_nonzero(x != 0) <= s"),
        julia=in_julia("IndBallL0(s)"),
        targets=(AtMost(5), Published(2.84)),
    ),
    total_variation(1.0),
    case(
        "IndIsotonic()",
        {
            "SciPy": Call(
                "isotonic_regression(x).x", "from scipy.optimize import isotonic_regression"
            )
        },
        inside("(x[1:] >= x[:-1]).all()"),
        julia=Julia(base="IndIsotonic()"),
        targets=(Faster(5, "SciPy"),),
    ),
    case(
        "SLOPE(lam)",
        {"skglm": Call("slope(x, out)", SKGLM_SLOPE)},
        {"NumPy": Call("np.sort(np.abs(x, out=out)) @ rising", "rising = lam[::-1].copy()")},
        julia=Julia(base="SLOPE(lam)"),
        targets=(Faster(3, "skglm"),),
        value_targets=(Faster(1.5),),
        setup="lam = np.linspace(2, 0.1, n, dtype=T)",
        floor=Floor.READ_THEN_COMBINE,
    ),
]
GROUP_LASSO = group_case(
    "GroupNormL2(1, 10)",
    "np.maximum(t - root, 0)",
    "root * norms(x).sum()",
    julia=Julia(
        "NormL21(sqrt(T(10)), 1)", "GroupNormL2(T(1), [i:i+9 for i in 1:10:n])", shape=(10, -1)
    ),
    targets=(AtMost(2.9), Published(1.27)),
)
CASES = [
    case(
        "NormL2(1)",
        "np.multiply(x, max(1 - 1 / np.sqrt(x @ x), 0), out=out)",
        "np.sqrt(x @ x)",
        julia=in_julia("NormL2(T(1))", early_base="ProxL2(T(1))"),
        targets=(AtMost(1.8), Published(5.81)),
        **ONE_DOT,
    ),
    case(
        "IndBallL2(1)",
        "np.multiply(x, min(1 / np.sqrt(x @ x), 1), out=out)",
        inside("x @ x <= 1.001"),
        julia=in_julia("IndBallL2(T(1))"),
        **ONE_DOT,
    ),
    case(
        "IndSphereL2(1)",
        "np.multiply(x, 1 / np.sqrt(x @ x), out=out)",
        inside("abs(x @ x - 1) <= 0.001"),
        julia=in_julia("IndSphereL2(T(1))"),
        **ONE_DOT,
    ),
    case(
        "IndHyperplane(a, 1)",
        "np.subtract(x, np.multiply(a, (a @ x - 1) / aa, out=out), out=out)",
        inside("abs(a @ x - 1) <= 1e-4 * n"),
        julia=Julia(base="IndHyperplane(a, T(1))"),
        setup=NORMAL,
        floor=Floor.READ_THEN_COMBINE,
        **ONE_DOT,
    ),
    case(
        "IndHalfspace(a, -n)",
        "np.subtract(x, np.multiply(a, max(a @ x + n, 0) / aa, out=out), out=out)",
        inside("a @ x <= -0.999 * n"),
        julia=in_julia("IndHalfspace(a, T(-n))"),
        setup=NORMAL,
        floor=Floor.READ_THEN_COMBINE,
        **ONE_DOT,
    ),
    *SEARCHES,
    GROUP_LASSO,
    group_case(
        "GroupMCP(0.5, 10)",
        "np.clip(1.5 * (t - root / 2), 0, t)",
        "(t := np.minimum(norms(x), 1.5 * root)) @ (root / 2 - t / 6)",
    ),
    group_case(
        "GroupSCAD(0.5, 10)",
        "scad(t, root / 2)",
        "scad_value(norms(x), root / 2)",
    ),
    case(
        "SparseGroupNormL2(0.3, 0.5, 10)",
        "radial(soft(x, 0.3, out), lambda t: np.maximum(t - root / 2, 0), out)",
        "0.3 * np.abs(x, out=out).sum() + root / 2 * norms(x).sum()",
        floor=Floor.COPY,
    ),
    case(
        "GroupNormLinf(1, 10)",
        "clip_mass(tens(x), 1, tens(out))",
        "tens(np.abs(x, out=out)).max(1).sum()",
        floor=Floor.COPY,
    ),
    case(
        "IndBallGroupL0(g, 10)",
        "keep_groups(x, g, out)",
        inside("np.count_nonzero(norms(x)) <= g"),
        setup="g = max(1, n // 1000)",
    ),
    case(
        "IndBallGroupL0(g, 10, k=3)",
        "keep_groups(thin_out(x, 3), g, out)",
        inside("(c := np.count_nonzero(tens(x), 1)).max() <= 3 and np.count_nonzero(c) <= g"),
        setup="g = max(1, n // 1000)",
    ),
    case(
        "FusedLasso(0.3, 1)",
        condat("soft(tv_denoise(x, 1.0), 0.3, out)"),
        "0.3 * np.abs(x, out=out).sum() + np.abs(np.diff(x)).sum()",
        julia=Julia(base="FusedLasso(T(0.3), T(1))"),
        floor=Floor.COPY,
    ),
    case(
        "NormL1Fused(0.3, 1 / n)",
        {"SciPy": Call("fuse(x, out)", ALL_PAIRS)},
        {"NumPy": Call("0.3 * np.abs(x, out=out).sum() + np.sort(x) @ pull", ALL_PAIRS)},
        julia=Julia(base="NormL1Fused(T(0.3), T(1 / n))"),
        value_targets=(Faster(1.5),),
    ),
    case(
        "IndToeplitz()",
        {"NumPy": Call("(np.bincount(diagonal, x.ravel()) / lengths)[diagonal]", TOEPLITZ)},
        inside("(x[1:, 1:] == x[:-1, :-1]).all()"),
        julia=Julia(base="IndToeplitz()"),
        sizes=SQUARES,
    ),
    Case("IndSOC()", "cone(x, out)", setup=CONE, floor=Floor.READ_THEN_COPY),
    Case(
        "IndHyperslab(a, -0.1, 0.1)",
        "np.subtract(x, ((t := a @ x) - np.clip(t, -0.1, 0.1)) / aa * a, out=out)",
        "0.0 if abs(a @ x) <= 0.1 + 1e-4 * n else np.inf",
        setup="a = rng.standard_normal(n, T); aa = a @ a",
        floor=Floor.READ_THEN_COMBINE,
        **ONE_DOT,
    ),
]
HARD_INPUTS = {
    "sorted": lambda rng: np.sort(rng.standard_normal(N)),
    "constant": lambda rng: np.full(N, rng.uniform(1, 2)),
    "tied": lambda rng: rng.integers(-2, 3, N).astype(float),
    "heavy-tailed": lambda rng: rng.standard_cauchy(N),
}
HARD_LEADS = {("SLOPE(lam)", "tied"): 1.5}


def noise(rng):
    return rng.standard_normal(N)


def noisy_steps(rng):
    return np.repeat(3 * rng.standard_normal(N // 500), 500) + noise(rng)


def slow_ramp(rng):
    return np.linspace(0, rng.uniform(1, 2), N) ** 2


def on_input(case, kind, draw, **options):
    name = f"{case.name}, {kind}"
    return case.row(
        "prox", "1e5", np.float64, name=name, draw=draw, cell=None, quick=False, **options
    )


def with_groups(kind, groups):
    setup = f"groups = {groups}{ANY_GROUPS}"
    return on_input(case("GroupNormL2(1, groups)", "shrink_groups(x)", setup=setup), kind, noise)


ROWS = [
    *grid(CASES),
    *[
        on_input(total_variation(lam, factor), draw.__name__.replace("_", " "), draw)
        for draw, lam, factor in (
            (noise, 0.1, 2),
            (noise, 10.0, 2),
            (noisy_steps, 1.0, 2),
            (noisy_steps, 10.0, 2),
            (slow_ramp, 100.0, 1),
        )
    ],
    with_groups("fours", "np.arange(n).reshape(-1, 4)"),
    with_groups("scattered tens", "rng.permutation(n).reshape(-1, 10)"),
    with_groups("ragged", "np.split(np.arange(n), np.unique(rng.integers(1, n, n // 10)))"),
    *[
        on_input(search, kind, draw, targets=(Faster(HARD_LEADS.get((search.name, kind), 1)),))
        for search in SEARCHES
        for kind, draw in HARD_INPUTS.items()
        # Each peer keeps other entries among equal ones, so the results cannot be compared.
        if not (search.name == "IndBallL0(s)" and kind in ("constant", "tied"))
    ],
]
