"""Sparse PCA on the Fantope, by ADMM: maximize ⟨S, P⟩ − lam ‖P‖₁ over 0 ⪯ P ⪯ I with tr P = k.

The handwritten digits are those of Alpaydin and Kaynak (1998).
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import proxbase as pb

S, k, lam, gamma = np.cov(load_digits().data.T), 2, 10.0, 0.003
fantope = pb.Spectral(pb.Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, k)))
variance, penalty = pb.Tilt(fantope, -S), pb.NormL1(lam)

P, dual = np.zeros_like(S), np.zeros_like(S)
for _ in range(1500):
    target = variance.prox(P - dual, gamma) + dual
    penalty.prox(target, gamma, out=P)
    dual = target - P

# Any U with entries in [−lam, lam] bounds the optimum by the k largest eigenvalues of S − U.
feasible = fantope.prox(P)
objective = np.vdot(S, feasible) - penalty(feasible)
bound = np.linalg.eigvalsh(S - dual / gamma)[-k:].sum()
pixels = np.count_nonzero(np.diag(P) > 1e-6)
print(f"objective {objective:.4f} of at most {bound:.4f}, on {pixels} of 64 pixels")
assert abs(bound - objective) < 1e-4 * bound
assert pixels < 32

figure, panels = plt.subplots(1, 2 * k, figsize=(7, 2.1), layout="constrained")
components = [
    (f"{name} {j}", np.linalg.eigh(matrix)[1][:, -j])
    for name, matrix in (("PCA", S), ("sparse PCA", P))
    for j in range(1, k + 1)
]
for panel, (title, vector) in zip(panels, components, strict=True):
    panel.imshow(vector.reshape(8, 8), cmap="RdBu_r", vmin=-0.6, vmax=0.6)
    panel.set(title=title, xticks=[], yticks=[])
plt.show()
