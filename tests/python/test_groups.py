"""The oracles of one group agree with those of the whole array, for every group penalty."""

import numpy as np
import pytest

import proxbase as pb
from table import every
from table.groups import PENALTIES

each_penalty = every(lambda case: case in PENALTIES)


def members(f, size):
    return np.arange(size).reshape(-1, f.groups) if isinstance(f.groups, int) else f.groups


@each_penalty
def test_prox_coordinate_and_steps_act_group_by_group(case):
    f, x = case.make(), case.point()
    groups = members(f, x.size)
    steps = np.linspace(0.2, 5, len(groups))
    updated = np.asfortranarray(x.copy())
    for k, group in enumerate(groups):
        new = f.prox_coordinate(updated, k, steps[k])
        case.assert_close(new, f.prox(x, steps[k]).flat[group])
    case.assert_close(f.prox(x, steps), updated)
    case.assert_close(f.prox(np.asfortranarray(x), steps), updated)
    with pytest.raises(IndexError, match="groups"):
        f.prox_coordinate(updated, len(groups))


@each_penalty
def test_kkt_violation_tells_which_groups_leave_zero(case):
    f, g = case.make(), case.point() / 2
    violation = f.kkt_violation(g)
    moved = f.prox(-1e-3 * g, 1e-3)
    assert list(violation > 0) == [moved.flat[group].any() for group in members(f, g.size)]
    case.assert_close(violation, [f.kkt_violation(g, k) for k in range(violation.size)])


def test_kkt_violation_is_the_dual_norm_less_the_level():
    g, groups = [3, -4, 1], [[0, 1], [2]]
    assert pb.GroupNormL2(2, groups, [1, 3]).kkt_violation(g).tolist() == [3, -5]
    assert pb.GroupNormLinf(2, groups).kkt_violation(g).tolist() == [5, -1]
    assert pb.SparseGroupNormL2(3, 2, groups, [1, 3]).kkt_violation(g).tolist() == [-1, -6]


@each_penalty
def test_restrict_is_the_function_with_the_rest_at_zero(case):
    f, x = case.make(), case.point()
    chosen = np.random.default_rng(5).permutation(x.size)[:11]
    padded = np.zeros(x.shape)
    padded.flat[chosen] = x.flat[chosen]
    restricted = f.restrict(chosen)
    assert type(restricted) is type(f)
    assert restricted(x.flat[chosen]) == pytest.approx(case.defined_value(padded), rel=1e-14)
    case.assert_close(restricted.prox(x.flat[chosen]), f.prox(padded).flat[chosen])


@each_penalty
def test_lla_weights_are_the_slopes_along_each_group(case):
    f, x = case.make(), case.point() / 2
    if not case.has("lla_weights"):
        assert f.is_convex
        return
    weights = f.lla_weights(x)
    for k, group in enumerate(members(f, x.size)):
        if norm := np.linalg.norm(x.flat[group]):
            longer = x.copy()
            longer.flat[group] *= 1 + 1e-7 / norm
            slope = (case.defined_value(longer) - case.defined_value(x)) / 1e-7
            assert weights[k] == pytest.approx(slope, abs=1e-5)
        assert f.lla_weight(norm, k) == pytest.approx(weights[k], abs=1e-14)


@pytest.mark.parametrize(("dtype", "tiny"), [(np.float32, 2.0**-90), (np.float64, 2.0**-600)])
@pytest.mark.parametrize("size", [2, 3, 4, 7, 40])
@pytest.mark.parametrize("others", [[1], [1, 0], [0, 2.0**100, 1]])
def test_a_group_whose_squares_underflow_keeps_its_norm_among_others(dtype, tiny, size, others):
    scales = np.array([*others, tiny, *others], dtype)
    x = np.zeros((len(scales), size), dtype)
    x[:, [0, -1]] = np.outer(scales, [3, 4])
    only_tiny = pb.GroupNormL2(1, size, scales == tiny)
    assert only_tiny(x) == pytest.approx(5 * tiny, rel=1e-6, abs=0)
    z = only_tiny.prox(x, 2.5 * tiny)
    np.testing.assert_allclose(z[len(others)], x[len(others)] / 2, rtol=1e-6)
    violations = pb.GroupNormL2(0, size).kkt_violation(x)
    np.testing.assert_allclose(violations, 5 * scales, rtol=1e-6)


@pytest.mark.parametrize("hold", [list, np.array, lambda v: np.array(v, np.int8)])
def test_groups_may_be_the_label_of_each_entry(hold):
    labels, groups = hold([7, -1, 7, 3, -1]), [[1, 4], [3], [0, 2]]
    for owner in (pb.GroupMCP(1, labels), pb.IndBallGroupL0(1, labels), pb.AtomIterate(5, labels)):
        assert [group.tolist() for group in owner.groups] == groups
    assert pb.GroupNormL2(1, labels, [0, 1, 9]).prox([1, 2, 3, 4, 5]).tolist() == [0, 2, 0, 3, 5]
    with pytest.raises(TypeError, match="the labels in groups must be integers"):
        pb.GroupNormL2(1, np.array(labels) / 2)
