"""The life of the worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mrfopt
from mrfopt._worker import pool

PACKAGE = str(Path(mrfopt.__file__).parents[1])

# Maximum cut on a complete graph, which no solver here proves in a minute.
SLOW = dict(unary=np.zeros((150, 2)), weights=np.triu(np.random.default_rng(0).random((150, 150))), table=np.eye(2), fixed=True)


def energy_of(k):
    return mrfopt.solve(unary=[[k, k + 1]]).energy


def only_worker():
    mrfopt.close()
    energy_of(0)
    (worker,) = pool.workers
    return worker.process.pid


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for_end(pid):
    deadline = time.monotonic() + 20
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_interrupts_a_solve():
    pid = only_worker()
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        mrfopt.solve(SLOW)
    assert not is_running(pid) and energy_of(3) == 3


@pytest.mark.parametrize(("number", "message"), [(signal.SIGKILL, "was killed"), (signal.SIGABRT, "exit code 2")])
def test_a_crash_is_an_error_and_the_next_call_works(number, message):
    threading.Timer(0.2, os.kill, (only_worker(), number)).start()
    with pytest.raises(mrfopt.WorkerError, match=message):
        mrfopt.solve(SLOW)
    assert energy_of(3) == 3


@pytest.mark.parametrize(("jobs", "statuses"), [(1, ["optimal"]), (2, ["optimal", "error", "optimal"])])
def test_a_crash_keeps_the_finished_results_of_a_batch(jobs, statuses):
    threading.Timer(0.5, os.kill, (only_worker(), signal.SIGKILL)).start()
    with pytest.raises(mrfopt.WorkerError, match="was killed") as caught:
        mrfopt.solve_batch([dict(unary=[[3]]), SLOW, dict(unary=[[5]])], jobs=jobs)
    assert [result.status for result in caught.value.results] == statuses
    assert [result.energy for result in caught.value.results] == [3, np.inf, 5][: len(statuses)]


def test_a_worker_that_died_while_idle_is_replaced():
    only_worker()
    process = pool.idle[0].process
    process.kill()
    process.wait()
    assert energy_of(3) == 3


def test_threads_do_not_wait_for_each_other():
    with ThreadPoolExecutor(4) as threads:
        slow = threads.submit(mrfopt.solve, SLOW, jobs=1)
        while not pool.workers - set(pool.idle):
            time.sleep(0.01)
        (busy,) = pool.workers - set(pool.idle)
        assert list(threads.map(energy_of, range(300))) == list(range(300))
        assert not slow.done()
        busy.process.kill()
        assert isinstance(slow.exception(), mrfopt.WorkerError)


def test_forks_get_workers_of_their_own_while_a_thread_solves():
    only_worker()
    with ThreadPoolExecutor(1) as thread:
        meanwhile = thread.submit(lambda: [energy_of(k) for k in range(2000)])
        with multiprocessing.get_context("fork").Pool(3) as children:
            assert children.map_async(energy_of, range(200)).get(60) == list(range(200))
        assert meanwhile.result() == list(range(2000))
    assert len(pool.workers) == 1


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "os._exit(0)",
        "threading.Timer(0.2, os.kill, (os.getpid(), 9)).start(); mrfopt.solve(SLOW)",
        "threading.Thread(target=mrfopt.solve, args=[SLOW], daemon=True).start(); time.sleep(0.2)",
        "os.setsid(); signal.signal(2, signal.SIG_IGN); os.killpg(0, 2); time.sleep(0.1); energy_of(0); assert is_running(pid)",
    ],
)
def test_no_process_is_left_behind(ending):
    script = f"from test_worker import *; pid = only_worker(); print(pid, flush=True); {ending}"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([PACKAGE, str(Path(__file__).parent)])}
    run = subprocess.run([sys.executable, "-X", "dev", "-c", script], env=environment, capture_output=True, text=True, timeout=30)
    assert run.stderr == ""
    wait_for_end(int(run.stdout))


def test_calls_leak_neither_memory_nor_handles():
    pids = [os.getpid(), only_worker()]

    def use_after(calls):
        for k in range(calls):
            mrfopt.solve(unary=np.ones((3, 2)), id=str(k), time_limit=1 + k)
        handles = [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids]
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
        return handles, pages * os.sysconf("SC_PAGE_SIZE")

    handles, memory = use_after(8000)
    later_handles, later_memory = use_after(8000)
    assert later_handles == handles and later_memory - memory < 16 << 20


def test_a_missing_program_is_explained(monkeypatch, tmp_path):
    mrfopt.close()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mrfopt.WorkerError, match="pip install"):
        energy_of(0)


def test_no_solver_runs_on_in_an_idle_worker():
    pid, random, nodes = only_worker(), np.random.default_rng(0), 20_000
    pairs = np.concatenate([np.c_[np.arange(nodes - step), np.arange(step, nodes)] for step in (1, 2, 3)])
    problem = dict(unary=random.random((nodes, 3)), pairs=pairs, table=0.2 - np.eye(3), weights=random.random(len(pairs)), max_degree=2)
    assert mrfopt.solve(problem, method="milp", time_limit=0.7).stop == "time_limit"  # HiGHS is then still setting up.
    if is_running(pid):
        ticks = []
        for _ in range(2):
            time.sleep(0.2)
            ticks.append(int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11]))
        assert ticks[1] - ticks[0] <= 5
    assert energy_of(1) == 1
