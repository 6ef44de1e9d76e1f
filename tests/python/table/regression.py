import numpy as np
import scipy.sparse as sp

import proxbase as pb
from case import Case
from coupled_losses import cross_entropy, partial_likelihood
from oracles import PROXIMABLE, REGRESSION
from scalar_losses import LOSSES
from table.smooth import HOLLOW, TALL, WEIGHTS, N, P, with_ones

rng = np.random.default_rng(15)
LABELS = rng.permutation(N) % 3
TIME, EVENT = rng.integers(0, 8, N), 1 * (rng.random(N) < 0.7)
Y, OFFSETS = rng.standard_normal((2, N, 3))
COUNTS = rng.poisson(2, (N, 3))
ORDER = rng.permutation(3 * P)


def row(name, build, shape, value, oracles=REGRESSION, **options):
    return Case(name, build, shape, value, oracles=oracles, **options)


def cox(ties, hold):
    return row(
        f"CoxLoss-{ties}",
        lambda s: pb.CoxLoss(TIME, EVENT, hold(HOLLOW), ties=ties),
        (P,),
        lambda x: partial_likelihood(HOLLOW @ x, TIME, EVENT, ties),
    )


def placed(z, S):
    x = np.zeros((P, 3))
    x.flat[S] = z
    return x


def least_squares_prox(z, gamma):
    x = np.linalg.solve(gamma * TALL.T @ TALL + np.eye(P), gamma * TALL.T @ Y + placed(z, ORDER))
    return x.flat[ORDER]


CASES = [
    row(
        "MultinomialLoss",
        lambda s: pb.MultinomialLoss(LABELS, TALL),
        (P, 3),
        lambda x: cross_entropy(TALL @ x, LABELS),
    ),
    row(
        "MultinomialLoss-options",
        lambda s: pb.MultinomialLoss(LABELS, sp.csc_array(HOLLOW), weights=WEIGHTS, intercept=True),
        (P + 1, 3),
        lambda x: cross_entropy(with_ones(HOLLOW) @ x, LABELS, WEIGHTS),
    ),
    cox("efron", np.array),
    cox("breslow", sp.csr_array),
    row(
        "SqrtLeastSquaresLoss",
        lambda s: pb.SqrtLeastSquaresLoss(Y[:, 0], TALL, intercept=True),
        (P + 1,),
        lambda x: np.linalg.norm(Y[:, 0] - with_ones(TALL) @ x),
    ),
    row(
        "PoissonLoss-responses",
        lambda s: pb.PoissonLoss(COUNTS, TALL, weights=WEIGHTS, offset=OFFSETS, intercept=True),
        (P + 1, 3),
        lambda x: np.sum(WEIGHTS @ LOSSES["Poisson"][1](with_ones(TALL) @ x + OFFSETS, COUNTS)),
    ),
    row(
        "HuberLoss-responses",
        lambda s: pb.HuberLoss(Y, TALL, 0.7, weights=WEIGHTS, offset=OFFSETS[:, 0]),
        (P, 3),
        lambda x: np.sum(WEIGHTS @ LOSSES["Huber"][1](TALL @ x + OFFSETS[:, :1], Y)),
    ),
    row(
        "Embedded",
        lambda s: pb.Embedded(pb.MultinomialLoss(LABELS, TALL), ORDER[:14]),
        (14,),
        lambda z: cross_entropy(TALL @ placed(z, ORDER[:14]), LABELS),
    ),
    row(
        "Embedded-all",
        lambda s: pb.Embedded(pb.LeastSquaresLoss(s * Y, TALL), ORDER),
        (3 * P,),
        lambda z: np.sum((TALL @ placed(z, ORDER) - Y) ** 2) / 2,
        REGRESSION | PROXIMABLE,
        prox=least_squares_prox,
    ),
]
