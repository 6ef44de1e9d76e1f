"""Short calls on one object from many threads. They overlap fully only where Python has no GIL."""

import contextlib
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import proxbase as pb

THREADS, CALLS = 8, 500
POINTS = np.random.default_rng(0).standard_normal((THREADS, 4, 4))


class Shrink(pb.Function):
    def _value(self, x):
        return abs(x).sum()

    def _prox(self, x, gamma):
        return x - np.clip(x, -gamma, gamma)


def together(work):
    """Calls `work(k)` on thread k, on all at once."""
    barrier = threading.Barrier(THREADS)

    def start(k):
        barrier.wait()
        return work(k)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_the_import_leaves_the_gil_off():
    ask = "import sys, proxbase; print(sys._is_gil_enabled())"
    assert subprocess.check_output([sys.executable, "-c", ask], text=True) == "False\n"


@pytest.mark.parametrize(
    "make",
    [
        pb.IndSimplex,
        pb.NuclearNorm,
        Shrink,
        lambda: pb.FiberSum(2 * Shrink()),
        lambda: pb.LeastSquaresLoss(POINTS[0], POINTS[1]),
        lambda: pb.IndIntersection(pb.IndBallL2(), pb.IndNonnegative()),
    ],
    ids=["workspace", "decomposition", "python", "wrapper", "cache", "iterative"],
)
def test_one_function_serves_many_threads_from_its_first_call(make):
    f = make()
    results = together(lambda k: [f.prox(POINTS[k]) for _ in range(CALLS)])
    for x, proxes in zip(POINTS, results, strict=True):
        assert_allclose(proxes, [make().prox(x)] * CALLS, rtol=0, atol=1e-9)


def test_a_loss_is_built_again_while_other_threads_use_it():
    X = scipy.sparse.csr_array(POINTS[0])
    loss, beta = pb.LeastSquaresLoss(np.zeros(4), X), np.ones(4)
    expected = loss(beta)

    def work(k):
        for _ in range(CALLS):
            if k == 0:
                X.data = X.data.copy()
            assert loss(beta) == (1 * loss)(beta) == expected
            assert loss.shape == loss.y.shape == (4,)

    together(work)


def test_an_iterate_keeps_every_write_that_it_does_not_refuse():
    x = pb.SparseIterate(THREADS * CALLS)

    def work(k):
        written = []
        for i in range(k, THREADS * CALLS, THREADS):
            with contextlib.suppress(RuntimeError):
                x[i] = i + 1
                written.append(i)
        return written

    written = np.sort(np.concatenate(together(work))).astype(int)
    assert written.size > 0
    assert np.array_equal(np.sort(x.active_coordinates), written)
    assert np.array_equal(np.asarray(x)[written], written + 1)
