"""Spectral functions against NumPy's decompositions, on inputs that take each of their routes."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES
from decompositions import (
    leading,
    lowered,
    map_eigenvalues,
    map_singular_values,
    orthonormal,
    symmetric_part,
    with_eigenvalues,
    with_singular_values,
)

every_dtype = pytest.mark.parametrize("dtype", DTYPES)
NAMED = [pb.NuclearNorm(), pb.TracePSD(), pb.IndPSD(), pb.IndBallRank(2)]
EVERY_KIND = [
    *NAMED,
    pb.Spectral(pb.NormL1()),
    pb.SingularValue(pb.NormL1()),
    pb.LogDetLoss(np.eye(4)),
]

SPECTRA = {
    "even": lambda n: np.linspace(3, 0.5, n),
    "mostly large": lambda n: np.linspace(3, 0.9, n),
    "mostly small": lambda n: np.linspace(1.1, 0.1, n),
    "ill-conditioned": lambda n: np.geomspace(1e6, 1e-9, n),
    "one outlier": lambda n: np.r_[1e5, np.linspace(2, 0, n - 1)],
    "rank-deficient": lambda n: np.linspace(4, 2, n) * (np.arange(n) <= n // 3),
    "repeated": lambda n: np.where(np.arange(n) < n / 2, 2.0, 1.0),
    "close pairs": lambda n: 3 - np.arange(n) // 2 * 5 / n + np.geomspace(1e-5, 1e-13, n),
    "zero": np.zeros,
}
every_spectrum = pytest.mark.parametrize("spectrum", SPECTRA.values(), ids=SPECTRA)


def norm(x):
    return np.linalg.norm(np.asarray(x, np.float64))


def assert_to_rounding(actual, expected, x, error_of_expected=0):
    """Within the error of the two decompositions that are compared."""
    assert actual.dtype == x.dtype
    rounding = 48 * np.finfo(x.dtype).eps * max(norm(x), norm(expected))
    assert norm(actual - expected) <= rounding + error_of_expected


@every_dtype
@every_spectrum
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 9), (2, 2), (10, 10), (40, 17), (70, 150), (150, 140), (3000, 5)], ids=str
)
def test_functions_of_singular_values(shape, spectrum, dtype):
    x = with_singular_values(np.random.default_rng(0), shape, spectrum(min(shape))).astype(dtype)
    # NumPy's factors are those of some x + E, so the reference is the prox at x + E. A convex prox
    # is nonexpansive, so that is within ‖E‖ of the prox at x. ‖E‖ depends on the LAPACK: on the
    # graded spectrum it reaches 81 ε ‖x‖ with that of NumPy 2.6.
    backward_error = norm(map_singular_values(x, lowered(0)) - x)
    for f, change in (
        (pb.NuclearNorm(), lowered(1)),
        (pb.NuclearNorm(0), lowered(0)),
        (pb.SingularValue(pb.NormL1()), lowered(1)),
        (pb.SingularValue(pb.IndBallLinf(2.9)), lambda s: np.minimum(s, 2.9)),
    ):
        value, z = f.value_and_prox(x)
        assert_to_rounding(z, map_singular_values(x, change), x, backward_error)
        assert value == pytest.approx(f(z), abs=48 * np.finfo(dtype).eps * min(shape) * norm(x))


@every_dtype
@every_spectrum
@pytest.mark.parametrize("size", [1, 2, 3, 10, 17, 60, 150])
def test_functions_of_eigenvalues(size, spectrum, dtype):
    rng = np.random.default_rng(0)
    for values in (spectrum(size), spectrum(size) - 1, -spectrum(size)):
        x = with_eigenvalues(rng, size, values).astype(dtype)
        for f, change in (
            (pb.TracePSD(), lowered(1)),
            (pb.IndPSD(), lowered(0)),
            (pb.Spectral(pb.NormL1(0.7)), lambda w: w - np.clip(w, -0.7, 0.7)),
            (pb.Spectral(pb.IndBox(0.1, 1.9)), lambda w: np.clip(w, 0.1, 1.9)),
        ):
            z = f.prox(x)
            assert_to_rounding(z, map_eigenvalues(x, change), x)
            np.testing.assert_array_equal(z, z.T)
            assert f(z) < np.inf


@every_dtype
@every_spectrum
@pytest.mark.parametrize("rank", [0, 1, 12, 38, 40, 99])
def test_projections_on_a_rank_reach_the_least_distance(rank, spectrum, dtype):
    """Where values tie the projection is not unique, but its distance is (Eckart and Young)."""
    rng, values = np.random.default_rng(0), spectrum(40)
    for f, x in (
        (pb.IndBallRank(rank), with_singular_values(rng, (40, 55), values).astype(dtype)),
        (pb.IndPSD(rank=rank), with_eigenvalues(rng, 40, values).astype(dtype)),
    ):
        z = f.prox(x)
        rounding = 48 * np.finfo(dtype).eps * norm(x)
        assert norm(z - x) == pytest.approx(norm(values[rank:]), abs=rounding)
        assert norm(np.linalg.svd(z, compute_uv=False)[rank:]) <= rounding
        assert f(z) == 0


@pytest.mark.parametrize(("size", "dtype"), [(570, np.float64), (800, np.float32)])
def test_matrices_large_enough_for_lapack_to_reduce(size, dtype):
    x = np.random.default_rng(0).standard_normal((size, size), dtype)
    assert_to_rounding(pb.IndPSD().prox(x), map_eigenvalues(x, lowered(0)), x)
    assert_to_rounding(pb.NuclearNorm(0.1).prox(x), map_singular_values(x, lowered(0.1)), x)


@every_dtype
@every_spectrum
@pytest.mark.parametrize("size", [16, 17, 33, 70])
def test_each_singular_value_is_found(size, spectrum, dtype):
    x = with_singular_values(np.random.default_rng(0), (size + 3, size), spectrum(size)).astype(
        dtype
    )
    values = np.linalg.svd(x.astype(float), compute_uv=False)
    for k in range(1, size + 1):
        found = pb.SingularValue(pb.SLOPE(1.0 * (np.arange(size) < k)))(x)
        assert abs(found - values[:k].sum()) <= 8 * k * float(np.finfo(dtype).eps) * values[0]


def test_structured_matrices():
    """They split the tridiagonal form, or put zeros and near ties in it."""
    i = np.arange(41)
    beside = np.eye(41, k=1) + np.eye(41, k=-1)
    wilkinson = np.diag(abs(i - 20.0)) + beside
    blocks = np.kron(np.eye(8), np.ones((5, 5)))
    for x in (
        np.diag(i - 20.0),
        beside,
        wilkinson,
        blocks,
        np.eye(41, k=1),
        1 / (1 + i + i[:, None]),
    ):
        for scale in (1, 1e-200, 1e200):
            z = pb.TracePSD(scale).prox(scale * x, 0.5) / scale
            assert_to_rounding(z, map_eigenvalues(x, lowered(0.5)), x)
            z = pb.NuclearNorm(scale).prox(scale * x, 0.5) / scale
            assert_to_rounding(z, map_singular_values(x, lowered(0.5)), x)


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
@pytest.mark.parametrize("coupling", [0, 1e-200, 1e-18, 1e-8, 1])
@pytest.mark.parametrize(
    "diagonal",
    [
        np.zeros(101),
        np.ones(101),
        abs(np.arange(-50, 51)),
        0.1 ** np.arange(101),
        np.arange(101) % 3,
    ],
)
def test_bisection_on_tridiagonal_matrices(diagonal, coupling, scale):
    beside = np.diag(np.full(100, coupling), 1)
    x = np.diag(diagonal) + beside + beside.T
    values = np.linalg.eigvalsh(x)
    weights = np.linspace(2, 1, 101)
    expected = np.sort(abs(values))[::-1] @ weights
    assert pb.Spectral(pb.SLOPE(weights))(scale * x) / scale == pytest.approx(expected, rel=1e-13)


def test_long_columns_stay_accurate_in_float32():
    x = np.random.default_rng(0).uniform(1, 2, (1_000_000, 2)).astype(np.float32)
    for lam in (1, 1000):
        assert_to_rounding(pb.NuclearNorm(lam).prox(x), map_singular_values(x, lowered(lam)), x)


def test_small_singular_values_count():
    assert pb.NuclearNorm()(np.diag([1, 1e-10])) == pytest.approx(1 + 1e-10, rel=1e-15)
    assert pb.SingularValue(pb.NormL0())(np.diag([1, 1e-10, 1e-17])) == 2
    assert pb.Spectral(pb.NormL0())(np.ones((300, 300))) == 1


def test_membership_is_tested_to_the_root_of_epsilon():
    for small, expected in ((1e-9, 0), (1e-6, np.inf)):
        assert pb.IndPSD()(np.diag([1, -small])) == expected
        assert pb.IndPSD()([[1, small], [0, 1]]) == expected
        assert pb.IndBallRank(1)(np.diag([1, small])) == expected


def test_zero_singular_values_can_be_raised():
    f = pb.SingularValue(pb.IndBox(1, 2))
    z = f.prox(np.outer([3, 0, 4, 0], [1, 0, 0]))
    np.testing.assert_allclose(np.linalg.svd(z, compute_uv=False), [2, 1, 1])
    assert not f.is_convex


def test_singular_values_are_not_made_negative():
    x = np.diag([3.0, 0.5])
    value, z = pb.SingularValue(pb.LinearFunction(1.0)).value_and_prox(x)
    np.testing.assert_allclose(z, np.diag([2, 0]), atol=1e-15)
    assert value == pytest.approx(2)
    with pytest.raises(ValueError, match="SingularValue: the prox of f must keep"):
        pb.SingularValue(pb.IndHyperplane(1, 1)).prox(x)


@pytest.mark.parametrize("f", EVERY_KIND, ids=lambda f: type(f).__name__)
def test_bad_matrices_are_refused(f):
    name, x = type(f).__name__, np.eye(4) + 1
    expected, out = f.prox(x), np.full((4, 4), 7.0)
    for bad in (np.inf, -np.inf, np.nan):
        for call in (f, lambda given: f.prox(given, out=out)):
            with pytest.raises(ValueError, match=f"{name}: the matrix must be finite"):
                call(np.where(np.eye(4, k=3), bad, x))
    assert (out == 7).all()
    np.testing.assert_array_equal(f.prox(x), expected)
    is_singular = isinstance(f, pb.NuclearNorm | pb.IndBallRank | pb.SingularValue)
    for shape in [(), (4,), (4, 4, 1)] + [(4, 3)] * (not is_singular):
        with pytest.raises(ValueError, match=f"{name}: x must"):
            f.prox(np.ones(shape))


def test_bad_parameters_are_refused():
    for build, error, message in (
        (lambda: pb.NuclearNorm(-1), ValueError, "NuclearNorm: lam"),
        (lambda: pb.TracePSD(np.nan), ValueError, "TracePSD: lam"),
        (lambda: pb.IndPSD(rank=-1), ValueError, "IndPSD: rank"),
        (lambda: pb.IndBallRank(1.5), TypeError, "IndBallRank: r"),
        (
            lambda: pb.Spectral(pb.NormL1(1, [1, 2])),
            TypeError,
            "Spectral: .* permutation invariant",
        ),
        (lambda: pb.SingularValue(pb.TotalVariation1D()), TypeError, "permutation invariant"),
        (lambda: pb.LogDetLoss([[1, 2], [0, 1]]), ValueError, "LogDetLoss: S must be symmetric"),
        (lambda: pb.LogDetLoss([1, 2]), ValueError, "LogDetLoss: S must be a square matrix"),
        (lambda: pb.LogDetLoss([[np.inf]]), ValueError, "LogDetLoss: S must be finite"),
        (lambda: pb.LogDetLoss([[1]], 0), ValueError, "LogDetLoss: weight"),
    ):
        with pytest.raises(error, match=message):
            build()


def test_empty_matrices():
    for f, shape in [(f, (0, 0)) for f in NAMED] + [(NAMED[0], (0, 3)), (NAMED[0], (3, 0))]:
        value, z = f.value_and_prox(np.zeros(shape))
        assert (value, f(z), z.shape) == (0, 0, shape)


@every_dtype
@pytest.mark.parametrize("size", [1, 8, 70])
def test_log_det_loss(size, dtype):
    rng = np.random.default_rng(0)
    s, x = (with_eigenvalues(rng, size, rng.uniform(0.5, 2, size)) for _ in range(2))
    f, given = pb.LogDetLoss(s, 3), x.astype(dtype)
    value, gradient = f.value_and_gradient(given)
    rounding = 48 * float(np.finfo(dtype).eps)
    assert value == pytest.approx(3 * (np.vdot(s, x) - np.linalg.slogdet(x)[1]), rel=rounding)
    assert_to_rounding(gradient, 3 * (s - np.linalg.inv(x)), given)
    np.testing.assert_array_equal(gradient, gradient.T)

    v = rng.standard_normal((size, size)).astype(dtype)
    curved = 3 * np.linalg.solve(x, np.linalg.solve(x, symmetric_part(v)).T)
    assert_to_rounding(f.hessian_vec(given, v), curved, given)

    z = f.prox(-given, 0.4).astype(np.float64)
    assert norm(z + x + 1.2 * (s - np.linalg.inv(z))) <= 16 * rounding * norm(x)

    value, gradient = f.value_and_gradient(-given)
    assert value == f(-given) == np.inf
    assert np.isnan(gradient).all()
    with pytest.raises(ValueError, match="LogDetLoss: x must be symmetric and positive definite"):
        f.gradient(-given)


def test_the_root_of_log_det_loss_does_not_cancel():
    np.testing.assert_allclose(pb.LogDetLoss([[1e9]]).prox([[0]]), [[1e-9]], rtol=1e-15)


SIZE = 160
SIGNAL = [20, 15, 12, 10]
# Each is the leading values of a sequence of matrices with the same vectors, so that a new value
# comes with a direction orthogonal to the warm block. The threshold is 1; the rest is below 0.2.
SEQUENCES = {
    "steady": [SIGNAL] * 40,
    "rank jumps": [SIGNAL, [20] * 25, SIGNAL[:1], [], SIGNAL, [5] * 100, SIGNAL, SIGNAL],
    "a large new direction": [SIGNAL, SIGNAL, [*SIGNAL, 50], [*SIGNAL, 50, 1e4]],
    "a new direction just above": [SIGNAL, [*SIGNAL, 1.5], SIGNAL, [*SIGNAL, 1.001], SIGNAL] * 3,
    "a slow crossing": [[*SIGNAL, v] for v in np.r_[0.8:1.2:0.02, 1.2:0.8:-0.02]],
    "a swap": [[*SIGNAL, 0], [*SIGNAL[:3], 0, 10], [*SIGNAL[:3], 10, 10.001], [*SIGNAL, 9.999]],
    "a cluster at the threshold": [
        [*SIGNAL, *(1 + d * np.r_[-4:5])] for d in (1e-2, 1e-6, 1e-9, 0)
    ],
    "dominant negative values": [SIGNAL, [*SIGNAL, -1e3], [*SIGNAL, *[-50] * 60, 2], SIGNAL],
    "a wide range": [[1e6, 1e3, 30, 2]] * 3,
}
PARTIAL = {
    "NuclearNorm": (pb.NuclearNorm, {}, map_singular_values, lowered(1)),
    "IndBallRank": (pb.IndBallRank, {"r": 4}, map_singular_values, leading(4)),
    "TracePSD": (pb.TracePSD, {}, map_eigenvalues, lowered(1)),
    "IndPSD": (pb.IndPSD, {}, map_eigenvalues, lowered(0)),
    "IndPSD-rank": (pb.IndPSD, {"rank": 4}, map_eigenvalues, leading(4)),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-4)])
@pytest.mark.parametrize("sequence", SEQUENCES.values(), ids=SEQUENCES)
@pytest.mark.parametrize("name", PARTIAL)
def test_partial_agrees_with_the_full_decomposition(name, sequence, dtype, tolerance):
    kind, options, reference, change = PARTIAL[name]
    f, rng = kind(**options, partial=True), np.random.default_rng(1)
    v = orthonormal(rng, SIZE, SIZE)
    u = v if reference is map_eigenvalues else orthonormal(rng, SIZE + 30, SIZE)
    for head in sequence:
        values = np.r_[head, rng.uniform(-0.2, 0.2, SIZE - len(head))] - (name == "IndPSD")
        x = ((u * values) @ v.T).astype(dtype)
        z, expected = f.prox(x), reference(x, change)
        ordered = np.sort(values if u is v else abs(values))[::-1]
        if options and ordered[3] - ordered[4] < 0.01 * ordered[0]:
            # Near a tie the projection is ill-conditioned, but its distance is not.
            assert norm(z - x) == pytest.approx(norm(expected - x), abs=tolerance * norm(x))
            assert f(z) == 0
        else:
            rounding = 48 * np.finfo(dtype).eps * norm(x)
            assert norm(z - expected) <= max(tolerance * norm(expected), rounding)
        assert u is not v or (z == z.T).all()


@pytest.mark.parametrize("name", PARTIAL)
def test_a_refused_call_leaves_the_warm_start_intact(name):
    kind, options, _, _ = PARTIAL[name]
    rng = np.random.default_rng(2)
    x = with_eigenvalues(rng, SIZE, SIGNAL) - 0.5 * np.eye(SIZE)
    moved = x + 1e-4 * symmetric_part(rng.standard_normal(x.shape))
    disturbed, undisturbed, cold = (kind(**options, partial=True) for _ in range(3))
    disturbed.prox(x)
    undisturbed.prox(x)
    for bad in (np.full_like(x, np.nan), np.full((99, 99), np.inf)):
        with pytest.raises(ValueError, match="finite"):
            disturbed.prox(bad)
    z = disturbed.prox(moved)
    np.testing.assert_array_equal(z, undisturbed.prox(moved))
    assert (z != cold.prox(moved)).any()


def test_partial_follows_changes_of_shape_and_scale():
    f, rng = pb.NuclearNorm(partial=True), np.random.default_rng(3)
    for shape in [(90, 60), (60, 90), (5, 5), (60, 60), (200, 64), (0, 60), (200, 64)]:
        noise = 0.005 * rng.standard_normal(shape)
        x = noise + with_singular_values(rng, shape, SIGNAL[: min(shape)])
        for scale in (1, 1e100, 1e-100, 300):
            error = f.prox(scale * x, scale) / scale - map_singular_values(x, lowered(1))
            assert norm(error) <= 1e-11 * norm(x)


def output_of(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).split()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux counts it")
@pytest.mark.parametrize("name", ["NuclearNorm", "TracePSD"])
def test_partial_holds_one_copy_of_its_input(name):
    (copies,) = output_of(f"""
import numpy as np, proxbase as pb
def peak(): return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
v = np.random.default_rng(0).standard_normal((2000, 5))
x, out = v @ v.T, np.ones((2000, 2000))
before = peak()
pb.{name}(partial=True).prox(x, out=out)
print((peak() - before) / x.nbytes)
""")
    assert float(copies) < 1.5


@pytest.mark.parametrize("source", ["from_numpy", "from_scipy"])
def test_lapack_is_found_at_first_use_by_several_threads_at_once(source):
    errors = output_of(f"""
from concurrent.futures import ThreadPoolExecutor
import numpy as np, proxbase as pb
from proxbase import _lapack
assert _lapack.library.cache_info().currsize == 0
_lapack.library = lambda: _lapack.{source}() or _lapack.from_scipy()
x = np.random.default_rng(0).standard_normal((150, 140))
u, s, vt = np.linalg.svd(x, full_matrices=False)
with ThreadPoolExecutor(4) as pool:
    for z in pool.map(pb.SingularValue(pb.NormL1()).prox, [x] * 4):
        print(abs(z - (u * np.maximum(s - 1, 0)) @ vt).max())
""")
    assert len(errors) == 4
    assert max(map(float, errors)) < 1e-12


@pytest.mark.parametrize("suffix", ["$NEWLAPACK", "$NEWLAPACK$ILP64"])
def test_accelerate_is_bound_by_its_new_names_and_not_its_legacy_ones(suffix):
    names = ("ilaver", *pb._loader.core.lapack_routines)
    exported = {name + ending: None for name in names for ending in ("_", suffix)}
    assert pb._lapack.spelling_in(SimpleNamespace(**exported)) == "{}" + suffix


def test_show_config_names_the_blas(capsys):
    pb.show_config()
    assert "-bit integers" in capsys.readouterr().out
