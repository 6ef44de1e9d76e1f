"""Four sparsity penalties and their proxes: only the lasso shrinks the large entries."""

import matplotlib.pyplot as plt
import numpy as np

import proxbase as pb

t = np.linspace(-5, 5, 1001)
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3), layout="constrained")
for f in (pb.NormL1(1), pb.SCAD(1), pb.MCP(1), pb.NormL0(1)):
    left.plot(t, [f([v]) for v in t], label=type(f).__name__)
    right.plot(t, f.prox(t))
    assert f.prox([0.5, 5]).tolist() == [0, 4 if f.is_convex else 5]
left.set(xlabel="t", title="f(t)")
right.set(xlabel="t", title="prox(t), γ = 1")
left.legend()
plt.show()
