"""Total variation of any rank: its duality gap, warm start and degenerate shapes; Differences."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb
from imaging import difference_matrices, variation

rng = np.random.default_rng(11)


@pytest.mark.parametrize("isotropic", [False, True])
def test_an_image_meets_its_gap_starts_warm_and_ignores_the_threads(isotropic):
    image = np.kron(rng.random((5, 6)), np.ones((30, 31))) + 0.1 * rng.standard_normal((150, 186))

    def objective(z):
        return f(z) + np.sum((z - image) ** 2) / 2

    results, before = [], pb.get_num_threads()
    for threads in (1, 3):
        pb.set_num_threads(threads)
        f = pb.TotalVariation2D(0.1, isotropic=isotropic, tol=1e-4)
        results.append(f.prox(image))
    pb.set_num_threads(before)
    assert_array_equal(*results)
    best = objective(pb.TotalVariation2D(0.1, isotropic=isotropic).prox(image))
    assert best * (1 - 1e-6) <= objective(results[0]) <= best * (1 + 1e-4)
    cold = f.iterations
    f.prox(image + 1e6)
    assert f.iterations < cold / 2
    with pytest.warns(pb.ConvergenceWarning):
        pb.TotalVariation2D(0.1, isotropic=isotropic, maxiter=1).prox(image)


@pytest.mark.parametrize("isotropic", [False, True])
def test_degenerate_images(isotropic):
    f, line = pb.TotalVariation2D(0.5, isotropic=isotropic, tol=1e-13), rng.standard_normal(9)
    for image in (line[None], line[:, None]):
        assert_allclose(f.prox(image).ravel(), pb.TotalVariation1D(0.5).prox(line), atol=1e-6)
    assert f.prox(np.full((3, 3), 7.0)).tolist() == [[7] * 3] * 3
    assert f.prox([[1, 2], [3, 6]], 1e30).tolist() == [[3, 3], [3, 3]]
    assert f.prox(np.zeros((0, 3))).shape == (0, 3)


def solved(objective):
    problem = cp.Problem(cp.Minimize(objective))
    problem.solve(cp.CLARABEL)
    return problem.value


@pytest.mark.parametrize("isotropic", [False, True])
@pytest.mark.parametrize(
    ("shape", "channel_axis", "dtype"),
    [
        ((11,), None, float),
        ((9, 2), 1, float),
        ((4, 3, 6), 1, float),
        ((3, 1, 4, 5), None, float),
        ((2, 3, 2, 3, 2), -2, float),
        ((5, 6), None, complex),
        ((4, 5, 2), -1, complex),
    ],
)
def test_any_rank_against_a_convex_solver(shape, channel_axis, dtype, isotropic):
    x = rng.standard_normal((*shape, 2)).view(complex)[..., 0]
    x = x if dtype is complex else x.real
    options = {"isotropic": isotropic, "channel_axis": channel_axis}
    z = cp.Variable(x.size, complex=dtype is complex)
    least = solved(0.3 * variation(z, shape, **options) + cp.sum_squares(z - x.ravel()) / 2)
    f = pb.TotalVariation(0.3, tol=1e-9, **options)
    for held in (x, np.asfortranarray(x)):
        value, result = f.value_and_prox(held)
        assert value + np.sum(abs(result - x) ** 2) / 2 == pytest.approx(least, rel=1e-7)
        assert value == pytest.approx(
            0.3 * variation(cp.Constant(result.ravel()), shape, **options).value
        )


def test_bands_of_a_volume_meet_without_a_seam():
    x, results, before = rng.standard_normal((41, 30, 31)), [], pb.get_num_threads()
    for threads in (1, 3):
        pb.set_num_threads(threads)
        results.append(pb.TotalVariation(0.2, tol=1e-10).prox(x))
    pb.set_num_threads(before)
    assert_array_equal(*results)
    turned = pb.TotalVariation(0.2, tol=1e-10).prox(x.transpose(1, 2, 0).copy())
    assert_allclose(turned.transpose(2, 0, 1), results[0], atol=2e-3)


def test_channels_keep_their_own_means():
    x, f = rng.standard_normal((4, 5, 3)), pb.TotalVariation(0.3, channel_axis=2, tol=1e-12)
    offsets = np.array([0, 1e6, -1e6])
    assert_allclose(f.prox(x + offsets) - offsets, f.prox(x), atol=1e-5)
    assert_allclose(f.prox(x, 1e30), np.broadcast_to(x.mean(axis=(0, 1)), x.shape), atol=1e-15)
    assert_array_equal(f.prox(x[:1, :1]), x[:1, :1])
    assert (pb.TotalVariation()(3.0), pb.TotalVariation().prox(3.0)) == (0, 3)
    with pytest.raises(ValueError, match=r"channel_axis must be an axis of x, of shape \(4, 5\)"):
        f(x[..., 0])


@pytest.mark.parametrize("shape", [(7,), (1, 4), (3, 4, 5), (2, 1, 3, 2)], ids=str)
def test_differences_are_those_of_their_matrix(shape):
    D, matrix = (
        pickle.loads(pickle.dumps(pb.Differences(shape))),
        sp.vstack(difference_matrices(shape)),
    )
    x, y = rng.standard_normal(shape), rng.standard_normal((len(shape), *shape))
    expected = (matrix @ x.ravel()).reshape(y.shape)
    assert_array_equal(D @ np.asfortranarray(x), expected)
    assert_array_equal(D((1 + 2j) * x), (1 + 2j) * expected)
    assert D(x.astype(np.float32)).dtype == np.float32
    assert_allclose(D.adjoint(y).ravel(), matrix.T @ y.ravel(), atol=1e-14)
    f = pb.Precompose(pb.SqrNormL2(1, y), D)
    assert (f.shape, repr(f.A)) == (shape, f"Differences(shape={shape})")
    assert_allclose(f.gradient(x), D.adjoint(expected - y), atol=1e-14)
    assert 1 <= f.lipschitz() / np.linalg.norm(matrix.toarray(), 2) ** 2 <= 1 + 1e-12


def test_differences_refuse_other_shapes():
    assert pb.Differences((0, 3))(np.zeros((0, 3))).shape == (2, 0, 3)
    for call in (pb.Differences((2, 3)), pb.Precompose(pb.NormL1(), pb.Differences((2, 3)))):
        with pytest.raises(ValueError, match=r"x must have shape \(2, 3\), got \(6,\)"):
            call(np.zeros(6))
    for shape in ((), (2, -1)):
        with pytest.raises(ValueError, match="Differences: shape must"):
            pb.Differences(shape)


@pytest.mark.parametrize("isotropic", [False, True])
@pytest.mark.parametrize("shape", [(5, 6), (8, 7, 9)], ids=str)
def test_minimize_with_differences_finds_the_prox(shape, isotropic):
    x, shift = rng.standard_normal((2, *shape))
    f = pb.TotalVariation(0.3, isotropic=isotropic, tol=1e-9)
    value, z = f.value_and_prox(x - shift)
    least = value + np.sum((z - x + shift) ** 2) / 2
    norm = pb.FiberSum(pb.NormL2(0.3), axis=0) if isotropic else pb.NormL1(0.3)
    penalty = pb.Precompose(norm, pb.Differences(shape))
    for terms in (
        (pb.SqrNormL2(1, x), pb.Translate(penalty, shift)),
        (pb.SqrNormL2(1, x.ravel()), pb.Translate(pb.Reshape(penalty, shape), shift.ravel())),
    ):
        fit = pb.minimize(*terms)
        assert (fit.method, fit.x.shape) == ("primal-dual", terms[1].shape)
        assert fit.fun == pytest.approx(least, rel=1e-4)
