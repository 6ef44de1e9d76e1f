import numpy as np

from harness import AtMost, Call, Faster, Row, normal, prox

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

ROWS = [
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
    Row("zero-sum lasso, far start", far_apart, prox(LASSO), sequence=True),
    Row("zero-sum lasso, warm", slowly_changing, prox(LASSO), targets=(AtMost(4),), sequence=True),
    Row(
        "weighted zero-sum lasso, warm",
        slowly_changing,
        prox(LASSO.replace("0.5", "0.5, rng.random(x.size)")),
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
    Row(
        "FiberSum(NormL2) K=4",
        normal((N // 4, 4)),
        prox("FiberSum(pb.NormL2())"),
        targets=(AtMost(4),),
    ),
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
