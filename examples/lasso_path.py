"""A lasso path, from the level at which the first feature enters.

The diabetes data are those of Efron, Hastie, Johnstone and Tibshirani (2004), with interactions.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path
from sklearn.preprocessing import PolynomialFeatures, scale

import proxbase as pb

data = load_diabetes()
interactions = PolynomialFeatures(interaction_only=True, include_bias=False)
X, y = scale(interactions.fit_transform(data.data)), scale(data.target)
fits = pb.minimize_path(pb.LeastSquaresLoss(y, X), pb.NormL1, count=40, ratio=0.03, tol=1e-12)
levels, path = fits.levels, fits.x

knots, _, exact = lars_path(X, y, method="lasso", alpha_min=levels[-1] / len(y))
expected = np.transpose([np.interp(-levels / len(y), -knots, row) for row in exact])
difference = abs(path - expected).max()
print(f"{np.count_nonzero(path[-1])} of {X.shape[1]} features enter; LARS is {difference:.1e} away")
assert difference < 1e-6

plt.figure(figsize=(7, 3.5), layout="constrained")
for name, coefficients in zip(
    interactions.get_feature_names_out(data.feature_names), path.T, strict=True
):
    plt.semilogx(levels, coefficients, label=name if abs(coefficients[-1]) > 0.09 else None)
plt.gca().set(xlabel="lam", ylabel="coefficient", title="The lasso path of the diabetes data")
plt.legend()
plt.show()
