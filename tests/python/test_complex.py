"""Complex arrays: magnitudes and singular values go through the real function."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import layouts
import proxbase as pb
from table import every, having

rng = np.random.default_rng(10)


def draw(shape):
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def unitary(n):
    return np.linalg.qr(draw((n, n)))[0]


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
@having("prox", "complex")
def test_the_prox_turns_with_its_argument(case, dtype):
    f, x = case.make(), case.point()
    if f.is_sign_invariant:
        phases = np.exp(2j * np.pi * rng.random(x.shape))

        def turn(a):
            return a * phases
    else:
        U, V = unitary(x.shape[0]), unitary(x.shape[1])

        def turn(a):
            return U @ a @ V

    expected, z = f.value_and_prox(x, 0.7)
    tolerance = max(300 * float(np.finfo(dtype).eps), case.tolerance) * abs(x).max()
    for hold in layouts.WRITABLE:
        held = hold(turn(x).astype(dtype))
        value, result = f.value_and_prox(held, 0.7)
        assert result.dtype == dtype
        assert_allclose(result, turn(z), rtol=0, atol=tolerance)
        assert f.prox(held, 0.7, out=held) is held
        assert_allclose(held, result, rtol=0, atol=tolerance)
    assert value == pytest.approx(expected, abs=tolerance * x.size)
    if case.has("value"):
        assert f(result) == pytest.approx(expected, abs=tolerance * x.size)
    if case.has("gradient"):
        assert_allclose(f.gradient(turn(x)), turn(f.gradient(x)), atol=1e-13)


@every(lambda case: case.has("prox") and not case.has("complex") and not case.has("pairs"))
def test_the_others_refuse(case):
    f = case.make()
    assert not f.is_sign_invariant
    with pytest.raises(TypeError, match="real numbers"):
        f.prox(case.point() + 1j)


@having("pairs")
def test_a_real_function_is_the_same_at_real_numbers_held_as_complex(case):
    f, x = case.make(), case.point()
    for name, call in case.array_oracles(f).items():
        if name == "kkt_violation":
            continue
        result = call(x + 0j)
        assert result.dtype == complex
        case.assert_close(result.real, call(x), ulps=1024)
        case.assert_close(result.imag, 0 * x, ulps=1024)


def test_against_a_convex_solver():
    x = draw((3, 4))
    for f, penalty in (
        (pb.NormL1(0.8), lambda z: 0.8 * cp.sum(cp.abs(z))),
        (2 * pb.NuclearNorm(), lambda z: 2 * cp.normNuc(z)),
    ):
        z = cp.Variable(x.shape, complex=True)
        cp.Problem(cp.Minimize(penalty(z) + cp.sum_squares(z - x) / 2)).solve(cp.CLARABEL)
        assert_allclose(f.prox(x), z.value, atol=1e-3)


def test_awkward_numbers():
    assert pb.NormL1().prox([3 + 4j, 0.5j, 0]).tolist() == pytest.approx([2.4 + 3.2j, 0, 0])
    assert pb.IndSphereL2(2).prox(np.zeros(2, complex)).tolist() == [2, 0]
    for size in (1e-200, 1e200):
        assert pb.NormL1()([size * (3 + 4j)]) == pytest.approx(5 * size, abs=0)
    assert np.isnan(pb.NormL1().prox([complex(1, np.nan), 2j])).tolist() == [True, False]
    assert pb.NormL2().prox(np.zeros(0, complex)).shape == (0,)
    # Equal singular values leave a choice, and the result must still have the rank.
    assert_allclose(np.linalg.svd(pb.IndBallRank(1).prox(unitary(3)))[1], [1, 0, 0], atol=1e-14)
    with pytest.raises(ValueError, match="must be finite"):
        pb.NuclearNorm().prox([[1j, np.inf]])


@pytest.mark.parametrize(
    "shape", [(1, 1), (9, 1), (37, 37), (43, 31), (31, 70), (150, 141)], ids=str
)
@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_any_share_of_the_singular_values_is_kept(shape, scale):
    x = draw(shape) * np.geomspace(1, 1e-6, shape[1])
    U, s, Vh = np.linalg.svd(x, full_matrices=False)
    assert pb.NuclearNorm()(scale * x) == pytest.approx(scale * s.sum(), rel=1e-14, abs=0)
    for level in (s[-1] / 2, np.median(s), 2 * s[0]):
        expected = U * np.maximum(s - level, 0) @ Vh
        z = pb.NuclearNorm(scale * level).prox(scale * x) / scale
        assert_allclose(z, expected, rtol=0, atol=1e-14 * s[0])


def test_long_arrays_with_weights_and_steps():
    x, weights, steps = draw((70, 101)), rng.random(101), rng.random((70, 101)) + 0.1
    expected = x * np.maximum(1 - weights * steps / abs(x), 0)
    assert_allclose(pb.NormL1(1, weights).prox(x, steps), expected, atol=1e-14)
    assert_allclose(pb.NormL2(9).prox(x), x * (1 - 9 / np.linalg.norm(x)), atol=1e-14)
