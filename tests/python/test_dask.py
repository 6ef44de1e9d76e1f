"""`from_dask`, on a local cluster of worker processes."""

import os
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import proxbase as pb
from proxbase.interop import from_dask

da, distributed = map(pytest.importorskip, ("dask.array", "distributed"))

pytestmark = pytest.mark.adapters
rng = np.random.default_rng(5)
X = rng.standard_normal((300, 6))
Y = 1.0 * (rng.random(300) < expit(2 * X[:, 0] - X[:, 1] + 1))
CHUNKED = da.from_array(X, chunks=((100, 150, 0, 50), 4))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "n_workers": 2, "threads_per_worker": 1}
    # Without an address of its own, the scheduler would serve its status on every interface.
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(**options, **quiet) as cluster, cluster.get_client() as client:
        yield client


def test_several_responses_without_a_cluster():
    responses, x = rng.standard_normal((300, 3)), rng.standard_normal((6, 3))
    f = from_dask(pb.LeastSquaresLoss, responses, CHUNKED)
    assert_allclose(f.gradient(x), X.T @ (X @ x - responses))


def test_the_oracles_are_those_of_all_the_data(client):
    f = from_dask(pb.LogisticLoss, da.from_array(Y, chunks=77), CHUNKED)
    assert (f.shape, f.is_smooth, f.is_convex, f.is_proximable) == ((6,), True, True, False)
    for x in rng.standard_normal((2, 6)):
        value, gradient = (2 * f).value_and_gradient(x)
        assert_allclose(value / 2, np.logaddexp(0, X @ x).sum() - Y @ X @ x)
        assert_allclose(gradient / 2, X.T @ (expit(X @ x) - Y))
    assert f.gradient(x.astype(np.float32)).dtype == np.float32
    assert 1 <= f.lipschitz() / (np.linalg.norm(X, 2) ** 2 / 4) < 2


def test_minimize_leaves_the_intercept_free(client):
    f = from_dask(partial(pb.LogisticLoss, intercept=True), Y, CHUNKED)
    fit = pb.minimize(f, pb.NormL1(8), tol=1e-9)
    model = LogisticRegression(C=1 / 8, l1_ratio=1, solver="saga", tol=1e-12, max_iter=10_000)
    model.fit(X, Y)
    assert fit.success
    assert_allclose(fit.x, np.append(model.coef_, model.intercept_), atol=1e-5)


def test_each_loss_is_built_once_and_stays_on_its_worker(client, tmp_path):
    def make_loss(y, X):
        with open(tmp_path / "builders", "a") as log:
            print(os.getpid(), file=log)
        return pb.LeastSquaresLoss(y, X)

    def received(dask_worker):
        return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)

    large = da.random.default_rng(0).standard_normal((80_000, 50), chunks=(20_000, 50))
    f = 2 * from_dask(make_loss, large[:, 0], large)
    before = sum(client.run(received).values())
    for x in rng.standard_normal((10, 50)):
        f.gradient(x)
    assert sum(client.run(received).values()) == before
    builders = (tmp_path / "builders").read_text().split()
    assert len(builders) == 4
    assert str(os.getpid()) not in builders


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((pb.LogisticLoss, Y, X), TypeError, "X must be a Dask array, got ndarray"),
        ((pb.LogisticLoss, Y[1:], CHUNKED), ValueError, r"\(300, 6\) and \(299,\)"),
        ((pb.LogisticLoss, Y + 5, CHUNKED), ValueError, "LogisticLoss"),
        ((lambda y, X: pb.NormL1(), Y, CHUNKED), TypeError, "smooth Function, got NormL1"),
        (
            (lambda y, X: pb.LogisticLoss(y, X, intercept=len(y) > 100), Y, CHUNKED),
            ValueError,
            "must agree",
        ),
    ],
)
def test_mistakes_show_at_once(client, arguments, error, message):
    with pytest.raises(error, match=message):
        from_dask(*arguments)
