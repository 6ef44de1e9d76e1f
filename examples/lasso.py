"""Sparse regression on the diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004)."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso

import proxbase as pb

data = load_diabetes()
X, y, lam = data.data, data.target, 100.0
loss = pb.LeastSquaresLoss(y, X, intercept=True)

fits = {
    "lasso": pb.minimize(loss, pb.NormL1(lam), tol=1e-12),
    # The nonconvex penalties undo the lasso's shrinkage of the large coefficients.
    "MCP": pb.minimize(loss, pb.MCP(lam)),
    "SCAD": pb.minimize(loss, pb.SCAD(lam)),
    "lasso ≥ 0": pb.minimize(loss, pb.NormL1(lam), pb.IndNonnegative()),
}

print(f"{'':12}" + "".join(f"{name:>11}" for name in fits))
for j, feature in enumerate([*data.feature_names, "intercept"]):
    print(f"{feature:12}" + "".join(f"{fit.x[j]:11.2f}" for fit in fits.values()))
errors = [np.sqrt(2 * loss(fit.x) / len(y)) for fit in fits.values()]
print(f"{'RMS error':12}" + "".join(f"{error:11.2f}" for error in errors))
assert all(fit.success for fit in fits.values())

# scikit-learn's loss is a mean, and ours is a sum.
reference = Lasso(lam / len(y), tol=1e-14).fit(X, y)
difference = abs(fits["lasso"].x - [*reference.coef_, reference.intercept_]).max()
print(f"\nThe lasso differs from scikit-learn's by {difference:.1e}.\n")
assert difference < 1e-6
pb.show_config()
