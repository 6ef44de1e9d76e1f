"""The joint graphical lasso: a sparse graph for each cultivar, with shared edges.

The wine data are those of Forina and others, from the UCI repository.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine

import proxbase as pb

data = load_wine()
correlations = [np.corrcoef(data.data[data.target == k].T) for k in range(3)]

# Both act on a stack of shape (3, 13, 13): the loss on its matrices, the penalty across them.
loss = pb.SliceSum([pb.LogDetLoss(S) for S in correlations], axis=0)
edge = pb.SparseGroupNormL2(0.05, 0.2, groups=3)
penalty = pb.FiberSum(edge, diagonal=None, axis=0)

precisions = pb.minimize(loss, penalty, tol=1e-12).x

edges = np.triu(precisions, 1) != 0
print(f"edges: {edges.sum(axis=(1, 2))} of 78, and {edges.all(axis=0).sum()} in all three graphs")
assert 0 < edges.sum() < 3 * 78
assert np.linalg.norm(pb.gradient_mapping(loss, penalty, precisions, 1.0)) < 1e-8

figure, panels = plt.subplots(1, 3, figsize=(7, 2.5), layout="constrained")
for k, (panel, precision) in enumerate(zip(panels, precisions, strict=True)):
    scales = np.sqrt(np.diag(precision))
    partial = np.eye(13) - precision / np.outer(scales, scales)
    image = panel.imshow(partial, cmap="RdBu_r", vmin=-0.5, vmax=0.5)
    panel.set(title=f"cultivar {k + 1}", xticks=[], yticks=[])
figure.colorbar(image, ax=panels, label="partial correlation", shrink=0.8)
plt.show()
