"""The scalar losses by their definitions, in NumPy."""

import numpy as np
from scipy.special import huber

import proxbase as pb
from proxbase import losses


def check(u, tau):
    return np.maximum(tau * u, (tau - 1) * u)


def smooth_check(eta, y, tau=0.3, h=0.8):
    u = y - eta
    above, below = tau * u - h * tau**2 / 2, (tau - 1) * u - h * (1 - tau) ** 2 / 2
    return np.select([u >= h * tau, u <= -h * (1 - tau)], [above, below], u**2 / (2 * h))


def convolved_check(kernel, tau=0.3, h=0.8):
    """Gauss's rule on either side of the kink, which is exact for these polynomials."""
    nodes, weights = np.polynomial.legendre.leggauss(4)

    def loss(eta, y):
        u = np.asarray(y - eta)[..., None]
        kink, total = np.clip(u / h, -1, 1), 0
        for low, high in ((-1, kink), (kink, 1)):
            t = (low + high) / 2 + (high - low) / 2 * nodes
            total += ((high - low) / 2 * weights * check(u - h * t, tau) * kernel(t)).sum(axis=-1)
        return total

    return loss


def real_labels(rng, n):
    return rng.standard_normal(n)


# For each name: the loss, its definition, and a way to draw labels for it.
LOSSES = {
    "Squared": (losses.Squared(), lambda eta, y: (eta - y) ** 2 / 2, real_labels),
    "Logistic": (
        losses.Logistic(),
        lambda eta, y: np.logaddexp(0, eta) - y * eta,
        lambda rng, n: rng.choice([0, 1, 0.25], n),
    ),
    "Poisson": (
        losses.Poisson(),
        lambda eta, y: np.exp(eta) - y * eta,
        lambda rng, n: rng.poisson(1.5, n).astype(float),
    ),
    "Gamma": (
        losses.Gamma(),
        lambda eta, y: y / np.exp(eta) + eta,
        lambda rng, n: rng.uniform(0.5, 2, n),
    ),
    "Tweedie": (
        losses.Tweedie(1.3),
        lambda eta, y: y * np.exp(eta) ** -0.3 / 0.3 + np.exp(eta) ** 0.7 / 0.7,
        lambda rng, n: rng.poisson(1.5, n) * rng.uniform(0.5, 2, n),
    ),
    "Huber": (losses.Huber(0.7), lambda eta, y: huber(0.7, eta - y), real_labels),
    "SquaredHinge": (
        losses.SquaredHinge(),
        lambda eta, y: np.maximum(1 - y * eta, 0) ** 2,
        lambda rng, n: rng.choice([-1.0, 1.0], n),
    ),
    "SmoothCheck": (losses.SmoothCheck(0.3, 0.8), smooth_check, real_labels),
    "ConvolutionCheck": (
        losses.ConvolutionCheck(0.3, 0.8),
        convolved_check(lambda t: 0.75 * (1 - t**2)),
        real_labels,
    ),
    "ConvolutionCheck-uniform": (
        losses.ConvolutionCheck(0.3, 0.8, kernel="uniform"),
        convolved_check(lambda t: 0.5),
        real_labels,
    ),
    "Smoothed": (losses.Smoothed(pb.CheckLoss(0.7), 0.8), smooth_check, real_labels),
    "Smoothed-ridge": (
        losses.Smoothed(pb.SqrNormL2(3.0), 0.5),
        lambda eta, y: 0.6 * (eta - y) ** 2,
        real_labels,
    ),
}
