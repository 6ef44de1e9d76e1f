from functools import cache

import numpy as np

from harness import SQUARES, Call, Case, Faster, Julia, Published, Row, grid, normal, prox

# Each rebuilds from the pairs that it keeps, with one product.
NUMPY = """
def singular(x, threshold, rank, out):
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    k = min(np.count_nonzero(s > threshold), rank)
    return np.matmul(u[:, :k] * (s[:k] - threshold), vt[:k], out=out)

def eigen(x, threshold, rank, out):
    w, v = np.linalg.eigh(x)
    first = max(w.searchsorted(threshold), len(w) - rank)
    root = v[:, first:] * np.sqrt(w[first:] - threshold)
    return np.matmul(root, root.T, out=out)

def barrier(x, out):
    w, v = np.linalg.eigh(x)
    root = v * np.sqrt(w / 2 + np.sqrt(w * w / 4 + 1))
    return np.matmul(root, root.T, out=out)
"""


def numpy(kind, threshold, rank="10**9"):
    return {"NumPy": Call(f"{kind}(x, {threshold}, {rank}, out)", NUMPY)}


@cache
def symmetric(shape, dtype=np.float64):
    def draw(rng):
        x = rng.standard_normal(shape, dtype)
        return (x + x.T) / 2

    return draw


@cache
def definite(shape, dtype):
    return lambda rng: np.cov(rng.standard_normal((shape[0], 3 * shape[0])), dtype=dtype)


def drifting(p, rank, is_symmetric):
    """A signal with values from 10 to 20 plus noise of norm 0.2, moving by 0.002 at each call."""

    def draw(rng):
        def noise(norm):
            x = rng.standard_normal((p, p))
            return norm / (2 * np.sqrt(p)) * ((x + x.T) / np.sqrt(2) if is_symmetric else x)

        u, v = (np.linalg.qr(rng.standard_normal((p, rank)))[0] for _ in range(2))
        path = [(u * np.linspace(10, 20, rank)) @ (u if is_symmetric else v).T + noise(0.2)]
        for _ in range(2):
            path.append(path[-1] + noise(0.002))
        return [*path, path[1]]  # there and back, so that it can be repeated

    return draw


# A decomposition of 10⁷ entries takes seconds; the rows of partial ones show large matrices.
SIZES = {size: shape for size, shape in SQUARES.items() if size != "1e7"}
VALUES = "np.linalg.svd(x, compute_uv=False)"
MEDIAN = f"lam = float(np.median({VALUES}))"
NUCLEAR = Julia("NuclearNorm(T(lam))", "NuclearNorm(T(lam))", "ProxNuclear(T(lam))")
PSD = Julia("IndPSD()", "IndPSD()")
LOG_DET = Julia(base="LogDetLoss(S)", early_base="ProxGaussLikelihood(Symmetric(S))")
IS_PSD = (
    "np.linalg.cholesky(x + 1e-4 * (1 + x.max()) * np.eye(len(x), dtype=T)).size"  # or it raises
)

CASES = [
    Case(
        "NuclearNorm(lam)",
        numpy("singular", "lam"),
        f"lam * {VALUES}.sum()",
        julia=NUCLEAR,
        setup=MEDIAN,
        sizes=SIZES,
    ),
    Case(
        "IndBallRank(r)",
        numpy("singular", 0, "r"),
        f"0.0 if (s := {VALUES})[r] <= 1e-4 * s[0] else np.inf",
        julia=Julia(base="IndBallRank(r)"),
        setup="r = 1 + len(x) // 30",
        sizes=SIZES,
    ),
    Case(
        "SingularValue(pb.IndBallLinf(lam))",
        "((d := np.linalg.svd(x))[0] * np.minimum(d[1], lam)) @ d[2]",
        f"0.0 if {VALUES}[0] <= 1.001 * lam else np.inf",
        setup=MEDIAN,
        sizes=SIZES,
    ),
    Case(
        "IndPSD()",
        numpy("eigen", 0),
        f"0.0 if {IS_PSD} else np.inf",
        julia=PSD,
        inputs=symmetric,
        one_call=("value",),
        sizes=SIZES,
    ),
    Case(
        "TracePSD(0.5)",
        numpy("eigen", 0.5),
        f"0.5 * x.trace() if {IS_PSD} else np.inf",
        julia=Julia(base="TracePSD(T(0.5))"),
        inputs=symmetric,
        one_call=("value",),
        sizes=SIZES,
    ),
    Case(
        "Spectral(pb.IndBox(0, 1))",
        "((d := np.linalg.eigh(x))[1] * np.clip(d[0], 0, 1)) @ d[1].T",
        "0.0 if abs(np.linalg.eigvalsh(x) - 0.5).max() <= 0.501 else np.inf",
        inputs=symmetric,
        sizes=SIZES,
    ),
    Case(
        "LogDetLoss(S)",
        {"NumPy": Call("barrier(x - S, out)", NUMPY)},
        "np.vdot(S, x) - 2 * np.log(np.linalg.cholesky(x).diagonal()).sum()",
        "np.subtract(S, np.linalg.inv(x), out=out)",
        LOG_DET,
        setup="S = x.copy()",
        inputs=definite,
        one_call=("value",),
        sizes=SIZES,
    ),
    Case(
        "IndStiefel()",
        "np.matmul(*np.linalg.svd(x)[::2], out=out)",
        "0.0 if abs(x.T @ x - eye).max() <= 1e-4 else np.inf",
        setup="eye = np.eye(len(x), dtype=T)",
        one_call=("value",),
        sizes=SIZES,
    ),
]


def nuclear_norm(shape, *targets):
    name = f"NuclearNorm {shape[0]}×{shape[1]}, half kept"
    peers = numpy("singular", "lam")
    return Row(name, normal(shape), prox("NuclearNorm(lam)"), peers, targets, MEDIAN, julia=NUCLEAR)


def psd(p, *targets):
    name = f"IndPSD {p}×{p}, half kept"
    return Row(name, symmetric((p, p)), prox("IndPSD()"), numpy("eigen", 0), targets, julia=PSD)


def partial(name, p, rank):
    is_symmetric = name == "TracePSD"
    headline = (p, rank) == (1000, 10)
    return Row(
        f"{name} partial, p={p}, rank {rank}",
        drifting(p, rank, is_symmetric),
        prox(f"{name}(partial=True)"),
        numpy("eigen" if is_symmetric else "singular", 1),
        (Faster(28 if is_symmetric else 54),) if headline else (),
        sequence=True,
        tolerance=1e-11,
        quick=(p, rank) == (500, 10),
    )


def mixed_loop(name, p):
    """NumPy's products and a prox take turns at default threads, as in a solver."""
    step = "a @ x @ a.T"
    kind, lam = {"NuclearNorm": ("singular", 0.6 * p**0.5), "TracePSD": ("eigen", 0.1)}[name]
    return Row(
        f"{name} p={p} between products, all threads",
        symmetric((p, p)),
        Call(f"f.prox({step}, out=out)", f"f = pb.{name}({lam})"),
        {"NumPy": Call(f"{kind}({step}, {lam}, {p}, out)", NUMPY)},
        (Faster(1),),
        setup=f"a = np.linalg.qr(rng.standard_normal(({p}, {p})))[0]",
        threads=None,
    )


ROWS = [
    *grid(CASES),
    nuclear_norm((200, 100), Faster(2, "NumPy"), Published(1.00)),
    nuclear_norm((2000, 200), Faster(2, "NumPy")),
    nuclear_norm((10, 10), Faster(3, "NumPy")),
    *(
        Row(
            f"NuclearNorm {m}×{n}, ill-conditioned",
            lambda rng, m=m, n=n: rng.standard_normal((m, n)) * np.geomspace(1, 1e-4, n),
            prox("NuclearNorm(0.1)"),
            numpy("singular", 0.1),
            (Faster(3),) if m <= 10 else (),
            quick=False,
        )
        for m, n in ((10, 10), (200, 100), (2000, 200))
    ),
    psd(10, Faster(3, "NumPy")),
    psd(200, Published(2.82)),
    psd(500, Faster(1.3, "NumPy")),
    Row(
        "TracePSD 500×500, 5% kept",
        symmetric((500, 500)),
        prox("TracePSD(lam)"),
        numpy("eigen", "lam"),
        (Faster(2),),
        setup="lam = np.linalg.eigvalsh(x)[-26]",
    ),
    Row("TracePSD 10×10", symmetric((10, 10)), prox("TracePSD()"), numpy("eigen", 1), (Faster(3),)),
    Row(
        "LogDetLoss 10×10",
        definite((10, 10), np.float64),
        prox("LogDetLoss(S)"),
        {"NumPy": Call("barrier(x - S, out)", NUMPY)},
        (Faster(3),),
        "S = x.copy()",
        julia=LOG_DET,
    ),
    *(mixed_loop(name, p) for name in ("NuclearNorm", "TracePSD") for p in (200, 400)),
    *(
        partial(name, p, rank)
        for name in ("NuclearNorm", "TracePSD")
        for p in (200, 500, 1000, 2000)
        for rank in (2, 10, 50)
    ),
]
