"""Sparse regression on the diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004)."""

import timeit

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso

import proxbase as pb


def fista(loss, penalty, beta, tolerance=1e-12):
    """Accelerated proximal gradient descent, restarted whenever its momentum points uphill."""
    step = 1 / loss.lipschitz()
    ahead, gradient, t = beta.copy(), np.empty_like(beta), 1.0
    for iteration in range(1, 100_000):
        previous = beta
        beta = penalty.prox(ahead - step * loss.gradient(ahead, out=gradient), step)
        if np.linalg.norm(beta - ahead) <= tolerance * np.linalg.norm(beta):
            return beta, iteration
        if (ahead - beta) @ (beta - previous) > 0:
            t = 1.0
        t, last = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        ahead = beta + (last - 1) / t * (beta - previous)
    raise RuntimeError("FISTA did not converge")


def microseconds(call):
    return min(timeit.repeat(call, number=100, repeat=10)) * 1e4


data = load_diabetes()
X, y = data.data, data.target - data.target.mean()
loss, lam = pb.LeastSquaresLoss(y, X), 100.0

lasso, iterations = fista(loss, pb.NormL1(lam), np.zeros(X.shape[1]))
fits = {"lasso": (lasso, iterations)}
# The nonconvex penalties start from the lasso, and undo its shrinkage of the large coefficients.
fits["MCP"] = fista(loss, pb.MCP(lam), lasso)
fits["SCAD"] = fista(loss, pb.SCAD(lam), lasso)

print(f"{'':12}" + "".join(f"{name:>10}" for name in fits))
for j, feature in enumerate(data.feature_names):
    print(f"{feature:12}" + "".join(f"{beta[j]:10.2f}" for beta, _ in fits.values()))
errors = [np.sqrt(2 * loss(beta) / len(y)) for beta, _ in fits.values()]
print(f"{'RMS error':12}" + "".join(f"{error:10.2f}" for error in errors))
print(f"{'iterations':12}" + "".join(f"{count:10}" for _, count in fits.values()))

reference = Lasso(lam / len(y), fit_intercept=False, tol=1e-14).fit(X, y).coef_
difference = abs(lasso - reference).max()
print(f"\nThe lasso differs from scikit-learn's by {difference:.1e}.\n")
assert difference < 1e-6

x = np.random.default_rng(0).standard_normal(100_000)
out, penalty = np.empty_like(x), pb.NormL1(0.5)
pb.show_config()
print(f"\nSoft thresholding of {x.size:,} entries:")
for name, call in {
    "proxbase": lambda: penalty.prox(x, out=out),
    "NumPy": lambda: np.subtract(x, np.clip(x, -0.5, 0.5, out=out), out=out),
    "a copy": lambda: np.copyto(out, x),
}.items():
    print(f"  {name:10}{microseconds(call):6.1f} µs")
