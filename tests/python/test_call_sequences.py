"""Whatever an object was asked before, it answers as a fresh one does."""

import warnings
import zlib

import numpy as np
import pytest

import layouts
import proxbase as pb
from case import DTYPES, Case
from oracles import COMPLEX, ITERATION, METRIC, NORM, PROXIMABLE
from table import CASES
from table.spectral import PARTIAL, signal_and_noise, signed_signal_and_noise

# A signal would never reach a loop that hangs in C++, so a thread keeps the time.
pytestmark = pytest.mark.timeout(120, method="thread")

DYKSTRA = {"oracles": ITERATION, "tolerance": 1e-8, "single_tolerance": 1e-4}
# A gap of 1e-13 leaves an error of about its root.
IMAGES = {"oracles": ITERATION, "tolerance": 1e-6, "single_tolerance": 1e-5}
SEARCH = {"oracles": METRIC}


def image(isotropic):
    return pb.TotalVariation2D(0.3, isotropic=isotropic, tol=1e-13, maxiter=100_000)


def sparse_group():
    return pb.IterativeSum(pb.NormL2(2), pb.NormL1(0.3))


def boxed_ball():
    return pb.IndIntersection(pb.IndBox(-1, 2), pb.IndHalfspace(1, -1), pb.IndBallL2(3))


def capped():
    return pb.Constrained(pb.IndBox(0, 1), pb.IndHyperplane(1, 1.5))


def entropic():
    return pb.Constrained(pb.NegEntropy(), pb.IndSimplex(2))


def warm(name, build, shape, **options):
    return Case(f"warm-{name}", lambda s: build(), shape, **options)


def in_wrappers(name, build, **options):
    """A function of vectors: alone, on fibers, and inside wrappers that move its argument."""
    shifted = options | {"oracles": options["oracles"] - COMPLEX}
    unvalued = options | {"oracles": shifted["oracles"] - {"value"}}
    return [
        warm(name, build, (12,), **options),
        warm(f"{name}-rows", lambda: pb.FiberSum(build()), (5, 6), **options),
        warm(f"{name}-columns", lambda: pb.FiberSum(build(), axis=0), (6, 5), **options),
        warm(f"{name}-slices", lambda: pb.SliceSum(build(), build()), (6, 2), **options),
        warm(f"{name}-shifted", lambda: 2 * pb.Translate(build(), 0.3), (12,), **shifted),
        warm(f"{name}-dual", lambda: pb.Conjugate(pb.Tilt(build(), 0.3)), (12,), **unvalued),
    ]


LOW_RANK = PARTIAL | {"sample": signal_and_noise, "oracles": NORM}
LOW_RANK_PSD = PARTIAL | {"sample": signed_signal_and_noise, "oracles": PROXIMABLE}
WARM = [
    warm("anisotropic", lambda: image(False), (8, 9), **IMAGES),
    warm("isotropic", lambda: image(True), (8, 9), **IMAGES),
    warm("isotropic-slices", lambda: pb.SliceSum(image(True), image(False)), (5, 6, 2), **IMAGES),
    warm(
        "isotropic-fibers", lambda: pb.FiberSum(pb.Reshape(image(True), (4, 5))), (3, 20), **IMAGES
    ),
    *in_wrappers("IterativeSum", sparse_group, **DYKSTRA | {"oracles": ITERATION | COMPLEX}),
    *in_wrappers("IndIntersection", boxed_ball, **DYKSTRA),
    *in_wrappers("capped", capped, **SEARCH),
    *in_wrappers("entropic", entropic, **SEARCH),
    warm("NuclearNorm", lambda: pb.NuclearNorm(2, partial=True), (44, 40), **LOW_RANK),
    warm("IndBallRank", lambda: pb.IndBallRank(3, partial=True), (44, 40), **LOW_RANK),
    warm("TracePSD", lambda: pb.TracePSD(2, partial=True), (40, 40), **LOW_RANK_PSD),
    warm("IndPSD", lambda: pb.IndPSD(rank=3, partial=True), (40, 40), **LOW_RANK_PSD),
    warm(
        "NuclearNorm-fibers",
        lambda: pb.FiberSum(pb.Reshape(pb.NuclearNorm(9, partial=True), (36, 36))),
        (2, 36 * 36),
        oracles=PROXIMABLE,
        **PARTIAL,
    ),
]


def pick(rng, *options):
    return options[rng.integers(len(options))]


def draw_point(case, rng, last):
    """Half are ordinary, so that they show what the odd ones left behind."""
    shape = case.shape
    if rng.random() < 0.3:
        # Many functions refuse these, and a refusal must leave nothing behind either.
        resize = pick(rng, lambda n: n // 2 + 1, lambda n: n + 2, lambda n: 2 * n)
        resized = tuple(resize(n) if n < 100 else n for n in shape)
        shape = pick(rng, resized, resized, shape[::-1], (shape[0] + 1, *shape[1:]))
    fits = len(set(shape)) == len(set(case.shape)) and min(shape) > 3
    x = case.sample(rng, shape) if fits or shape == case.shape else rng.standard_normal(shape)
    kind = pick(rng, *["ordinary"] * 4, "near", "near", "constant", "flat", "zero", "nan", "inf")
    if kind == "near" and last.shape == shape and np.isfinite(last).all():
        x = last + 1e-3 * x
    elif kind in ("constant", "flat", "zero"):
        x = 1.5 * (kind != "zero") + 1e-7 * (kind == "flat") * x
    elif kind in ("nan", "inf"):
        x.flat[rng.integers(x.size)] = np.nan if kind == "nan" else pick(rng, np.inf, -np.inf)
    return kind, x


def draw_call(case, rng, x):
    """A description, and a function of f that returns a tuple of results."""
    dtype = pick(rng, np.float64, *DTYPES)
    hold = pick(rng, *layouts.ADDRESSABLE, pb.SparseIterate)
    gamma = pick(rng, 0.7, 0.7, 0.05, 2.6)
    v, held = rng.standard_normal(x.shape), x.astype(dtype)

    def in_place(f):
        out = hold(held)
        return f.prox(out, gamma, out=out)

    calls = [
        ("value", lambda f: f(hold(held))),
        ("prox", lambda f: f.prox(hold(held), gamma)),
        ("prox", lambda f: f.value_and_prox(hold(held), gamma)),
        ("prox", in_place),
        ("entry_steps", lambda f: f.prox(hold(held), gamma * np.exp(v / 2))),
        ("complex", lambda f: f.prox(held + 1j * v.astype(dtype), gamma)),
        ("prox_jvp", lambda f: f.prox_jvp(held, v, gamma)),
        ("prox_coordinate", lambda f: f.prox_coordinate(hold(held), 1, gamma)),
        ("kkt_violation", lambda f: f.kkt_violation(hold(held))),
        ("lla_weights", lambda f: f.lla_weights(hold(held))),
        ("gradient", lambda f: f.gradient(hold(held))),
        ("gradient", lambda f: f.value_and_gradient(hold(held))),
        ("gradient", lambda f: f.lipschitz()),
        ("gradient_entries", lambda f: f.gradient_entries(hold(held), [2, 0])),
        ("hessian_vec", lambda f: f.hessian_vec(held, v)),
        ("predictor", lambda f: f.predictor(hold(held))),
        ("restrict", lambda f: f.restrict([2, 0], shape=x.shape)(held.flat[:2])),
    ]
    refused = [
        ("a bad step", lambda f: f.prox(held, -1.0)),
        ("a bad out", lambda f: f.prox(held, out=np.zeros(x.size + 1, dtype))),
        *[each for each in calls if not case.has(each[0])][:3],
    ]
    name, call = pick(
        rng, *(refused if rng.random() < 0.1 else [c for c in calls if case.has(c[0])])
    )
    return f"{name} at {hold.__name__} {dtype.__name__} {x.shape}, gamma={gamma}", dtype, call


def outcome(call, f):
    """The results, or the type of the error, and whether an iteration stopped at its cap."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pb.ConvergenceWarning)
        try:
            results = call(f)
        except (ValueError, TypeError, IndexError, NotImplementedError) as error:
            return type(error), bool(caught)
    results = results if isinstance(results, tuple) else (results,)
    return [np.asarray(result) for result in results], bool(caught)


def assert_same(case, actual, expected, dtype, size):
    if isinstance(actual, type) or isinstance(expected, type):
        assert actual is expected
        return
    relative = max(256 * np.finfo(dtype).eps, 2 * case.tolerance)
    relative = max(relative, 2 * case.single_tolerance * (dtype == np.float32))
    for one, other in zip(actual, expected, strict=True):
        assert (one.dtype, one.shape) == (other.dtype, other.shape)
        # A value adds up the errors of the entries.
        scale = abs(other[np.isfinite(other)]).max(initial=2.0 if one.ndim else size)
        np.testing.assert_allclose(one, other, rtol=0, atol=relative * scale)


def run(case, seed, length):
    rng = np.random.default_rng([seed, zlib.crc32(case.id.encode())])
    f, x, history = case.make(), case.point(), []
    for _ in range(length):
        kind, x = draw_point(case, rng, x)
        description, dtype, call = draw_call(case, rng, x)
        history.append(f"{kind}: {description}")
        (actual, stopped), (expected, stops) = outcome(call, f), outcome(call, case.make())
        try:
            assert stops or not stopped, "only the used object stopped at its cap"
            if not stops:
                assert_same(case, actual, expected, dtype, x.size)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), "after the calls", *history])) from None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_a_row_has_no_memory(case):
    run(case, 0, 40)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("case", WARM, ids=lambda case: case.id)
def test_a_warm_start_changes_only_the_time(case, seed):
    run(case, seed, 60)


def test_a_warm_start_does_not_outlive_its_memory():
    rng = np.random.default_rng(0)
    image = 100 * rng.random((32, 32))
    for build in (
        lambda: pb.TotalVariation2D(25, isotropic=True),
        lambda: pb.TotalVariation2D(25),
        lambda: pb.IterativeSum(pb.NormL1(25), pb.NormL2(100)),
    ):
        for other in (
            1e-3 * rng.random((8, 8)),
            np.full((8, 8), np.nan),
            np.full((50, 50), np.nan),
        ):
            f = build()
            expected = f.prox(image)
            f.prox(other)
            np.testing.assert_array_equal(f.prox(image), expected)
