from dataclasses import replace

import cvxpy as cp
import numpy as np
import scipy.sparse

import proxbase as pb
from case import Case, indicator
from oracles import (
    COMPLEX,
    EVEN,
    FOLDED,
    GROUPED,
    ITERATION,
    METRIC,
    NORM,
    PAIRS,
    PROXIMABLE,
    QUADRATIC,
    SEPARABLE,
    SMOOTH,
    SMOOTH_SEPARABLE,
    STEPS,
)
from table.separable import CENTER, FULL, LABELS, ROW, SHAPE, mcp, row, scad

rng = np.random.default_rng(6)
NORMAL = rng.standard_normal(SHAPE)
FRAME = 2 * np.linalg.qr(rng.standard_normal((7, 4)))[0].T
X, Y = rng.standard_normal((9, 7)), rng.standard_normal(9)
EQUATIONS = np.array([[1.0] * 7, [1, -1, 0, 0, 2, 0, 0], [2, 0, 1, 1, 3, 1, 1]])
GROUPS = [[0, 8, 3], [20, 21, 34, 5]]
UNGROUPED = np.delete(np.arange(35), np.concatenate(GROUPS))
LEVELS = np.array([2.5, 2, 1, 1, 0.25])
STRETCH = np.sign(NORMAL) + NORMAL / 4


def program(name, build, objective=lambda z: 0, constraints=lambda z: [], shape=SHAPE, **options):
    """A row that cvxpy both evaluates and solves."""

    def value(x):
        point, slack = cp.Constant(x), max(1e-11, 10 * options.get("tolerance", 0))
        inside = all(np.max(c.violation()) <= slack for c in constraints(point))
        return cp.Constant(0).__add__(objective(point)).value + indicator(inside)

    return Case(
        name, build, shape, value=value, model=lambda z: (objective(z), constraints(z)), **options
    )


def l1(z):
    return cp.sum(cp.abs(z))


def l2(z):
    return cp.norm(cp.vec(z, order="C"), 2)


def dot(a, z):
    return cp.sum(cp.multiply(np.broadcast_to(a, z.shape), z))


def flat(z, indices):
    return cp.vec(z, order="C")[indices]


def huber(x, delta):
    return np.where(abs(x) <= delta, x**2 / 2, delta * (abs(x) - delta / 2))


def within(x, lower, upper):
    return indicator((x >= lower - 1e-15) & (x <= upper + 1e-15))


def capped(s, k, C=pb.IndHyperplane):
    return pb.Constrained(pb.IndBox(0, s), C(1, k * s))


def conjugate(name, build, terms, **options):
    return row(f"Conjugate-{name}", lambda s: pb.Conjugate(build(s)), terms, **options)


WRAPPERS = [
    row(
        "Scaled",
        lambda s: 2.5 * pb.NormL1(0.3 * s, ROW),
        lambda x: 0.75 * ROW * abs(x),
        oracles=EVEN,
    ),
    row(
        "Scaled-MCP",
        lambda s: pb.MCP(0.8 * s) * 1.7,
        lambda x: 1.7 * mcp(abs(x), 0.8, 3),
        oracles=FOLDED,
    ),
    row(
        "Scaled-smooth",
        lambda s: 3 * pb.SqrNormL2(0.5, s * CENTER),
        lambda x: 0.75 * (x - CENTER) ** 2,
        oracles=SMOOTH_SEPARABLE | PAIRS,
    ),
    row(
        "Tilt",
        lambda s: pb.Tilt(pb.NormL1(s), s * CENTER),
        lambda x: abs(x) + CENTER * x,
        oracles=SEPARABLE | PAIRS,
    ),
    row(
        "Translate",
        lambda s: pb.Translate(pb.CheckLoss(0.7, s), s * CENTER),
        lambda x: np.maximum(0.7 * (x - CENTER), 0.3 * (CENTER - x)),
    ),
    row(
        "Translate-box",
        lambda s: pb.Translate(pb.IndNonnegative(), s * ROW),
        lambda x: indicator(x >= ROW),
    ),
    row(
        "Regularize",
        lambda s: pb.Regularize(pb.SCAD(0.6 * s), 0.2, s * ROW),
        lambda x: scad(abs(x), 0.6, 3.7) + 0.1 * (x - ROW) ** 2,
        oracles=SEPARABLE | PAIRS,
    ),
    row(
        "MoreauEnvelope",
        lambda s: pb.MoreauEnvelope(pb.NormL1(1.2 * s), 1),
        lambda x: huber(x, 1.2),
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    row(
        "three-wrappers",
        lambda s: pb.Translate(
            pb.Tilt(pb.Regularize(2 * pb.NormL1(0.4 * s), 0.5), 0.3 * s), s * CENTER
        ),
        lambda x: 0.8 * abs(x - CENTER) + 0.25 * (x - CENTER) ** 2 + 0.3 * (x - CENTER),
        oracles=SEPARABLE | PAIRS,
    ),
    row(
        "PlusConstant",
        lambda s: pb.PlusConstant(pb.SqrNormL2(2, s * CENTER), 3 * s * s),
        lambda x: (x - CENTER) ** 2 + 3 * (np.arange(35).reshape(SHAPE) == 0),
        oracles=SMOOTH_SEPARABLE | PAIRS,
    ),
    program(
        "Tilt-ball",
        lambda s: pb.Tilt(pb.IndBallL2(s), s * ROW, 2),
        lambda z: dot(ROW, z) + 2,
        lambda z: [l2(z) <= 1],
        oracles=PROXIMABLE | PAIRS,
    ),
    program(
        "Translate-simplex",
        lambda s: pb.Translate(pb.IndSimplex(2 * s), s * CENTER),
        constraints=lambda z: [z >= CENTER, cp.sum(z - CENTER) == 2],
        oracles=METRIC,
    ),
    program(
        "Regularize-groups",
        lambda s: pb.Regularize(0.5 * pb.GroupNormL2(s, GROUPS, 3), 0.4, s * CENTER),
        lambda z: 1.5 * sum(cp.norm(flat(z, g)) for g in GROUPS) + 0.2 * cp.sum_squares(z - CENTER),
        oracles=GROUPED - COMPLEX - {"group_steps"} | PAIRS,
    ),
    Case(
        "MoreauEnvelope-ball",
        lambda s: pb.MoreauEnvelope(pb.IndBallL2(3 * s), 0.5),
        SHAPE,
        value=lambda x: max(np.linalg.norm(x) - 3, 0) ** 2,
        model=lambda z: (cp.pos(l2(z) - 3) ** 2, []),
        oracles=NORM | SMOOTH,
    ),
    program(
        "Precompose-frame",
        lambda s: pb.Precompose(pb.NormL1(0.5 * s), FRAME, 4),
        lambda z: 0.5 * l1(FRAME @ z),
        shape=(7,),
        oracles=PROXIMABLE | PAIRS,
    ),
    program(
        "Precompose-set",
        lambda s: pb.Precompose(pb.IndBox(0, s), FRAME, mu=4),
        constraints=lambda z: [FRAME @ z >= 0, FRAME @ z <= 1],
        shape=(7,),
    ),
    program(
        "PrecomposeDiagonal",
        lambda s: pb.PrecomposeDiagonal(pb.NormL1(0.5 * s), STRETCH, CENTER * s),
        lambda z: 0.5 * l1(cp.multiply(STRETCH, z) + CENTER),
        oracles=SEPARABLE,
    ),
    program(
        "PrecomposeDiagonal-number",
        lambda s: pb.PrecomposeDiagonal(pb.IndBallL2(3 * s), -2, 0.5 * s),
        constraints=lambda z: [l2(0.5 - 2 * z) <= 3],
    ),
    Case(
        "Precompose-smooth",
        lambda s: pb.Precompose(pb.MoreauEnvelope(pb.NormL1(), 1), scipy.sparse.csr_array(X)),
        (7,),
        value=lambda x: huber(X @ x, 1).sum(),
        oracles=QUADRATIC | {"predictor"} | PAIRS,
    ),
    Case(
        "Sum",
        lambda s: pb.SqrNormL2(2) + pb.LeastSquaresLoss(Y, X) + pb.LinearFunction(ROW),
        (7,),
        value=lambda x: x @ x + np.sum((X @ x - Y) ** 2) / 2 + ROW @ x,
        oracles=QUADRATIC,
    ),
]

CONJUGATES = [
    conjugate(
        "NormL1",
        lambda s: pb.NormL1(1.5 * s, FULL),
        lambda x: within(x, -1.5 * FULL, 1.5 * FULL),
        oracles=EVEN,
    ),
    conjugate("Scaled", lambda s: 4 * pb.NormL1Nonneg(0.25 * s), lambda x: within(x, -np.inf, 1)),
    conjugate(
        "IndBox", lambda s: pb.IndBox(-s * ROW, 2 * s), lambda x: np.maximum(-ROW * x, 2 * x)
    ),
    conjugate("IndNonnegative", lambda s: pb.IndNonnegative(), lambda x: indicator(x <= 0)),
    conjugate(
        "SqrNormL2",
        lambda s: pb.SqrNormL2(2, s * CENTER),
        lambda x: x**2 / 4 + CENTER * x,
        oracles=SMOOTH_SEPARABLE | PAIRS,
    ),
    conjugate(
        "LinearFunction", lambda s: pb.LinearFunction(s * CENTER), lambda x: indicator(x == CENTER)
    ),
    conjugate(
        "ElasticNet",
        lambda s: pb.ElasticNet(s, 2),
        lambda x: np.maximum(abs(x) - 1, 0) ** 2 / 4,
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    conjugate(
        "CheckLoss",
        lambda s: pb.CheckLoss(0.3, s * ROW),
        lambda x: within(x, -0.7 * ROW, 0.3 * ROW),
    ),
    conjugate(
        "HingeLoss",
        lambda s: pb.HingeLoss(LABELS, ROW),
        lambda x: x * LABELS + within(x * LABELS, -ROW, 0),
        scales=False,
    ),
    conjugate(
        "EpsInsensitiveLoss",
        lambda s: pb.EpsInsensitiveLoss(0.5 * s, s),
        lambda x: 0.5 * abs(x) + within(x, -1, 1),
        oracles=EVEN,
    ),
    conjugate(
        "Translate",
        lambda s: pb.Translate(pb.NormL1(s), s * ROW),
        lambda x: ROW * x + within(x, -1, 1),
        oracles=SEPARABLE | PAIRS,
    ),
    conjugate(
        "Tilt",
        lambda s: pb.Tilt(pb.IndBallLinf(s), s * ROW),
        lambda x: abs(x - ROW),
        oracles=SEPARABLE | PAIRS,
    ),
    conjugate(
        "twice",
        lambda s: pb.Conjugate(pb.Berhu(s, s)),
        lambda x: np.maximum(abs(x), (x**2 + 1) / 2 * (abs(x) > 1)),
        oracles=EVEN,
    ),
    conjugate(
        "unknown",
        lambda s: pb.NegEntropy(),
        lambda x: np.exp(x - 1),
        scales=False,
        oracles=SEPARABLE - {"value", "kkt_violation", "restrict"},
    ),
    program(
        "Conjugate-NormL2",
        lambda s: pb.Conjugate(pb.NormL2(3 * s)),
        constraints=lambda z: [l2(z) <= 3],
        oracles=NORM,
    ),
    program(
        "Conjugate-IndBallL2",
        lambda s: pb.Conjugate(pb.IndBallL2(3 * s)),
        lambda z: 3 * l2(z),
        oracles=NORM,
    ),
    program(
        "Conjugate-NormLinf",
        lambda s: pb.Conjugate(pb.NormLinf(9 * s)),
        constraints=lambda z: [l1(z) <= 9],
        oracles=NORM,
    ),
    program(
        "Conjugate-IndBallL1",
        lambda s: pb.Conjugate(pb.IndBallL1(4 * s)),
        lambda z: 4 * cp.max(cp.abs(z)),
        oracles=NORM | STEPS,
    ),
    program(
        "Conjugate-IndSimplex",
        lambda s: pb.Conjugate(pb.IndSimplex(2 * s)),
        lambda z: 2 * cp.max(z),
        oracles=METRIC,
    ),
    program(
        "Conjugate-capped",
        lambda s: pb.Conjugate(capped(s, 3)),
        lambda z: cp.sum_largest(z, 3),
        oracles=METRIC,
    ),
    program(
        "Conjugate-capped-solid",
        lambda s: pb.Conjugate(capped(s, 20.5, pb.IndHalfspace)),
        lambda z: (cp.sum_largest(cp.pos(z), 20) + cp.sum_largest(cp.pos(z), 21)) / 2,
        oracles=METRIC,
    ),
    program(
        "Conjugate-GroupNormL2",
        lambda s: pb.Conjugate(pb.GroupNormL2(s, GROUPS, [1, 9])),
        constraints=lambda z: [
            cp.norm(flat(z, GROUPS[0])) <= 1,
            cp.norm(flat(z, GROUPS[1])) <= 9,
            flat(z, UNGROUPED) == 0,
        ],
        oracles=GROUPED,
    ),
    program(
        "Conjugate-NuclearNorm",
        lambda s: pb.Conjugate(pb.NuclearNorm(3 * s)),
        constraints=lambda z: [cp.sigma_max(z) <= 3],
        shape=(3, 4),
        oracles=NORM,
    ),
    program(
        "Conjugate-Fantope",
        lambda s: pb.Conjugate(pb.Spectral(capped(s, 2))),
        lambda z: cp.lambda_sum_largest((z + z.T) / 2, 2),
        shape=(4, 4),
    ),
    program(
        "Conjugate-FiberSum",
        lambda s: pb.Conjugate(pb.FiberSum(pb.NormL2(3 * s))),
        constraints=lambda z: [cp.norm(z, 2, axis=1) <= 3],
        oracles=NORM,
    ),
    program(
        "Conjugate-SliceSum",
        lambda s: pb.Conjugate(pb.SliceSum(pb.IndBallL2(s), pb.SqrNormL2(2, s * ROW), axis=0)),
        lambda z: cp.norm(z[0]) + cp.sum_squares(z[1]) / 4 + ROW @ z[1],
        shape=(2, 7),
    ),
    program(
        "Conjugate-SlicedSum",
        lambda s: pb.Conjugate(
            pb.SlicedSum([(pb.IndSimplex(s), GROUPS[0]), (pb.NormL2(s), GROUPS[1])])
        ),
        lambda z: cp.max(flat(z, GROUPS[0])),
        lambda z: [cp.norm(flat(z, GROUPS[1])) <= 1, flat(z, UNGROUPED) == 0],
    ),
    program(
        "Conjugate-Reshape",
        lambda s: pb.Conjugate(pb.Reshape(pb.NuclearNorm(3 * s), (3, 4))),
        constraints=lambda z: [cp.sigma_max(cp.reshape(z, (3, 4), order="C")) <= 3],
        shape=(12,),
        oracles=PROXIMABLE | PAIRS,
    ),
    program(
        "Conjugate-SumLargest",
        lambda s: pb.Conjugate(pb.SumLargest(4, 1.5 * s)),
        constraints=lambda z: [z >= 0, z <= 1.5, cp.sum(z) == 6],
    ),
    program(
        "Conjugate-IndSOC",
        lambda s: pb.Conjugate(pb.IndSOC()),
        constraints=lambda z: [cp.norm(z[1:]) <= -z[0]],
        shape=(6,),
    ),
    program(
        "Conjugate-IndHalfspace",
        lambda s: pb.Conjugate(pb.IndHalfspace(NORMAL, 0)),
        constraints=lambda z: [
            z == dot(NORMAL, z) * NORMAL / np.sum(NORMAL**2),
            dot(NORMAL, z) >= 0,
        ],
        oracles=METRIC,
    ),
    program(
        "Conjugate-SLOPE",
        lambda s: pb.Conjugate(pb.SLOPE(s * LEVELS)),
        constraints=lambda z: [
            cp.sum_largest(cp.abs(z), k) <= LEVELS[:k].sum() for k in range(1, 6)
        ],
        shape=(5,),
        oracles=NORM,
    ),
    program(
        "Conjugate-KyFan",
        lambda s: pb.Conjugate(pb.SingularValue(pb.SumLargest(2, 1.5 * s))),
        constraints=lambda z: [cp.sigma_max(z) <= 1.5, cp.normNuc(z) <= 3],
        shape=(3, 4),
        oracles=NORM,
    ),
]

CONSTRAINED = [
    row(
        "box-NormL1",
        lambda s: pb.Constrained(pb.NormL1(s), pb.IndBox(-s * ROW, s)),
        lambda x: abs(x) + within(x, -ROW, 1),
    ),
    row(
        "box-MCP",
        lambda s: pb.Constrained(pb.MCP(s, 2, FULL), pb.IndBox(s * (CENTER - 2), s * (CENTER + 1))),
        lambda x: mcp(abs(x), FULL, 2) + within(x, CENTER - 2, CENTER + 1),
    ),
    row(
        "box-SCAD",
        lambda s: pb.Constrained(pb.SCAD(0.6 * s), pb.IndBox(-np.inf, s * (CENTER + 1))),
        lambda x: scad(abs(x), 0.6, 3.7) + within(x, -np.inf, CENTER + 1),
    ),
    row(
        "box-NormL0",
        lambda s: pb.Constrained(pb.NormL0(s * s), pb.IndBox(-s, s * ROW)),
        lambda x: (x != 0) + within(x, -1, ROW),
    ),
    program(
        "zero-sum-lasso",
        lambda s: pb.Constrained(pb.NormL1(0.5 * s), pb.IndHyperplane(1, 0)),
        lambda z: 0.5 * l1(z),
        lambda z: [cp.sum(z) == 0],
        oracles=METRIC,
    ),
    program(
        "capped-simplex",
        lambda s: capped(s, 6.5),
        constraints=lambda z: [z >= 0, z <= 1, cp.sum(z) == 6.5],
        oracles=METRIC,
    ),
    program(
        "hyperplane-boxed",
        lambda s: pb.Constrained(
            pb.Constrained(pb.ElasticNet(0.3 * s, 0.5, FULL), pb.IndBallLinf(2 * s)),
            pb.IndHyperplane(NORMAL, 9 * s),
        ),
        lambda z: 0.3 * dot(FULL, cp.abs(z)) + 0.25 * cp.sum_squares(z),
        lambda z: [cp.abs(z) <= 2, dot(NORMAL, z) == 9],
        oracles=METRIC,
    ),
    program(
        "halfspace",
        lambda s: pb.Constrained(pb.NormL1(0.5 * s), pb.IndHalfspace(-ROW, s)),
        lambda z: 0.5 * l1(z),
        lambda z: [dot(-ROW, z) <= 1],
        oracles=METRIC,
    ),
    program(
        "simplex-ridge",
        lambda s: pb.Constrained(pb.SqrNormL2(2), pb.IndSimplex(3 * s)),
        cp.sum_squares,
        lambda z: [z >= 0, cp.sum(z) == 3],
        oracles=METRIC,
    ),
    program(
        "solid-simplex",
        lambda s: pb.Constrained(pb.NormL1(s, FULL), pb.IndSimplex(12 * s, equality=False)),
        lambda z: dot(FULL, cp.abs(z)),
        lambda z: [z >= 0, cp.sum(z) <= 12],
        oracles=METRIC,
    ),
    program(
        "ball-NormL1",
        lambda s: pb.Constrained(pb.NormL1(s), pb.IndBallL2(2 * s)),
        l1,
        lambda z: [l2(z) <= 2],
        oracles=NORM,
    ),
    program(
        "ball-cone",
        lambda s: pb.Constrained(pb.IndNonnegative(), pb.IndBallL2(2 * s)),
        constraints=lambda z: [z >= 0, l2(z) <= 2],
    ),
    program(
        "ball-NuclearNorm",
        lambda s: pb.Constrained(pb.NuclearNorm(s), pb.IndBallL2(2 * s)),
        cp.normNuc,
        lambda z: [l2(z) <= 2],
        (3, 4),
        oracles=NORM,
    ),
    *[
        program(
            f"affine-{n}-rows",
            lambda s, n=n: pb.Constrained(
                pb.LeastSquaresLoss(s * Y[:n], X[:n]),
                pb.IndAffine(EQUATIONS, s * np.array([1, 2, 3])),
            ),
            lambda z, n=n: cp.sum_squares(X[:n] @ z - Y[:n]) / 2,
            lambda z: [EQUATIONS[:2] @ z == [1, 2]],
            (7,),
        )
        for n in (3, 9)
    ],
    program(
        "affine-quadratic",
        lambda s: pb.Constrained(pb.QuadraticFunction(X.T @ X, s * ROW), pb.IndAffine(FRAME, 0)),
        lambda z: cp.sum_squares(X @ z) / 2 + ROW @ z,
        lambda z: [FRAME @ z == 0],
        (7,),
    ),
]

ITERATIVE = {"tolerance": 1e-8, "single_tolerance": 1e-4}
SUMS = [
    program(
        "IndIntersection",
        lambda s: pb.IndIntersection(
            pb.IndBox(-s, 2 * s), pb.IndHalfspace(NORMAL, -9 * s), pb.IndBallL2(5 * s)
        ),
        constraints=lambda z: [z >= -1, z <= 2, dot(NORMAL, z) <= -9, l2(z) <= 5],
        oracles=ITERATION,
        **ITERATIVE,
    ),
    program(
        "IterativeSum",
        lambda s: pb.IterativeSum(
            [pb.GroupNormL2(s, [g], 1) for g in ([0, 1, 2], [2, 3, 4], [4, 5, 0])]
        ),
        lambda z: sum(cp.norm(z[g]) for g in ([0, 1, 2], [2, 3, 4], [4, 5, 0])),
        shape=(7,),
        oracles=ITERATION | COMPLEX,
        **ITERATIVE,
    ),
    program(
        "FiberSum-rows",
        lambda s: pb.FiberSum(pb.NormL2(3 * s)),
        lambda z: 3 * cp.sum(cp.norm(z, 2, axis=1)),
        oracles=NORM,
    ),
    program(
        "FiberSum-columns",
        lambda s: pb.FiberSum(pb.IndSimplex(s), axis=0),
        constraints=lambda z: [z >= 0, cp.sum(z, axis=0) == 1],
        oracles=METRIC,
    ),
    program(
        "FiberSum-smooth",
        lambda s: pb.FiberSum(pb.SqrNormL2(2, s * ROW)),
        lambda z: cp.sum_squares(z - np.tile(ROW, (5, 1))),
        oracles=METRIC | SMOOTH,
    ),
    program(
        "FiberSum-warm",
        lambda s: pb.FiberSum(capped(s, 2), axis=0),
        constraints=lambda z: [z >= 0, z <= 1, cp.sum(z, axis=0) == 2],
        oracles=METRIC,
    ),
    program(
        "SliceSum",
        lambda s: pb.SliceSum(pb.NormL1(s, ROW[:5]), pb.IndBallL2(s), pb.TotalVariation1D(s)),
        lambda z: ROW[:5] @ cp.abs(z[:, 0]) + l1(cp.diff(z[:, 2])),
        lambda z: [cp.norm(z[:, 1]) <= 1],
        (5, 3),
    ),
    program(
        "SliceSum-smooth",
        lambda s: pb.SliceSum([pb.SqrNormL2(2), pb.LeastSquaresLoss(s * Y, X)], axis=0),
        lambda z: cp.sum_squares(z[0]) + cp.sum_squares(X @ z[1] - Y) / 2,
        shape=(2, 7),
        oracles=PROXIMABLE | SMOOTH,
    ),
]

CASES = [
    *WRAPPERS,
    *CONJUGATES,
    *[replace(c, id=f"Constrained-{c.id}") for c in CONSTRAINED],
    *SUMS,
]
