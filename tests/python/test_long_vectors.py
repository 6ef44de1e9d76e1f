"""The searches, sorts and sweeps on long and awkward input, against optimality conditions."""

import math

import numpy as np
import pytest
from sklearn.isotonic import isotonic_regression

import proxbase as pb
from case import DTYPES
from isotonic import pool_violators
from signals import SIGNALS, draw

pytestmark = [pytest.mark.parametrize("kind", SIGNALS), pytest.mark.parametrize("dtype", DTYPES)]
SIZES = (1, 3, 16, 17, 100, 769, 5000, 30_011)


def vectors(kind, dtype):
    """Each vector, and what rounding may do to one of its entries."""
    for n in SIZES:
        x = draw(kind, n, dtype)
        yield x, 8 * float(np.finfo(dtype).eps) * float(abs(x).max())


def level_by_sorting(keys, mass):
    ranked = -np.sort(-keys.astype(np.longdouble))
    return float(
        ((np.cumsum(ranked - ranked[0]) - mass) / np.arange(1, keys.size + 1)).max() + ranked[0]
    )


def test_levels(kind, dtype):
    for x, ulps in vectors(kind, dtype):
        wide, eps = x.astype(np.float64), np.finfo(dtype).eps
        for mass in (1e-9, 1.0, x.size / 10, x.size * 10.0):
            tolerance = ulps + 8 * eps * mass / x.size
            simplex = pb.IndSimplex(mass).prox(x)
            np.testing.assert_allclose(
                simplex, np.maximum(wide - level_by_sorting(x, mass), 0), rtol=0, atol=tolerance
            )
            assert math.fsum(simplex) == pytest.approx(mass, rel=32 * float(eps))
            level = max(level_by_sorting(abs(x), mass), 0)
            clipped = np.clip(wide, -level, level)
            np.testing.assert_allclose(pb.NormLinf(mass).prox(x), clipped, rtol=0, atol=tolerance)
            ball = pb.IndBallL1(mass)
            np.testing.assert_allclose(ball.prox(x), wide - clipped, rtol=0, atol=tolerance)
            assert ball(ball.prox(x)) == 0


def test_selection(kind, dtype):
    for x, _ in vectors(kind, dtype):
        ranked = np.argsort(-abs(x), kind="stable")
        for s in (0, 1, x.size // 100, x.size // 2, x.size - 1, x.size + 1):
            expected = np.zeros_like(x)
            expected[ranked[:s]] = x[ranked[:s]]
            np.testing.assert_array_equal(pb.IndBallL0(s).prox(x), expected)
            if x.size % 4 == 0:
                in_f_order = pb.IndBallL0(s).prox(np.asfortranarray(x.reshape(4, -1)))
                np.testing.assert_array_equal(in_f_order.ravel(), expected)


def test_isotonic_regression(kind, dtype):
    for x, ulps in vectors(kind, dtype):
        z = pb.IndIsotonic().prox(x)
        assert (np.diff(z) >= 0).all()
        np.testing.assert_allclose(z, pool_violators(x), rtol=0, atol=ulps)
        np.testing.assert_array_equal(pb.IndIsotonic(decreasing=True).prox(-x), -z)


def test_slope(kind, dtype):
    for x, ulps in vectors(kind, dtype):
        lam = np.linspace(1, 0.01, x.size) * float(np.median(abs(x)) + 0.1)
        order = np.argsort(abs(x))
        expected = np.empty(x.size)
        expected[order] = np.maximum(pool_violators(abs(x)[order] - lam[::-1]), 0)
        f = pb.SLOPE(lam)
        np.testing.assert_allclose(f.prox(x), np.sign(x) * expected, rtol=0, atol=ulps)
        assert f(x) == pytest.approx(math.fsum(lam[::-1] * abs(x)[order]), rel=1e-14)


def test_total_variation(kind, dtype):
    for x, ulps in vectors(kind, dtype):
        for lam in (0.01, 0.3, 1.0, 10.0, 1e3, 1e30):
            z = pb.TotalVariation1D(lam).prox(x)
            # The running sum of z − x stays within λ, touches it at each jump, and ends at zero.
            dual = np.cumsum(z.astype(np.longdouble) - x)
            rounding = ulps * np.arange(1, x.size + 1)
            assert (abs(dual) <= lam + rounding).all()
            assert abs(dual[-1]) <= rounding[-1]
            jumps = np.flatnonzero(abs(np.diff(z)) > ulps)
            assert (abs(dual[jumps] - lam * np.sign(np.diff(z)[jumps])) <= rounding[jumps]).all()


def test_weighted_total_variation(kind, dtype):
    rng = np.random.default_rng(1)
    for x, ulps in vectors(kind, dtype):
        mild, wild = rng.uniform(0.5, 1.5, x.size - 1), np.exp(2 * rng.standard_normal(x.size - 1))
        gapped = mild * (rng.random(x.size - 1) < 0.9)
        for w in (mild / 30, mild, 30 * mild, wild, gapped, np.sort(wild)):
            z = pb.TotalVariation1D(1, w).prox(x)
            dual, rounding = np.cumsum(z.astype(np.longdouble) - x), ulps * np.arange(1, x.size + 1)
            rounding += 8 * np.finfo(float).eps * np.cumsum(np.append(w, 0))
            assert (abs(dual) <= np.append(w, 0) + rounding).all()
            jumps = np.flatnonzero(abs(np.diff(z)) > ulps)
            assert (
                abs(dual[jumps] - w[jumps] * np.sign(np.diff(z)[jumps])) <= rounding[jumps]
            ).all()


def test_all_pairs_are_fused_in_the_order_of_a_sort(kind, dtype):
    for x, ulps in vectors(kind, dtype):
        balance, lam = np.arange(1 - x.size, x.size, 2), float(np.std(x)) / x.size
        order, expected = np.argsort(x), np.empty(x.size)
        expected[order] = pool_violators(x[order] - lam * balance)
        np.testing.assert_allclose(pb.NormL1Fused(0, lam).prox(x), expected, rtol=0, atol=ulps)
        ranked = x[order].astype(np.longdouble)
        total = float(balance @ (ranked - ranked[x.size // 2]))
        assert pb.NormL1Fused(0, 1)(x) == pytest.approx(total, rel=1e-11)


def test_keys_of_every_size_are_sorted(kind, dtype):
    limits = np.finfo(dtype)
    exponents = np.random.default_rng(2).integers(limits.minexp - 10, limits.maxexp - 40, 3000)
    lam = np.linspace(1, 0.01, 3000)
    for x in (np.ldexp(draw(kind, 3000, dtype), exponents), draw(kind, 3000, dtype) * limits.tiny):
        expected = math.fsum(lam[::-1] * np.sort(abs(x)))
        assert pb.SLOPE(lam)(x) == pytest.approx(expected, rel=1e-12, abs=0)
        # No two entries are pooled or cut at so short a step.
        np.testing.assert_array_equal(pb.SLOPE(0 * lam).prox(x), x)
    x[1234] = np.inf
    assert pb.SLOPE(lam)(x) == np.inf


def test_the_derivative_of_a_pooled_prox_is_the_mean_of_each_run(kind, dtype):
    x, v = draw(kind, 5000, dtype), draw("normal", 5000, dtype)[::-1]
    f = pb.TotalVariation1D(0.3)
    runs = np.cumsum(np.diff(f.prox(x), prepend=np.nan) != 0) - 1
    expected = (np.bincount(runs, v) / np.bincount(runs))[runs]
    np.testing.assert_allclose(f.prox_jvp(x, v), expected, rtol=0, atol=16 * np.finfo(dtype).eps)


def test_group_norms(kind, dtype):
    x = draw(kind, 30_000, dtype)
    for size in (1, 2, 3, 4, 5, 10, 16, 100, 3000, 15_000):
        rows = x.reshape(-1, size).astype(np.float64)
        norms = np.linalg.norm(rows, axis=1, keepdims=True)
        expected = rows * np.maximum(1 - 0.7 * np.sqrt(size) / np.maximum(norms, 1e-300), 0)
        listed = np.arange(x.size).reshape(-1, size)
        for groups, held in (
            (size, x),
            (listed, x),
            (listed[::-1], x),
            (size, np.asfortranarray(x.reshape(100, -1))),
        ):
            z = pb.GroupNormL2(0.7, groups).prox(held)
            np.testing.assert_allclose(
                z.reshape(-1, size), expected, rtol=0, atol=16 * np.finfo(dtype).eps * abs(x).max()
            )
        if size >= 100:
            clipped = [pb.NormLinf(3).prox(row) for row in x.reshape(-1, size)]
            np.testing.assert_array_equal(pb.GroupNormLinf(3, size).prox(x), np.ravel(clipped))


def test_nan_anywhere_reaches_every_entry(kind, dtype):
    x = draw(kind, 5000, dtype)
    functions = [pb.IndSimplex(), pb.IndBallL1(), pb.NormLinf(), pb.IndBallL0(10), pb.IndIsotonic()]
    functions += [pb.TotalVariation1D(), pb.SLOPE(np.ones(5000)), pb.NormL1Fused(1, 1), pb.NormL2()]
    for position in (0, 1234, 4999):
        poisoned = x.copy()
        poisoned[position] = np.nan
        for f in functions:
            assert np.isnan(f.prox(poisoned)).all(), f
            assert np.isnan(f(poisoned)), f


def test_where_an_array_starts_changes_no_bit(kind, dtype):
    x = draw(kind, 5000, dtype)
    functions = pb.NormL1(0.5, np.linspace(1, 2, x.size)), pb.NormL2(), pb.IndSimplex()
    for f in functions:
        results = set()
        for shift in range(16):
            moved, out = (np.empty(x.size + 16, dtype)[s:][: x.size] for s in (shift, 16 - shift))
            moved[:] = x
            value, z = f.value_and_prox(moved, out=out)
            results.add((f(moved), value, z.tobytes()))
        assert len(results) == 1


def test_short_and_long_groups_give_what_each_gives_alone(kind, dtype):
    sizes = np.random.default_rng(3).integers(0, 40, 100)
    x = draw(kind, sizes.sum(), dtype)
    groups = np.split(np.arange(x.size), sizes.cumsum()[:-1])
    lam, rounding = float(abs(x).mean()), 16 * np.finfo(dtype).eps
    clipped = pb.GroupNormLinf(lam, groups).prox(x)
    thinned = pb.IndBallGroupL0(len(groups), groups, k=3).prox(x)
    for group in groups:
        alone = pb.NormLinf(lam).prox(x[group])
        assert abs(clipped[group] - alone).max(initial=0) <= rounding * abs(x[group]).max(initial=0)
        assert np.array_equal(thinned[group], pb.IndBallL0(3).prox(x[group]))


@pytest.mark.parametrize("n", [3001, 20_011])
def test_steps_per_entry_and_weighted_differences(kind, dtype, n):
    x = draw(kind, n, dtype)
    steps = np.exp(np.random.default_rng(0).standard_normal(x.size)).astype(dtype)
    ulps = 32 * float(np.finfo(dtype).eps) * max(float(abs(x).max()), 1)
    expected = isotonic_regression(x.astype(float), sample_weight=1 / steps.astype(float))
    np.testing.assert_allclose(pb.IndIsotonic().prox(x, steps), expected, rtol=0, atol=4 * ulps)

    for f, keys in ((pb.IndSimplex(30), x), (pb.IndBallL1(0.5), abs(x))):
        z = f.prox(x, steps)
        level = np.median(((keys - abs(z).astype(float)) / steps)[z != 0])
        assert f(z) == 0
        np.testing.assert_allclose(
            abs(z), np.maximum(keys - level * steps, 0), rtol=0, atol=ulps * steps.max()
        )

    widths = steps[1:].astype(float) * np.resize([1, 1, 1, 0, 1, 1e30], x.size - 1)
    z = pb.TotalVariation1D(1, widths).prox(x)
    dual, rounding = np.cumsum(z.astype(np.longdouble) - x)[:-1], ulps * np.arange(1, x.size)
    jumps = abs(np.diff(z)) > ulps
    assert (abs(dual) <= widths + rounding).all()
    assert (abs(dual - widths * np.sign(np.diff(z))) <= rounding)[jumps].all()
