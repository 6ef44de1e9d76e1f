import numpy as np
import scipy.sparse as sp

import proxbase as pb
from case import Case, indicator
from oracles import PAIRS, PROXIMABLE, QUADRATIC, REGRESSION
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


def least_squares(name, X, responses=(), hold=np.array, intercept=False, weighted=False):
    y = rng.standard_normal((len(X), *responses))
    weights, offset = (WEIGHTS, OFFSET) if weighted else (np.ones(len(X)), 0)
    A = np.sqrt(weights)[:, None] * (with_ones(X) if intercept else X)
    b = (np.sqrt(weights) * (y.T - offset)).T

    def build(s):
        options = {"weights": weights, "offset": s * offset} if weighted else {}
        return pb.LeastSquaresLoss(s * y, hold(X), intercept=intercept, **options)

    def prox(x, gamma):
        return np.linalg.solve(gamma * A.T @ A + np.eye(A.shape[1]), gamma * A.T @ b + x)

    return Case(
        f"LeastSquaresLoss{name}",
        build,
        (A.shape[1], *responses),
        value=lambda x: np.sum((b - A @ x) ** 2) / 2,
        prox=prox,
        oracles=PROXIMABLE | REGRESSION | PAIRS,
    )


def quadratic(name, A, hold=np.array, linear=True):
    b, c = (rng.standard_normal(P), 1.5) if linear else (np.zeros(P), 0)
    return Case(
        f"QuadraticFunction{name}",
        lambda s: pb.QuadraticFunction(hold(A), *((s * b, s * s * c) if linear else ())),
        (P,),
        value=lambda x: x @ A @ x / 2 + b @ x + c,
        prox=lambda x, gamma: np.linalg.solve(gamma * A + np.eye(P), x - gamma * b),
        oracles=PROXIMABLE | QUADRATIC,
    )


def kron(name, C):
    A, B = TALL.T @ TALL, WIDE @ WIDE.T
    return Case(
        f"KronQuadratic{name}",
        lambda s: pb.KronQuadratic(A, B, C),
        (P, 4),
        value=lambda x: (
            x.ravel() @ np.kron(A, B) @ x.ravel() / 2 + np.sum((0 if C is None else C) * x)
        ),
        oracles=QUADRATIC,
    )


def affine(name, A, hold=np.array, solution=OFFSET[:P], **options):
    b = A @ solution
    return Case(
        f"IndAffine{name}",
        lambda s: pb.IndAffine(hold(A), s * b, **options),
        (P,),
        value=lambda x: indicator(np.allclose(A @ x, b, rtol=0, atol=1e-9)),
        prox=lambda x, gamma: x - np.linalg.lstsq(A, A @ x - b, rcond=1e-12)[0],
    )


def glm(name, loss, build, options=False):
    _, definition, draw = LOSSES[loss]
    y = draw(rng, N)
    if not options:
        return Case(
            name,
            lambda s: build(y, TALL),
            (P,),
            lambda x: definition(TALL @ x, y).sum(),
            oracles=REGRESSION,
        )
    return Case(
        name + "-options",
        lambda s: build(y, np.asfortranarray(TALL), weights=WEIGHTS, offset=OFFSET, intercept=True),
        (P + 1,),
        lambda x: WEIGHTS @ definition(with_ones(TALL) @ x + OFFSET, y),
        oracles=REGRESSION,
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
    least_squares("-very-tall", np.vstack([TALL, HOLLOW]), (2,), intercept=True),
    quadratic("", TALL.T @ TALL),
    quadratic("-singular", WIDE.T @ WIDE),
    quadratic("-sparse", HOLLOW[:6].T @ HOLLOW[:6], hold=sp.csr_array, linear=False),
    kron("", None),
    kron("-linear", TALL[:P, :4]),
    kron("-row", OFFSET[:4]),
    affine("", WIDE),
    affine("-subspace", WIDE, solution=np.zeros(P)),
    affine("-dependent", np.vstack([WIDE, WIDE[0] - WIDE[2], np.zeros(P)])),
    affine("-sparse", HOLLOW[:5], hold=sp.csr_array),
    affine("-sparse-dependent", HOLLOW[[0, 1, 2, 1]], hold=sp.csc_array),
    affine("-frame", 2 * np.linalg.qr(WIDE.T)[0].T, mu=4),
    least_squares("-weighted", TALL, (2,), intercept=True, weighted=True),
    least_squares("-csr-wide", HOLLOW[:5], hold=sp.csr_array),
    *[glm(f"GLMLoss-{loss}", loss, general(loss), options=True) for loss in LOSSES],
    *[
        glm(f"{loss}Loss", loss, NAMED[loss], options)
        for loss in NAMED
        for options in (False, True)
    ],
]
