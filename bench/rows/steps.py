"""Proxes with a step for each entry, or a weight for each difference."""

from harness import AtMost, Call, Floor, Row, normal, prox

N = 100_000
# Michelot's method: each pass drops the entries that the last level has cut off.
WEIGHTED_SIMPLEX = """
def weighted_simplex(x):
    keys, steps = x, w
    while not (kept := keys > (level := (keys.sum() - 1) / steps.sum()) * steps).all():
        keys, steps = keys[kept], steps[kept]
    return np.maximum(np.subtract(x, level * w, out=out), 0, out=out)
"""
STEPS = "w = rng.uniform(0.5, 1.5, x.shape)"
ROWS = [
    Row(
        "IndIsotonic() step per entry",
        normal(N),
        prox("IndIsotonic()", "w"),
        {
            "SciPy": Call(
                "isotonic_regression(x, weights=u).x",
                "from scipy.optimize import isotonic_regression; u = 1 / w",
            )
        },
        setup=STEPS,
    ),
    Row(
        "IndSimplex() step per entry",
        normal(N),
        prox("IndSimplex()", "w"),
        {"NumPy": Call("weighted_simplex(x)", WEIGHTED_SIMPLEX)},
        setup=STEPS,
        floor=Floor.READ_THEN_COMBINE,
    ),
    Row(
        "TotalVariation1D(1, w)",
        normal(N),
        prox("TotalVariation1D(1, w[1:])"),
        {"plain": Call("f.prox(x, 1.0, out=out)", "f = pb.TotalVariation1D(1)", compare=None)},
        (AtMost(2, "plain"),),
        setup=STEPS,
        floor=Floor.COMBINE,
    ),
]
