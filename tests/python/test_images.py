"""The total variation of an image: its duality gap, warm start and degenerate shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb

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
