"""Quantile regression: a loss without a gradient, of the residuals y − Xβ.

The diabetes data are those of Efron, Hastie, Johnstone and Tibshirani (2004).
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import QuantileRegressor

import proxbase as pb

data = load_diabetes(scaled=False)
bmi, y = data.data[:, 2], data.target
X = np.column_stack([np.ones_like(bmi), bmi])

plt.figure(figsize=(7, 3.5), layout="constrained")
plt.plot(bmi, y, ".", color="0.7")
for tau in (0.9, 0.5, 0.1):
    loss = pb.CheckLoss(tau)
    beta = pb.minimize(pb.Precompose(pb.Translate(loss, -y), -X), tol=1e-7).x

    exact = QuantileRegressor(quantile=tau, alpha=0).fit(X[:, 1:], y).predict(X[:, 1:])
    excess = loss(y - X @ beta) / loss(y - exact) - 1
    print(f"tau = {tau}: slope {beta[1]:.2f}, loss above the linear program's by {excess:.1e}")
    assert abs(excess) < 1e-5
    plt.plot(np.sort(bmi), beta[0] + beta[1] * np.sort(bmi), label=f"tau = {tau}")

plt.gca().set(xlabel="body mass index", ylabel="progression", title="Quantiles of progression")
plt.legend()
plt.show()
