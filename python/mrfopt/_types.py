"""Arguments, results and exceptions."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray


class _Convertible(Protocol):
    """An array of NumPy, a tensor, or a column of a table."""

    def __array__(self) -> Any: ...


class _Sparse(Protocol):
    """A sparse matrix of SciPy."""

    def tocsr(self) -> Any: ...


class _LinearConstraint(Protocol):
    """Rows as scipy.optimize.LinearConstraint has them."""

    A: Any
    lb: Any
    ub: Any


Constraints: TypeAlias = Iterable[Mapping[str, Any] | _LinearConstraint] | Mapping[str, Any] | _LinearConstraint
Factors: TypeAlias = Iterable[Mapping[str, Any]]
Array: TypeAlias = float | Iterable[Any] | _Convertible | _Sparse
FilePath: TypeAlias = str | os.PathLike[str]


@dataclass(slots=True, eq=False)
class Alternative:
    """One of the best labellings, with its best edges."""

    labels: NDArray[np.int64]
    edges: NDArray[np.int64]
    energy: float


@dataclass(slots=True)
class Conflict:
    """A small part of a problem that is infeasible by itself."""

    nodes: list[int]
    constraints: list[int]
    """Their places among the problem's constraints."""
    reason: str


@dataclass(slots=True, eq=False)
class Progress:
    """The state of a running solve; in a batch, of the earliest that is unfinished. Its fields are as in Result."""

    id: str | int | float | None
    energy: float
    lower_bound: float
    gap: float
    labels: NDArray[np.int64]
    """With edges, the best answer so far, or empty. A backend's MIP solver shows its own only at the end."""
    edges: NDArray[np.int64]
    seconds: float
    """The time since the call began."""
    done: int
    """The number of problems that are finished."""


@dataclass(slots=True, eq=False)
class Result:
    """The answer to one problem. With no answer, labels, edges and chosen are empty, and energy is inf."""

    id: str | int | float | None
    status: Literal["optimal", "feasible", "infeasible", "unknown", "error"]
    stop: str
    """Why the solve ended, such as "converged" or "time_limit"."""
    labels: NDArray[np.int64]
    """The label of each node, in the shape of the grid if there is one."""
    edges: NDArray[np.int64]
    """A row (i, j) for each chosen optional pair."""
    chosen: NDArray[np.int64]
    """The row of pairs that each edge is, so that pairs[chosen] equals edges."""
    energy: float
    lower_bound: float
    gap: float
    method: str
    backend: str
    seconds: float
    error: str
    """The cause, if the status is "error"."""

    # The rest are None unless they were asked for and there is an answer.
    min_marginals: NDArray[np.float64] | None = None
    """With marginals=True, the least energy with each label at each node. The labels are its last axis."""
    edge_marginals: NDArray[np.float64] | None = None
    """With edge_marginals=True, the least energy without and with each row of optional_pairs."""
    optional_pairs: NDArray[np.int64] | None = None
    marginals_exact: bool | None = None
    """If it is False, the min-marginals are lower bounds, and the next two are upper bounds."""
    min_marginals_upper: NDArray[np.float64] | None = None
    edge_marginals_upper: NDArray[np.float64] | None = None
    alternatives: list[Alternative] | None = None
    """With best=K, the next K - 1 labellings."""
    alternatives_exact: bool | None = None

    conflict: Conflict | None = None
    """The cause, if the status is "infeasible"."""

    def __repr__(self) -> str:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["error"] = self.error or None
        return "Result(" + ", ".join(f"{name}={value!r}" for name, value in values.items() if value is not None) + ")"


Answer: TypeAlias = Result | Alternative | Array


@dataclass(slots=True)
class Backend:
    """A solver library. If it was not found, error says how to install it."""

    name: str
    found: bool
    solves: list[str] = field(default_factory=list)
    version: str = ""
    path: str = ""
    error: str = ""


class Error(Exception):
    """The base of this package's exceptions."""

    results: Sequence[Result] = ()
    """After solve_batch, the problems' results up to the last that was finished. Those with none have the status "error"."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has stopped solve or solve_batch."""

    result: Result | None = None
    """After solve, the best answer and bound so far. It is None if the solver did not get to reply."""
    results: Sequence[Result] = ()
    """After solve_batch, the results of the problems that were begun."""


class ProblemError(Error, ValueError):
    """A problem, an answer or an option was refused."""


class WorkerError(Error, RuntimeError):
    """The solver's process could not be started, or died. The next call starts another."""
