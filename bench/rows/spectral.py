import numpy as np

from harness import Call, Faster, Row, normal, prox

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


def symmetric(p):
    def draw(rng):
        x = rng.standard_normal((p, p))
        return (x + x.T) / 2

    return draw


def definite(p):
    return lambda rng: np.cov(rng.standard_normal((p, 3 * p)))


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


def nuclear_norm(shape, factor=None, dtype=np.float64):
    return Row(
        f"NuclearNorm {shape[0]}×{shape[1]} {dtype.__name__}, half kept",
        normal(shape, dtype),
        prox("NuclearNorm(lam)"),
        numpy("singular", "lam"),
        (Faster(factor or 1),),
        setup="lam = float(np.median(np.linalg.svd(x, compute_uv=False)))",
        tolerance=1e3 * np.finfo(dtype).eps,
    )


def psd(p, factor):
    name = f"IndPSD {p}×{p}, half kept"
    return Row(name, symmetric(p), prox("IndPSD()"), numpy("eigen", 0), (Faster(factor),))


def partial(name, p, rank):
    is_symmetric = name == "TracePSD"
    headline = (p, rank) == (1000, 10)
    return Row(
        f"{name} partial, p={p}, rank {rank}",
        drifting(p, rank, is_symmetric),
        prox(f"{name}(partial=True)"),
        numpy("eigen" if is_symmetric else "singular", 1),
        (Faster((28 if is_symmetric else 54) if headline else 1),),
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
        symmetric(p),
        Call(f"f.prox({step}, out=out)", f"f = pb.{name}({lam})"),
        {"NumPy": Call(f"{kind}({step}, {lam}, {p}, out)", NUMPY)},
        (Faster(1),),
        setup=f"a = np.linalg.qr(rng.standard_normal(({p}, {p})))[0]",
        threads=None,
    )


ROWS = [
    nuclear_norm((200, 100), 2),
    nuclear_norm((2000, 200), 2),
    nuclear_norm((200, 100), dtype=np.float32),
    *(nuclear_norm((p, p), 3) for p in (3, 10)),
    nuclear_norm((30, 30)),
    *(
        Row(
            f"NuclearNorm {m}×{n}, ill-conditioned",
            lambda rng, m=m, n=n: rng.standard_normal((m, n)) * np.geomspace(1, 1e-4, n),
            prox("NuclearNorm(0.1)"),
            numpy("singular", 0.1),
            (Faster(3 if m <= 10 else 1),),
        )
        for m, n in ((10, 10), (40, 40), (200, 100), (300, 300), (2000, 200))
    ),
    Row(
        "IndBallRank(10) 200×100",
        normal((200, 100)),
        prox("IndBallRank(10)"),
        numpy("singular", 0, 10),
        (Faster(1),),
    ),
    *(psd(p, factor) for p, factor in ((3, 3), (10, 3), (30, 1), (100, 1), (200, 1), (500, 1.3))),
    Row(
        "TracePSD 500×500, 5% kept",
        symmetric(500),
        prox("TracePSD(lam)"),
        numpy("eigen", "lam"),
        (Faster(2),),
        setup="lam = np.linalg.eigvalsh(x)[-26]",
    ),
    Row("TracePSD 10×10", symmetric(10), prox("TracePSD()"), numpy("eigen", 1), (Faster(3),)),
    *(
        Row(
            f"LogDetLoss {p}×{p} {oracle}",
            definite(p),
            Call(f"f.{oracle}(x, out=out)", "f = pb.LogDetLoss(S)"),
            {"NumPy": Call(peer, NUMPY)},
            (Faster(3 if p <= 10 else 1),),
            setup="S = x.copy()",
        )
        for p in (10, 200)
        for oracle, peer in {
            "prox": "barrier(x - S, out)",
            "gradient": "np.subtract(S, np.linalg.inv(x), out=out)",
        }.items()
    ),
    *(mixed_loop(name, p) for name in ("NuclearNorm", "TracePSD") for p in (200, 400)),
    *(
        partial(name, p, rank)
        for name in ("NuclearNorm", "TracePSD")
        for p in (200, 500, 1000, 2000)
        for rank in (2, 10, 50)
    ),
]
