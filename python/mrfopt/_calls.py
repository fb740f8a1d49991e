"""The calls that solve, score and read problems."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from ._types import Alternative, Answer, Array, Backend, Error, FilePath, ProblemError, Result
from ._wire import Arrays, Record, Request
from ._worker import pool


def solve(
    problem: Arrays | FilePath | None = None,
    /,
    *,
    unary: Array | None = None,
    pairs: Array | None = None,
    table: Array | None = None,
    tables: Array | None = None,
    table_index: Array | None = None,
    pairwise: Array | None = None,
    weights: Array | None = None,
    max_degree: Array | None = None,
    fixed: Array | None = None,
    required: Array | None = None,
    ports: Array | None = None,
    grid: int | None = None,
    evidence: FilePath | None = None,
    initial: Answer | None = None,
    initial_edges: Array | None = None,
    method: str = "auto",
    backend: str = "auto",
    time_limit: float | timedelta | str = 60,
    gap: float | str = 0,
    memory_limit: int | str | None = None,
    jobs: int = 0,
    verbose: bool = False,
    marginals: bool = False,
    edge_marginals: bool = False,
    best: int | None = None,
    backend_option: Mapping[str, object] | str | None = None,
    backend_log: bool = False,
    literal: bool = False,
    slaves: str | None = None,
    steps: int | None = None,
    start: str | None = None,
    start_seed: int | None = None,
    trace: bool = False,
    **arrays: Array | FilePath | None,
) -> Result:
    """Solve one problem, given as keywords, as a dict of arrays that keywords may override, or as a file.

    The shapes are for n nodes, c labels and m pairs. A keyword that is None counts as absent.

    Arrays:
        unary: (n, c), the cost of each label at each node; (H, W, c) for an image. inf forbids.
        pairs: (m, 2), the candidate edges; by default all pairs, and then (n, n) stands for m below.
        table: (c, c), the costs that all pairs share.
        tables, table_index: (k, c, c) and (m), several shared tables and the one of each pair.
        pairwise: (m, c, c), a table for each pair.
        weights: (m), multiplies each pair's table, and inf forbids the pair. It may be a SciPy sparse matrix.
        max_degree: a number or (n), the most edges at a node.
        fixed, required: a bool or (m), for pairs that are always paid, or always chosen and counted in the degree.
        ports: (2) or (m, 2), the names of the ports at the two ends of a pair, such as ["out", "in"].
        grid: the neighbours of a pixel: 4 or 8 in an image, and 6, 18 or 26 in a volume.
        arrays: the other arrays of an .npz file: in_cost, in_weight and in_max_degree for a port named in;
            weights_right, weights_down and so on for a grid; id, labels, positions, boxes and shape.

    Options:
        evidence: the evidence file of a UAI model, or "none"; by default, the one beside it.
        initial, initial_edges: an answer to start from: a result, or labels, which get their best edges unless given.
        method, backend: the algorithm, and the library that solves its programs.
        time_limit: in seconds; 0, "none" or inf lifts it.
        gap: the relative gap at which to stop, such as 0.01 or "1%".
        memory_limit: in bytes, or such as "8GiB".
        jobs: the cores to use; 0 means all.
        verbose: log the solve to standard error.
        marginals, edge_marginals, best: ask for min-marginals, and for that many best labellings; see Result.
        backend_option, backend_log: the backend's own options by name, and its own log on standard error.
        literal, slaves, steps, start, start_seed, trace: options of single methods; see mrfopt solve --help.

    >>> solve(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1).labels
    array([0, 0])
    """
    keywords = _given(solve, locals()) | arrays
    return _result(pool.call(_request("solve", problem, keywords))[0])


def solve_batch(
    problems: Iterable[Arrays] | Arrays | FilePath | None = None,
    /,
    *,
    unary: Array | None = None,
    pairs: Array | None = None,
    table: Array | None = None,
    tables: Array | None = None,
    table_index: Array | None = None,
    pairwise: Array | None = None,
    weights: Array | None = None,
    max_degree: Array | None = None,
    fixed: Array | None = None,
    required: Array | None = None,
    ports: Array | None = None,
    grid: int | None = None,
    evidence: FilePath | None = None,
    initial: Answer | Iterable[Answer | None] | None = None,
    initial_edges: Array | None = None,
    initial_previous: bool = False,
    method: str = "auto",
    backend: str = "auto",
    time_limit: float | timedelta | str = 60,
    gap: float | str = 0,
    memory_limit: int | str | None = None,
    jobs: int = 0,
    verbose: bool = False,
    marginals: bool = False,
    edge_marginals: bool = False,
    best: int | None = None,
    backend_option: Mapping[str, object] | str | None = None,
    backend_log: bool = False,
    literal: bool = False,
    slaves: str | None = None,
    steps: int | None = None,
    start: str | None = None,
    start_seed: int | None = None,
    trace: bool = False,
    **arrays: Array | FilePath | None,
) -> list[Result]:
    """Solve many problems in one call, on all cores unless jobs says otherwise. The keywords are those of solve.

    The problems are dicts of arrays, which may differ in size and take the arrays that they lack from the keywords; or a
    file; or keywords alone, where unary has a leading axis. initial may have an answer for each problem, and
    initial_previous starts each from the labels of the one before.

    If some fail, or the worker dies, the error's results has those that were finished.
    """
    keywords = _given(solve_batch, locals()) | arrays
    path, lists = None, dict[str, Any]()
    if isinstance(problems, str | os.PathLike):
        path = problems
    elif isinstance(problems, Mapping):
        keywords = _overridden(problems, keywords)
    elif problems is not None:
        lists["problems"] = problems
    if _is_one_for_each(keywords.get("initial")):
        lists["starts"] = _starts(keywords.pop("initial"), keywords.pop("initial_edges", None))
    finished: dict[int, Record] = {}
    try:
        pool.call(_request("solve_batch", path, keywords, **lists), finished)
    except Error as failure:
        places = range(max(finished, default=-1) + 1)
        failure.results = [_result(finished[place]) if place in finished else _lost(failure) for place in places]
        raise
    results = [_result(finished[place]) for place in range(len(finished))]
    for place, result in enumerate(results):
        if result.error:
            prefix = f"problem {place}: "
            error = ProblemError(prefix + result.error.removeprefix(prefix))
            error.results = results
            raise error
    return results


def score(
    problem: Arrays | FilePath | None = None,
    /,
    labels: Answer | None = None,
    edges: Array | None = None,
    *,
    unary: Array | None = None,
    pairs: Array | None = None,
    table: Array | None = None,
    tables: Array | None = None,
    table_index: Array | None = None,
    pairwise: Array | None = None,
    weights: Array | None = None,
    max_degree: Array | None = None,
    fixed: Array | None = None,
    required: Array | None = None,
    ports: Array | None = None,
    grid: int | None = None,
    evidence: FilePath | None = None,
    **arrays: Array | FilePath | None,
) -> float:
    """Return the energy of labels and edges, or of a result, which is inf if they use anything that the costs forbid.

    The problem is given as in solve. It is a ProblemError if they are no answer at all: if an edge is no candidate, say,
    or a node passes max_degree.
    """
    keywords = _given(score, locals()) | arrays
    if labels is None:
        raise TypeError("score needs the labels of an answer")
    if isinstance(labels, Result | Alternative):
        return score(problem, labels.labels, labels.edges if edges is None else edges, **keywords)
    return float(pool.call(_request("score", problem, keywords, {"labels": labels, "edges": edges}))[0]["energy"])


def read(path: FilePath, /, *, evidence: FilePath | None = None) -> list[dict[str, Any]]:
    """Return the problems of a JSON, .npz or UAI file, each as the arrays that solve takes. Factors are refused."""
    records = pool.call(_request("read", path, {"evidence": evidence}))
    return [{name: array.item() if array.ndim == 0 else array for name, array in record.items()} for record in records]


def backends() -> list[Backend]:
    """List the solver libraries in order of preference, whether or not they were found."""
    return [Backend(**state) for state in pool.call(Request("backends", {}))[0]["backends"]]


def close() -> None:
    """End the idle workers, which frees their memory at once. A later call starts another."""
    pool.end_idle()


def _given(call: Callable[..., object], arguments: Arrays) -> dict[str, Any]:
    """Return the keyword-only arguments of a call that are neither None nor their defaults."""
    defaults = call.__kwdefaults__ or {}
    return {name: value for name, value in arguments.items() if value is not None and value is not defaults.get(name, value)}


def _result(record: Record) -> Result:
    if "alternative_labels" in record:
        parts = (record.pop(f"alternative_{name}") for name in ("labels", "edges", "energies"))
        record["alternatives"] = [Alternative(y, edges[edges[:, 0] >= 0], float(energy)) for y, edges, energy in zip(*parts, strict=True)]
    return Result(**record)


def _lost(cause: Error) -> Result:
    empty, edges = np.empty(0, np.int64), np.empty((0, 2), np.int64)
    return Result(None, "error", "error", empty, edges, empty, np.inf, -np.inf, np.inf, "", "none", 0.0, str(cause))


def _overridden(problem: Arrays, keywords: Arrays) -> dict[str, Any]:
    if "backend_option" in problem:  # It can name a program to run, and a problem may come from anyone's file.
        raise ProblemError("backend_option: it must be a keyword of the call, and not a part of the problem")
    return {**problem, **{name: value for name, value in keywords.items() if value is not None}}


def _is_one_for_each(initial: Any) -> bool:
    """Tell a sequence of answers from one answer, which is a result or a sequence of numbers."""
    if isinstance(initial, list | tuple):
        return any(isinstance(item, Result | Alternative | list | tuple | None) or getattr(item, "ndim", 0) > 0 for item in initial)
    return getattr(initial, "ndim", 0) > 1


def _starts(initial: Any, edges: Any) -> list[Arrays]:
    if edges is None:
        return [{"initial": start} for start in initial]
    if len(edges) != len(initial):
        raise ProblemError(f"initial_edges: it has {len(edges)} lists of edges for the {len(initial)} answers in initial")
    return [{"initial": labels, "initial_edges": own} for labels, own in zip(initial, edges, strict=True)]


def _request(name: str, problem: Any, keywords: Arrays, /, answer: Arrays | None = None, **lists: Any) -> Request:
    groups = {"answer": answer} if answer else {}
    if isinstance(problem, str | os.PathLike):
        groups["path"] = {"path": os.fsencode(os.path.abspath(problem))}
        if keywords.get("evidence") not in (None, "none"):
            keywords = {**keywords, "evidence": os.path.abspath(keywords["evidence"])}
    elif hasattr(problem, "items"):
        keywords = _overridden(problem, keywords)
    elif problem is not None:
        raise TypeError(f"a problem is a dict of arrays or a path, not {type(problem).__name__}; name each array, as in unary=...")
    return Request(name, {"keywords": keywords, **groups}, **lists)
