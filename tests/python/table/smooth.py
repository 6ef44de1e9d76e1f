import numpy as np
import scipy.sparse as sp

import proxbase as pb
from case import Case
from scalar_losses import LOSSES

rng = np.random.default_rng(5)
N, P = 23, 11
TALL = 0.2 * rng.standard_normal((N, P))
WIDE = 0.2 * rng.standard_normal((4, P))
HOLLOW = TALL * (rng.random((N, P)) < 0.4)
WEIGHTS = rng.uniform(0.2, 2, N) * (rng.random(N) > 0.2)
OFFSET = 0.5 * rng.standard_normal(N)


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def least_squares(name, X, responses=(), hold=np.array, intercept=False):
    y = rng.standard_normal((len(X), *responses))
    A = with_ones(X) if intercept else X

    def prox(x, gamma):
        return np.linalg.solve(gamma * A.T @ A + np.eye(A.shape[1]), gamma * A.T @ y + x)

    return Case(
        f"LeastSquaresLoss{name}",
        lambda s: pb.LeastSquaresLoss(s * y, hold(X), intercept=intercept),
        (A.shape[1], *responses),
        value=lambda x: np.sum((y - A @ x) ** 2) / 2,
    )


def glm(name, loss, build, options=False):
    _, definition, draw = LOSSES[loss]
    y = draw(rng, N)
    if not options:
        return Case(name, lambda s: build(y, TALL), (P,), lambda x: definition(TALL @ x, y).sum())
    return Case(
        name + "-options",
        lambda s: build(y, np.asfortranarray(TALL), weights=WEIGHTS, offset=OFFSET, intercept=True),
        (P + 1,),
        lambda x: WEIGHTS @ definition(with_ones(TALL) @ x + OFFSET, y),
    )


def general(loss):
    return lambda y, X, **options: pb.GLMLoss(LOSSES[loss][0], y, X, **options)


NAMED = {
    "Logistic": pb.LogisticLoss,
    "Poisson": pb.PoissonLoss,
    "Huber": lambda y, X, **options: pb.HuberLoss(y, X, 0.7, **options),
}

CASES = [
    least_squares("", TALL),
    least_squares("-wide", WIDE, hold=np.asfortranarray),
    least_squares("-intercept", TALL, intercept=True),
    least_squares("-responses", TALL, (3,)),
    least_squares("-responses-wide-intercept", WIDE, (3,), intercept=True),
    least_squares("-csr", HOLLOW, hold=sp.csr_array),
    least_squares("-csc-responses", HOLLOW, (2,), hold=sp.csc_array),
    *[glm(f"GLMLoss-{loss}", loss, general(loss), options=True) for loss in LOSSES],
    *[
        glm(f"{loss}Loss", loss, NAMED[loss], options)
        for loss in NAMED
        for options in (False, True)
    ],
]
