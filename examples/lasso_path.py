"""A lasso path by working sets.

The diabetes data are those of Efron, Hastie, Johnstone and Tibshirani (2004), with interactions.
"""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path
from sklearn.preprocessing import PolynomialFeatures, scale

import proxbase as pb


def descend(loss: pb.Function, penalty: pb.Function, beta: NDArray) -> NDArray:
    """Proximal gradient descent, in place."""
    step = 1 / loss.lipschitz()
    while np.linalg.norm(move := pb.gradient_mapping(loss, penalty, beta, step)) > 1e-7:
        beta -= step * move
    return penalty.prox(beta - step * loss.gradient(beta), step, out=beta)


def solve(loss: pb.Function, penalty: pb.Function, beta: NDArray) -> None:
    """Solves on the support of beta, and widens it until no other coordinate wants to move."""
    working = beta != 0
    while True:
        if working.any():
            beta[working] = descend(
                loss.restrict(working), penalty.restrict(working), beta[working]
            )
        entering = (penalty.kkt_violation(loss.gradient(beta)) > 1e-7) & ~working
        if not entering.any():
            return
        working |= entering


data = load_diabetes()
interactions = PolynomialFeatures(interaction_only=True, include_bias=False)
X, y = scale(interactions.fit_transform(data.data)), scale(data.target)
loss, beta = pb.LeastSquaresLoss(y, X), np.zeros(X.shape[1])

levels = abs(X.T @ y).max() * np.geomspace(1, 0.03, 40)
path = np.empty((len(levels), len(beta)))
for row, lam in zip(path, levels, strict=True):
    solve(loss, pb.NormL1(lam), beta)  # starts from the last solution
    row[:] = beta

knots, _, exact = lars_path(X, y, method="lasso", alpha_min=levels[-1] / len(y))
expected = np.transpose([np.interp(-levels / len(y), -knots, row) for row in exact])
difference = abs(path - expected).max()
print(f"{np.count_nonzero(beta)} of {len(beta)} features enter; LARS differs by {difference:.1e}.")
assert difference < 1e-6

plt.figure(figsize=(7, 3.5), layout="constrained")
for name, coefficients in zip(
    interactions.get_feature_names_out(data.feature_names), path.T, strict=True
):
    plt.semilogx(levels, coefficients, label=name if abs(coefficients[-1]) > 0.09 else None)
plt.gca().set(xlabel="lam", ylabel="coefficient", title="The lasso path of the diabetes data")
plt.legend()
plt.show()
