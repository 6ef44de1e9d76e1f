import numpy as np

from harness import Call, Faster, Row, normal

GRADIENT = "f.value_and_gradient(x, out=out)[1]"
BY_HAND = """
from scipy.special import expit

def least_squares(x):
    r = X @ x
    r -= y
    return np.vdot(r, r) / 2, X.T @ r

def logistic(x):
    eta = X @ x
    value = np.log1p(np.exp(-np.abs(eta))).sum() + np.maximum(eta, 0).sum() - y @ eta
    return value, X.T @ (expit(eta) - y)
"""
LOSSES = {"least_squares": "LeastSquaresLoss", "logistic": "LogisticLoss"}


def dense(n, p, order="C", dtype="float64"):
    entries = f"rng.standard_normal(({n}, {p}), 'f4') / {p**0.5}"
    return f"X = np.array({entries}, '{dtype}', order='{order}')"


def sparse(n, p, form):
    matrix = f"sp.random_array(({n}, {p}), density=0.01, format='{form}', rng=rng)"
    return f"import scipy.sparse as sp; X = {matrix}"


def gradient(loss, label, matrix, shape, factor=1, dtype=np.float64, **options):
    labels = "y = rng.integers(0, 2, (X.shape[0], *x.shape[1:])).astype(x.dtype)"
    return Row(
        f"{LOSSES[loss]} {label}",
        lambda rng: [rng.standard_normal(shape, dtype)],
        Call(GRADIENT, f"f = pb.{LOSSES[loss]}(y, X)"),
        {"SciPy" if "sparse" in matrix else "NumPy": Call(f"{loss}(x)[1]", BY_HAND)},
        (Faster(factor),),
        f"{matrix}\n{labels}",
        tolerance=1e-9 if dtype is np.float64 else 1e-4,
        sequence=True,
        **options,
    )


def least_squares(n, p, order, dtype=np.float64, threads=1):
    name = np.dtype(dtype).name
    label = f"{n}×{p} {order} {name}" + ("" if threads else ", all threads")
    return gradient(
        "least_squares",
        label,
        dense(n, p, order, name),
        p,
        dtype=dtype,
        threads=threads,
        quick=False,
    )


DECOMPOSED = """
y = rng.standard_normal(len(X))
U, s, Vt = np.linalg.svd(X, full_matrices=False)
V, Uy = np.ascontiguousarray(Vt.T), U.T @ y
"""
STEPS = "from itertools import cycle; steps = cycle(np.geomspace(0.1, 10, 7).tolist())"


def stored(kind):
    """One entry in a thousand."""
    return f"""
at = rng.choice(x.size, 500 if 'Symmetric' in '{kind}' else 1000, replace=False)
z = pb.{kind}(x.shape)
for i in at: z[i] = x.flat[i]
dense, f = np.asarray(z), pb.NormL1(0.5)
"""


def iterate_prox(kind, shape, call, label=""):
    return Row(
        f"{kind} prox, 0.1% of 1e6{label}",
        normal(shape),
        Call(call, "target = z.copy()"),
        {"dense": Call("f.prox(dense, 1.0, out=out)")},
        (Faster(100, "dense"),),
        stored(kind),
    )


ROWS = [
    *[gradient(loss, "20000×1000 C", dense(20_000, 1000), 1000, 1.7) for loss in LOSSES],
    *[
        gradient("logistic", f"20000×5000 {form} 1%", sparse(20_000, 5000, form), 5000, 2)
        for form in ("csr", "csc")
    ],
    *[
        gradient("logistic", f"20000×1000 {form} 1%", sparse(20_000, 1000, form), 1000, 2)
        for form in ("csr", "csc")
    ],
    *[
        least_squares(n, p, order, dtype)
        for n, p in [(20, 5), (500, 200), (2000, 1000), (200_000, 5), (50_000, 50), (50, 50_000)]
        for order in "CF"
        for dtype in (np.float64, np.float32)
    ],
    least_squares(20_000, 1000, "F"),
    least_squares(20_000, 1000, "C", np.float32),
    *[
        least_squares(n, p, order, threads=None)
        for n, p in [(1000, 500), (20_000, 1000), (50, 50_000)]
        for order in "CF"
    ],
    gradient("least_squares", "2000×500, 10 responses", dense(2000, 500), (500, 10)),
    Row(
        "LeastSquaresLoss prox 500×200",
        normal(200),
        Call("f.prox(x, next(steps), out=out)", f"f = pb.LeastSquaresLoss(y, X); {STEPS}"),
        {
            "NumPy": Call("x + V @ (s / (s * s + 1 / next(steps)) * (Uy - s * (Vt @ x)))", STEPS),
            "two products": Call("V @ (Vt @ x)", compare=None),
        },
        (Faster(2, "NumPy"), Faster(2, "two products")),
        dense(500, 200) + DECOMPOSED,
    ),
    Row(
        "IndAffine 100×1000",
        normal(1000),
        Call("f.prox(x, out=out)", "f = pb.IndAffine(X, y)"),
        {"NumPy": Call("x + V @ (Uy / s - Vt @ x)")},
        (Faster(1),),
        dense(100, 1000) + DECOMPOSED,
    ),
    Row(
        "KronQuadratic gradient 200×200",
        normal((200, 200)),
        Call("f.gradient(x, out=out)", "f = pb.KronQuadratic(A, A, X)"),
        {"NumPy": Call("A @ x @ A + X")},
        setup=dense(200, 200) + "\nA = X @ X.T",
    ),
    iterate_prox("SparseIterate", 10**6, "f.prox(z, 1.0, out=target)"),
    iterate_prox("SparseIterate", 10**6, "f.prox(z, 1.0)", ", no out"),
    iterate_prox("SymmetricSparseIterate", (1000, 1000), "f.prox(z, 1.0, out=target)"),
]
