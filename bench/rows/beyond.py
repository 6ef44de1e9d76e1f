"""Complex arrays, images, steps per entry, derivatives of the prox, and the remaining functions."""

import numpy as np

from harness import SQUARES, AtMost, Call, Case, Faster, Floor, Julia, Row, grid, normal, prox
from rows.calculus import MULTIPLIERS

N = 100_000
SOFT = "def soft(x, t): return x - np.clip(x, -t, t)"
SMALL_SQUARES = {size: shape for size, shape in SQUARES.items() if size != "1e7"}
CONE = """
def cone(x, out):
    length = np.sqrt(x[1:] @ x[1:])
    if length <= x[0]:
        return np.positive(x, out=out)
    out[0] = height = max((length + x[0]) / 2, 0)
    np.multiply(x[1:], height / length, out=out[1:])
    return out
"""
TOWARDS_BOX = """
def towards_box(x):
    offset = x - np.clip(x, -0.1, 0.1)
    return x - offset / max(np.linalg.norm(offset), 1)
"""
LOGISTIC = """
from scipy.special import expit
y = (rng.random(n) < 0.5).astype(T)
def newton(x):
    z = x.copy()
    for _ in range(4):
        p = expit(z)
        z -= (z - x + p - y) / (1 + p * (1 - p))
    return z
"""

CASES = [
    Case(
        "IndBinary()",
        "np.greater(x, 0.5, out=out, casting='unsafe')",
        julia=Julia("IndBinary(T(0), T(1))"),
    ),
    Case("IndSOC()", "cone(x, out)", setup=CONE, floor=Floor.READ_THEN_COPY),
    Case(
        "IndHyperslab(a, -0.1, 0.1)",
        "np.subtract(x, ((t := a @ x) - np.clip(t, -0.1, 0.1)) / aa * a, out=out)",
        "0.0 if abs(a @ x) <= 0.1 + 1e-4 * n else np.inf",
        setup="a = rng.standard_normal(n, T); aa = a @ a",
        floor=Floor.READ_THEN_COMBINE,
    ),
    Case(
        "IndStiefel()",
        "np.matmul(*np.linalg.svd(x)[::2], out=out)",
        "0.0 if abs(x.T @ x - eye).max() <= 1e-4 else np.inf",
        setup="eye = np.eye(len(x), dtype=T)",
        sizes=SMALL_SQUARES,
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
    Case(
        "Entrywise(pb.losses.Logistic(), y)",
        "newton(x)",
        "np.logaddexp(0, x).sum() - y @ x",
        "np.subtract(expit(x), y, out=out)",
        setup=LOGISTIC,
        floor=Floor.COMBINE,
    ),
    Case("Reshape(pb.NormL1(), (2, n // 2))", "soft(x, 1)", "np.abs(x).sum()", setup=SOFT),
    Case(
        "SlicedSum([(pb.NormL1(), slice(0, n // 2)), (pb.IndNonnegative(), slice(n // 2, n))])",
        "np.concatenate([soft(x[: n // 2], 1), np.maximum(x[n // 2 :], 0)], out=out)",
        setup=SOFT,
        label="SlicedSum(NormL1(), IndNonnegative())",
    ),
]


def complex_normal(shape):
    return lambda rng: rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def of_complex(function, shape, numpy):
    def as_pairs(call):
        return Call(f"({call.code}).view(float)", call.setup)

    return Row(
        f"{function} complex",
        complex_normal(shape),
        as_pairs(prox(function)),
        {"NumPy": as_pairs(Call(numpy))},
        (Faster(3),),
    )


def derivative(function, shape=N):
    setup = f"f = pb.{function}; v = rng.standard_normal(x.shape)"
    alone = Call("f.prox(x, 1.0, out=out)", setup, compare=None)
    return Row(
        f"{function} prox_jvp",
        normal(shape),
        Call("f.prox_jvp(x, v, 1.0, out=out)", setup),
        {"prox": alone},
        (AtMost(2, "prox"),),
        quick=False,
    )


def noisy_blocks(rng):
    return np.kron(rng.random((16, 16)), np.ones((32, 32))) + 0.1 * rng.standard_normal((512, 512))


# Each contender stops at the first setting of a ladder that comes within 0.1% of the optimum.
EQUAL_OBJECTIVE = """
def objective(z):
    return f(z) + np.sum((z - x) ** 2) / 2
goal = 1.001 * objective(pb.TotalVariation2D(0.1, isotropic=f.isotropic, tol=1e-5).prox(x))
def least(solve, ladder=np.unique(np.geomspace(2, 2048, 31).astype(int)).tolist()):
    return next(effort for effort in ladder if objective(solve(x, effort)) <= goal)
"""
COPT = """
from copt.tv_prox import prox_tv2d
def solve(x, k): return prox_tv2d(x.ravel(), 0.1, 512, 512, k, 0).reshape(x.shape)
"""
SKIMAGE = """
from skimage.restoration import denoise_tv_chambolle
def solve(x, k): return denoise_tv_chambolle(x, 0.1, 0, k)
"""
PYPROXIMAL = """
from pyproximal import TV
def solve(x, k): return TV(x.shape, 0.1, k, 0).prox(x.ravel(), 1).reshape(x.shape)
"""
IMAGE_PEERS = {False: {"copt": COPT}, True: {"scikit-image": SKIMAGE, "PyProximal": PYPROXIMAL}}


def image(isotropic):
    def tuned(define, ladder=""):
        quiet = "import warnings; warnings.filterwarnings('ignore', 'prox_tv2d')"
        return Call(
            "solve(x, effort)",
            f"{quiet}\n{define}\neffort = least(solve{ladder})",
            "objective(result)",
        )

    # A new function each time, so that it starts cold like the peers.
    function = f"pb.TotalVariation2D(0.1, isotropic={isotropic}, tol=tol)"
    ours = f"def solve(x, tol): return {function}.prox(x)"
    return Row(
        f"TotalVariation2D 512 × 512 {'isotropic' if isotropic else 'anisotropic'}",
        lambda rng: [noisy_blocks(rng)],
        tuned(ours, ", 0.02 * 0.6 ** np.arange(12)"),
        {name: tuned(define) for name, define in IMAGE_PEERS[isotropic].items()},
        (Faster(3),),
        f"f = pb.TotalVariation2D(0.1, isotropic={isotropic})\n{EQUAL_OBJECTIVE}",
        sequence=True,
        tolerance=1e-3,
        quick=False,
    )


# Michelot's method: each pass drops the entries that the last level has cut off.
WEIGHTED_SIMPLEX = """
def weighted_simplex(x):
    keys, steps = x, w
    while not (kept := keys > (level := (keys.sum() - 1) / steps.sum()) * steps).all():
        keys, steps = keys[kept], steps[kept]
    return np.maximum(np.subtract(x, level * w, out=out), 0, out=out)
"""
STEPS = "w = rng.uniform(0.5, 1.5, x.shape)"
ROWS = [
    *grid(CASES),
    of_complex("NormL1(1)", N, "np.multiply(x, np.maximum(1 - 1 / np.abs(x), 0), out=out)"),
    of_complex("NormL2(1)", N, "np.multiply(x, 1 - 1 / np.sqrt(np.vdot(x, x).real), out=out)"),
    of_complex(
        "NuclearNorm(15)",
        (200, 100),
        "(s := np.linalg.svd(x, False))[0] * np.maximum(s[1] - 15, 0) @ s[2]",
    ),
    *map(
        derivative,
        [
            "NormL1()",
            "SCAD(0.5)",
            "NegEntropy()",
            "NormL2(10)",
            "GroupNormL2(1, 10)",
            "IndSimplex()",
            "NormLinf()",
        ],
    ),
    *map(derivative, ["TotalVariation1D()", "IndIsotonic()", "SLOPE(np.linspace(2, 0.1, x.size))"]),
    derivative("NuclearNorm(10)", (200, 100)),
    image(False),
    image(True),
    Row(
        "IndIsotonic() step per entry",
        normal(N),
        prox("IndIsotonic()", "w"),
        {
            "SciPy": Call(
                "isotonic_regression(x, weights=u).x",
                "from scipy.optimize import isotonic_regression; u = 1 / w",
            )
        },
        setup=STEPS,
    ),
    Row(
        "IndSimplex() step per entry",
        normal(N),
        prox("IndSimplex()", "w"),
        {"NumPy": Call("weighted_simplex(x)", WEIGHTED_SIMPLEX)},
        setup=STEPS,
        floor=Floor.READ_THEN_COMBINE,
    ),
    Row(
        "TotalVariation1D(1, w)",
        normal(N),
        prox("TotalVariation1D(1, w[1:])"),
        setup=STEPS,
        floor=Floor.COMBINE,
    ),
]
