"""What the table cannot say of images, weighted projections and the entrywise losses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.isotonic import isotonic_regression

import proxbase as pb
from case import DTYPES
from signals import SIGNALS, draw

rng = np.random.default_rng(11)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", SIGNALS)
def test_weights_on_long_vectors(kind, dtype):
    x = draw(kind, 3001, dtype)
    steps = np.exp(np.random.default_rng(0).standard_normal(x.size)).astype(dtype)
    ulps = 32 * float(np.finfo(dtype).eps) * max(float(abs(x).max()), 1)
    expected = isotonic_regression(x.astype(float), sample_weight=1 / steps.astype(float))
    assert_allclose(pb.IndIsotonic().prox(x, steps), expected, rtol=0, atol=4 * ulps)

    for f, keys in ((pb.IndSimplex(30), x), (pb.IndBallL1(0.5), abs(x))):
        z = f.prox(x, steps)
        level = np.median(((keys - abs(z).astype(float)) / steps)[z != 0])
        assert f(z) == 0
        assert_allclose(
            abs(z), np.maximum(keys - level * steps, 0), rtol=0, atol=ulps * steps.max()
        )

    widths = steps[1:].astype(float) * np.resize([1, 1, 1, 0, 1, 1e30], x.size - 1)
    z = pb.TotalVariation1D(1, widths).prox(x)
    dual, rounding = np.cumsum(z.astype(np.longdouble) - x)[:-1], ulps * np.arange(1, x.size)
    jumps = abs(np.diff(z)) > ulps
    assert (abs(dual) <= widths + rounding).all()
    assert (abs(dual - widths * np.sign(np.diff(z))) <= rounding)[jumps].all()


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


@pytest.mark.parametrize(
    ("loss", "y"),
    [
        (pb.losses.Squared(), 2),
        (pb.losses.Logistic(), 1),
        (pb.losses.Poisson(), 3),
        (pb.losses.Poisson(), 0),
        (pb.losses.Huber(1), 2),
        (pb.losses.SquaredHinge(), -1),
        (pb.losses.SmoothCheck(0.3, 0.01), 1),
        (pb.losses.ConvolutionCheck(0.3, 0.01), 1),
        (pb.losses.Smoothed(pb.CheckLoss(0.2), 0.1), 1),
    ],
    ids=repr,
)
def test_an_entrywise_prox_is_the_root_at_any_scale(loss, y):
    x = np.r_[
        0, np.geomspace(1e-6, 1e150, 200), -np.geomspace(1e-6, 1e150, 200), np.linspace(-9, 9, 200)
    ]
    for gamma in (1e-9, 1.0, 1e9):
        z = pb.Entrywise(loss, y).prox(x, gamma)
        margin = 1e-14 * (abs(z) + np.minimum(abs(x), 1e3) + 1)
        below, above = (at - x + gamma * loss.deriv(at, y) for at in (z - margin, z + margin))
        assert (below <= 1e-15 * abs(x)).all()
        assert (above >= -1e-15 * abs(x)).all()


def test_small_cases():
    assert pb.IndBinary(-1, 1).prox([0, 1e-9, -7]).tolist() == [-1, 1, -1]
    assert [pb.IndSOC().prox([t, 3, 4]).tolist() for t in (6, 5, -6)] == [
        [6, 3, 4],
        [5, 3, 4],
        [0, 0, 0],
    ]
    for x in (np.zeros((3, 2)), np.ones((40, 30)), np.diag([1, 1e-12])):
        Q = pb.IndStiefel().prox(x)
        assert_allclose(Q.T @ Q, np.eye(x.shape[1]), atol=1e-13)
    assert (pb.SumLargest(0)([1, 2]), pb.SumLargest(2, 3)([1, -5, -2])) == (0, -3)


@pytest.mark.parametrize(
    ("error", "call", "message"),
    [
        (
            ValueError,
            "SlicedSum([(NormL1(), [0, 1]), (NormL2(), [1])])",
            "disjoint, but the index 1 occurs twice",
        ),
        (IndexError, "SlicedSum([(NormL1(), [5])])([1])", "the index 5"),
        (TypeError, "SlicedSum([NormL1()])", r"pairs \(f, indices\)"),
        (ValueError, "Reshape(IndPSD(), (2, 3))", "square"),
        (ValueError, "Reshape(NormL1(), (2, 3))([1])", r"shape \(6,\)"),
        (ValueError, "IndStiefel().prox([[1, 2]])", "more columns than rows"),
        (ValueError, "IndHyperslab(1, 2, 1)", "the set is empty"),
        (ValueError, "IndBinary(1, 0)", "lower must not exceed upper"),
        (TypeError, "Distance(IndSphereL2())", "a convex set"),
        (ValueError, "Entrywise(losses.Logistic(), [-1, 1])", "Entrywise: y must be"),
        (ValueError, "TotalVariation1D(1, [1, 2])([1, 2])", r"shape \(3,\)"),
        (ValueError, "TotalVariation2D()([1, 2])", "x must be a matrix"),
        (NotImplementedError, "TotalVariation2D().prox_jvp([[1]], [[1]])", "known derivative"),
    ],
)
def test_refusal(error, call, message):
    with pytest.raises(error, match=message):
        eval(call, vars(pb).copy())
