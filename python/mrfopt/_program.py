"""A problem as a sparse program, for any solver and for rows of your own."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._calls import _request, _result
from ._types import Array, FilePath, Result
from ._wire import Arrays, Record, Request
from ._worker import pool


@dataclass(slots=True, eq=False, repr=False)
class Program:
    """Minimise offset + cost @ x + x @ hessian @ x / 2 with lower <= x <= upper and row_lower <= matrix @ x <= row_upper."""

    cost: NDArray[np.float64]
    offset: float
    matrix: Any
    """A scipy.sparse.csr_array."""
    row_lower: NDArray[np.float64]
    row_upper: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    integer: NDArray[np.bool_]
    """Whether each column must be whole."""
    hessian: Any
    """For the method qp, a symmetric scipy.sparse.csr_array, and otherwise None."""
    label_columns: NDArray[np.int64]
    """In the shape of unary, the column that is 1 if the node has the label. It is -1 past a node's last label."""
    pairs: NDArray[np.int64]
    """A row (i, j) for each pair, numbered as in Result.chosen."""
    edge_columns: NDArray[np.int64]
    """For each row of pairs, the column that is 1 if it is an edge, or -1 if there is none. In milp every optional pair has one."""
    column_names: list[str]
    row_names: list[str]
    _request: Request = field(kw_only=True)

    def decode(self, x: Array) -> Result:
        """Return the answer that a point stands for, with its energy and no bound.

        Whole labels and edges are kept as they are. Those of a relaxation are rounded, which gives the status "unknown" if
        it leads to something forbidden. It is a ProblemError for x to break a row or a bound of the program.
        """
        return _result(pool.call(self._request.extended("decode", point={"x": x}))[0])

    def __repr__(self) -> str:
        return f"Program({len(self.cost)} columns, {self.integer.sum()} of them whole, {len(self.row_lower)} rows)"


def formulate(
    problem: Arrays | FilePath | None = None,
    /,
    *,
    method: str = "milp",
    literal: bool = False,
    memory_limit: int | str | None = None,
    **arrays: Array | FilePath | None,
) -> Program:
    """Return the program of a problem, which is given as in solve. It needs SciPy.

    The method is milp, whose optimum is the least energy, or one of the relaxations lp-star, lp-local, lp-m, lp-w and qp.
    literal asks for milp, lp-m or lp-w as Wang et al. print it. The costs are the problem's own, however large or small.

    >>> formulate(unary=[[0, 1], [1, 0]], table=[[-3, 0], [0, -1]], max_degree=1).label_columns.tolist()
    [[0, 1], [2, 3]]
    """
    options = {"method": method, "literal": literal, "memory_limit": memory_limit}
    request = _request("formulate", problem, arrays | options).extended("formulate")
    record = pool.call(request)[0]
    columns = len(record["cost"])
    integer = np.zeros(columns, bool)
    integer[record["integer"]] = True
    hessian = None
    if len(record["hessian_end"]) > 0:
        triangle = _sparse(record, "hessian", columns)
        hessian = (triangle + triangle.T).tocsr()
        hessian.setdiag(triangle.diagonal())
    edges = _edges(record)
    return Program(
        **{name: record[name] for name in ("cost", "offset", "row_lower", "row_upper", "lower", "upper")},
        matrix=_sparse(record, "matrix", columns),
        integer=integer,
        hessian=hessian,
        label_columns=_label_columns(record),
        pairs=edges[:, :2],
        edge_columns=edges[:, 2],
        column_names=record["column_names"].split(),
        row_names=record["row_names"].split(),
        _request=request,
    )


def _sparse(record: Record, name: str, columns: int) -> Any:
    from scipy.sparse import csr_array  # type: ignore[import-untyped]

    starts = np.append(0, record[f"{name}_end"]).astype(np.int32)  # SciPy's solvers take no wider indices.
    return csr_array((record[f"{name}_value"], record[f"{name}_index"].astype(np.int32), starts), shape=(len(starts) - 1, columns))


def _label_columns(record: Record) -> NDArray[np.int64]:
    """The labels are the first columns, node after node."""
    counts = record["label_counts"]
    present = np.arange(counts.max(initial=0)) < counts[:, None]
    columns = np.full(present.shape, -1, np.int64)
    columns[present] = np.arange(counts.sum())
    return columns.reshape(*record["shape"], -1) if len(record["shape"]) > 0 else columns


def _edges(record: Record) -> NDArray[np.int64]:
    """Return (i, j, column) for each pair, with -1 in the rows that were padding."""
    edges: NDArray[np.int64] = record["edges"].reshape(-1, 3)
    rows = record["pair_rows"]
    if len(rows) == 0:
        return edges
    padded = np.full((rows[-1] + 1, 3), -1, np.int64)
    padded[rows] = edges
    return padded
