"""The recipe for Dask, on a local cluster."""

import os
import runpy
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import mrfopt

if not os.environ.get("CI"):
    pytest.importorskip("distributed")

from distributed import Client, LocalCluster

submit = runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples/dask_cluster.py"))["submit"]
pytestmark = pytest.mark.filterwarnings("ignore")  # Dask warns of the workers that these tests kill.


def frame(seed, nodes=12):
    return dict(unary=np.random.default_rng(seed).normal(size=(nodes, 4)), table=-np.eye(4), max_degree=2)


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(mrfopt.__file__).parents[1]))
    resources = {"cores": 2, "memory": 2**31}
    with LocalCluster(n_workers=1, threads_per_worker=2, resources=resources, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def test_tasks_pass_their_resources_on_and_a_closed_cluster_leaves_no_solver(client):
    frames = [frame(seed) for seed in range(8)]
    results = client.gather(submit(client, frames, cores=1, memory=2**30))
    assert [result.energy for result in results] == pytest.approx([result.energy for result in mrfopt.solve_batch(frames)])
    with pytest.raises(mrfopt.ProblemError, match=r"memory limit is 2\.1 MB"):
        submit(client, [frame(0, nodes=300)], cores=1, memory=2**21)[0].result()
    [worker] = client.run(os.getpid).values()
    solvers = descendants(worker)
    assert solvers
    client.run(setattr, mrfopt, "solve", lambda problem, **options: options)
    assert submit(client, [{}], cores=2, memory=2**29)[0].result() == {"jobs": 2, "memory_limit": 2**29}
    client.cluster.close()
    wait_for(lambda: not any(map(is_running, solvers)))


def test_a_killed_worker_leaves_no_solver(client, tmp_path):
    hanging = {"command": f"sh -c 'touch {tmp_path}/started; sleep 100' {{model}} {{solution}}"}
    tasks = submit(client, [frame(0)], cores=1, memory=2**29, method="milp", backend="program", backend_option=hanging)
    tasks += submit(client, [frame(0, nodes=60)], cores=1, memory=2**30, method="lp-w", literal=True)
    [worker] = client.run(os.getpid).values()
    wait_for(lambda: (tmp_path / "started").exists() and len(descendants(worker)) >= 4)
    solvers, folders = descendants(worker), list(tmp_path.glob("mrfopt-solver-*"))
    assert folders and not any(task.done() for task in tasks)
    client.cancel(tasks)  # or the next worker would start them again
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, solvers)) and not any(folder.exists() for folder in folders))
