"""What is too large or too long for every commit. `make stress` runs it, in 10 GB of memory."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import proxbase as pb

rng = np.random.default_rng(0)


def test_an_array_past_two_to_the_31_entries():
    x = np.ones(2**31 + 5, np.float32)
    x[-1] = 5
    assert pb.NormL1()(x) == pytest.approx(x.size + 4, rel=1e-7)
    assert pb.NormL2()(x) == pytest.approx(np.sqrt(x.size + 24), rel=1e-7)
    pb.NormL1(0.5).prox(x, out=x)
    assert (x[0], x[2**31], x[-1]) == (0.5, 0.5, 4.5)
    assert pb.NormL1().prox_coordinate(x, x.size - 1) == 3.5
    assert pb.NormLinf()(x) == 3.5
    pb.IndBallL2(1).prox(x, out=x)
    assert x[-1] == pytest.approx(7 * x[0])
    assert pb.NormL2()(x) == pytest.approx(1, rel=1e-6)


def refused(x):
    try:
        pb.NormL1().prox(x, -1)
    except ValueError:
        return
    pytest.fail("a negative step was accepted")


@pytest.mark.parametrize(
    ("call", "count"),
    [
        (pb.SCAD(0.5).value_and_prox, 1_000_000),
        (pb.Constrained(pb.NormL1(), pb.IndHyperplane(1, 0)).prox, 1_000_000),
        (pb.LogisticLoss([0, 1, 1], rng.standard_normal((3, 8))).value_and_gradient, 1_000_000),
        (lambda x: pb.NormL1().prox(pb.SparseIterate(x)), 100_000),
        (refused, 100_000),
    ],
    ids=["separable", "warm-started", "loss", "construction", "error"],
)
def test_many_calls_do_not_grow_the_memory(call, count):
    x, process = rng.standard_normal(8), psutil.Process()
    sizes = []
    for _ in range(10):
        for _ in range(count // 10):
            call(x)
        sizes.append(process.memory_info().rss)
    # A leak grows it in every round; Python's own tables move it only now and then.
    assert np.median(np.diff(sizes)) <= 0


@pytest.mark.parametrize(
    "f",
    [
        pb.IndSimplex(10),
        pb.NuclearNorm(17, partial=True),
        pb.FiberSum(pb.TotalVariation1D(0.5)),
        pb.Constrained(pb.NormL1(0.5), pb.IndHyperplane(1, 0)),
    ],
    ids=lambda f: type(f).__name__,
)
def test_many_threads_on_one_object(f):
    points = rng.standard_normal((8, 100, 80))
    expected = [f.prox(x) for x in points]
    with ThreadPoolExecutor(64) as pool:
        for i, z in enumerate(pool.map(lambda i: f.prox(points[i % 8]), range(1000))):
            assert_allclose(z, expected[i % 8], rtol=0, atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_children_forked_after_threaded_work_use_threads_too():
    pb.set_num_threads(4)
    f, x = pb.NegEntropy(), rng.standard_normal(1_000_000)
    for _ in range(5):
        expected = f.prox(x)
        with multiprocessing.get_context("fork").Pool(3) as pool:
            for z in pool.map(f.prox, [x] * 3):
                assert_array_equal(z, expected)
