"""Each wrapper by its definition, with the rule for what it keeps of the function inside.

A wrapper here takes the recipe of that function and the shape of x.
"""

from dataclasses import replace
from functools import partial, wraps

import numpy as np
import scipy.sparse as sp
from numpy.linalg import norm
from scipy.optimize import brentq

import proxbase as pb
from models import (
    Model,
    Refused,
    Unfit,
    is_square,
    outside,
    parameter,
    shrunk,
    solver,
    squares,
    words,
)

DUAL = words("dual_value dual_gradient dual_kkt_violation")
SYMMETRIES = words("even exchangeable singular")
# What holds of a sum over parts of x if it holds of every part.
PARTWISE = words("""value prox prox_jvp gradient hessian_vec entry_steps convex indicator
    homogeneous even dual_value dual_gradient""")


def wrapped(f, build, facts, *functions, **more):
    """The model of build(f), which holds whatever f holds."""
    facts = frozenset(facts) | f.facts & words("shaped opaque iterative limit")
    # The conjugate of a norm or a cone is a set, but an iterative norm is too inexact to test it.
    exact = "iterative" not in facts or "indicator" in facts
    if exact and facts >= {"convex", "homogeneous", "prox"}:
        facts |= {"dual_value"}
    return Model(lambda: build(f.build()), facts, *functions, **{"split": f.split} | more)


def require(f, build, *facts):
    if not f.has(*facts):
        raise Refused(lambda: build(f.build()), TypeError)


def when(condition, facts):
    return words(facts if condition else "")


def of_array(inner, shape):
    f = inner(shape)
    if f.split:
        raise Unfit
    return f


def scaled(inner, shape):
    f = inner(shape)

    def solve(x, gamma):
        value, z = f.solve(x, 1.5 * gamma)
        return 1.5 * value, z

    return wrapped(
        f,
        lambda g: 1.5 * g,
        f.facts,
        lambda x: 1.5 * f.value(x),
        solve,
        lambda x: 1.5 * f.gradient(x),
        lambda x: 1.5 * f.lla_weights(x),
        f.predictor,
    )


def plus_quadratic(f, build, facts, rho, c, d):
    """f(x) + rho ‖x‖² / 2 + ⟨c, x⟩ + d."""

    def term(x):
        return rho * squares(x) / 2 + np.sum(c * x).real + d

    def solve(x, gamma):
        value, z = f.solve((x - gamma * c) / (1 + gamma * rho), gamma / (1 + gamma * rho))
        return value + term(z), z

    return wrapped(
        f,
        build,
        facts - words("indicator homogeneous lla_weights"),
        lambda x: f.value(x) + term(x),
        solve,
        lambda x: f.gradient(x) + rho * x + c,
        predictor=f.predictor,
    )


def around_cone(f):
    """The facts of f, for a wrapper that adds a quadratic to it."""
    return f.facts | when(f.has("homogeneous"), "ballable")


def tilt(inner, shape):
    f = inner(shape)
    c = 0.3 if f.split else parameter(shape, 11)
    facts = around_cone(f) - SYMMETRIES - {"keeps_zeros"}
    facts -= when(not f.has("entries"), "dual_kkt_violation")
    return plus_quadratic(f, lambda g: pb.Tilt(g, c, 2), facts, 0, c, 2)


def plus_constant(inner, shape):
    f = inner(shape)
    facts = f.facts - words("keeps_zeros") | when(f.has("keeps_zeros", "convex"), "rises")
    facts |= when(f.has("homogeneous"), "ballable")
    return plus_quadratic(f, lambda g: pb.PlusConstant(g, 2), facts, 0, 0, 2)


def regularize(inner, shape):
    f = inner(shape)
    return plus_quadratic(f, lambda g: pb.Regularize(g, 0.8), around_cone(f) - DUAL, 0.8, 0, 0)


def regularize_centered(inner, shape):
    f = inner(shape)
    center = np.full(shape, 0.3) if f.split else parameter(shape, 12)
    return plus_quadratic(
        f,
        lambda g: pb.Regularize(g, 0.8, 0.3 if f.split else center),
        around_cone(f) - DUAL - SYMMETRIES - {"keeps_zeros"},
        *(0.8, -0.8 * center, 0.4 * squares(center)),
    )


def sum_with_ridge(inner, shape):
    f = of_array(inner, shape)
    kept = words("value gradient gradient_entries hessian_vec restrict convex") | SYMMETRIES
    return plus_quadratic(f, lambda g: g + pb.SqrNormL2(0.8), f.facts & kept, 0.8, 0, 0)


def iterative_sum(inner, shape):
    def build(g):
        return pb.IterativeSum(pb.SqrNormL2(0.8), g, tol=1e-13)

    f = of_array(inner, shape)
    require(f, build, "convex", "prox")
    facts = f.facts & (words("value convex") | SYMMETRIES) | {"prox", "iterative"}
    facts |= when(f.has("keeps_zeros"), "rises")
    return plus_quadratic(f, build, facts, 0.8, 0, 0)


def translate(inner, shape):
    f = inner(shape)
    b = 0.3 if f.split else parameter(shape, 13)
    lost = SYMMETRIES | words("homogeneous keeps_zeros lla_weights ballable")
    lost |= when(not f.has("entries"), "kkt_violation restrict")
    lost |= when(not f.has("value"), "restrict")

    def solve(x, gamma):
        value, z = f.solve(x - b, gamma)
        return value, z + b

    return wrapped(
        f,
        lambda g: pb.Translate(g, b),
        f.facts - lost,
        lambda x: f.value(x - b),
        solve,
        lambda x: f.gradient(x - b),
        predictor=lambda x: f.predictor(x - b),
    )


def precompose_diagonal(inner, shape, varies):
    """Of a negative number, or of an array with both signs and a shift."""

    def build(g):
        return pb.PrecomposeDiagonal(g, a, b)

    f = of_array(inner, shape) if varies else inner(shape)
    a, b = -1.25, 0
    lost = words("predictor lla_weights boxable ballable rises") | DUAL
    if varies:
        a, b = parameter(shape, 18, 0.7, 1.3) * np.sign(parameter(shape, 19)), parameter(shape, 20)
        require(f, build, "entries")
        lost |= SYMMETRIES | words("homogeneous keeps_zeros") | when(not f.has("value"), "restrict")

    def solve(x, gamma):
        value, z = f.solve(a * x + b, a * a * gamma)
        return value, (z - b) / a

    return wrapped(
        f,
        build,
        f.facts - lost,
        lambda x: f.value(a * x + b),
        solve,
        lambda x: a * f.gradient(a * x + b),
    )


def envelope(inner, shape):
    f, build = inner(shape), partial(pb.MoreauEnvelope, mu=0.5)
    require(f, build, "convex", "prox")

    def value(x):
        least, p = f.solve(x, 0.5)
        return least + squares(x - p)

    def solve(x, gamma):
        least, p = f.solve(x, gamma + 0.5)
        z = p + (x - p) * 0.5 / (gamma + 0.5)
        return least + squares(z - p), z

    lost = words("indicator homogeneous predictor hessian_vec gradient_entries kkt_violation")
    lost |= {"ballable"}
    facts = f.facts - lost - when(not f.has("entries"), "restrict") | {"value", "gradient"}
    facts |= when(f.has("entries"), "kkt_violation gradient_entries restrict")
    facts |= when(f.has("prox_jvp"), "hessian_vec")
    return wrapped(f, build, facts, value, solve, lambda x: 2 * (x - f.prox(x, 0.5)))


def conjugate(inner, shape):
    f = inner(shape)
    require(f, pb.Conjugate, "convex", "prox")

    def solve(x, gamma):
        """By Moreau's identity, and Fenchel's equality at the pair that it gives."""
        value, p = f.solve(x / gamma, 1 / gamma)
        z = x - gamma * p
        return np.vdot(p, z).real - value, z

    def value(x):
        """As the step vanishes, the prox stays at x if that is in the domain."""
        found, z = solve(x, 1e-8)
        return found if abs(z - x).max() < 1e-5 else np.inf

    kept = words("prox prox_jvp entries prox_coordinate entry_steps group_steps convex keeps_zeros")
    facts = f.facts & (kept | SYMMETRIES) | {"limit"}
    for oracle in ("value", "gradient", "kkt_violation"):
        facts |= when(f.has(f"dual_{oracle}"), oracle) | when(f.has(oracle), f"dual_{oracle}")
    facts |= when(f.has("homogeneous"), "indicator") | when(f.has("indicator"), "homogeneous")
    facts |= when(f.has("dual_gradient", "prox_jvp"), "hessian_vec")
    facts |= when(f.has("dual_gradient", "entries"), "gradient_entries")
    restricts = (
        ("entries", "keeps_zeros"),
        ("entries", "dual_value"),
        ("even", "dual_kkt_violation"),
    )
    facts |= when(any(f.has("restrict", *way) for way in restricts), "restrict")
    # The gradient maximizes ⟨z, x⟩ − f(z), as a prox with an endless step does.
    gradient = f.dual_gradient or (lambda x: f.prox(1e15 * x, 1e15))
    return wrapped(f, pb.Conjugate, facts, value, solve, gradient, dual_gradient=f.gradient)


def precompose(inner, shape, mu=4):
    """A has orthogonal rows of length 2, six fewer than it has columns."""
    if len(shape) > 1 or shape[0] < 12:
        raise Unfit
    (n,) = shape
    order = np.random.default_rng(14).permutation(n)
    A = sp.csr_array(sp.kron(sp.eye(n // 2), [[1.2, 1.6], [-1.6, 1.2]]))[6:][:, order]
    f = of_array(inner, (n - 6,))

    def solve(x, gamma):
        value, image = f.solve(A @ x, 4 * gamma)
        return value, x + A.T @ (image - A @ x) / 4

    kept = words("value gradient hessian_vec convex indicator homogeneous")
    return wrapped(
        f,
        lambda g: pb.Precompose(g, A if n > 100 else A.toarray(), mu),
        f.facts & (kept | when(mu, "prox prox_jvp"))
        | when(f.has("gradient"), "gradient_entries restrict predictor"),
        lambda x: f.value(A @ x),
        solve,
        lambda x: A.T @ f.gradient(A @ x),
        predictor=lambda x: f.predictor(A @ x) if f.has("predictor") else A @ x,
    )


def reshape(inner, shape):
    if len(shape) > 1 or shape[0] < 4:
        raise Unfit
    (n,) = shape
    rows = max(k for k in range(1, int(n**0.5) + 1) if n % k == 0)
    seen = (rows, n // rows)
    f = of_array(inner, seen)

    def solve(x, gamma):
        value, z = f.solve(x.reshape(seen), gamma.reshape(seen) if np.ndim(gamma) else gamma)
        return value, z.ravel()

    return wrapped(
        f,
        lambda g: pb.Reshape(g, seen),
        f.facts - words("singular boxable ballable") | {"shaped"},
        lambda x: f.value(x.reshape(seen)),
        solve,
        lambda x: f.gradient(x.reshape(seen)).ravel(),
        lambda x: f.lla_weights(x.reshape(seen)).ravel(),
        lambda x: f.predictor(x.reshape(seen)),
    )


def of_matrices(recipe):
    """Lets the recipe serve vectors too, through Reshape."""

    @wraps(recipe)
    def either(*arguments):
        *inner, shape = arguments
        return recipe(*arguments) if len(shape) == 2 else reshape(partial(recipe, *inner), shape)

    return either


def over_parts(f, build, parts, lost=frozenset(), **more):
    """The sum of f over arrays of flat indices. Entries in none of them are free."""

    def solve(x, gamma):
        total, z = 0, x.copy()
        for part in parts:
            value, z.flat[part] = f.solve(
                x.flat[part], gamma.flat[part] if np.ndim(gamma) else gamma
            )
            total += value
        return total, z

    def gradient(x):
        g = np.zeros_like(x)
        for part in parts:
            g.flat[part] = f.gradient(x.flat[part])
        return g

    def value(x):
        return sum(f.value(x.flat[part]) for part in parts)

    return wrapped(f, build, f.facts & PARTWISE - lost, value, solve, gradient, **more)


def lines(shape, axis):
    """The flat indices of each vector along the axis of a matrix."""
    if len(shape) != 2 or shape[axis] < 4:
        raise Unfit
    return list(np.moveaxis(np.arange(np.prod(shape)).reshape(shape), axis, -1))


def fiber_sum(inner, shape, axis):
    fibers = lines(shape, axis)
    f = of_array(inner, (shape[axis],))
    return over_parts(f, partial(pb.FiberSum, axis=axis), fibers)


def slice_sum(inner, shape, axis):
    slices = lines(shape, 1 - axis)
    f = of_array(inner, (shape[1 - axis],))
    return over_parts(f, lambda g: pb.SliceSum([g] * shape[axis], axis=axis), slices)


def sliced_sum(inner, shape):
    """Of scattered entries, or for a group penalty of two runs, which keep its pairs in order."""
    n = np.prod(shape)
    if n < 6:
        raise Unfit
    parts = [np.random.default_rng(15).permutation(n)[2:]]
    f = of_array(inner, parts[0].shape)
    if f.has("prox_coordinate") and not f.has("entries"):
        if n % 4:
            raise Unfit
        parts = np.arange(n).reshape(2, -1)
        f = of_array(inner, parts[0].shape)

    def lla_weights(x):
        weights = np.zeros_like(x)
        weights.flat[parts[0]] = f.lla_weights(x.flat[parts[0]])
        return weights

    model = over_parts(
        f,
        lambda g: pb.SlicedSum([(g, part) for part in parts]),
        parts,
        {"dual_gradient"},
        lla_weights=lla_weights,
    )
    kept = when(f.has("prox_coordinate"), "prox_coordinate kkt_violation dual_kkt_violation")
    kept |= when(f.has("prox_coordinate"), "restrict group_steps lla_weights")
    kept |= when(f.has("entries"), "entries keeps_zeros gradient_entries")
    return replace(model, facts=model.facts | f.facts & kept)


def pointwise_minimum(inner, shape):
    """Beside a ridge with a constant, which is the lesser at some points and not at others."""
    f, d = of_array(inner, shape), 0.05 * np.prod(shape)

    def solve(x, gamma):
        z = x / (1 + 0.8 * gamma)
        candidates = f.solve(x, gamma), (0.4 * squares(z) + d, z)
        return min(candidates, key=lambda c: c[0] + squares((c[1] - x) / np.sqrt(2 * gamma)))

    return wrapped(
        f,
        lambda g: pb.PointwiseMinimum(g, pb.PlusConstant(pb.SqrNormL2(0.8), d)),
        f.facts & (words("value prox prox_jvp entry_steps") | SYMMETRIES),
        lambda x: min(f.value(x), 0.4 * squares(x) + d),
        solve,
    )


def separable_sum(inner, shape):
    """Of two arrays, which the model sees end to end."""
    if len(shape) > 1 or shape[0] % 12:
        raise Unfit
    for each in ((shape[0] // 12, 6), (shape[0] // 2,)):
        try:
            f = of_array(inner, each)
        except Unfit:
            continue
        return over_parts(
            f,
            lambda g: pb.SeparableSum(g, g),
            np.arange(shape[0]).reshape(2, *each),
            words("prox_jvp hessian_vec entry_steps even"),
            split=lambda x, each=each: tuple(x.reshape(2, *each)),
        )
    raise Unfit


def feasible(f, shape):
    """A point that a constraint must admit, so that the set is not empty."""
    x = parameter(shape, 16)
    return f.prox(x, 1.0) if f.has("prox") else x


def on_box(inner, shape):
    def build(g):
        return pb.Constrained(g, pb.IndBox(middle - 0.7, middle + 0.7))

    f = of_array(inner, shape)
    middle = feasible(f, shape)
    if f.has("plane"):
        raise Unfit  # The two sets change places, which the table has a row for.
    require(f, build, "entries", "convex" if f.has("convex") else "boxable")

    def value(x):
        return f.value(x) + outside(abs(x - middle) - 0.7)

    kept = words("""value prox prox_jvp entries prox_coordinate kkt_violation restrict entry_steps
        convex indicator boxable""")
    solve = solver(value, lambda x, gamma: f.prox(x, gamma).clip(middle - 0.7, middle + 0.7))
    facts = f.facts & (kept | when(abs(middle).max() <= 0.7, "keeps_zeros"))
    facts -= when(not facts & {"value", "keeps_zeros"}, "restrict")
    return wrapped(f, build, facts, value, solve)


def cut(f, shape, build, facts, needed):
    """f on a halfspace, by a search for the multiplier. `build` takes f and the halfspace."""
    a = parameter(shape, 17, -0.5, 1.5)
    b = np.vdot(a, feasible(f, shape)) + 0.1

    def with_halfspace(g):
        return build(g, pb.IndHalfspace(a, b))

    def solve(x, gamma):
        def excess(t):
            return np.vdot(a, f.prox(x - t * gamma * a, gamma)) - b

        far = 1.0
        while excess(far) > 0:
            far *= 8
        t = brentq(excess, 0, far, xtol=1e-300, maxiter=999) if excess(0) > 0 else 0
        return f.solve(x - t * gamma * a, gamma)

    require(f, with_halfspace, *needed)
    return wrapped(
        f, with_halfspace, facts, lambda x: f.value(x) + outside(np.vdot(a, x) - b), solve
    )


def on_halfspace(inner, shape):
    f = of_array(inner, shape)
    facts = f.facts & words("value prox prox_jvp entry_steps convex indicator")
    return cut(f, shape, pb.Constrained, facts, ("convex", "entries"))


def intersection(inner, shape):
    f = of_array(inner, shape)
    if f.has("indicator") and not f.has("convex"):
        raise Unfit  # The iteration is then a heuristic.
    facts = f.facts & {"value"} | words("prox convex indicator iterative")
    return cut(f, shape, partial(pb.IndIntersection, tol=1e-13), facts, ("indicator", "prox"))


def on_ball(inner, shape):
    def build(g):
        return pb.Constrained(g, pb.IndBallL2(2))

    f = of_array(inner, shape)
    require(f, build, "ballable" if f.has("ballable") else "homogeneous", "prox")

    def solve(x, gamma):
        value, z = f.solve(x, gamma)
        factor = 2 / max(norm(z), 2)
        return factor * value if f.has("homogeneous") else f.value(factor * z), factor * z

    facts = f.facts & (words("value prox prox_jvp convex indicator") | SYMMETRIES)
    return wrapped(f, build, facts, lambda x: f.value(x) + outside(norm(x) - 2), solve)


def distance(inner, shape):
    f, build = inner(shape), partial(pb.Distance, lam=2)
    require(f, build, "indicator", "convex", "prox")

    def prox(x, gamma):
        p = f.prox(x, 1.0)
        return p + shrunk(x - p, norm(x - p), 2 * gamma)

    def value(x):
        return 2 * norm(x - f.prox(x, 1.0))

    facts = f.facts & (words("prox prox_jvp convex homogeneous") | SYMMETRIES) | {"value"}
    facts |= when(f.has("keeps_zeros"), "rises")
    return wrapped(f, build, facts, value, solver(value, prox))


SPECTRAL = words("value prox prox_jvp convex indicator homogeneous dual_value")


@of_matrices
def spectral(inner, shape):
    if not is_square(shape):
        raise Unfit
    f = of_array(inner, shape[:1])
    require(f, pb.Spectral, "exchangeable", "prox")

    def solve(x, gamma):
        values, V = np.linalg.eigh((x + x.T) / 2)
        value, z = f.solve(values, gamma)
        return value, V * z @ V.T

    def value(x):
        return f.value(np.linalg.eigvalsh(x)) + outside(abs(x - x.T))

    return wrapped(f, pb.Spectral, f.facts & SPECTRAL, value, solve)


@of_matrices
def singular_value(inner, shape):
    f = of_array(inner, (min(shape),))
    require(f, pb.SingularValue, "exchangeable", "prox")

    def solve(x, gamma):
        U, values, Vh = np.linalg.svd(x, full_matrices=False)
        value, z = f.solve(values, gamma)
        return value, U * z @ Vh

    def value(x):
        return f.value(np.linalg.svd(x, compute_uv=False))

    # Convexity and the conjugate need an f that never falls as a singular value rises.
    lost = when(not f.facts & words("even keeps_zeros rises"), "convex dual_value")
    facts = f.facts & SPECTRAL - lost | {"singular"}
    return wrapped(f, pb.SingularValue, facts, value, solve)


def smoothed(inner, shape):
    """The loss at η − y is the envelope there, and Entrywise makes a function of it."""

    def build(g):
        return pb.Entrywise(pb.losses.Smoothed(g, 0.5), parameter(shape, 13))

    f = of_array(inner, shape)
    require(f, build, "entries", "convex")
    if f.has("opaque"):
        raise Unfit
    # A scalar loss has no place for an array of parameters.
    if f.has("shaped") or not f.has("exchangeable"):
        raise Refused(lambda: build(f.build()), ValueError)
    model = translate(partial(envelope, inner), shape)
    return replace(model, build=lambda: build(f.build()), facts=model.facts - DUAL)


WRAPPERS = {
    "Scaled": scaled,
    "Tilt": tilt,
    "PlusConstant": plus_constant,
    "Translate": translate,
    "Regularize": regularize,
    "Regularize_centered": regularize_centered,
    "MoreauEnvelope": envelope,
    "Conjugate": conjugate,
    "Precompose": partial(precompose, mu=None),
    "Precompose_frame": precompose,
    "PrecomposeDiagonal": partial(precompose_diagonal, varies=False),
    "PrecomposeDiagonal_array": partial(precompose_diagonal, varies=True),
    "Reshape": reshape,
    "Sum": sum_with_ridge,
    "PointwiseMinimum": pointwise_minimum,
    "Constrained_box": on_box,
    "Constrained_halfspace": on_halfspace,
    "Constrained_ball": on_ball,
    "Distance": distance,
    "FiberSum_rows": partial(fiber_sum, axis=1),
    "FiberSum_columns": partial(fiber_sum, axis=0),
    "SliceSum_rows": partial(slice_sum, axis=0),
    "SliceSum_columns": partial(slice_sum, axis=1),
    "SlicedSum": sliced_sum,
    "SeparableSum": separable_sum,
    "IterativeSum": iterative_sum,
    "IndIntersection": intersection,
    "Spectral": spectral,
    "SingularValue": singular_value,
    "Smoothed": smoothed,
}
