"""Long vectors of the kinds that send searches, sorts and sweeps down their rarer paths."""

import numpy as np

SIGNALS = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "sorted": lambda rng, n: np.sort(rng.standard_normal(n)),
    "reversed": lambda rng, n: -np.sort(rng.standard_normal(n)),
    "constant": lambda rng, n: np.full(n, 0.1),
    "tied": lambda rng, n: rng.integers(-2, 3, n).astype(float),
    "heavy-tailed": lambda rng, n: rng.standard_cauchy(n),
    "offset": lambda rng, n: 1000 + rng.standard_normal(n),
    "sparse": lambda rng, n: rng.standard_normal(n) * (rng.random(n) < 0.01),
    "steps": lambda rng, n: (
        3 * rng.standard_normal(n)[np.arange(n) // 300] + rng.standard_normal(n)
    ),
    "ramp": lambda rng, n: np.linspace(0, 1, n) ** 2,
    "walk": lambda rng, n: np.cumsum(rng.standard_normal(n)) / 10,
    "wave": lambda rng, n: np.sin(np.arange(n) / 40),
    "geometric": lambda rng, n: rng.permutation(np.geomspace(1e-12, 1e3, n)),
    "clustered": lambda rng, n: np.r_[1e3, 1 + 1e-11 * rng.standard_normal(n - 1)],
}


def draw(kind, n, dtype=np.float64):
    return SIGNALS[kind](np.random.default_rng(n), n).astype(dtype)
