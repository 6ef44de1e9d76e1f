import numpy as np

from harness import AtMost, Call, Case, Faster, Floor, Julia, Published, Row, grid, normal, prox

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
SHAPES = [(20, 5), (500, 200), (2000, 1000), (500, 4000), (200_000, 5), (50_000, 50), (50, 50_000)]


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


SWEEP = """
def sweep(x, out):
    for i, v in enumerate(x.tolist()):
        z[i] = v
        out[i] = f.prox_coordinate(z, i, 1.0)
    return out
"""
SWEEP_BY_HAND = """
z = {}
def sweep(x, out):
    for i, v in enumerate(x.tolist()):
        z[i] = v
        out[i] = z[i] = (u := z[i]) - min(max(u, -0.5), 0.5)
    return out
"""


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


# A size counts the entries of the matrix.
DESIGNS = {"10": (5, 2), "1e3": (50, 20), "1e5": (1000, 100), "1e7": (10_000, 1000)}
DATA = """
X = rng.random(size, T)
X -= 0.5
X *= 2 / size[1] ** 0.5
y = rng.integers(0, 2, len(X)).astype(T)
"""
SPECTRUM = "e, V = np.linalg.eigh(X.T @ X); Xy = X.T @ y; V = np.ascontiguousarray(V)"


def coefficients(size, dtype):
    return normal(size[1], dtype)


def regression(function, value, slope, proximal=None, **options):
    """`value` and `slope` are those of the loss at the predictor `eta`."""
    scipy = "from numpy.linalg import norm; from scipy.special import expit"
    return Case(
        function,
        proximal or {},
        {"NumPy": Call(f"(eta := X @ x, {value})[1]", scipy)},
        {"NumPy": Call(f"np.matmul((eta := X @ x, {slope})[1], X, out=out)", scipy)},
        floor=Floor.READ_MATRIX,
        setup=DATA,
        inputs=coefficients,
        sizes=DESIGNS,
        **{"one_call": ("value",)} | options,
    )


GRAM = "X = rng.standard_normal((len(x), len(x)), T) / len(x) ** 0.5; X = X @ X.T; "
LEAST_SQUARES = Julia(
    "LeastSquares(X, y, T(1))", "LeastSquaresLoss(y, X)", "LeastSquaresLoss(y, X)"
)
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
SOFTMAX = "from scipy.special import log_softmax, softmax"
CLASSES = "rows = np.arange(len(X)); labels = rows % 3; hot = np.eye(3, dtype=T)[labels]"
# The slopes of a coupled loss wait for all of the predictor, so each product is a pass over X.
TWO_PASSES = ("value", "gradient")
CASES = [
    regression(
        "LeastSquaresLoss(y, X)",
        "(r := eta - y) @ r / 2",
        "eta - y",
        {"NumPy": Call("V @ ((x + Xy) @ V / (1 + e))", SPECTRUM)},
        julia=LEAST_SQUARES,
    ),
    regression(
        "LogisticLoss(y, X)",
        "np.log1p(np.exp(-abs(eta))).sum() + np.maximum(eta, 0).sum() - y @ eta",
        "expit(eta) - y",
        julia=Julia(base="LogisticLoss(y, X)"),
    ),
    regression(
        "PoissonLoss(y, X)",
        "np.exp(eta).sum() - y @ eta",
        "np.exp(eta) - y",
        julia=Julia(base="PoissonLoss(y, X)"),
    ),
    regression(
        "HuberLoss(y, X, 0.5)",
        "(c := np.clip(r := eta - y, -0.5, 0.5)) @ (r - c / 2)",
        "np.clip(eta - y, -0.5, 0.5)",
        julia=Julia(base="HuberLoss(y, X, T(0.5))"),
    ),
    regression("GLMLoss(pb.losses.Squared(), y, X)", "(r := eta - y) @ r / 2", "eta - y"),
    regression(
        "SqrtLeastSquaresLoss(y, X)",
        "norm(eta - y)",
        "(r := eta - y) / norm(r)",
        one_call=TWO_PASSES,
    ),
    regression(
        "CoxLoss(-np.arange(len(y)), y, X)",
        "y @ (np.log(np.cumsum(np.exp(eta))) - eta)",
        "(e := np.exp(eta)) * np.cumsum((y / np.cumsum(e))[::-1])[::-1] - y",
        one_call=TWO_PASSES,
    ),
    Case(
        "MultinomialLoss(labels, X)",
        {},
        {"NumPy": Call("-log_softmax(X @ x, 1)[rows, labels].sum()", SOFTMAX)},
        {"NumPy": Call("np.matmul(X.T, softmax(X @ x, 1) - hot, out=out)", SOFTMAX)},
        floor=Floor.READ_MATRIX,
        setup=DATA + CLASSES,
        inputs=lambda size, dtype: normal((size[1], 3), dtype),
        sizes=DESIGNS,
    ),
    Case(
        "Embedded(pb.LeastSquaresLoss(hot, X), np.arange(x.size))",
        {},
        {"NumPy": Call("np.vdot(r := X @ x.reshape(-1, 3) - hot, r) / 2")},
        {"NumPy": Call("(X.T @ (X @ x.reshape(-1, 3) - hot)).ravel()")},
        floor=Floor.READ_MATRIX,
        setup=DATA + CLASSES,
        inputs=lambda size, dtype: normal(3 * size[1], dtype),
        sizes=DESIGNS,
    ),
    Case(
        "QuadraticFunction(X, b)",
        {"NumPy": Call("V @ ((x - b) @ V / (1 + e))", "e, V = np.linalg.eigh(X)")},
        "x @ (X @ x / 2 + b)",
        "np.add(X @ x, b, out=out)",
        Julia("Quadratic(X, b)", "QuadraticFunction(X, b)", "QuadraticFunction(X, b)"),
        Floor.READ_MATRIX,
        setup=GRAM + "b = x.copy()",
        sizes={"10": 3, "1e3": 32, "1e5": 316},
        one_call=("value", "gradient"),
    ),
    Case(
        "KronQuadratic(X, X, C)",
        {
            "NumPy": Call(
                "V @ (V.T @ (x - C) @ V / d) @ V.T",
                "e, V = np.linalg.eigh(X); d = 1 + np.outer(e, e)",
            )
        },
        "np.vdot(x, X @ x @ X / 2 + C)",
        "np.add(X @ x @ X, C, out=out)",
        Julia(base="KronQuadratic(X, X, C)"),
        setup=GRAM + "C = x.copy()",
        sizes={"10": (3, 3), "1e3": (32, 32), "1e5": (316, 316)},
        one_call=True,
    ),
    Case(
        "IndAffine(X, y)",
        {
            "NumPy": Call(
                "x - Q @ (x @ Q - c)", "Q, R = np.linalg.qr(X.T); c = np.linalg.solve(R.T, y)"
            )
        },
        "0.0 if abs(X @ x - y).max() <= 1e-3 else np.inf",
        julia=Julia("IndAffine(X, y)", "IndAffine(X, y)"),
        floor=Floor.READ_MATRIX,
        setup=DATA,
        inputs=coefficients,
        sizes={"10": (2, 5), "1e3": (20, 50), "1e5": (100, 1000)},
        one_call=("value",),
    ),
    Case(
        "Entrywise(pb.losses.Logistic(), y)",
        "newton(x)",
        "np.logaddexp(0, x).sum() - y @ x",
        "np.subtract(expit(x), y, out=out)",
        setup=LOGISTIC,
        floor=Floor.COMBINE,
    ),
]

ROWS_OF_TASKS = """
y, rows = rng.standard_normal((2000, 10)), rng.choice(500, 50, replace=False)
S = (10 * rows[:, None] + range(10)).ravel()
"""
COLUMNS = "f = pb.LeastSquaresLoss(y, np.ascontiguousarray(X[:, rows]))"
ROWS = [
    *grid(CASES),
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
        for n, p in SHAPES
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
    gradient("least_squares", "2000×500, 10 responses", dense(2000, 500), (500, 10), one_call=True),
    Row(
        "LeastSquaresLoss 2000×500, 10 responses, restricted to 50 rows",
        normal(500),
        Call(GRADIENT, "f = pb.LeastSquaresLoss(y, X).restrict(S)"),
        {"unwrapped": Call("f.value_and_gradient(x.reshape(50, 10))[1].ravel()", COLUMNS)},
        (AtMost(1.1, "unwrapped"),),
        dense(2000, 500) + ROWS_OF_TASKS,
    ),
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
        "LeastSquaresLoss prox 500×200, one step",
        normal(200),
        prox("LeastSquaresLoss(y, X)"),
        targets=(Published(5.46),),
        setup=dense(500, 200) + DECOMPOSED,
        julia=Julia(LEAST_SQUARES.operators, LEAST_SQUARES.base),
    ),
    Row(
        "SparseIterate, a write and prox_coordinate on each of 1e3",
        normal(1000),
        Call("sweep(x, out)", "f, z = pb.NormL1(0.5), pb.SparseIterate(x.size)" + SWEEP),
        {"dict": Call("sweep(x, out)", SWEEP_BY_HAND)},
        oracle="sweep",
        julia=Julia(
            base="NormL1(0.5), SparseIterate(1000)", early_base="ProxL1(0.5), SparseIterate(1000)"
        ),
        cpp="NormL1(0.5)",
    ),
    iterate_prox("SparseIterate", 10**6, "f.prox(z, 1.0, out=target)"),
    iterate_prox("SparseIterate", 10**6, "f.prox(z, 1.0)", ", no out"),
    iterate_prox("SymmetricSparseIterate", (1000, 1000), "f.prox(z, 1.0, out=target)"),
]
