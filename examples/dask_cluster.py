"""Solves many problems on a Dask cluster. Each task reserves cores and memory, and its solve keeps to them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from distributed import Client, Future, LocalCluster

import mrfopt


def submit(client: Client, problems: Iterable[Any], *, cores: int, memory: int, **options: Any) -> list[Future]:
    """Start a task for each problem. The workers must declare the resources cores and memory, in bytes."""

    def solve(problem: Any) -> mrfopt.Result:
        # The solver is a process of its own, whose threads and memory Dask can neither see nor limit.
        return mrfopt.solve(problem, jobs=cores, memory_limit=memory, **options)

    return client.map(solve, list(problems), resources={"cores": cores, "memory": memory}, pure=False)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    frames = [dict(unary=random.normal(size=(30, 4)), table=-np.eye(4), max_degree=2) for _ in range(20)]
    resources = {"cores": 2, "memory": 2**31}
    with LocalCluster(n_workers=1, threads_per_worker=2, resources=resources, dashboard_address=None) as cluster, Client(cluster) as client:
        results = client.gather(submit(client, frames, cores=1, memory=2**30, time_limit=60))
    print(sum(result.status == "optimal" for result in results), "of", len(results), "proved")
