"""Matrix completion by soft-impute, computing only the singular vectors that survive."""

import time

import numpy as np
from numpy.typing import NDArray

import proxbase as pb

rng = np.random.default_rng(0)
truth = rng.standard_normal((400, 5)) @ rng.standard_normal((5, 300))
observed = rng.random(truth.shape) < 0.4


def complete(partial: bool) -> NDArray[np.float64]:
    estimate, start = np.zeros_like(truth), time.perf_counter()
    for lam in (60, 20, 6, 2):  # a falling level keeps the rank low all the way
        penalty = pb.NuclearNorm(lam, partial=partial)
        for _ in range(15):
            penalty.prox(np.where(observed, truth, estimate), out=estimate)
    print(f"partial={partial}: {time.perf_counter() - start:.2f} s")
    return estimate


estimate = complete(partial=True)
np.testing.assert_allclose(estimate, complete(partial=False), atol=1e-8)

error = np.linalg.norm((estimate - truth)[~observed]) / np.linalg.norm(truth[~observed])
rank = np.linalg.matrix_rank(estimate)
print(f"rank {rank}, relative error {error:.3f} on the hidden entries")
assert rank == 5
assert error < 0.03
