"""The calls that solve, score and read problems."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from ._steering import Steering, Watcher
from ._types import Alternative, Answer, Array, Backend, Conflict, Constraints, Error, Factors, FilePath, Interrupted, ProblemError, Result
from ._wire import Arrays, Record, Request
from ._worker import Stopped, logger, pool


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
    factors: Factors | None = None,
    constraints: Constraints | None = None,
    evidence: FilePath | None = None,
    initial: Answer | None = None,
    initial_edges: Array | None = None,
    method: str | None = None,
    backend: str | None = None,
    time_limit: float | timedelta | str | None = None,
    gap: float | str | None = None,
    memory_limit: int | str | None = None,
    jobs: int | None = None,
    verbose: bool | None = None,
    progress: Watcher = None,
    marginals: bool | None = None,
    edge_marginals: bool | None = None,
    best: int | None = None,
    backend_option: Mapping[str, object] | str | None = None,
    backend_log: bool | None = None,
    literal: bool | None = None,
    slaves: str | None = None,
    steps: int | None = None,
    start: str | None = None,
    start_seed: int | None = None,
    trace: bool | None = None,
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
        factors: a list such as [{"scope": [0, 2, 5], "cost": costs}], where costs has an axis for each of those nodes.
        constraints: a list such as [{"labels": [[0, 1], [4, 1, 2.5]], "edges": [[0, 2]], "min": 1, "max": 3}], whose entries are
            [node, label] or [i, j] and perhaps a coefficient; or a scipy.optimize.LinearConstraint on n * c labels and then m pairs.
        arrays: the other arrays of an .npz file: in_cost, in_weight and in_max_degree for a port named in;
            weights_right, weights_down and so on for a grid; id, labels, positions, boxes and shape.

    Options:
        evidence: the evidence file of a UAI model, or "none"; by default, the one beside it.
        initial, initial_edges: an answer to start from: a result, or labels, which get their best edges unless given.
        method, backend: the algorithm, and the library that solves its programs; both default to "auto".
        time_limit: in seconds, by default 60; 0, "none" or inf lifts it.
        gap: the relative gap at which to stop, such as 0.01 or "1%".
        memory_limit: in bytes, or such as "8GiB".
        jobs: the cores to use; by default, and for 0, all.
        verbose: log the solve to the logger "mrfopt", or to standard error if logging is not set up.
        progress: a function that gets a Progress ten times a second and at the end, and returns True to stop. Without one, a long
            solve shows a line in a terminal or a notebook; True and False turn that on and off.
        marginals, edge_marginals, best: ask for min-marginals, and for that many best labellings; see Result.
        backend_option, backend_log: the backend's own options by name, and its own log.
        literal, slaves, steps, start, start_seed, trace: options of single methods; see mrfopt solve --help.

    Ctrl-C raises Interrupted, a KeyboardInterrupt whose result has the best answer so far.

    >>> solve(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1).labels
    array([0, 0])
    """
    keywords = _given(solve, locals()) | arrays
    with Steering(progress) as steering:
        try:
            record = pool.call(_request("solve", problem, _steered(keywords, steering)), watch=steering)[0]
        except Stopped as stopped:
            interrupted = Interrupted()
            interrupted.result = _result(stopped.records[0]) if stopped.records else None
            raise interrupted from None
        if callable(progress):
            steering({name: record[name] for name in ("id", "energy", "lower_bound", "gap", "labels", "edges")} | {"done": 1})
    return _result(record)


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
    factors: Factors | None = None,
    constraints: Constraints | None = None,
    evidence: FilePath | None = None,
    initial: Answer | Iterable[Answer | None] | None = None,
    initial_edges: Array | None = None,
    initial_previous: bool | None = None,
    method: str | None = None,
    backend: str | None = None,
    time_limit: float | timedelta | str | None = None,
    gap: float | str | None = None,
    memory_limit: int | str | None = None,
    jobs: int | None = None,
    verbose: bool | None = None,
    progress: Watcher = None,
    marginals: bool | None = None,
    edge_marginals: bool | None = None,
    best: int | None = None,
    backend_option: Mapping[str, object] | str | None = None,
    backend_log: bool | None = None,
    literal: bool | None = None,
    slaves: str | None = None,
    steps: int | None = None,
    start: str | None = None,
    start_seed: int | None = None,
    trace: bool | None = None,
    **arrays: Array | FilePath | None,
) -> list[Result]:
    """Solve many problems in one call, on all cores unless jobs says otherwise. The keywords are those of solve.

    The problems are dicts of arrays, which may differ in size and take the arrays that they lack from the keywords; or a
    file; or keywords alone, where unary has a leading axis. initial may have an answer for each problem, and
    initial_previous starts each from the labels of the one before.

    If some fail, or the worker dies, the error's results has those that were finished. If progress or Ctrl-C stops the
    batch, there are results only for the problems that were begun.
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
        with Steering(progress) as steering:
            pool.call(_request("solve_batch", path, _steered(keywords, steering), **lists), finished, steering)
    except Error as failure:
        failure.results = _in_order(finished, str(failure))
        raise
    except Stopped:
        interrupted = Interrupted()
        interrupted.results = _in_order(finished, "interrupted")
        raise interrupted from None
    results = _in_order(finished, "interrupted")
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
    factors: Factors | None = None,
    constraints: Constraints | None = None,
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
    """Return the problems of a JSON, .npz or UAI file, each as the arrays that solve takes."""
    records = pool.call(_request("read", path, {"evidence": evidence}))
    problems = [{name: array.item() if array.ndim == 0 else array for name, array in record.items()} for record in records]
    return [problem | {name: json.loads(problem[name]) for name in ("factors", "constraints") if name in problem} for problem in problems]


def backends() -> list[Backend]:
    """List the solver libraries in order of preference, whether or not they were found."""
    return [Backend(**state) for state in pool.call(Request("backends", {}))[0]["backends"]]


def close() -> None:
    """End the idle workers, which frees their memory at once. A later call starts another."""
    pool.end_idle()


def _given(call: Callable[..., object], arguments: Arrays) -> dict[str, Any]:
    """Return the keyword-only arguments of a call that are not None."""
    return {name: arguments[name] for name in call.__kwdefaults__ or {} if arguments[name] is not None}


def _steered(keywords: Arrays, steering: Steering) -> dict[str, Any]:
    """Add what the worker is to report. It logs each solve if the level asks for that: INFO on our logger, or DEBUG on any."""
    logged = logger.isEnabledFor(logging.INFO if logger.level else logging.DEBUG)
    return {**keywords, "progress": steering.option, **({"verbose": True} if logged else {})}


def _result(record: Record) -> Result:
    if "alternative_labels" in record:
        parts = (record.pop(f"alternative_{name}") for name in ("labels", "edges", "energies"))
        record["alternatives"] = [Alternative(y, edges[edges[:, 0] >= 0], float(energy)) for y, edges, energy in zip(*parts, strict=True)]
    if "conflict_reason" in record:
        nodes, rows = (record.pop(f"conflict_{name}").tolist() for name in ("nodes", "constraints"))
        record["conflict"] = Conflict(nodes, rows, record.pop("conflict_reason"))
    return Result(**record)


def _in_order(finished: Mapping[int, Record], cause: str) -> list[Result]:
    return [_result(finished[place]) if place in finished else _lost(cause) for place in range(max(finished, default=-1) + 1)]


def _lost(cause: str) -> Result:
    empty, edges = np.empty(0, np.int64), np.empty((0, 2), np.int64)
    return Result(None, "error", "error", empty, edges, empty, np.inf, -np.inf, np.inf, "", "none", 0.0, cause)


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
