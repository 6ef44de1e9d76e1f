"""Many short vectors at once, as fibers or as groups, against each of them alone."""

import numpy as np
import pytest

import proxbase as pb
from case import DTYPES
from layouts import ADDRESSABLE
from table import every

pytestmark = pytest.mark.parametrize("dtype", DTYPES)
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 17, 32, 33)


def weights(length):
    return np.linspace(0.5, 1.5, length)


# Each builds a function of vectors of length k.
FUNCTIONS = {
    "NormL2": lambda k: pb.NormL2(0.8),
    "CubeNormL2": lambda k: pb.CubeNormL2(0.3),
    "NormLinf": lambda k: pb.NormLinf(0.8),
    "ball": lambda k: pb.IndBallL2(1.3),
    "point": lambda k: pb.IndBallL2(0),
    "tiny ball": lambda k: pb.IndBallL2(1e-30),
    "sphere": lambda k: pb.IndSphereL2(1.3),
    "l1 ball": lambda k: pb.IndBallL1(1.3),
    "simplex": lambda k: pb.IndSimplex(1.3),
    "tiny simplex": lambda k: pb.IndSimplex(1e-20),
    "solid simplex": lambda k: pb.IndSimplex(1.3, equality=False),
    "l0 ball": lambda k: pb.IndBallL0(2),
    "cone": lambda k: pb.IndSOC(),
    "hyperplane": lambda k: pb.IndHyperplane(1, 1),
    "slab": lambda k: pb.IndHyperslab(weights(k), -0.5, 1),
    "MCP": lambda k: pb.GroupMCP(0.5, k),
    "SCAD": lambda k: pb.GroupSCAD(0.5, k),
    "sparse group": lambda k: pb.SparseGroupNormL2(0.2, 0.3, k),
    "group clip": lambda k: pb.GroupNormLinf(0.7, k, [1.5]),
    "two groups": lambda k: pb.GroupNormL2(0.7, [range(k // 2), range(k // 2, k)]),
    "conjugate": lambda k: pb.Conjugate(pb.NormLinf()),
    "scaled": lambda k: 2 * pb.NormLinf(0.4),
    "translated": lambda k: pb.Translate(pb.IndBallL2(), weights(k)),
    "whole form": lambda k: pb.Regularize(pb.Tilt(2 * pb.NormL2(), weights(k), 3), 0.5, 1),
    "weighted": lambda k: pb.NormL1(0.5, weights(k)),
    "constant": lambda k: pb.LinearFunction(weights(k), 2),
    "tilted rule": lambda k: pb.Tilt(pb.NormL1(), 0.1, 2),
    "sliced rule": lambda k: pb.SlicedSum([(pb.NormL1(), [0])]),
}


def awkward(rng, count, length, dtype):
    """Ordinary rows, and among them some that a formula in lanes may have to give up on."""
    rows = rng.standard_normal((count, length)) * rng.choice([0.1, 1, 3], (count, 1))
    limits = np.finfo(dtype)
    kinds = (0, limits.tiny * 1e3, limits.tiny**0.5, float(limits.max) ** 0.5, 1e8)
    for row, factor in zip(rng.permutation(count)[: count // 8], kinds, strict=False):
        rows[row] *= factor
    rows[::7] = rows[::7].round()
    return rows.astype(dtype)


def assert_rows_close(actual, expected, rows, floor=2):
    scale = np.maximum(abs(rows).max(1, keepdims=True).astype(float), floor)
    error = abs(actual.astype(float) - expected) / scale
    assert error.max() <= 32 * np.finfo(actual.dtype).eps


def along_each_axis(f, rows):
    """The value and the prox of the sum over the rows, in every way that they may lie."""
    for hold in (np.ascontiguousarray, np.asfortranarray):
        yield pb.FiberSum(f).value_and_prox(hold(rows), 0.7)
    columns = rows.T.copy()
    value, _ = pb.FiberSum(f, axis=0).value_and_prox(columns, 0.7, out=columns)
    yield value, columns.T
    in_place = rows.copy()
    yield None, pb.FiberSum(f).prox(in_place, 0.7, out=in_place)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_fibers_give_what_each_gives_alone(name, dtype):
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        f = FUNCTIONS[name](length)
        for count in (3, 16, 45, 531 if length in (3, 9) else 33):
            rows = awkward(rng, count, length, dtype)
            values, expected = zip(*(f.value_and_prox(row, 0.7) for row in rows), strict=True)
            for value, z in along_each_axis(f, rows):
                assert_rows_close(z, np.array(expected), rows)
                if value is not None and abs(sum(values)) < np.finfo(dtype).max / 1e3:
                    rounding = 64 * np.finfo(dtype).eps * (np.abs(values).sum() + count)
                    assert value == pytest.approx(sum(values), abs=rounding)
            if f.is_indicator:
                assert pb.FiberSum(f)(z) == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_value_is_the_sum_of_those_of_the_fibers(name, dtype):
    rng = np.random.default_rng(5)
    for length in LENGTHS:
        f = FUNCTIONS[name](length)
        inside = np.array([f.prox(row) for row in awkward(rng, 43, length, dtype)])
        for place, change in [(0, 0), (5, 0.01), (42, -0.01), (7, 3), (42, np.nan), (9, np.inf)]:
            rows = inside.copy()
            rows[place, -1] += change
            values = [f(row) for row in rows]
            rounding = 64 * np.finfo(dtype).eps * (np.abs(values).sum() + len(rows))
            for held in (rows, np.asfortranarray(rows)):
                np.testing.assert_allclose(
                    pb.FiberSum(f)(held), sum(values), atol=min(1e300, rounding)
                )


@pytest.mark.parametrize("name", ["tiny ball", "tiny simplex", "sphere"])
def test_a_result_far_smaller_than_its_fiber_keeps_its_digits(name, dtype):
    f = FUNCTIONS[name](3)
    rows = (1e12 * np.random.default_rng(1).standard_normal((40, 3))).astype(dtype)
    expected = np.array([f.prox(row) for row in rows])
    for _, z in along_each_axis(f, rows):
        assert_rows_close(z, expected, expected, floor=0)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
def test_an_entry_that_is_not_finite_stays_in_its_fiber(name, poison, dtype):
    for length in (2, 3, 9):
        f = FUNCTIONS[name](length)
        rows = np.random.default_rng(2).standard_normal((43, length)).astype(dtype)
        rows[[5, 42], [0, 1]] = poison
        expected = np.array([f.prox(row, 0.7) for row in rows])
        for _, z in along_each_axis(f, rows):
            np.testing.assert_allclose(z, expected, rtol=0, atol=128 * np.finfo(dtype).eps)


@every(lambda case: case.has("prox") and len(case.shape) == 1 and 0 < case.shape[0] <= 32)
def test_every_function_of_a_short_vector_sums_over_fibers(case, dtype):
    rows = np.array(case.points(35, dtype))
    f, summed = case.make(), pb.FiberSum(case.make(), axis=0)
    expected = np.array([f.prox(row, 0.7) for row in rows])
    case.assert_close(pb.FiberSum(f).prox(rows, 0.7), expected, ulps=256)
    case.assert_close(summed.prox(rows.T.copy(), 0.7).T, expected, ulps=256)


GROUP_PENALTIES = {
    "lasso": lambda groups, w: pb.GroupNormL2(0.6, groups, w),
    "MCP": lambda groups, w: pb.GroupMCP(0.6, groups, w),
    "SCAD": lambda groups, w: pb.GroupSCAD(0.6, groups, w),
    "sparse": lambda groups, w: pb.SparseGroupNormL2(0.2, 0.6, groups, w),
    "clip": lambda groups, w: pb.GroupNormLinf(0.6, groups, w),
    "balls": lambda groups, w: pb.Conjugate(pb.GroupNormL2(0.6, groups, w)),
}


@pytest.mark.parametrize("name", GROUP_PENALTIES)
def test_groups_with_weights_and_steps_give_what_each_gives_alone(name, dtype):
    rng, build = np.random.default_rng(3), GROUP_PENALTIES[name]
    for length in LENGTHS:
        count = 523 if length in (2, 5) else 45
        rows = awkward(rng, count, length, dtype)
        w, steps = rng.uniform(0.5, 2, (2, count))
        w[[1, 20]] = 0, np.inf
        alone = [
            build(length, [weight]).value_and_prox(row, step)
            for row, weight, step in zip(rows, w, steps.astype(dtype), strict=True)
        ]
        for hold in ADDRESSABLE:
            value, z = build(length, w).value_and_prox(hold(rows), steps)
            assert_rows_close(z, np.array([point for _, point in alone]), rows)
            total = sum(each for each, _ in alone)
            assert value == pytest.approx(total, rel=256 * float(np.finfo(dtype).eps))


@pytest.mark.parametrize("shape", [(700, 3), (3, 700), (37, 5, 11), (2, 1, 1030), (9, 130, 1)])
def test_every_slicing_and_broadcast_is_read_and_written_in_place(shape, dtype):
    rng = np.random.default_rng(4)
    for _ in range(30):
        axes, steps = rng.permutation(len(shape)), rng.choice([1, 1, -1, 2, 3], (2, len(shape)))
        x, out = (
            rng.standard_normal(np.take(3 * np.array(shape) + 1, axes))
            .astype(dtype)
            .transpose(np.argsort(axes))[tuple(slice(None, None, step) for step in each)][
                tuple(map(slice, shape))
            ]
            for each in steps
        )
        w = rng.integers(1, 9, np.where(rng.random(len(shape)) < 0.5, 1, shape)) / 8
        around = out.base.copy()
        pb.NormL1(1, w).prox(x, out=out)
        np.testing.assert_array_equal(out, x - np.clip(x, -w, w).astype(dtype))
        assert np.count_nonzero(out.base != around) <= out.size
