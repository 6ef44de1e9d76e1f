"""The three iterates as containers, and every function on them."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import proxbase as pb
from case import DTYPES
from matrices import FORMS, random_matrix
from table import every, having

GROUPS = [[7, 0, 3], [1], [4, 5, 6, 8], [2]]
KINDS = {
    "sparse": pb.SparseIterate,
    "symmetric": pb.SymmetricSparseIterate,
    "atoms": lambda source, **options: pb.AtomIterate(source, GROUPS, **options),
    "rows": lambda source, **options: pb.AtomIterate(source, 3, **options),
}
DATA = np.array([[0, 0, -2], [0, 0.5, 0], [-2, 0, 0]])
every_kind = pytest.mark.parametrize("kind", KINDS)


def coordinate_of(kind, i):
    if kind == "atoms":
        return next(k for k, group in enumerate(GROUPS) if i in group)
    return {"sparse": i, "symmetric": max(i, i % 3 * 3 + i // 3), "rows": i // 3}[kind]


def active(x):
    return x.active_coordinates.tolist()


@every_kind
def test_random_operations_agree_with_an_array_and_a_list(kind):
    rng = np.random.default_rng(10)
    x, dense, stored = KINDS[kind]((3, 3)), np.zeros((3, 3)), []
    owners = np.array([coordinate_of(kind, i) for i in range(9)])
    assert x.coordinates.tolist() == sorted(set(owners))
    assert (x.ncoordinates, x.shape, x.ndim, x.size) == (len(set(owners)), (3, 3), 2, 9)
    snapshots = []
    for action in rng.choice(["write", "zero", "activate", "drop", "copy"], 400):
        i = rng.integers(9)
        if action in ("write", "zero"):
            r, c = divmod(i, 3)
            x[i if rng.random() < 0.5 else (r, c)] = dense[r, c] = rng.random() * (
                action == "write"
            )
            if kind == "symmetric":
                dense[c, r] = dense[r, c]
        elif action == "activate":
            x.activate(i if kind == "symmetric" else owners[i])
        elif action == "drop":
            x.drop_zeros()
            stored = [k for k in stored if dense.flat[owners == k].any()]
        else:
            snapshots.append((x.copy(), dense.copy(), list(stored)))
        if action in ("write", "activate") and owners[i] not in stored:
            stored.append(owners[i])
        assert (active(x), x.nactive) == (stored, len(stored))
        assert [x[j] for j in range(9)] == dense.ravel().tolist()
        assert x.is_active(owners[i]) == (owners[i] in stored)
    for snapshot, values, coordinates in snapshots:
        np.testing.assert_array_equal(snapshot, values)
        assert active(snapshot) == coordinates


@pytest.mark.parametrize("dtype", DTYPES)
@every_kind
def test_copies_keep_the_stored_zeros_and_share_nothing(kind, dtype):
    x = KINDS[kind](DATA.astype(dtype))
    x[1, 1] = 0
    for twin in (x.copy(), copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        assert (type(twin), twin.dtype, active(twin)) == (type(x), dtype, active(x))
        np.testing.assert_array_equal(twin, x)
        twin[0, 0] = twin[2, 0] = 9
        assert (x[0, 0], x[2, 0]) == (0, -2)


@every_kind
def test_numpy_sees_the_dense_form(kind):
    x = KINDS[kind](sp.csr_array(DATA))
    for operation in (
        abs,
        np.sum,
        np.linalg.norm,
        list,
        lambda v: 1 - 2 * v,
        lambda v: v @ DATA,
        lambda v: v[1:, ::2],
    ):
        np.testing.assert_array_equal(operation(x), operation(DATA))
    assert x[-1, 0] == x[-3] == -2
    same = x
    x -= np.eye(3)
    assert x is same
    np.testing.assert_array_equal(x, DATA - np.eye(3))


@every_kind
def test_bad_access_is_refused(kind):
    x = KINDS[kind](DATA)
    for key in (9, -10, (3, 0), (0, 3), (0, 0, 0), 2**70):
        with pytest.raises(IndexError, match=type(x).__name__):
            x[key]
        with pytest.raises(IndexError, match=type(x).__name__):
            x[key] = 1
    for key, value in ((slice(2), 1), (1.0, 1), (0, 1j), (0, [1, 2])):
        with pytest.raises(TypeError, match=type(x).__name__):
            x[key] = value
    for method in (x.activate, x.is_active, lambda k: pb.NormL1().prox_coordinate(x, k)):
        for k in (-1, 9):
            with pytest.raises(IndexError, match="k must"):
                method(k)
    for out, error in (
        (pb.SparseIterate(9), ValueError),
        (KINDS[kind]((3, 3), dtype="f4"), TypeError),
    ):
        with pytest.raises(error, match="NormL1: out must have"):
            pb.NormL1().prox(x, out=out)
    np.testing.assert_array_equal(x, DATA)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: pb.SparseIterate(-1), ValueError, "must not be negative"),
        (lambda: pb.SparseIterate(2.5), TypeError, "an integer, a tuple or an array"),
        (lambda: pb.SparseIterate(3, dtype=int), TypeError, "dtype must be"),
        (lambda: pb.SymmetricSparseIterate((2, 3)), ValueError, "must be square"),
        (lambda: pb.SymmetricSparseIterate([[1, 2], [3, 4]]), ValueError, "symmetric"),
        (lambda: pb.AtomIterate(4, [[0, 1], [3]]), ValueError, "must partition"),
        (lambda: pb.AtomIterate(3, [[0, 1], [1, 2]]), ValueError, "disjoint"),
        (lambda: pb.AtomIterate(4, 3), ValueError, "do not divide"),
        (lambda: pb.AtomIterate(4, pb.NormL1()), TypeError, "a group penalty"),
    ],
)
def test_bad_arguments_are_named(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_an_atom_is_a_lasting_view_in_the_order_of_its_group():
    x = pb.AtomIterate(9, pb.GroupNormL2(1, GROUPS))
    atom = x.atom(0)
    for k in (1, 2, 3):
        x.activate(k)
    atom[:] = [1, 2, 3]
    assert (x[7], x[0], x[3]) == (1, 2, 3)
    pb.NormL1().prox(x, out=x)
    del x
    assert atom.tolist() == [0, 1, 2]


def iterates_of(case, dtype=np.float64):
    """A point with zeros, and the iterates that can hold it."""
    f, x = case.make(), case.point(dtype)
    x.flat[x.size // 3 : 2 * x.size // 3] = 0
    backwards = [np.arange(x.size)[::-1][start::3] for start in range(3)]
    held = [pb.SparseIterate(x), pb.AtomIterate(x, backwards)]
    if case.has("kkt_violation") and hasattr(f, "groups"):
        groups = f.groups
        if isinstance(groups, int) or sum(map(len, groups)) == x.size:
            held.append(pb.AtomIterate(x, f))
    return x, held


@pytest.mark.parametrize("dtype", DTYPES)
@having("prox")
def test_the_prox_of_an_iterate_is_that_of_its_dense_form(case, dtype):
    f, (x, held) = case.make(), iterates_of(case, dtype)
    value, expected = f.value_and_prox(x, 0.7)
    for iterate in held:
        result = f.prox(iterate, 0.7)
        assert (type(result), result.dtype) == (type(iterate), dtype)
        case.assert_close(result, expected)
        np.testing.assert_array_equal(iterate, x)
        for source in (iterate, x):
            for out in (np.full_like(x, 7, order="F"), *(other.copy() for other in held)):
                assert f.prox(source, 0.7, out=out) is out
                case.assert_close(out, expected)
    for iterate in held:
        found, _ = f.value_and_prox(iterate, 0.7, out=iterate)
        case.assert_close(iterate, expected)
        case.assert_close(dtype(found), value, ulps=1024)


@every()
def test_the_other_oracles_of_an_iterate_are_those_of_its_dense_form(case):
    f, (x, held) = case.make(), iterates_of(case)
    for name in ("value", "gradient", "kkt_violation", "lla_weights", "predictor"):
        oracle = f if name == "value" else getattr(f, name)
        refusal = ValueError if case.has(name) else NotImplementedError
        try:
            expected = oracle(x)
        except refusal:
            with pytest.raises(refusal):
                oracle(held[0])
            continue
        for iterate in held:
            case.assert_close(oracle(iterate), expected, ulps=1024)


@having("entries")
def test_steps_on_all_coordinates_make_the_prox(case):
    f, (x, held) = case.make(), iterates_of(case)
    for iterate in held:
        for k in iterate.coordinates:
            updated = f.prox_coordinate(iterate, k, 0.7)
            np.testing.assert_array_equal(
                updated, iterate.atom(k) if np.ndim(updated) else iterate[k]
            )
        case.assert_close(iterate, f.prox(x, 0.7))


@every_kind
def test_thresholding_keeps_what_was_stored_and_stores_no_new_zero(kind):
    f, x = pb.NormL1(), KINDS[kind](DATA)
    before = active(x)
    assert active(f.prox(x, 5.0)) == before
    for k in x.coordinates:
        f.prox_coordinate(x, k, 5.0)
    assert active(x) == before
    assert f.prox(DATA, 5.0, out=x).nactive == 0
    steps = 1 + np.eye(3)
    np.testing.assert_array_equal(f.prox(KINDS[kind](DATA), steps), f.prox(DATA, steps))


def test_huge_iterates_cost_only_their_stored_entries():
    """Their dense forms would take gigabytes."""
    p = 30_000
    for x in (pb.SparseIterate((p, p)), pb.SymmetricSparseIterate(p), pb.AtomIterate((p, p), 100)):
        x[p - 1, p - 2], x[5, 5] = 30, -1
        for f in (pb.NormL1(2), pb.IndBanded(1, p), pb.IndBallL0(1), pb.IndBallGroupL0(2, 100)):
            z = f.prox(x)
            assert z[p - 1, p - 2] >= 28
            assert f(z) < np.inf
    assert pb.GroupNormL2(1, 100)(x) == 310


@pytest.mark.parametrize("penalty", [pb.GroupNormL2, pb.GroupNormLinf, pb.GroupMCP, pb.GroupSCAD])
def test_a_group_penalty_steps_on_one_group(penalty):
    f = penalty(0.3, GROUPS)
    for x in (pb.AtomIterate(DATA, f), pb.SparseIterate(DATA)):
        for k, group in enumerate(GROUPS):
            np.testing.assert_allclose(f.prox_coordinate(x, k), f.prox(DATA).flat[group])
        np.testing.assert_allclose(x, f.prox(DATA))
    with pytest.raises(ValueError, match="the groups of the penalty"):
        f.prox_coordinate(pb.AtomIterate(DATA, 3), 0)


def symmetric_point(seed, p=6):
    """With many ties."""
    rng = np.random.default_rng(seed)
    lower = np.tril(rng.integers(-3, 4, (p, p)) * (rng.random((p, p)) < 0.5)).astype(float)
    return lower + np.tril(lower, -1).T


def in_random_order(x, seed):
    values = np.asarray(x)
    x *= 0
    for i in np.random.default_rng(seed).permutation(x.size):
        x[i] = values.flat[i]
    return x


@pytest.mark.parametrize(
    "f",
    [
        pb.NormL1(0.5, 1 + np.add.outer(range(6), range(6)) % 3),
        pb.SCAD(0.5),
        pb.IndBox(0.5, 2),
        pb.IndBanded(1, 6),
        pb.IndPattern(pb.SymmetricSparseIterate(symmetric_point(1))),
        pb.IndToeplitz(),
        pb.IndToeplitz(symmetric=True),
        pb.IndPSD(),
        pb.NuclearNorm(),
    ],
    ids=lambda f: type(f).__name__,
)
def test_a_symmetric_iterate_stands_for_both_triangles(f):
    dense = symmetric_point(0)
    x = pb.SymmetricSparseIterate(dense)
    assert f(x) == pytest.approx(f(dense))
    value, z = f.value_and_prox(x)
    assert type(z) is pb.SymmetricSparseIterate
    assert value == pytest.approx(f(f.prox(dense)))
    for result in (
        z,
        f.prox(x, out=pb.SparseIterate((6, 6))),
        f.prox(pb.SparseIterate(dense), out=x.copy()),
    ):
        np.testing.assert_allclose(result, f.prox(dense), atol=1e-14)
    if f.is_separable:
        for k in x.coordinates:
            f.prox_coordinate(x, k % 6 * 6 + k // 6)
        np.testing.assert_allclose(x, z, atol=1e-14)


@pytest.mark.parametrize(
    "f",
    [
        pb.NormL1(1, np.tri(3)),
        pb.IndBanded((2, 0), 3),
        pb.LinearFunction(np.tri(3)),
        pb.GroupNormL2(1, GROUPS),
    ],
    ids=lambda f: type(f).__name__,
)
def test_a_function_that_would_break_the_symmetry_changes_nothing(f):
    x = pb.SymmetricSparseIterate(DATA)
    for call in (
        lambda: f.prox(x, out=x),
        lambda: f.prox(DATA, out=x),
        lambda: f.prox_coordinate(x, 2),
    ):
        with pytest.raises(ValueError, match=f"{type(f).__name__}: .*symmetr"):
            call()
        np.testing.assert_array_equal(x, DATA)


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("s", [0, 1, 4, 7, 50])
def test_the_l0_ball_counts_one_triangle_of_a_symmetric_iterate(s, diagonal):
    plain, lower = (pb.IndBallL0(s, diagonal=diagonal, symmetric=flag) for flag in (False, True))
    for seed in range(10):
        dense = symmetric_point(seed)
        x = in_random_order(pb.SymmetricSparseIterate(dense), seed)
        for f in (plain, lower):
            z = f.prox(x)
            np.testing.assert_array_equal(z, lower.prox(dense))
            assert (f(x), f(z)) == (lower(dense), 0)
            assert z.nactive == np.count_nonzero(np.tril(z))
            triangle = in_random_order(pb.SparseIterate(np.tril(dense)), seed)
            np.testing.assert_array_equal(f.prox(triangle), f.prox(np.tril(dense)))


@pytest.mark.parametrize("k", [None, 0, 2])
@pytest.mark.parametrize("s", [0, 2, 9])
def test_the_group_l0_ball_deactivates_what_it_drops(s, k):
    for seed in range(10):
        dense = symmetric_point(seed).ravel()
        groups = np.random.default_rng(seed).permutation(36).reshape(9, 4)
        f = pb.IndBallGroupL0(s, groups, k=k)
        z = f.prox(in_random_order(pb.AtomIterate(dense, f), seed))
        np.testing.assert_array_equal(z, f.prox(dense))
        assert sorted(active(z)) == np.flatnonzero(f.prox(dense)[groups].any(axis=1)).tolist()
        for g in (f, pb.IndBallGroupL0(s, groups[:5], k=k), pb.IndBallGroupL0(s, 4, k=k)):
            x = in_random_order(pb.SparseIterate(dense), seed)
            np.testing.assert_array_equal(g.prox(x), g.prox(dense))
            assert (g(x), g(g.prox(x))) == (g(dense), 0)


@pytest.mark.parametrize("form", FORMS)
def test_matvec_takes_any_matrix_and_any_iterate(form):
    rng = np.random.default_rng(11)
    A = random_matrix(rng, 20, 9)
    vector = random_matrix(rng, 1, 9)[0]
    for x in (
        vector,
        pb.SparseIterate(vector),
        pb.AtomIterate(vector, GROUPS),
        pb.SparseIterate(9),
        pb.SymmetricSparseIterate(symmetric_point(0, 9)),
    ):
        expected = A @ np.asarray(x)
        out = np.full_like(expected, 7, order="F")
        assert pb.matvec(FORMS[form](A), x, out=out) is out
        np.testing.assert_allclose(out, expected, atol=1e-13)


def test_matvec_reads_only_the_columns_of_the_stored_entries():
    A = np.full((4, 3), np.nan)
    A[:, 1] = 2
    x = pb.SparseIterate(np.float64([0, 3, 0]))
    for product in (A @ x, np.asfortranarray(A) @ x, pb.matvec(sp.csc_array(A), x)):
        assert product.tolist() == [6] * 4
    with pytest.raises(ValueError, match="a row for each column of A"):
        pb.matvec(A.T, x)
    with pytest.raises(ValueError, match=r"out must have shape \(4,\)"):
        pb.matvec(A, x, out=np.zeros(3))
