"""Polyhedra, the exponential cones, the cube of the norm, and pointwise minima."""

from harness import Call, Case, Faster, Floor, Row, grid, prox

POLYHEDRON = """
A = rng.standard_normal((300, 100))
lower, upper = -rng.uniform(1, 3, 300), rng.uniform(1, 3, 300)
"""
DAQP = "import daqp; H = np.eye(100)"
DAQP_PEERS = {
    "DAQP": Call("daqp.solve(H, -x, A, upper, lower, primal_tol=1e-10)[0]", DAQP),
    # It keeps its workspace, and with it the last active set.
    "DAQP, warm": Call(
        "(model.update(f=-x), model.solve()[0])[1]",
        f"{DAQP}; model = daqp.Model(); model.setup(H, -x, A, upper, lower)\n"
        "model.settings = {'primal_tol': 1e-10}",
    ),
}
CUBE = "np.multiply(x, 2 / (1 + (1 + 1.2 * float(np.sqrt(x @ x))) ** 0.5), out=out)"
NEARER = """
def nearer(x):
    below, above = np.minimum(x, 0), np.maximum(x, 0)
    return below if below @ below > above @ above else above
"""
BISECTION = """
def cone(x):
    r, s, t = x.T.astype(float)
    with np.errstate(all="ignore"):
        high = np.where(s > 0, np.minimum(r / s, 50), 50)
        low = np.minimum(np.where(r > 0, np.maximum(1 - s / r, -100), -100), high)
        inside = (s > 0) & (s * np.exp(r / s) <= t)
    for _ in range(40):
        rho = (low + high) / 2
        up = np.exp(np.maximum(rho, -100))
        above = ((rho - 1) * r + s) * up - (r - rho * s) / up > (rho * (rho - 1) + 1) * t
        low, high = np.where(above, low, rho), np.where(above, rho, high)
    ray = np.array([rho, np.ones_like(rho), up])
    z = ray * np.maximum((ray * x.T).sum(0), 0) / (ray * ray).sum(0)
    z = np.where((r <= 0) & (s <= 0), [r, 0 * s, np.maximum(t, 0)], z)
    return np.where(inside, x.T, z).T
"""
TRIPLES = {"10": (3, 3), "1e3": (333, 3), "1e5": (33_333, 3)}


def far_apart(rng):
    return list(rng.standard_normal((40, 100)))


def nearby(rng):
    """Each is about 1% of its length away from the last."""
    return list(rng.standard_normal(100) + 0.007 * rng.standard_normal((40, 100)))


def polyhedron(start, draw, target):
    return Row(
        f"IndPolyhedron 300 × 100, {start}",
        draw,
        prox("IndPolyhedron(A, lower, upper)"),
        DAQP_PEERS,
        (target,),
        POLYHEDRON,
        sequence=True,
        quick=False,
    )


CASES = [
    Case(
        "CubeNormL2(0.1)",
        CUBE,
        "0.1 * float(x @ x) ** 1.5",
        "np.multiply(x, 0.3 * np.sqrt(x @ x), out=out)",
        one_call=("value",),
        floor=Floor.READ_THEN_COPY,
    ),
    Case(
        "PointwiseMinimum(pb.IndBox(-np.inf, 0), pb.IndNonnegative())",
        "nearer(x)",
        setup=NEARER,
        floor=Floor.READ_THEN_COPY,
    ),
    Case("FiberSum(pb.IndExpPrimal())", "cone(x)", setup=BISECTION, sizes=TRIPLES),
    Case("FiberSum(pb.IndExpDual())", "x + cone(-x)", setup=BISECTION, sizes=TRIPLES),
]
ROWS = [
    *grid(CASES),
    polyhedron("cold", far_apart, Faster(1)),
    polyhedron("from a nearby point", nearby, Faster(5, "DAQP")),
]
