"""Chains of Scaled, Tilt, Translate and Regularize, which fold into one form."""

import pickle
import random

import cvxpy as cp
import numpy as np
import pytest

import proxbase as pb
from case import DTYPES

rng = np.random.default_rng(31)
SHAPE = (40, 60)
X = (2 * rng.standard_normal(SHAPE)).astype(np.float32).astype(float)
CORES = {
    "NormL1": pb.NormL1(0.7),
    "weighted": pb.NormL1(0.7, rng.random(SHAPE[1])),
    "pinned": pb.NormL1(0.7, np.inf),
    "NormL0": pb.NormL0(0.3),
    "MCP": pb.MCP(0.5, 30),
    "IndBox": pb.IndBox(0, 1),
    "NegLog": pb.NegLog(),
    "LinearFunction": pb.LinearFunction(0.5, 2),
    "NormL2": pb.NormL2(3),
}


class Chain:
    """A function beside its prox and the value there, computed one wrapper at a time."""

    def __init__(self, f, solve):
        self.f, self.solve = f, solve

    def scaled(self, _):
        def solve(x, gamma):
            value, z = self.solve(x, 1.5 * gamma)
            return 1.5 * value, z

        return Chain(1.5 * self.f, solve)

    def tilted(self, c):
        def solve(x, gamma):
            value, z = self.solve(x - gamma * c, gamma)
            return value + np.sum(c * z) + 3, z

        return Chain(pb.Tilt(self.f, c, 3), solve)

    def translated(self, b):
        def solve(x, gamma):
            value, z = self.solve(x - b, gamma)
            return value, z + b

        return Chain(pb.Translate(self.f, b), solve)

    def regularized(self, m):
        def solve(x, gamma):
            value, z = self.solve((x + gamma * m / 2) / (1 + gamma / 2), gamma / (1 + gamma / 2))
            return value + np.sum((z - m) ** 2) / 4, z

        return Chain(pb.Regularize(self.f, 0.5, m), solve)


def chain_around(core, seed, shapes):
    chain, draws = Chain(core, core.value_and_prox), np.random.default_rng(seed)
    steps = [Chain.scaled, Chain.tilted, Chain.translated, Chain.regularized]
    for step in random.Random(seed).choices(steps, k=1 + seed % 7):
        chain = step(chain, draws.standard_normal(shapes[draws.integers(len(shapes))]))
    return chain


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shapes", [[()], [(), (), SHAPE], [SHAPE[1:], (SHAPE[0], 1)]], ids=str)
@pytest.mark.parametrize("core", CORES)
def test_a_chain_is_its_wrappers_in_turn(core, shapes, dtype):
    tolerance = 300 * float(np.finfo(dtype).eps)
    for seed in range(21):
        chain = chain_around(CORES[core], seed, shapes)
        steps = [0.7, 0.5 + abs(X) / 4] if chain.f.is_separable else [0.7]
        for gamma in steps:
            least, expected = chain.solve(X, gamma)
            value, z = chain.f.value_and_prox(X.astype(dtype), gamma)
            in_place = X.astype(dtype, order="F")
            chain.f.prox(in_place, gamma, out=in_place)
            for result in (z, in_place):
                np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)
            for result in (value, chain.f(z)):
                assert result == pytest.approx(least, rel=tolerance, abs=tolerance * X.size)


def test_a_chain_keeps_its_links():
    f = pb.Regularize(pb.Translate(2 * pb.Tilt(pb.NormL1(), 0.5, 1), [1, 2]), 3)
    for g in (f, pickle.loads(pickle.dumps(f))):
        assert (g.rho, list(g.f.b), g.f.f.alpha, g.f.f.f.d) == (3, [1, 2], 2, 1)
        assert repr(g) == repr(f)
        assert g([2, 2]) == 2 * (1 + 0.5 + 1) + 12


def test_a_far_anchor_or_center_cancels_nothing():
    far = 2.0**40
    linear = pb.Tilt(pb.Translate(pb.Tilt(pb.NormL1(), 0.1), far), 2.0**-45)
    assert linear([far + 1]) == pytest.approx(1.1 + 2.0**-5, rel=1e-10)
    weak = pb.Regularize(pb.Tilt(pb.NormL1(), 0.1), 2.0**-80, far)
    assert weak([1.0]) == pytest.approx(1.1 + (far - 1) ** 2 * 2.0**-81, rel=1e-15)
    square = pb.Translate(pb.Regularize(pb.NormL1(), 0.2), far)
    assert square([far + 1]) == pytest.approx(1.1, rel=1e-15)


def test_factors_that_overflow_together_stay_apart():
    f = 1e-300 * (1e200 * (1e200 * pb.NormL1()))
    assert f([1e-150]) == pytest.approx(1e-50)


def test_a_tiny_factor_survives_single_precision():
    f = pb.Tilt(1e-50 * pb.NormL1(), 1.0)
    assert f(np.float32([2, 0])) == 2
    assert pb.Translate(1e-50 * pb.NormL1(), 1)(np.float32([3])) == pytest.approx(2e-50, abs=0)


@pytest.mark.parametrize("penalty", [pb.MCP(1), pb.SCAD(0.6), pb.NormL0(0.4)], ids=repr)
@pytest.mark.parametrize("seed", range(10))
def test_a_nonconvex_penalty_stays_exact_on_a_box(penalty, seed):
    f = chain_around(penalty, seed, [()]).f
    on_box = pb.Constrained(f, pb.IndBox(-0.3, 1.1))
    points = np.linspace(-4, 4, 41)
    z = on_box.prox(points, 3.0)
    assert z.min() >= -0.3
    assert z.max() <= 1.1
    # The points that f prefers are candidates too: a grid would miss the dip of NormL0.
    grid = np.r_[np.linspace(-0.3, 1.1, 701), f.prox(np.linspace(-9, 9, 99), 3.0).clip(-0.3, 1.1)]
    values = np.array([f([t]) for t in grid])
    for x, found in zip(points, z, strict=True):
        assert f([found]) + (found - x) ** 2 / 6 <= (values + (grid - x) ** 2 / 6).min() + 1e-12


def test_a_loss_stays_exact_on_an_affine_set():
    design, y, (b, c, x) = rng.standard_normal((9, 5)), rng.standard_normal(9), X[:3, :5]
    rows, sums = rng.standard_normal((2, 5)), rng.standard_normal(2)
    loss = pb.Tilt(pb.Regularize(pb.Translate(0.5 * pb.LeastSquaresLoss(y, design), b), 0.3), c)
    f = pb.Constrained(loss, 2 * pb.Translate(pb.IndAffine(rows, sums), 1.0))
    z = cp.Variable(5)
    fit = cp.sum_squares(design @ (z - b) - y) / 4 + 0.15 * cp.sum_squares(z) + c @ z
    cp.Problem(cp.Minimize(fit + cp.sum_squares(z - x) / 4), [rows @ (z - 1) == sums]).solve()
    value, found = f.value_and_prox(x, 2.0)
    np.testing.assert_allclose(found, z.value, atol=1e-7)
    assert [value, f(found)] == pytest.approx([fit.value] * 2)
    np.testing.assert_allclose(f.prox_jvp(x, c, 2.0), f.prox(x + c, 2.0) - found, atol=1e-12)


def test_a_norm_and_a_ball_may_move_together():
    b, x = X[:2, :6]
    f = pb.Constrained(2 * pb.Translate(pb.NormL1(0.2), b), pb.Translate(pb.IndBallL2(1), b))
    shrunk = np.sign(x - b) * np.maximum(abs(x - b) - 0.4, 0)
    np.testing.assert_allclose(f.prox(x), b + shrunk / np.linalg.norm(shrunk))
    with pytest.raises(TypeError, match="no exact prox"):
        pb.Constrained(pb.Translate(pb.NormL1(), b), pb.IndBallL2(1))


@pytest.mark.parametrize("core", [pb.NormL2(), pb.IndBallL2(2), pb.GroupNormL2(1, 3)], ids=repr)
@pytest.mark.parametrize("shapes", [[()], [(3,)]], ids=str)
def test_fibers_in_an_affine_form_are_taken_together(core, shapes):
    rows = X.reshape(-1, 3)
    for seed in range(8):
        f = chain_around(core, seed, shapes).f
        values, expected = zip(*(f.value_and_prox(row, 0.7) for row in rows), strict=True)
        for x, axis in ((rows, 1), (rows.T.copy(), 0)):
            value, z = pb.FiberSum(f, axis=axis).value_and_prox(x, 0.7)
            np.testing.assert_allclose(np.moveaxis(z, axis, 1), expected, rtol=0, atol=1e-13)
            assert [value, pb.FiberSum(f, axis=axis)(z)] == pytest.approx([sum(values)] * 2)


def test_the_dual_ball_of_a_scaled_norm_has_exactly_its_radius():
    for alpha in np.arange(1, 200) / 10:
        assert pb.Conjugate(alpha * pb.NormL1()).prox([100.0]) == [alpha]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("core", [pb.IndNonnegative(), pb.NormL2()], ids=repr)
@pytest.mark.parametrize("b", [7.0, 1e6, [7.0, 1e6]], ids=str)
def test_the_minimizer_of_a_shifted_form_stays_where_it_is(core, b, dtype):
    f, x = pb.Translate(pb.Regularize(core, 1.0), b), np.full(2, b, dtype)
    for z in (f.prox(x, 0.3), f.value_and_prox(x, 0.7)[1]):
        np.testing.assert_array_equal(z, x)


@pytest.mark.parametrize("weights", [None, [1, 1.5]], ids=str)
def test_a_factor_meets_an_extreme_step(weights):
    tilted = 10 * pb.Tilt(pb.NormL1(1, weights), 0.5)
    assert not tilted.prox(np.float32([1, 2]), 1e38).any()
    assert not tilted.prox([1, 2], 1e308).any()
    z = (1e40 * pb.Regularize(pb.NormL1(1, weights), 1)).prox(np.float32([3, 4]), 1e-40)
    np.testing.assert_allclose(z, ([3, 4] - np.array(weights or 1)) / 2, rtol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("weights", [None, [1, 2, 1]])
def test_a_factor_meets_an_array_of_extreme_steps(dtype, weights):
    huge = np.finfo(dtype).max / 2
    tilted = 10 * pb.Tilt(pb.NormL1(1, weights), 0.5)
    z = tilted.prox(np.array([1, 2, 20], dtype), np.array([huge, huge, 1], dtype))
    assert z.tolist() == [0, 0, 5]
    # Without a slope nothing is subtracted, but the step must stay finite where a weight is zero.
    scaled = 10 * pb.NormL1(1, [0, 1, 1])
    z = scaled.prox(np.array([1, 2, 20], dtype), np.array([huge, huge, 1], dtype))
    assert z.tolist() == [1, 0, 10]


def test_a_translated_box_leaves_the_function_where_it_is():
    barrier = pb.Constrained(pb.NegLog(), pb.Translate(pb.IndBox(-200, 200), 100))
    assert barrier.prox(np.float32([-10]), 1e-5) == pytest.approx(1e-6, rel=1e-5)
    count = pb.Constrained(pb.Translate(pb.NormL0(), 0.1), pb.Translate(pb.IndBox(-9, 9), 1.7))
    assert count.prox([0.2]) == [0.1]


@pytest.mark.parametrize("unit", [np.float32(1e19), np.float32(1e-25), 1e200, 1e-200], ids=str)
def test_fibers_keep_their_norms_where_the_squares_leave_the_range(unit):
    x = np.array([[3 * unit, 4 * unit]] * 5)
    for f in (pb.FiberSum(2 * pb.NormL2()), pb.GroupNormL2(2, 2, 1)):
        value, z = f.value_and_prox(x, unit)
        np.testing.assert_allclose(z, 0.6 * x, rtol=1e-6)
        np.testing.assert_allclose([value, f(z)], 30 * float(unit), rtol=1e-6)
