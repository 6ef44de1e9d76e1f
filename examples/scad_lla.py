"""SCAD by local linear approximation: a few weighted lassos undo the bias of the first."""

import matplotlib.pyplot as plt
import numpy as np

import proxbase as pb

rng = np.random.default_rng(0)
X = rng.standard_normal((150, 300)) / np.sqrt(150)
truth = np.zeros(300)
truth[:6] = [6, -5, 4, -3, 3, -2.5]
y = X @ truth + 0.1 * rng.standard_normal(150)

loss, scad = pb.LeastSquaresLoss(y, X), pb.SCAD(0.4)
beta, fits = np.zeros(300), []
for _ in range(4):
    tangent = pb.NormL1(1, scad.lla_weights(beta))  # at zero, the plain lasso
    beta = pb.minimize(loss, tangent, x0=beta, tol=1e-12).x
    fits.append(beta)
    print(f"objective {loss(beta) + scad(beta):.4f}, error {np.linalg.norm(beta - truth):.4f}")

# SCAD finds the least-squares fit of one who knew the support.
oracle = np.zeros(300)
oracle[:6] = np.linalg.lstsq(X[:, :6], y, rcond=None)[0]
np.testing.assert_allclose(beta, oracle, atol=1e-8)

plt.figure(figsize=(7, 3.5), layout="constrained")
plt.bar(np.arange(6) - 0.2, (fits[0] - truth)[:6] * np.sign(truth[:6]), 0.4, label="lasso")
plt.bar(np.arange(6) + 0.2, (fits[-1] - truth)[:6] * np.sign(truth[:6]), 0.4, label="SCAD")
plt.gca().set(xlabel="coefficient", ylabel="error in magnitude", title="Shrinkage of the signal")
plt.legend()
plt.show()
