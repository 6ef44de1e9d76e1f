import cvxpy as cp
import numpy as np
from scipy.linalg import polar

import proxbase as pb
from case import Case, indicator
from decompositions import (
    leading,
    lowered,
    map_eigenvalues,
    map_singular_values,
    symmetric_part,
    with_eigenvalues,
    with_singular_values,
)
from isotonic import pool_violators
from oracles import NORM, PROXIMABLE, SMOOTH

WIDE, TALL, SQUARE, LARGE = (4, 6), (7, 3), (5, 5), (48, 48)
COVARIANCE = with_eigenvalues(np.random.default_rng(0), 5, [0.2, 0.5, 1, 1.5, 2])
SLOPES = np.array([1.5, 1, 0.25])
# What the laws allow to a partial decomposition, in double and in single precision.
PARTIAL = {"tolerance": 1e-11, "single_tolerance": 1e-4}


def singular_values(x):
    return np.linalg.svd(x, compute_uv=False)


def nuclear_norm(x):
    return singular_values(x).sum()


def rank(x):
    return np.linalg.matrix_rank(x, tol=1e-9)


def of_eigenvalues(value):
    return lambda x: value(np.linalg.eigvalsh(x)) if np.allclose(x, x.T) else np.inf


def trace_psd(lam):
    return of_eigenvalues(lambda w: lam * w.sum() + indicator(w[0] > -1e-9))


def psd_of_rank(r):
    return lambda x: trace_psd(0)(x) + indicator(rank(x) <= r)


def log_det_loss(x):
    barrier = of_eigenvalues(lambda w: -np.log(w).sum() if w[0] > 0 else np.inf)
    return 0.8 * (np.vdot(COVARIANCE, x) + barrier(x))


def definite(rng, shape):
    return with_eigenvalues(rng, shape[0], rng.uniform(1, 4, shape[0]))


def signal_and_noise(rng, shape):
    return with_singular_values(rng, shape, [30, 20, 12]) + 1e-3 * rng.standard_normal(shape)


def signed_signal_and_noise(rng, shape):
    return with_eigenvalues(rng, shape[0], [30, 20, 12, -6]) + 1e-3 * rng.standard_normal(shape)


def slope_prox(values, gamma):
    """For descending values: the nearest descending, nonnegative vector to values − γ SLOPES."""
    return np.maximum(-pool_violators(gamma * SLOPES - values), 0)


def psd(z):
    return [z == z.T, z >> 0]


def ky_fan_model(z):
    """The sum of the k largest singular values is the least ‖z − w‖_* + k ‖w‖₂."""
    w = cp.Variable(z.shape)
    return 1.5 * (cp.normNuc(z - w) + 2 * cp.sigma_max(w)), []


CASES = [
    *(
        Case(
            f"NuclearNorm-{name}",
            lambda s: pb.NuclearNorm(1.3 * s),
            shape,
            value=lambda x: 1.3 * nuclear_norm(x),
            model=lambda z: (1.3 * cp.normNuc(z), []),
            prox=lambda x, gamma: map_singular_values(x, lowered(1.3 * gamma)),
            oracles=NORM,
        )
        for name, shape in {"wide": WIDE, "tall": TALL, "square": SQUARE}.items()
    ),
    Case(
        "NuclearNorm-partial",
        lambda s: pb.NuclearNorm(1.3 * s, partial=True),
        (56, 48),
        value=lambda x: 1.3 * nuclear_norm(x),
        prox=lambda x, gamma: map_singular_values(x, lowered(1.3 * gamma)),
        sample=signal_and_noise,
        oracles=NORM,
        **PARTIAL,
    ),
    Case(
        "IndBallRank",
        lambda s: pb.IndBallRank(2),
        WIDE,
        value=lambda x: indicator(rank(x) <= 2),
        prox=lambda x, gamma: map_singular_values(x, leading(2)),
        oracles=NORM,
    ),
    Case(
        "TracePSD",
        lambda s: pb.TracePSD(0.4 * s),
        SQUARE,
        value=trace_psd(0.4),
        model=lambda z: (0.4 * cp.trace(z), psd(z)),
        prox=lambda x, gamma: map_eigenvalues(x, lowered(0.4 * gamma)),
    ),
    Case(
        "TracePSD-partial",
        lambda s: pb.TracePSD(1.3 * s, partial=True),
        LARGE,
        value=trace_psd(1.3),
        prox=lambda x, gamma: map_eigenvalues(x, lowered(1.3 * gamma)),
        sample=signed_signal_and_noise,
        **PARTIAL,
    ),
    Case("IndPSD", lambda s: pb.IndPSD(), SQUARE, value=trace_psd(0), model=lambda z: (0, psd(z))),
    Case(
        "IndPSD-large",
        lambda s: pb.IndPSD(),
        LARGE,
        value=trace_psd(0),
        prox=lambda x, gamma: map_eigenvalues(x, lowered(0)),
        sample=lambda rng, shape: symmetric_part(rng.standard_normal(shape)) + 5 * np.eye(*shape),
    ),
    Case(
        "IndPSD-rank",
        lambda s: pb.IndPSD(rank=2),
        SQUARE,
        value=psd_of_rank(2),
        prox=lambda x, gamma: map_eigenvalues(x, leading(2)),
    ),
    Case(
        "Spectral-NormL1",
        lambda s: pb.Spectral(pb.NormL1(0.6 * s)),
        SQUARE,
        value=of_eigenvalues(lambda w: 0.6 * abs(w).sum()),
        model=lambda z: (0.6 * cp.normNuc(z), [z == z.T]),
    ),
    Case(
        "Spectral-IndSimplex",
        lambda s: pb.Spectral(pb.IndSimplex(3 * s)),
        SQUARE,
        value=lambda x: trace_psd(0)(x) + indicator(abs(np.trace(x) - 3) < 1e-9),
        model=lambda z: (0, [*psd(z), cp.trace(z) == 3]),
    ),
    Case(
        "SingularValue-NormLinf",
        lambda s: pb.SingularValue(pb.NormLinf(1.5 * s)),
        WIDE,
        value=lambda x: 1.5 * singular_values(x)[0],
        model=lambda z: (1.5 * cp.sigma_max(z), []),
        oracles=NORM,
    ),
    Case(
        "SingularValue-IndBallL1",
        lambda s: pb.SingularValue(pb.IndBallL1(4 * s)),
        TALL,
        value=lambda x: indicator(nuclear_norm(x) <= 4 + 1e-9),
        model=lambda z: (0, [cp.normNuc(z) <= 4]),
        oracles=NORM,
    ),
    Case(
        "SingularValue-SLOPE",
        lambda s: pb.SingularValue(pb.SLOPE(s * SLOPES)),
        TALL,
        value=lambda x: SLOPES @ singular_values(x),
        prox=lambda x, gamma: map_singular_values(x, lambda v: slope_prox(v, gamma)),
        oracles=NORM,
    ),
    Case(
        "SingularValue-SumLargest",
        lambda s: pb.SingularValue(pb.SumLargest(2, 1.5 * s)),
        TALL,
        value=lambda x: 1.5 * singular_values(x)[:2].sum(),
        model=ky_fan_model,
        oracles=NORM,
    ),
    Case(
        "SingularValue-NormL0",
        lambda s: pb.SingularValue(pb.NormL0(2 * s * s)),
        WIDE,
        value=lambda x: 2 * rank(x),
        prox=lambda x, gamma: map_singular_values(x, lambda v: v * (v * v > 4 * gamma)),
        oracles=NORM,
    ),
    Case(
        "LogDetLoss",
        lambda s: pb.LogDetLoss(COVARIANCE / s, 0.8 * s * s),
        SQUARE,
        value=log_det_loss,
        model=lambda z: (0.8 * (cp.trace(COVARIANCE @ z) - cp.log_det(z)), [z == z.T]),
        sample=definite,
        oracles=PROXIMABLE | SMOOTH,
    ),
    Case(
        "IndStiefel",
        lambda s: pb.IndStiefel(),
        (5, 3),
        value=lambda x: indicator(np.allclose(x.T @ x, np.eye(3))),
        prox=lambda x, gamma: polar(x)[0],
        scales=False,
        oracles=NORM,
    ),
]
