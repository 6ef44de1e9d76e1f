"""What smooth functions offer beyond their gradient agrees with that gradient, for every row."""

import numpy as np
import pytest

import layouts
import proxbase as pb
from case import DTYPES
from table import having


def some_entries(x):
    return np.random.default_rng(4).permutation(x.size)[: x.size // 2]


@having("hessian_vec")
def test_hessian_vec_is_the_change_of_the_gradient(case):
    f, (x, y) = case.make(), case.points(2)
    v = y - x
    expected = (f.gradient(x + 1e-6 * v) - f.gradient(x - 1e-6 * v)) / 2e-6
    product = f.hessian_vec(x, v)
    np.testing.assert_allclose(product, expected, atol=1e-6 * max(1, abs(expected).max()))
    for hold in layouts.WRITABLE:
        point, direction = hold(x), hold(v)
        case.assert_close(f.hessian_vec(point, v, out=point).astype(float), product)
        case.assert_close(f.hessian_vec(x, direction, out=direction).astype(float), product)
    assert f.hessian_vec(x.astype(np.float32), v).dtype == np.float32
    with pytest.raises(ValueError, match="v must have the shape of x"):
        f.hessian_vec(x, np.ones((*x.shape, 2)))


@pytest.mark.parametrize("dtype", DTYPES)
@having("gradient_entries")
def test_gradient_entries_are_those_of_the_gradient(case, dtype):
    f, x = case.make(), case.point(dtype)
    gradient = f.gradient(x)
    ulps = 64 * max(1, abs(gradient).max())
    for chosen in (some_entries(x), [x.size - 1, 0, x.size - 1], [2], []):
        for hold in layouts.ADDRESSABLE:
            entries = f.gradient_entries(hold(x), chosen)
            assert entries.dtype == dtype
            case.assert_close(entries, gradient.ravel()[chosen], ulps)
    case.assert_close(f.gradient_entries(x, x > 0), gradient[x > 0], ulps)
    out = np.full(1, 7, dtype)
    for i in (-1, x.size):
        with pytest.raises(IndexError, match=f"{type(f).__name__}: S"):
            f.gradient_entries(x, [i], out=out)
    assert out == 7


@having("hessian_vec")
def test_coordinate_lipschitz_bounds_the_diagonal_of_the_hessian(case):
    f = case.make()
    bounds = f.coordinate_lipschitz(shape=case.shape)
    if isinstance(f, pb.FiberSum | pb.SlicedSum):
        with pytest.raises(ValueError, match="needs shape="):
            f.coordinate_lipschitz()
    else:
        np.testing.assert_array_equal(np.broadcast_to(f.coordinate_lipschitz(), case.shape), bounds)
    assert (bounds <= f.lipschitz() * (1 + 1e-12)).all()
    x = case.point()
    for i, unit in enumerate(np.eye(x.size)):
        assert f.hessian_vec(x, unit.reshape(x.shape)).flat[i] <= bounds.flat[i] * (1 + 1e-12)


@having("gradient", "restrict")
def test_restrict_fixes_the_other_entries_at_zero(case):
    f, x = case.make(), case.point()
    for chosen in (some_entries(x), np.arange(x.size)[::-1], np.arange(0)):
        embedded = np.zeros(x.shape)
        embedded.flat[chosen] = x.flat[chosen]
        restricted = f.restrict(chosen, shape=x.shape)
        value, gradient = restricted.value_and_gradient(x.flat[chosen])
        case.assert_close(gradient, f.gradient(embedded).flat[chosen], ulps=256)
        assert value == pytest.approx(f(embedded), rel=1e-12)
