"""Finds the labels and the degree-bounded graph of least cost in a Markov random field.

A problem is a set of named arrays, those of mrfopt's .npz files. With n nodes, c labels and m pairs, the main ones are:

    unary        (n, c)              the cost of each label; (H, W, c) for an image with grid=4 or 8
    pairs        (m, 2)              the candidate edges; by default, all pairs
    table        (c, c)              the costs that the pairs share, or else pairwise with a table for each
    weights      (m) or (n, n)       multiplies each pair's table, and inf forbids; it may be a SciPy sparse matrix
    max_degree   a number, or (n)    the most edges at a node
    fixed        a bool, or (m)      true for a pair that is always paid

Options are the flags of `mrfopt solve`, with _ for -: method, backend, time_limit (in seconds, by default 60; "none" or
0 lifts it), gap, memory_limit, jobs, verbose and those of single methods. A keyword that is None counts as absent.

marginals=True, edge_marginals=True and best=K ask for more than the optimum; see Result. initial is an answer to start
from: a result, or labels, with initial_edges if they are not to get their best edges.

All checking and solving is done by a worker process, which the first call starts.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._types import Alternative, Backend, Error, ProblemError, Result, WorkerError
from ._wire import Arrays, Record, Request
from ._worker import pool

__all__ = [
    "Alternative",
    "Backend",
    "Error",
    "ProblemError",
    "Result",
    "WorkerError",
    "backends",
    "close",
    "read",
    "score",
    "solve",
    "solve_batch",
]

_Path = str | os.PathLike[str]


def solve(problem: Arrays | _Path | None = None, /, **keywords: Any) -> Result:
    """Solve one problem, given as keywords, as a dict of arrays that keywords may override, or as a file.

    >>> solve(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1).labels
    array([0, 0])
    """
    return _result(pool.call(_request("solve", problem, keywords))[0])


def solve_batch(problems: Iterable[Arrays] | Arrays | _Path | None = None, /, **keywords: Any) -> list[Result]:
    """Solve many problems in one call, on all cores unless jobs says otherwise.

    They are dicts of arrays, which may differ in size and take the arrays that they lack from the keywords; or a file;
    or keywords alone, where unary has a leading axis. initial may have an answer for each problem.

    If some fail, or the worker dies, the error's results has those that were finished.
    """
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
    problem: Arrays | _Path | None = None,
    /,
    labels: ArrayLike | Result | Alternative | None = None,
    edges: ArrayLike | None = None,
    **arrays: Any,
) -> float:
    """Return the energy of labels and edges, or of a result, which is inf if they use anything that the costs forbid.

    It is a ProblemError if they are no answer at all: if an edge is no candidate, say, or a node passes max_degree.
    """
    if labels is None:
        raise TypeError("score needs the labels of an answer")
    if isinstance(labels, Result | Alternative):
        return score(problem, labels.labels, labels.edges if edges is None else edges, **arrays)
    return float(pool.call(_request("score", problem, arrays, {"labels": labels, "edges": edges}))[0]["energy"])


def read(path: _Path, /, *, evidence: _Path | None = None) -> list[dict[str, Any]]:
    """Return the problems of a JSON, .npz or UAI file, each as the arrays that solve takes. Factors are refused."""
    records = pool.call(_request("read", path, {"evidence": evidence}))
    return [{name: array.item() if array.ndim == 0 else array for name, array in record.items()} for record in records]


def backends() -> list[Backend]:
    """List the solver libraries in order of preference, whether or not they were found."""
    return [Backend(**record["backend"]) for record in pool.call(Request("backends", {}))]


def close() -> None:
    """End the idle workers, which frees their memory at once. A later call starts another."""
    pool.end_idle()


def _result(record: Record) -> Result:
    if "alternative_labels" in record:
        parts = (record.pop(f"alternative_{name}") for name in ("labels", "edges", "energies"))
        record["alternatives"] = [Alternative(y, edges[edges[:, 0] >= 0], float(energy)) for y, edges, energy in zip(*parts, strict=True)]
    return Result(**record)


def _lost(cause: Error) -> Result:
    labels, edges = np.empty(0, np.int64), np.empty((0, 2), np.int64)
    return Result(None, "error", "error", labels, edges, np.inf, -np.inf, np.inf, "", "none", 0.0, str(cause))


def _overridden(problem: Arrays, keywords: Arrays) -> dict[str, Any]:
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
