"""The mathematics that every function obeys, against oracles that share no formula with it."""

import itertools

import cvxpy as cp
import numpy as np
import pytest

from case import DTYPES, public_classes
from oracles import offered
from table import CASES, every, having

STEPS = (0.05, 0.7, 2.7, 3.0, 4.2, 9.0)


def objective(case, z, x, gamma):
    return case.defined_value(z) + np.sum((z - x) ** 2 / (2 * gamma))


def feasible_points(case, count):
    f = case.make()
    points = case.points(count)
    return [f.prox(x) for x in points] if case.has("prox") else points


def test_every_class_has_a_row():
    # SeparableSum takes no single array, and has tests of its own.
    missing = set(public_classes()) - {type(case.make()) for case in CASES}
    assert [cls.__name__ for cls in missing] == ["SeparableSum"]


@every()
def test_a_row_offers_exactly_what_it_declares(case):
    declared = {"complex" if name == "pairs" else name for name in case.oracles}
    assert offered(case.make(), case.point()) == declared


@having("prox")
def test_every_prox_has_an_oracle(case):
    assert case.terms or case.model or case.prox or case.search


@having("value")
def test_value_is_the_definition(case):
    f = case.make()
    for x in case.points(3) + feasible_points(case, 3):
        assert f(x) == pytest.approx(
            case.defined_value(x), rel=max(1e-12, case.tolerance), abs=1e-12
        )


@every(lambda case: case.terms and case.has("prox"))
def test_prox_beats_a_grid_search(case):
    f = case.make()
    grid = np.linspace(-16, 16, 3201).reshape(-1, *(1,) * len(case.shape))
    for x, gamma in zip(case.points(len(STEPS)), STEPS, strict=True):
        z = f.prox(x, gamma)
        near = z + np.outer([-1, 1], np.geomspace(1e-7, 1e-2, 6)).reshape(-1, *grid.shape[1:])
        rivals = np.concatenate([z[None], x[None], near, grid + np.zeros(case.shape)])
        with np.errstate(all="ignore"):
            costs = case.terms(rivals) + (rivals - x) ** 2 / (2 * gamma)
        assert np.isfinite(costs[0]).all()
        assert (costs[0] <= costs.min(axis=0) + 1e-13 * (1 + abs(costs[0]))).all()


def solve_model(case, x, gamma):
    z = cp.Variable(case.shape)
    value, constraints = case.model(z)
    distance = cp.sum_squares(cp.multiply(z - x, 1 / np.sqrt(2 * gamma)))
    problem = cp.Problem(cp.Minimize(value + distance), constraints)
    problem.solve(solver=cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND if z.ndim > 2 else None)
    return z.value, problem.value


@every(lambda case: case.model)
def test_prox_solves_the_convex_program(case):
    f = case.make()
    for x, gamma in zip(case.points(3), (0.1, 0.7, 3.0), strict=True):
        expected, optimum = solve_model(case, x, gamma)
        z = f.prox(x, gamma)
        # The solver's objective is right to 1e-8, and so its minimizer to the root of that.
        assert objective(case, z, x, gamma) == pytest.approx(optimum, rel=1e-6, abs=1e-6)
        np.testing.assert_allclose(z, expected, atol=2e-3)


@every(lambda case: case.prox)
def test_prox_matches_its_oracle(case):
    f = case.make()
    for x, gamma in zip(case.points(len(STEPS)), STEPS, strict=True):
        case.assert_close(f.prox(x, gamma), case.prox(x, gamma), ulps=1024)


@every(lambda case: case.search)
def test_prox_beats_a_numerical_search(case):
    f = case.make()
    for x, gamma in zip(case.points(len(STEPS)), STEPS, strict=True):
        z, found = f.prox(x, gamma), case.search(x, gamma)
        assert objective(case, z, x, gamma) <= objective(case, found, x, gamma) + 1e-12
        np.testing.assert_allclose(z, found, atol=5e-3)


@every(lambda case: case.has("prox") and case.make().is_convex)
def test_prox_is_firmly_nonexpansive(case):
    f = case.make()
    points = case.points(len(STEPS) + 1)
    for x, other, gamma in zip(points, points[1:], STEPS, strict=False):
        y = x + 0.3 * other
        moved = f.prox(x, gamma) - f.prox(y, gamma)
        assert np.vdot(moved, moved) <= np.vdot(moved, x - y) + max(1e-12, 100 * case.tolerance)


@pytest.mark.parametrize("dtype", DTYPES)
@having("prox")
def test_value_and_prox_agrees_with_both(case, dtype):
    f = case.make()
    relative = max(256 * float(np.finfo(dtype).eps), 10 * case.tolerance)
    for x, gamma in zip(case.points(len(STEPS), dtype), STEPS, strict=True):
        value, z = f.value_and_prox(x, gamma)
        assert np.isfinite(value)
        case.assert_close(z, f.prox(x, gamma), ulps=4)
        if case.has("value"):
            assert value == pytest.approx(f(z), rel=relative, abs=relative * x.size)
        if f.is_indicator:
            assert value == f(z) == 0


@having("gradient")
def test_gradient_matches_finite_differences(case):
    f = case.make()
    x, y = case.points(2)
    value, gradient = f.value_and_gradient(x)
    assert value == pytest.approx(f(x), rel=1e-13)
    case.assert_close(f.gradient(x), gradient)
    ahead, behind = (case.defined_value(x + h * (y - x)) for h in (1e-6, -1e-6))
    assert np.vdot(gradient, y - x) == pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-6)


@having("gradient")
def test_lipschitz_bounds_the_change_of_the_gradient(case):
    f = case.make()
    points = case.points(5)
    for x, y in itertools.pairwise(points):
        change = np.linalg.norm(f.gradient(x) - f.gradient(y))
        assert change <= f.lipschitz() * np.linalg.norm(x - y) * (1 + 1e-12)


@having("value")
def test_traits_hold(case):
    f = case.make()
    x, y = feasible_points(case, 2)
    rng = np.random.default_rng(1)
    same = pytest.approx(f(x), rel=1e-9, abs=1e-9)
    if f.is_convex:
        assert f((x + y) / 2) <= (f(x) + f(y)) / 2 + 1e-9
    if f.is_indicator:
        assert f(x) == 0
        assert f(case.point()) in (0, np.inf)
    if f.is_permutation_invariant:
        assert f(rng.permutation(x.ravel()).reshape(x.shape)) == same
    if f.is_sign_invariant:
        assert f(x * rng.choice([-1, 1], x.shape)) == same
    if f.is_homogeneous:
        assert f(4 * x) / 4 == same
    if f.preserves_zeros:
        zero = np.zeros(case.shape)
        assert f.is_separable
        assert f(zero) == 0
        assert not any(f.prox(zero, gamma).any() for gamma in STEPS)


@having("prox")
def test_a_step_per_entry_is_a_metric_or_is_refused(case):
    f, x = case.make(), case.point()
    gamma = np.random.default_rng(2).choice(STEPS, case.shape)
    if not case.has("entry_steps"):
        assert not f.is_separable
        with pytest.raises(ValueError, match="gamma"):
            f.prox(x, gamma)
        return
    z = f.prox(x, gamma)
    if f.is_separable:
        for step in STEPS:
            case.assert_close(z[gamma == step], f.prox(x, step)[gamma == step])
    elif case.model:
        np.testing.assert_allclose(z, solve_model(case, x, gamma)[0], atol=2e-3)
    else:
        case.assert_close(z, case.prox(x, gamma))
    if case.has("value"):
        assert f.value_and_prox(x, gamma)[0] == pytest.approx(f(z), rel=1e-9, abs=1e-9)
