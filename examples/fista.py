"""A solver of your own, for any smooth loss with a Lipschitz bound and any penalty with a prox.

The diabetes data are those of Efron, Hastie, Johnstone and Tibshirani (2004).
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso

import proxbase as pb

Vector = NDArray[np.float64]


def fista(loss: pb.Function, penalty: pb.Function, beta: Vector, tol: float = 1e-12) -> Vector:
    """Accelerated proximal gradient descent, restarted whenever its momentum points uphill."""
    step = 1 / loss.lipschitz()
    ahead, gradient, t = beta.copy(), np.empty_like(beta), 1.0
    for _ in range(100_000):
        previous = beta
        beta = ahead - step * loss.gradient(ahead, out=gradient)
        penalty.prox(beta, step, out=beta)
        if np.linalg.norm(beta - ahead) <= tol * np.linalg.norm(beta):
            return beta
        if (ahead - beta) @ (beta - previous) > 0:
            t = 1.0
        t, last = (1 + np.sqrt(1 + 4 * t * t)) / 2, t
        ahead = beta + (last - 1) / t * (beta - previous)
    raise RuntimeError("FISTA did not converge")


X, y = load_diabetes(return_X_y=True)
beta = fista(pb.LeastSquaresLoss(y, X), pb.NormL1(100), np.zeros(X.shape[1]))

reference = Lasso(100 / len(y), fit_intercept=False, tol=1e-14).fit(X, y).coef_
difference = abs(beta - reference).max()
print(f"coefficients {beta.round(1)}; scikit-learn's differ by {difference:.1e}")
assert difference < 1e-6
