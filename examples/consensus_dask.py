"""A lasso by consensus ADMM, for data that outgrow one machine.

Each shard stays on its Dask worker with its decomposition, and only coefficients travel. To use a
real cluster, give `Client` the address of its scheduler.
"""

# Dask's client is not fully annotated.
# mypy: allow-untyped-calls

import numpy as np
from dask.distributed import Client, LocalCluster

import proxbase as pb

SHARDS, ROWS, FEATURES = 4, 5000, 50


def load_shard(seed: int) -> pb.Function:
    """Stands for reading one file of the data."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((ROWS, FEATURES))
    return pb.LeastSquaresLoss(X[:, :3] @ [3, -2, 1] + rng.standard_normal(ROWS), X)


def main(client: Client) -> None:
    losses = client.map(load_shard, range(SHARDS))
    penalty, gamma = pb.NormL1(1000), 1 / ROWS
    beta, duals = np.zeros(FEATURES), np.zeros((SHARDS, FEATURES))
    for _ in range(35):
        fits = client.map(lambda loss, v: loss.prox(v, gamma), losses, list(beta - duals))
        targets = np.array(client.gather(fits)) + duals
        beta = penalty.prox(targets.mean(axis=0), gamma / SHARDS)
        duals = targets - beta

    gradient = sum(client.gather(client.map(lambda loss: loss.gradient(beta), losses)))
    distance = np.linalg.norm(penalty.prox(beta - gamma * gradient, gamma) - beta)
    print(f"coefficients {beta[:3].round(3)}, {distance:.1e} from a fixed point on all the data")
    assert np.flatnonzero(beta).tolist() == [0, 1, 2]
    assert distance < 1e-8


if __name__ == "__main__":
    cluster = LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        main(client)
