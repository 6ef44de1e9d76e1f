"""The oracles of one coordinate agree with those of the whole array, for separable functions."""

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES
from table import every, having


def separable_with(oracle):
    return every(lambda case: case.terms and case.has("entries", oracle))


def terms(case, x):
    with np.errstate(all="ignore"):
        return case.terms(x + np.zeros(case.shape))


@having("entries")
def test_entries_agree_with_the_array(case):
    f, x = case.make(), case.point()
    for gamma in (0.7, 4.2):
        entries = [f.prox_entry(v, i, gamma, shape=x.shape) for i, v in enumerate(x.flat)]
        case.assert_close(f.prox(x, gamma).ravel(), entries, ulps=8)


@separable_with("value")
def test_value_entry_is_the_term(case):
    f = case.make()
    for x in (case.point(), f.prox(case.point())):
        values = [f.value_entry(v, i, shape=x.shape) for i, v in enumerate(x.flat)]
        case.assert_close(values, terms(case, x).ravel())


@pytest.mark.parametrize("dtype", DTYPES)
@having("entries")
def test_prox_coordinate_changes_one_entry(case, dtype):
    f, x = case.make(), case.point(dtype)
    expected = f.prox(x, 0.7)
    updated = np.array(x, order="F")
    for k in range(x.size):
        assert f.prox_coordinate(updated, k, 0.7) == updated.flat[k]
        np.testing.assert_array_equal(updated.flat[k + 1 :], x.flat[k + 1 :])
    case.assert_close(updated, expected, ulps=4)


@separable_with("kkt_violation")
def test_kkt_violation_is_the_steepest_descent_from_zero(case):
    f, g = case.make(), case.point()
    violation = f.kkt_violation(g)
    np.testing.assert_array_equal(violation.ravel(), [f.kkt_violation(g, k) for k in range(g.size)])

    def rate(h):
        with np.errstate(invalid="ignore"):
            ahead, behind = ((terms(case, 0.0) - terms(case, t)) / h for t in (h, -h))
        return np.where(np.isinf(terms(case, 0.0)), np.inf, np.maximum(ahead - g, behind + g))

    finite = np.isfinite(violation)
    np.testing.assert_allclose(violation[finite], rate(1e-8)[finite], atol=1e-5)
    # An infinite rate shows as a quotient that keeps growing that way.
    sign = np.sign(violation[~finite])
    near, far = (sign * rate(h)[~finite] for h in (1e-10, 1e-5))
    assert ((near == np.inf) | (near > far + 0.1)).all()


@separable_with("lla_weights")
def test_lla_weights_are_the_slopes_from_the_right(case):
    f, x = case.make(), case.point()
    x.flat[::4] = 0
    weights = f.lla_weights(x)
    ahead = terms(case, abs(x) + 1e-8)
    with np.errstate(invalid="ignore"):
        slopes = np.where(np.isinf(ahead), np.inf, (ahead - terms(case, abs(x))) / 1e-8)
    np.testing.assert_allclose(weights, slopes, atol=1e-5)
    case.assert_close(
        weights.ravel(), [f.lla_weight(v, i, shape=x.shape) for i, v in enumerate(x.flat)]
    )


@having("entries", "restrict")
def test_restrict_acts_on_the_chosen_entries(case):
    f, x = case.make(), case.point()
    chosen = np.random.default_rng(3).permutation(x.size)[: x.size // 2]
    restricted = f.restrict(chosen, shape=x.shape)
    assert isinstance(restricted, pb.Function)
    case.assert_close(restricted.prox(x.flat[chosen], 0.7), f.prox(x, 0.7).flat[chosen], ulps=4)
    mask = x > 0
    case.assert_close(f.restrict(mask).prox(x[mask]), f.prox(x)[mask], ulps=4)
    assert f.restrict([], shape=x.shape).prox([]).shape == (0,)


@having("entries", "restrict", "value")
def test_restrict_keeps_the_terms_of_the_zeros(case):
    f = case.make()
    z = f.prox(case.point())
    order = np.random.default_rng(3).permutation(z.size)
    for chosen in (order[: z.size // 2], order[z.size // 2 :], order, order[:0]):
        embedded = np.zeros(z.shape)
        embedded.flat[chosen] = z.flat[chosen]
        value = f.restrict(chosen, shape=z.shape)(z.flat[chosen])
        assert value == pytest.approx(case.defined_value(embedded), rel=1e-12, abs=1e-12)


def test_restrict_holds_the_terms_of_the_zeros_as_a_constant():
    f = pb.SqrNormL2(1, [1, -2, 3]).restrict([0])
    assert (f([1.0]), repr(f.f), f.d) == (6.5, "SqrNormL2(center=array([1.]))", 6.5)
    assert f.restrict([])([]) == 7
    assert pb.LinearFunction(2, 5).restrict([3])([1.0]) == 7
    assert pb.NegLog().restrict([0], shape=2)([1.0]) == np.inf
    for g in (pb.SqrNormL2(1, 2), pb.HingeLoss(), pb.Regularize(pb.GroupNormL2(1, 2), 1, 2)):
        with pytest.raises(ValueError, match="needs shape="):
            g.restrict([0])
        assert g.restrict([1], shape=4)([5.0]) == pytest.approx(g([0, 5.0, 0, 0]))


@having("entries")
def test_indices_are_checked(case):
    f, x = case.make(), case.point()
    before = x.copy()
    for i in (-1, x.size, 2**70):
        for call in (
            lambda i=i: f.value_entry(1.0, i, shape=x.shape),
            lambda i=i: f.prox_entry(1.0, i, shape=x.shape),
            lambda i=i: f.prox_coordinate(x, i),
            lambda i=i: f.kkt_violation(x, i),
        ):
            with pytest.raises(IndexError, match=type(f).__name__):
                call()
    np.testing.assert_array_equal(x, before)
