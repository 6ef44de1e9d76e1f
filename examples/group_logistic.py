"""Group-sparse logistic regression, which keeps or drops all three summaries of a measurement.

The data are the Wisconsin diagnostic breast cancer data of Wolberg, Street and Mangasarian (1995).
"""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import proxbase as pb

data = load_breast_cancer()
X, y = scale(data.data), data.target
# The mean, standard error and worst value of ten measurements.
groups = [[k, k + 10, k + 20] for k in range(10)]
loss, penalty = pb.LogisticLoss(y, X, intercept=True), pb.GroupNormL2(15, groups)
beta = pb.minimize(loss, penalty, tol=1e-10).x

for group in groups:
    name = data.feature_names[group[0]].removeprefix("mean ")
    print(f"{name:20}{np.linalg.norm(beta[group]):6.3f}")
accuracy = np.mean((loss.predictor(beta) > 0) == y)
print(f"training accuracy {accuracy:.3f}")

dropped = np.array([not beta[group].any() for group in groups])
assert dropped.any()
assert (penalty.kkt_violation(loss.gradient(beta))[dropped] < 0).all()
assert np.linalg.norm(pb.gradient_mapping(loss, penalty, beta, 1 / loss.lipschitz())) < 1e-3
assert accuracy > 0.95
