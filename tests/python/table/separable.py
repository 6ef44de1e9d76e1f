import numpy as np
from scipy.special import kl_div, xlogy

import proxbase as pb
from case import Case, indicator
from oracles import COMPLEX, EVEN, FOLDED, PAIRS, SEPARABLE, SMOOTH_SEPARABLE

SHAPE = (5, 7)
rng = np.random.default_rng(0)
FULL = rng.uniform(0.2, 2, SHAPE) * (rng.random(SHAPE) > 0.2)
ROW = np.array([1, 0, 3, 0.5, 2, 1, 0.25])
COLUMN = np.array([[2], [1], [0], [0.5], [1.5]])
PINNING = np.array([1, np.inf, 3, 0, 2, np.inf, 0.25])
CENTER = rng.standard_normal(SHAPE)
LABELS = rng.choice([-1.0, 1.0], SHAPE)
PATTERN = rng.random(SHAPE) > 0.5
OFFSET = np.arange(7) - np.arange(5)[:, None]


def mcp(t, level, a):
    return np.where(t <= a * level, level * t - t**2 / (2 * a), a * level**2 / 2)


def scad(t, level, a):
    middle = (2 * a * level * t - t**2 - level**2) / (2 * (a - 1))
    return np.select([t <= level, t <= a * level], [level * t, middle], (a + 1) * level**2 / 2)


def row(name, build, terms, oracles=SEPARABLE, **options):
    return Case(name, build, SHAPE, terms=terms, oracles=oracles, **options)


def weighted(name, build, terms, **options):
    """Rows without weights, with one for each entry, and with weights that broadcast."""
    kinds = {"": None, "-full": FULL, "-row": ROW, "-column": COLUMN}
    return [
        row(
            name + kind,
            lambda s, w=w: build(s, w),
            lambda x, w=w: terms(x, 1.0 if w is None else w),
            **options,
        )
        for kind, w in kinds.items()
    ]


def pinned(name, build, terms, oracles=EVEN):
    """A row with infinite weights, which leave their entries no value but zero."""
    infinite = np.isinf(PINNING)
    return row(
        f"{name}-pinned",
        lambda s: build(s, PINNING),
        lambda x: terms(x, np.where(infinite, 0, PINNING)) + indicator(~infinite | (x == 0)),
        oracles,
    )


def times(s, w):
    return (None if s == 1 else s) if w is None else s * w


CASES = [
    row(
        "ZeroFunction",
        lambda s: pb.ZeroFunction(),
        np.zeros_like,
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    row(
        "LinearFunction",
        lambda s: pb.LinearFunction(s * CENTER),
        lambda x: CENTER * x,
        oracles=SMOOTH_SEPARABLE,
    ),
    row(
        "LinearFunction-constant",
        lambda s: pb.LinearFunction(0.5 * s, 3),
        lambda x: 0.5 * x + 3 * (np.arange(35).reshape(SHAPE) == 0),
        oracles=SMOOTH_SEPARABLE,
    ),
    row(
        "SqrNormL2",
        lambda s: pb.SqrNormL2(1.5),
        lambda x: 0.75 * x**2,
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    row(
        "SqrNormL2-center",
        lambda s: pb.SqrNormL2(2, s * CENTER),
        lambda x: (x - CENTER) ** 2,
        oracles=SMOOTH_SEPARABLE | PAIRS,
    ),
    row(
        "SqrNormL2-weights",
        lambda s: pb.SqrNormL2(2, weights=FULL),
        lambda x: FULL * x**2,
        oracles=SMOOTH_SEPARABLE | COMPLEX,
    ),
    row(
        "SqrNormL2-center-weights",
        lambda s: pb.SqrNormL2(2, s * CENTER, weights=ROW),
        lambda x: ROW * (x - CENTER) ** 2,
        oracles=SMOOTH_SEPARABLE | PAIRS,
    ),
    *weighted(
        "NormL1", lambda s, w: pb.NormL1(0.8 * s, w), lambda x, w: 0.8 * w * abs(x), oracles=EVEN
    ),
    *weighted(
        "NormL1Nonneg",
        lambda s, w: pb.NormL1Nonneg(0.8 * s, w),
        lambda x, w: 0.8 * w * x + indicator(x >= 0),
    ),
    *weighted(
        "ElasticNet",
        lambda s, w: pb.ElasticNet(0.6 * s, 0.5, w),
        lambda x, w: 0.6 * w * abs(x) + 0.25 * x**2,
        oracles=EVEN,
    ),
    *weighted(
        "Berhu",
        lambda s, w: pb.Berhu(0.7 * s, 1.2 * s, w),
        lambda x, w: 0.7 * w * np.where(abs(x) <= 1.2, abs(x), (x**2 + 1.44) / 2.4),
        oracles=EVEN,
    ),
    row(
        "NegEntropy",
        lambda s: pb.NegEntropy(0.9),
        lambda x: np.where(x >= 0, 0.9 * xlogy(x, x), np.inf),
        scales=False,
    ),
    row(
        "KLDivergence", lambda s: pb.KLDivergence(2 * s, lam=0.7 * s), lambda x: 0.7 * kl_div(x, 2)
    ),
    row(
        "KLDivergence-full",
        lambda s: pb.KLDivergence((FULL + 0.1) * s, lam=s),
        lambda x: kl_div(x, FULL + 0.1),
    ),
    *weighted(
        "NegLog",
        lambda s, w: pb.NegLog(0.6 * s * s, w),
        lambda x, w: np.where(x >= 0, -0.6 * xlogy(w, x), np.inf),
    ),
    *weighted(
        "CheckLoss",
        lambda s, w: pb.CheckLoss(0.3, times(s, w)),
        lambda x, w: w * np.where(x > 0, 0.3 * x, -0.7 * x),
    ),
    row(
        "HingeLoss-margins", lambda s: pb.HingeLoss(), lambda x: np.maximum(0, 1 - x), scales=False
    ),
    row(
        "HingeLoss-any-labels",
        lambda s: pb.HingeLoss(CENTER / s, s * s),
        lambda x: np.maximum(0, 1 - CENTER * x),
    ),
    *weighted(
        "HingeLoss",
        lambda s, w: pb.HingeLoss(LABELS / s, times(s * s, w)),
        lambda x, w: w * np.maximum(0, 1 - LABELS * x),
    ),
    *weighted(
        "EpsInsensitiveLoss",
        lambda s, w: pb.EpsInsensitiveLoss(0.5 * s, times(s, w)),
        lambda x, w: w * np.maximum(0, abs(x) - 0.5),
        oracles=EVEN,
    ),
    row("NormL0", lambda s: pb.NormL0(0.9 * s * s), lambda x: 0.9 * (x != 0), oracles=EVEN),
    *weighted(
        "MCP",
        lambda s, w: pb.MCP(0.8 * s, 3, w),
        lambda x, w: mcp(abs(x), 0.8 * w, 3),
        oracles=FOLDED,
    ),
    row(
        "MCP-narrow",
        lambda s: pb.MCP(1.5 * s, 0.5),
        lambda x: mcp(abs(x), 1.5, 0.5),
        oracles=FOLDED,
    ),
    *weighted(
        "SCAD",
        lambda s, w: pb.SCAD(0.6 * s, 3.7, w),
        lambda x, w: scad(abs(x), 0.6 * w, 3.7),
        oracles=FOLDED,
    ),
    *weighted(
        "CappedL1",
        lambda s, w: pb.CappedL1(0.9 * s, 1.3 * s, w),
        lambda x, w: 0.9 * w * np.minimum(abs(x), 1.3),
        oracles=FOLDED,
    ),
    *weighted(
        "LogPenalty",
        lambda s, w: pb.LogPenalty(0.7 * s * s, 0.2 * s, w),
        lambda x, w: 0.7 * w * np.log1p(abs(x) / 0.2),
        oracles=FOLDED,
    ),
    row(
        "LogPenalty-wide",
        lambda s: pb.LogPenalty(4 * s * s, 5 * s),
        lambda x: 4 * np.log1p(abs(x) / 5),
        oracles=FOLDED,
    ),
    *weighted(
        "NormLq",
        lambda s, w: pb.NormLq(0.8 * s**1.5, 0.5, w),
        lambda x, w: 0.8 * w * abs(x) ** 0.5,
        oracles=EVEN,
    ),
    *[
        row(
            f"NormLq-{q:.2f}",
            lambda s, q=q: pb.NormLq(0.8 * s * s / s**q, q),
            lambda x, q=q: 0.8 * abs(x) ** q,
            oracles=EVEN,
        )
        for q in (1 / 16, 11 / 16, 63 / 64)
    ],
    pinned("NormL1", lambda s, w: pb.NormL1(0.8 * s, w), lambda x, w: 0.8 * w * abs(x)),
    pinned("ElasticNet", lambda s, w: pb.ElasticNet(s, 2, w), lambda x, w: w * abs(x) + x**2),
    pinned("NormLq", lambda s, w: pb.NormLq(s**1.5, 0.5, w), lambda x, w: w * abs(x) ** 0.5),
    pinned("MCP", lambda s, w: pb.MCP(s, 3, w), lambda x, w: mcp(abs(x), w, 3), FOLDED),
    pinned("SCAD", lambda s, w: pb.SCAD(s, 3.7, w), lambda x, w: scad(abs(x), w, 3.7), FOLDED),
    row(
        "ElasticNet-ridge-weights",
        lambda s: pb.ElasticNet(0.6 * s, 0.5, ROW, ridge_weights=FULL),
        lambda x: 0.6 * ROW * abs(x) + 0.25 * FULL * x**2,
        EVEN,
    ),
    row("NormL1-pinned-at-no-level", lambda s: pb.NormL1(0, PINNING), np.zeros_like, EVEN),
    row("IndBox", lambda s: pb.IndBox(-s, 2 * s), lambda x: indicator((x >= -1) & (x <= 2))),
    row(
        "IndBox-arrays",
        lambda s: pb.IndBox(s * (CENTER - ROW), np.where(PATTERN, np.inf, s * CENTER)),
        lambda x: indicator((x >= CENTER - ROW) & (PATTERN | (x <= CENTER))),
    ),
    row("IndNonnegative", lambda s: pb.IndNonnegative(), lambda x: indicator(x >= 0)),
    row(
        "IndBallLinf",
        lambda s: pb.IndBallLinf(1.5 * s),
        lambda x: indicator(abs(x) <= 1.5),
        oracles=EVEN,
    ),
    row(
        "IndPattern",
        lambda s: pb.IndPattern(PATTERN),
        lambda x: indicator(PATTERN | (x == 0)),
        oracles=EVEN,
    ),
    row(
        "IndBanded",
        lambda s: pb.IndBanded((1, 2), SHAPE),
        lambda x: indicator((OFFSET >= -1) & (OFFSET <= 2) | (x == 0)),
        oracles=EVEN,
    ),
    row("IndBinary", lambda s: pb.IndBinary(0, s), lambda x: indicator((x == 0) | (x == 1))),
]
