"""Whole solvers. Each is one loop, which runs over our oracles and over those of each peer."""

import numpy as np

from harness import Call, Row

FISTA = """
X = rng.standard_normal((2000, x.size)) / 2000**0.5
y = X[:, :20].sum(1) + 0.1 * rng.standard_normal(2000)
step = 1 / pb.LeastSquaresLoss(y, X).lipschitz()

def solve(start, gradient, prox):
    beta, point, t = start, start, 1
    for _ in range(50):
        last, beta = beta, prox(point - step * gradient(point), step)
        t, last_t = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        point = beta + (last_t - 1) / t * (beta - last)
    return beta
"""
GRAPHICAL_LASSO = """
S = np.cov(rng.standard_normal((len(x), 2 * len(x))))

def solve(start, prox_loss, prox_penalty):
    z, u = start, np.zeros_like(start)
    for _ in range(20):
        theta = prox_loss(z - u, 1.0)
        z = prox_penalty(theta + u, 1.0)
        u += theta - z
    return z
"""
COMPLETION = """
truth = rng.standard_normal((len(x), 5)) @ rng.standard_normal((5, x.shape[1]))
seen = rng.random(x.shape) < 0.5

def solve(start, prox):
    z = start
    for _ in range(20):
        z = prox(np.where(seen, truth, z), 1.0)
    return z
"""
BY_HAND = """
def soft(v, t):
    return v - np.clip(v, -t, t)

def barrier(v, gamma):
    w, q = np.linalg.eigh(v - gamma * S)
    root = q * np.sqrt(w / 2 + np.sqrt(w * w / 4 + gamma))
    return root @ root.T

def singular(v, t):
    u, s, vt = np.linalg.svd(v, full_matrices=False)
    k = np.count_nonzero(s > t)
    return (u[:, :k] * (s[:k] - t)) @ vt[:k]
"""
PYPROXIMAL = "import pylops, pyproximal as pp"


def solver(name, loop, start, ours, by_hand, **peers):
    """A contender is the expression of its oracles, built inside the timing as a user would."""
    calls = {"NumPy": Call(f"solve(x, {by_hand})", BY_HAND)}
    calls |= {peer: Call(f"solve(x, {oracles})", PYPROXIMAL) for peer, oracles in peers.items()}
    return Row(name, lambda _: [start], Call(f"solve(x, {ours})"), calls, setup=loop, sequence=True)


ROWS = [
    solver(
        "FISTA lasso 2000×1000, 50 steps",
        FISTA,
        np.zeros(1000),
        "pb.LeastSquaresLoss(y, X).gradient, pb.NormL1(0.3).prox",
        "lambda v: X.T @ (X @ v - y), lambda v, gamma: soft(v, 0.3 * gamma)",
        PyProximal="pp.L2(pylops.MatrixMult(X), y).grad, pp.L1(0.3).prox",
    ),
    solver(
        "graphical lasso 200×200 by ADMM, 20 steps",
        GRAPHICAL_LASSO,
        np.eye(200),
        "pb.LogDetLoss(S).prox, pb.NormL1(0.1).prox",
        "barrier, lambda v, gamma: soft(v, 0.1 * gamma)",
    ),
    solver(
        "matrix completion 400×300, 20 steps",
        COMPLETION,
        np.zeros((400, 300)),
        "pb.NuclearNorm(80, partial=True).prox",
        "lambda v, gamma: singular(v, 80 * gamma)",
        PyProximal="lambda v, t: pp.Nuclear(v.shape, 80).prox(v.ravel(), t).reshape(v.shape)",
    ),
]
