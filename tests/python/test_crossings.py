"""Every wrapper around every kind of function, at every kind of input, against NumPy models."""

import inspect
import itertools
import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import layouts
import proxbase as pb
from case import DTYPES
from models import Refused, Unfit, is_square, words
from models.leaves import LEAVES
from models.wrappers import WRAPPERS
from oracles import ALL, offered, succeeds

# A combination takes the first shape that suits it. Kernels work in blocks of 1024 entries, which
# a large x exceeds, and a long one in each of its rows.
SHAPES = {
    "small": [(6, 6), (36,)],
    "large": [(30, 36), (34, 34), (1080,)],
    "long": [(2, 1030), (2076,)],
}
STEP = 0.7
# How many of the 10,000 or so pairs of wrappers around a leaf are tried.
PAIRS = 900


# These take a complex x as real pairs: the wrappers, if what they hold takes it in any way.
LEAVES_OF_PAIRS = words("ridge least_squares nuclear_norm")
WRAPPERS_OF_PAIRS = words(
    "Scaled Tilt PlusConstant Translate Regularize MoreauEnvelope Conjugate Precompose Reshape Sum"
)


def with_pairs(takes, recipe, shape):
    model = recipe(shape)
    return replace(model, facts=model.facts - {"pairs"} | ({"pairs"} if takes else set()))


def around(name, inner, shape):
    held = []

    def noted(shape):
        f = inner(shape)
        held.append(takes_complex(f) or f.has("pairs"))
        return f

    model = WRAPPERS[name](noted, shape)
    # For a vector, a function of singular values is inside a Reshape.
    takes = name == "SingularValue" or (name.split("_")[0] in WRAPPERS_OF_PAIRS and held[0])
    return with_pairs(takes, lambda _: model, shape)


def takes_complex(model):
    return model.has("even") or model.has("singular")


class Crossing:
    """Wrappers, from the outside in, around a leaf."""

    def __init__(self, size, *names):
        self.id, self.depth = "-".join([*names, size]), len(names) - 1
        recipe = partial(with_pairs, names[-1] in LEAVES_OF_PAIRS, LEAVES[names[-1]])
        for name in reversed(names[:-1]):
            recipe = partial(around, name, recipe)
        self.model = self.refusal = None
        for shape in SHAPES[size]:
            try:
                self.model, self.shape = recipe(shape), shape
            except Unfit:
                continue
            except Refused as refused:
                self.refusal = refused.args
            break

    def points(self, count):
        """Both precisions hold them exactly."""
        rng = np.random.default_rng(zlib.crc32(self.id.encode()))
        return (1.5 * rng.standard_normal((count, *self.shape))).astype(np.float32).astype(float)

    def check(self, actual, expected, dtype=np.float64, floor=0.0, note=""):
        single = np.finfo(dtype).bits == 32
        exact, iterative = (1e-4, 2e-3) if single else (1e-10, 1e-7)
        relative = max(floor, iterative if self.model.has("iterative") else exact)
        expected = np.asarray(expected)
        atol = relative * abs(expected[np.isfinite(expected)]).max(initial=1)
        assert np.shape(actual) == expected.shape, note
        np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, err_msg=note)

    def check_value(self, actual, expected, dtype=np.float64, note=""):
        """A sum is only as exact as its terms, and a model finds a conjugate's as a limit."""
        scale = np.sqrt(np.prod(self.shape))
        floor = 1e-5 * self.model.has("limit")
        self.check(actual / scale, expected / scale, dtype, floor, f"the value {note}")

    def check_oracles(self, f, x, held, note, read=np.asarray):
        """The value, the prox and the gradient at `held`, which stands for x."""
        model, dtype = self.model, read(held).dtype
        if model.has("value"):
            self.check_value(f(held), model.value(x), dtype, note)
        if model.has("gradient"):
            value, gradient = f.value_and_gradient(held)
            self.check_value(value, model.value(x), dtype, note)
            for result in (gradient, f.gradient(held)):
                assert read(result).dtype == dtype
                self.check(read(result), model.gradient(x), dtype, note=note)
        if model.has("prox"):
            least, expected = model.solve(x, STEP)
            if isinstance(held, pb.SymmetricSparseIterate) and not np.allclose(
                expected, expected.T
            ):
                with pytest.raises(ValueError, match="symmetr"):
                    f.prox(held, STEP)
                return
            value, z = f.value_and_prox(held, STEP)
            np.testing.assert_array_equal(read(held), x.astype(dtype))
            self.check_value(value, least, dtype, note)
            if model.has("value"):
                self.check_value(f(z), least, dtype, f"at the prox, {note}")
            for result in (z, f.prox(held, STEP), f.prox(held, STEP, out=held)):
                assert (type(result), read(result).dtype) == (type(held), dtype)
                self.check(read(result), expected, dtype, note=note)


def all_crossings():
    singles = list(itertools.product(WRAPPERS, LEAVES))
    chosen = [(size, *names) for names in singles for size in ("small", "large")]
    by_rows = ("FiberSum_rows", "SliceSum_rows", "SeparableSum")
    chosen += [("long", *names) for names in singles if names[0] in by_rows]
    chosen += [("small", outer, "SeparableSum", leaf) for outer, leaf in singles]
    pairs = [n for n in itertools.product(WRAPPERS, WRAPPERS, LEAVES) if n[1] != "SeparableSum"]
    # By their names alone, so that a new wrapper or leaf does not reshuffle the others.
    ranked = sorted((zlib.crc32("-".join(names).encode()), names) for names in pairs)
    chosen += [("small" if rank % 4 else "large", *names) for rank, names in ranked[:PAIRS]]
    return [Crossing(*each) for each in chosen]


CROSSINGS = all_crossings()


def each(condition):
    chosen = [c for c in CROSSINGS if condition(c)]
    return pytest.mark.parametrize("crossing", chosen, ids=[c.id for c in chosen])


def of_arrays(*any_of):
    """Those that take one array, and have any of the oracles."""
    return each(
        lambda c: c.model and not c.model.split and (not any_of or c.model.facts & set(any_of))
    )


def scrambled(iterate, x):
    """Stores x in an order that is not that of its entries."""
    for i in np.random.default_rng(0).permutation(np.flatnonzero(x)):
        iterate[i] = x.flat[i]
    return iterate


def with_zeros(x):
    return x * (np.arange(x.size).reshape(x.shape) // 2 % 3 > 0)


def slope(function, x, v):
    return (function(x + 1e-7 * v) - function(x - 1e-7 * v)) / 2e-7


def test_every_wrapper_and_every_leaf_is_crossed():
    accepted = {name for c in CROSSINGS if c.model and c.depth == 1 for name in c.id.split("-")}
    assert accepted == {*WRAPPERS, *LEAVES, *SHAPES}


@each(lambda c: c.refusal and c.id.endswith("small"))
def test_a_wrapper_refuses_what_it_cannot_take(crossing):
    build, error = crossing.refusal
    with pytest.raises(error):
        build()


@of_arrays()
def test_it_offers_what_the_rules_say(crossing):
    model, f, (x,) = crossing.model, crossing.model.build(), crossing.points(1)
    if crossing.id.startswith("Spectral") and model.has("prox") and not model.has("value"):
        # At an asymmetric matrix it is infinite, even if it knows no other value.
        x = model.prox(x, STEP)
    declared = model.facts & ALL - {"complex", "pairs"}
    declared |= {"complex"} if takes_complex(model) or model.has("pairs") else set()
    assert offered(f, x, groups=x.size // 2) == declared
    assert (f.is_convex, f.is_indicator) == (model.has("convex"), model.has("indicator"))


@of_arrays()
def test_arrays(crossing):
    f, (x, y) = crossing.model.build(), crossing.points(2)
    for hold, dtype in itertools.product((layouts.c_order, layouts.f_order), DTYPES):
        crossing.check_oracles(f, x, hold(x.astype(dtype)), f"{hold.__name__}, {dtype.__name__}")
    if takes_complex(crossing.model) or crossing.model.has("pairs"):
        z = x + 1j * y
        crossing.check_oracles(f, z, z.copy(), "complex128")
        crossing.check_oracles(f, z, z.astype(np.complex64, order="F"), "complex64")


@of_arrays()
def test_iterates(crossing):
    model, f, x = crossing.model, crossing.model.build(), with_zeros(*crossing.points(1))
    held = [(x, pb.SparseIterate(x.shape)), (x, pb.AtomIterate(x.shape, 2, dtype=np.float32))]
    if is_square(x.shape):
        held.append((np.tril(x) + np.tril(x, -1).T, pb.SymmetricSparseIterate(len(x))))
    for dense, empty in held:
        iterate = scrambled(empty, dense)
        if model.has("gradient_entries"):
            entries = f.gradient_entries(iterate, [7, 0, x.size - 1])
            crossing.check(entries, model.gradient(dense).flat[[7, 0, -1]], iterate.dtype)
        for name in model.facts & {"predictor", "lla_weights"}:
            crossing.check(getattr(f, name)(iterate), getattr(model, name)(dense), iterate.dtype)
        crossing.check_oracles(f, dense, iterate, type(iterate).__name__)


@each(lambda c: c.model and c.model.split)
def test_tuples(crossing):
    model, f, (x,) = crossing.model, crossing.model.build(), crossing.points(1)

    def joined(arrays):
        return np.concatenate([a.ravel() for a in arrays])

    for hold, dtype in itertools.product((layouts.c_order, layouts.f_order), DTYPES):
        held = tuple(map(hold, model.split(x.astype(dtype))))
        crossing.check_oracles(f, x, held, f"{hold.__name__}, {dtype.__name__}", joined)
    for name, call in {"value": f, "prox": f.prox, "gradient": f.gradient}.items():
        assert succeeds(partial(call, model.split(x))) == model.has(name), name
    with pytest.raises(TypeError, match="tuple"):
        (f.prox if model.has("prox") else f)(x)


@of_arrays("entry_steps", "group_steps")
def test_many_steps(crossing):
    model, f, (x, y) = crossing.model, crossing.model.build(), crossing.points(2)
    given = steps = 0.6 + 0.4 * np.tanh(y)
    if model.has("group_steps"):
        given = steps.ravel()[::2]
        steps = given.repeat(2).reshape(x.shape)
    least, expected = model.solve(x, steps)
    for hold in (layouts.c_order, layouts.f_order):
        value, z = f.value_and_prox(hold(x), given)
        crossing.check_value(value, least)
        crossing.check(z, expected)
    crossing.check(f.prox(pb.SparseIterate(x), given), expected)
    crossing.check(f.prox(x.astype(np.float32), given), expected, np.float32)


@of_arrays("prox_jvp", "gradient")
def test_derivatives(crossing):
    model, f, (x, v) = crossing.model, crossing.model.build(), crossing.points(2)
    for hold in (layouts.c_order, layouts.f_order):
        if model.has("prox_jvp"):
            expected = slope(lambda z: model.prox(z, STEP), x, v)
            crossing.check(f.prox_jvp(hold(x), v, STEP), expected, floor=1e-5)
        if model.has("hessian_vec"):
            crossing.check(f.hessian_vec(hold(x), v), slope(model.gradient, x, v), floor=1e-5)
        if model.has("gradient_entries"):
            crossing.check(f.gradient_entries(hold(x), v > 0), model.gradient(x)[v > 0])
        if model.has("predictor"):
            crossing.check(f.predictor(hold(x)), model.predictor(x))
    if model.has("gradient"):
        change = slope(model.gradient, x, v)
        assert np.linalg.norm(change) <= (f.lipschitz() + 1e-5) * np.linalg.norm(v)
        bounds = f.coordinate_lipschitz(shape=x.shape)
        for i in (0, 7, x.size - 1):
            unit = np.arange(x.size).reshape(x.shape) == i
            assert slope(model.gradient, x, unit).flat[i] <= bounds.flat[i] + 1e-5


@of_arrays("prox_coordinate")
def test_coordinates(crossing):
    model, f, (x, y) = crossing.model, crossing.model.build(), crossing.points(2)
    width = 1 if model.has("entries") else 2
    x = with_zeros(x)
    z, other = model.prox(x, STEP), model.prox(y, STEP)
    for k in (0, 7, x.size // width - 1):
        members, expected = range(k * width, (k + 1) * width), x.copy()
        expected.flat[members] = z.flat[members]
        for held in (layouts.f_order(x), pb.SparseIterate(x), pb.AtomIterate(x, width)):
            f.prox_coordinate(held, k, STEP)
            crossing.check(held, expected, note=type(held).__name__)
        if model.has("entries"):
            crossing.check(f.prox_entry(x.flat[k], k, STEP, shape=x.shape), z.flat[k])
        if model.has("entries", "value"):
            changed = z.copy()
            changed.flat[k] = other.flat[k]
            before, after = (f.value_entry(a.flat[k], k, shape=x.shape) for a in (z, changed))
            crossing.check_value(after - before, model.value(changed) - model.value(z))
    if model.has("lla_weights"):
        crossing.check(f.lla_weights(layouts.f_order(x)), model.lla_weights(x))
    if model.has("kkt_violation"):
        # A short proximal gradient step leaves zero at the rate of the steepest descent.
        rates = np.linalg.norm(model.prox(-1e-8 * y, 1e-8).reshape(-1, width), axis=1) / 1e-8
        violation = f.kkt_violation(layouts.f_order(y)).ravel()
        crossing.check(violation.clip(0), np.where(rates > 1e3, np.inf, rates), floor=1e-5)
        crossing.check(f.kkt_violation(y, 7), violation[7])


@of_arrays("restrict")
def test_restrict(crossing):
    model, f, (x,) = crossing.model, crossing.model.build(), crossing.points(1)
    z = model.prox(x, STEP) if model.has("prox") else x
    # Whole groups, out of order, and in a large x more than one block of them.
    pairs = np.random.default_rng(1).permutation(x.size // 2)[3:]
    chosen = np.column_stack([2 * pairs + 1, 2 * pairs]).ravel()
    embedded = np.zeros(x.shape)
    embedded.flat[chosen] = z.flat[chosen]
    restricted = f.restrict(chosen, shape=x.shape)
    if model.has("value"):
        crossing.check_value(restricted(z.flat[chosen]), model.value(embedded))
    if model.has("gradient"):
        crossing.check(restricted.gradient(z.flat[chosen]), model.gradient(embedded).flat[chosen])
    if model.has("prox_coordinate"):
        crossing.check(restricted.prox(x.flat[chosen], STEP), z.flat[chosen])


def test_every_function_of_functions_has_a_model():
    def takes_a_function(cls):
        return next(iter(inspect.signature(cls).parameters), None) in {
            "f",
            "fs",
            "C",
            "sets",
            "terms",
        }

    classes = [c for c in vars(pb).values() if isinstance(c, type) and issubclass(c, pb.Function)]
    wrappers = {cls.__name__ for cls in classes if takes_a_function(cls)}
    # Embedded takes only losses, and has its rows in the table.
    assert wrappers - {"Embedded"} == {name.split("_")[0] for name in WRAPPERS} - {"Smoothed"}
