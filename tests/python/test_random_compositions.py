"""Random towers of wrappers, at random shapes, layouts and values."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

import layouts
import proxbase as pb
from case import DTYPES

# A signal would never reach a loop that hangs in C++, so a thread keeps the time.
pytestmark = pytest.mark.timeout(120, method="thread")
seeded = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)

positive = st.floats(0.1, 10)
moderate = st.integers(-800, 800).map(lambda i: i / 100)
shapes = array_shapes(min_dims=1, max_dims=3, max_side=9)


def convex_separable(shape):
    weights = st.none() | arrays(float, shape[-1:], elements=st.just(0.0) | positive)
    return st.one_of(
        st.builds(pb.NormL1, positive, weights),
        st.builds(pb.NormL1Nonneg, positive, weights),
        st.builds(pb.ElasticNet, positive, positive, weights),
        st.builds(pb.Berhu, positive, positive, weights),
        st.builds(pb.CheckLoss, st.floats(0.1, 0.9), weights),
        st.builds(pb.EpsInsensitiveLoss, positive, weights),
        st.builds(pb.IndBox, st.just(-1), positive),
        *(st.builds(cls, positive) for cls in (pb.SqrNormL2, pb.NegEntropy, pb.NegLog)),
    )


def leaves(shape):
    of_a_level = [pb.NormL0, pb.MCP, pb.SCAD, pb.NormL2, pb.NormLinf]
    of_a_level += [pb.IndBallL1, pb.IndBallL2, pb.IndSphereL2, pb.IndSimplex]
    of_a_level += {1: [pb.TotalVariation1D], 2: [pb.NuclearNorm]}.get(len(shape), [])
    of_groups = st.sampled_from([pb.GroupNormL2, pb.GroupNormLinf, pb.GroupMCP, pb.GroupSCAD])
    choices = [
        convex_separable(shape),
        st.builds(lambda cls, level: cls(level), st.sampled_from(of_a_level), positive),
        st.builds(lambda cls, lam: cls(lam, shape[-1]), of_groups, positive),
        st.builds(pb.NormLq, positive, st.floats(0.1, 0.9)),
        st.builds(pb.IndBallL0, st.integers(0, 5)),
        st.builds(pb.Constrained, convex_separable(shape), st.just(pb.IndHalfspace(1, 3))),
    ]
    if len(shape) == 1:
        levels = arrays(float, shape, elements=positive).map(lambda lam: np.sort(lam)[::-1])
        choices += [st.builds(pb.SLOPE, levels), st.builds(pb.IndIsotonic)]
    return st.one_of(choices)


@st.composite
def functions(draw, shape, depth=3):
    """A proximable function of arrays of this shape, at most `depth` wrappers deep."""
    if depth == 0:
        return draw(leaves(shape))
    if len(shape) > 1 and draw(st.integers(0, 3)) == 0:
        axis = draw(st.integers(0, len(shape) - 1))
        return pb.FiberSum(draw(functions((shape[axis],), depth - 1)), axis=axis)
    f, number = draw(functions(shape, depth - 1)), draw(positive)
    array = draw(arrays(float, shape, elements=moderate))
    wrapped = [f, number * f, pb.Tilt(f, array), pb.Translate(f, array), pb.Regularize(f, number)]
    if f.is_convex:
        wrapped += [pb.Conjugate(f), pb.MoreauEnvelope(f, number)]
    return draw(st.sampled_from(wrapped))


@seeded
@given(st.data(), shapes, positive)
def test_no_other_point_beats_the_prox(data, shape, gamma):
    f = data.draw(functions(shape))
    x, y = data.draw(arrays(float, (2, *shape), elements=moderate))
    value, z = f.value_and_prox(x, gamma)
    cost = value + np.sum((z - x) ** 2) / (2 * gamma)
    assert np.isfinite(cost)
    for start in (y, x + y / 100, x - y / 100):
        rival_value, rival = f.value_and_prox(start, gamma)
        rival_cost = rival_value + np.sum((rival - x) ** 2) / (2 * gamma)
        assert cost <= rival_cost + 1e-9 * (1 + abs(rival_cost))
    # Only a conjugate may lack a value; test_crossings.py says which do.
    with suppress(*[NotImplementedError] * ("Conjugate" in repr(f))):
        assert f(z) == pytest.approx(value, rel=1e-9, abs=1e-9)


@seeded
@given(st.data(), shapes, st.sampled_from(layouts.READABLE), st.sampled_from(layouts.WRITABLE))
def test_layouts_and_pickles_change_nothing(data, shape, hold, hold_out):
    f = data.draw(functions(shape))
    # Without ties, which rounding may break either way.
    x = 3 * np.random.default_rng(data.draw(st.integers(0, 99))).standard_normal(shape)
    twin, out = pickle.loads(pickle.dumps(f)), hold_out(np.empty(shape))
    twin.prox(hold(x), 0.7, out=out)
    assert_allclose(out, f.prox(x, 0.7), rtol=1e-10, atol=1e-10)


@seeded
@given(st.data(), shapes, st.sampled_from(DTYPES), st.floats(1e-300, 1e300))
def test_extreme_values_neither_hang_nor_spoil_the_next_call(data, shape, dtype, gamma):
    f, x = data.draw(functions(shape)), data.draw(arrays(dtype, shape))
    ordinary = np.random.default_rng(0).standard_normal(shape)
    expected, original = f.prox(ordinary), x.copy()
    with suppress(ValueError):
        z = f.prox(x, gamma)
        assert z.dtype == dtype
        assert np.isnan(z[np.isnan(x)]).all()
    assert_array_equal(x, original)
    assert_allclose(f.prox(ordinary), expected, rtol=1e-10, atol=1e-10)
