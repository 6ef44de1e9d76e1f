"""What every function promises about arrays, errors, scale and sharing."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import layouts
import proxbase as pb
from case import DTYPES
from table import every, having


@pytest.mark.parametrize("dtype", DTYPES)
@every()
def test_every_layout_gives_the_result_of_a_clean_array(case, dtype):
    f, x = case.make(), case.point(dtype)
    for call in case.array_oracles(f).values():
        expected = call(x)
        assert (expected.dtype, expected.shape) == (dtype, x.shape)
        for hold in layouts.READABLE:
            held = hold(x)
            case.assert_close(call(held), expected)
            for hold_out in layouts.WRITABLE:
                out = hold_out(np.full_like(x, 7))
                assert call(held, out=out) is out
                case.assert_close(out.astype(dtype), expected)
            np.testing.assert_array_equal(held, x)
    if case.has("value"):
        z = f.prox(x) if case.has("prox") else x
        for hold in layouts.READABLE:
            assert f(hold(z)) == pytest.approx(
                f(z), rel=256 * float(np.finfo(dtype).eps), abs=case.tolerance
            )


@every()
def test_float32_agrees_with_float64(case):
    x = case.point(np.float32)
    for call in case.array_oracles().values():
        case.assert_close(call(x), call(x.astype(np.float64)))


@every()
def test_other_real_input_is_computed_in_float64(case):
    x = np.rint(4 * case.point())
    for call in case.array_oracles().values():
        for held in (x.astype(np.int16), x.astype(np.float16), x.astype(object), x.tolist()):
            result = call(held)
            assert result.dtype == np.float64
            case.assert_close(result, call(x))


@pytest.mark.parametrize("dtype", DTYPES)
@every()
def test_out_may_be_x_or_overlap_it(case, dtype):
    x = case.point(dtype)
    for call in case.array_oracles().values():
        expected = call(x)
        for hold in layouts.WRITABLE:
            held = hold(x)
            case.assert_close(call(held, out=held).astype(dtype), expected)
        held = x.copy()
        case.assert_close(call(held, out=np.flip(held)), expected)
        for source, target in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
            memory = np.zeros(x.size + 1, dtype)
            memory[source] = x.ravel()
            result = call(memory[source].reshape(x.shape), out=memory[target].reshape(x.shape))
            case.assert_close(result, expected)


@every()
def test_bad_arrays_are_refused_before_anything_is_written(case):
    f, x = case.make(), case.point()
    sevens = np.full_like(x, 7)
    masked = np.ma.masked_array(x, np.arange(x.size).reshape(x.shape) == 0)
    for call in case.array_oracles(f).values():
        for given, out, error in (
            (x, np.full((*x.shape, 2), 7.0), ValueError),
            (x, sevens.astype(np.float32), TypeError),
            (x, sevens.astype(int), TypeError),
            (x, sevens.tolist(), TypeError),
            (x, layouts.read_only(sevens), ValueError),
            (x + 1j, sevens, TypeError),
            (x.astype(str), sevens, TypeError),
            (masked, sevens, ValueError),
            (None, sevens, TypeError),
        ):
            with pytest.raises(error, match=type(f).__name__):
                call(given, out=out)
            assert (np.asarray(out) == 7).all()


@having("prox")
def test_bad_steps_are_refused_before_anything_is_written(case):
    f, x = case.make(), case.point()
    out = np.full_like(x, 7)
    one_bad = np.ones_like(x)
    one_bad.flat[-1] = 0
    for gamma in (0, -1.0, np.inf, np.nan, np.float32([-1]), one_bad, np.ones((*x.shape, 2))):
        with pytest.raises(ValueError, match=f"{type(f).__name__}: gamma"):
            f.prox(x, gamma, out=out)
    for gamma in (None, "1", 1j):
        with pytest.raises(TypeError, match="gamma"):
            f.prox(x, gamma, out=out)
    assert (out == 7).all()
    for half in (np.float32([0.5]), np.float32(0.5), np.array(0.5)):
        case.assert_close(f.prox(x, half), f.prox(x, 0.5))


@every()
def test_missing_oracles_say_so(case):
    f, x = case.make(), case.point()
    for offered, calls in (
        (case.has("prox"), [lambda: f.prox(x), lambda: f.value_and_prox(x)]),
        (
            case.has("gradient"),
            [lambda: f.gradient(x), lambda: f.value_and_gradient(x), f.lipschitz],
        ),
        (case.has("entries"), [lambda: f.prox_entry(1.0, 0), lambda: f.value_entry(1.0, 0)]),
    ):
        for call in [] if offered else calls:
            with pytest.raises(NotImplementedError, match=type(f).__name__):
                call()


@pytest.mark.parametrize("dtype", DTYPES)
@every()
def test_nan_stays_nan_and_spoils_no_later_call(case, dtype):
    f, x = case.make(), case.point(dtype)
    for name, call in case.array_oracles(f).items():
        expected = call(x)
        for position in (0, x.size // 2, x.size - 1):
            poisoned = x.copy()
            poisoned.flat[position] = np.nan
            try:
                result = call(poisoned)
                values = [f(poisoned)] if case.has("value") else []
                values += [f.value_and_prox(poisoned)[0]] if name == "prox" else []
            except ValueError:
                assert not f.is_separable
                continue
            assert np.isnan(result.flat[position])
            assert np.isnan(values).all()
            # Whatever is still a number did not depend on that entry.
            numbers = ~np.isnan(result)
            case.assert_close(result[numbers], expected[numbers])
            assert not f.is_separable or numbers.sum() == x.size - 1
        case.assert_close(call(x), expected)


@pytest.mark.parametrize("dtype", DTYPES)
@having("prox")
def test_infinity_returns_and_spoils_no_later_call(case, dtype):
    f, x = case.make(), case.point(dtype)
    expected = f.prox(x)
    for infinity in (np.inf, -np.inf):
        far = x.copy()
        far.flat[1] = infinity
        try:
            result = f.prox(far)
        except ValueError:
            assert not f.is_separable
            continue
        if f.is_separable:
            case.assert_close(np.delete(result, 1), np.delete(expected, 1))
    case.assert_close(f.prox(x), expected)


@pytest.mark.parametrize(("dtype", "exponent"), [(np.float64, 496), (np.float32, 48)])
@every(lambda case: case.scales and case.has("prox"))
def test_prox_scales_with_the_data(case, dtype, exponent):
    for scale in (2.0**exponent, 2.0**-exponent):
        f = case.make(scale)
        for x, gamma in zip(case.points(2, dtype), (0.7, 4.2), strict=True):
            expected = case.make().prox(x, gamma)
            value, z = f.value_and_prox(x * dtype(scale), gamma)
            case.assert_close(z / dtype(scale), expected)
            assert np.isfinite(value)
            if f.is_indicator:
                assert f(z) == 0


@every()
def test_copies_and_repr_give_the_same_function(case):
    f, x = case.make(), case.point()
    with np.printoptions(floatmode="unique", threshold=10**6):
        names = (
            vars(np)
            | {name: getattr(pb, name) for name in pb.__all__}
            | {"losses": getattr(pb, "losses", None)}
        )
        twins = [eval(repr(f), names)] if "<" not in repr(f) else []
    twins += [copy.copy(f), copy.deepcopy(f), *(pickle.loads(pickle.dumps(f, n)) for n in (0, 5))]
    for twin in twins:
        assert type(twin) is type(f)
        for name, call in case.array_oracles(twin).items():
            case.assert_close(call(x), case.array_oracles()[name](x))


@every()
def test_the_same_calls_repeat_bit_for_bit(case):
    def run():
        calls = case.array_oracles().values()
        return [call(x) for call in calls for x in case.points(3)]

    np.testing.assert_array_equal(run(), run())


@every()
def test_traits_and_parameters_are_read_only(case):
    f = case.make()
    assert f.shape in (None, case.shape)
    for name in ("is_convex", "shape", *(field.name for field in f._fields)):
        value = getattr(f, name)
        with pytest.raises(AttributeError):
            setattr(f, name, value)


@every()
def test_threads_may_share_one_object(case):
    points = case.points(16)
    for call in case.array_oracles().values():
        expected = [call(x) for x in points]
        with ThreadPoolExecutor(4) as pool:
            case.assert_close(list(pool.map(call, points)), expected)
