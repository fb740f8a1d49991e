"""Measures what a call costs beyond the solving. docs/benchmarks.md has the figures."""

import os
import statistics
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import mrfopt
from mrfopt._worker import pool

random = np.random.default_rng(0)


def frame(nodes, strength):
    places = random.uniform(0, 2 * np.sqrt(nodes), (nodes, 2))
    nearness = np.exp(-((places[:, None] - places) ** 2).sum(-1) / 2)
    return dict(unary=random.uniform(-1, 1, (nodes, 5)), weights=strength * nearness, table=0.5 - 1.5 * np.eye(5), max_degree=2)


def seconds(call, repeats):
    return timeit.repeat(call, number=1, repeat=repeats)


print(f"starting a worker: {1e3 * seconds(mrfopt.backends, 1)[0]:.1f} ms")
tiny = partial(mrfopt.solve, frame(3, 1))
print(f"one problem of 3 nodes: {1e3 * statistics.median(seconds(tiny, 5000)):.3f} ms")

for strength in (1, 0.3, 0.05):
    solve = partial(mrfopt.solve_batch, [frame(random.integers(5, 16), strength) for _ in range(64)], jobs=1)
    whole = statistics.median(seconds(solve, 50))
    solving = statistics.median(sum(result.seconds for result in solve()) for _ in range(50))
    print(f"64 frames, pairs of strength {strength}: {1e3 * whole:.1f} ms, {whole / solving:.2f} times the solving")

unary = random.random((48_828, 256))
times = seconds(partial(mrfopt.score, unary=unary, labels=unary.argmin(1)), 15)
print(f"scoring 100 MB: {statistics.median(times):.3f} s, and at most {max(times):.3f} s")

mrfopt.close()
for calls in (10_000, 100_000):
    timeit.timeit(tiny, number=calls)
    for name, pid in (("Python", os.getpid()), ("worker", pool.idle[0].process.pid)):
        resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        print(f"after {calls} more calls, {name}: {resident >> 20} MiB, {len(os.listdir(f'/proc/{pid}/fd'))} open files")
