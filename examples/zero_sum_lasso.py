"""The zero-sum lasso, for compositions: the fit does not depend on the total of each sample."""

import numpy as np

import proxbase as pb

rng = np.random.default_rng(0)
abundances = rng.lognormal(size=(100, 40))
truth = np.zeros(40)
truth[:4] = [2, -1.5, 1, -1.5]
y = np.log(abundances) @ truth + 0.2 * rng.standard_normal(100)
X = np.log(abundances / abundances.sum(axis=1, keepdims=True))  # only the shares are observed

loss = pb.LeastSquaresLoss(y, X)
penalty, zero_sum = pb.NormL1(10), pb.IndHyperplane(1, 0)
beta = pb.minimize(loss, penalty, zero_sum, tol=1e-12).x

print(f"coefficients {beta[:4].round(2)}, {np.count_nonzero(beta)} nonzero, sum {beta.sum():.1e}")
assert abs(beta.sum()) < 1e-12
assert np.flatnonzero(beta).tolist() == [0, 1, 2, 3]
both = pb.Constrained(penalty, zero_sum)
assert np.linalg.norm(pb.gradient_mapping(loss, both, beta, 1e-3)) < 1e-8
