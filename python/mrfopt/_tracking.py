"""The calls that track a table of detections, and that train a tracker."""

import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._tracks import Rows, Tracks, as_bytes, write_atomically
from ._types import FilePath, ProblemError
from ._wire import Request
from ._worker import pool

Table: TypeAlias = Any
"""A DataFrame, a dict of columns, or a networkx graph whose nodes have the columns as attributes."""

_COLUMN_KEYWORDS = ("frame", "position", "sized_box", "box", "scale", "score", "cost", "state", "state_scores", "features")
_USUAL_COLUMNS = ("frame", "t", "x", "y", "z", "left", "top", "width", "height", "score")


@dataclass(frozen=True, slots=True)
class Tracker:
    """The learned costs of tracking."""

    text: str = field(repr=False)
    """The model's file."""

    @property
    def weights(self) -> dict[str, float]:
        return dict(json.loads(self.text)["weights"])

    def save(self, path: FilePath) -> None:
        """Write the file that track and the command take as their model."""
        write_atomically(Path(path), self.text)


def track(
    table: Table,
    /,
    *,
    divide: bool = False,
    merge: bool = False,
    max_gap: int | None = None,
    max_move: float | None = None,
    model: Tracker | FilePath | None = None,
    links: Any = None,
    rivals: Iterable[Iterable[Hashable]] = (),
    costs: Mapping[str, float] | None = None,
    frame: str | None = None,
    position: Sequence[str] | None = None,
    sized_box: Sequence[str] | None = None,
    box: Sequence[str] | None = None,
    scale: Sequence[float] | None = None,
    score: str | None = None,
    cost: str | None = None,
    state: str | None = None,
    state_scores: Sequence[str] | None = None,
    time_limit: float | timedelta | str = 60,
    jobs: int = 0,
) -> Tracks:
    """Link the detections of a table into tracks, with costs that are estimated from it.

    The columns frame (or t), x, y, z, left, top, width, height and score are found by name. A detection is named by its
    label in a DataFrame's index, if those are unique, by its node in a graph, and otherwise by its row.

    Args:
        divide, merge: let a detection have two successors, or two predecessors.
        max_gap, max_move: the most frames that a link spans, and its greatest length; by default the data decides.
        model: what train_tracker returned, or its file.
        links: the only candidates, as rows (a, b) or (a, b, cost), a DataFrame with the columns from, to and
            perhaps cost, or a networkx graph whose edges may have a "cost". The edges of a table that is a graph serve too.
        rivals: sets of detections of one frame, of each of which at most one is kept.
        costs: replaces costs by name, as in {"start": 5, "divide:*": inf, "divide:metaphase": 0, "a>b": 2}.
        frame, position, sized_box, box, score: other names for the usual columns. A box ends in right and bottom.
        scale: a factor for each axis, which gives all one unit.
        cost: a column of costs for keeping each detection.
        state, state_scores: a column of a classifier's states, or a column of scores for each state.
        time_limit, jobs: as in solve, for each pass.

    >>> track({"frame": [0, 0, 1, 1], "x": [0, 50, 51, 2], "y": [0, 0, 1, 1]}).table["track"]
    array([1, 2, 2, 1])
    """
    columns = _column_names(locals())
    if links is None and hasattr(table, "edges") and len(table.edges) > 0:
        links = table
    rows = Rows(table)
    members = [(number, member) for number, own in enumerate(rivals) for member in own]
    groups: dict[str, Mapping[str, Any]] = {
        "keywords": {"time_limit": time_limit, "jobs": jobs},
        "job": _job(columns=columns, options={"Divide": divide, "Merge": merge, "MaxGap": max_gap, "MaxMove": max_move}),
        "table": _arrays(rows.table, columns.values() if model is None else None),
        "costs": {name: float(value) for name, value in (costs or {}).items()},
        "links": {} if links is None else rows.links(links),
        "rivals": {"set": np.array([number for number, _ in members], int), "row": rows.find(member for _, member in members)},
    }
    if model is not None:
        groups["model"] = as_bytes(model.text.encode() if isinstance(model, Tracker) else Path(os.fspath(model)).read_bytes())
    places, *records = rows.call(Request("track", groups))
    return Tracks(rows, places, groups["keywords"], records)


def train_tracker(
    tables: Table | Iterable[Table],
    /,
    *,
    track: str,
    parent: str | None = None,
    features: Sequence[str] | None = None,
    divide: bool = False,
    merge: bool = False,
    max_gap: int | None = None,
    frame: str | None = None,
    position: Sequence[str] | None = None,
    sized_box: Sequence[str] | None = None,
    box: Sequence[str] | None = None,
    scale: Sequence[float] | None = None,
    score: str | None = None,
    state: str | None = None,
    state_scores: Sequence[str] | None = None,
    strength: float | None = None,
    epochs: int | None = None,
    jobs: int = 0,
) -> Tracker:
    """Learn the costs of tracking from one table, or from a table for each video. The other keywords are those of track.

    Args:
        track: the column of the true tracks. The track 0 is clutter, and a missing value is unknown.
        parent: the column of the track from which each one divided.
        features: further columns of numbers, such as areas or brightness.
        strength, epochs: the weight of the regulariser, and the passes over the data.
    """
    columns = _column_names(locals())
    options, training = {"Divide": divide, "Merge": merge, "MaxGap": max_gap}, {"Strength": strength, "Epochs": epochs}
    job = _job(columns=columns, truth={"track": track, "parent": parent}, options=options, training=training)
    several = [tables] if any(hasattr(tables, name) for name in ("keys", "columns", "nodes")) else tables
    videos = [_arrays(Rows(table).table, [*columns.values(), track, parent]) for table in several]
    return Tracker(pool.call(Request("train_tracker", {"keywords": {"jobs": jobs}, "job": job}, problems=videos))[0]["text"])


def _column_names(arguments: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: arguments[name] for name in _COLUMN_KEYWORDS if arguments.get(name) is not None}
    names = {name: np.atleast_1d(value).astype(float if name == "scale" else str).tolist() for name, value in given.items()}
    return {name: value[0] if name in ("frame", "score", "cost", "state") else value for name, value in names.items()}


def _job(**members: Mapping[str, Any]) -> dict[str, NDArray[np.uint8]]:
    return as_bytes(json.dumps(members, default=lambda scalar: scalar.item()).encode())


def _arrays(table: Any, named: Iterable[Any] | None) -> dict[str, NDArray[Any]]:
    """Return the usual columns and the named ones, as numbers or text. If named is None, return all that are flat."""
    wanted = {str(name).lower() for names in [_USUAL_COLUMNS, *(named or ())] for name in np.atleast_1d(names)}
    arrays = {}
    for name in table:
        if named is not None and str(name).strip().lower() not in wanted:
            continue
        array = np.asarray(table[name], object if isinstance(table[name], list) and None in table[name] else None)
        if array.dtype.kind in "mM":
            array = (array - array.min()) / np.timedelta64(1, "s")
        elif array.dtype.kind not in "biuf":
            array = np.array(["" if cell is None or str(cell) in ("nan", "<NA>") else str(cell) for cell in array.tolist()], str)
        if array.ndim == 1:
            arrays[str(name)] = array
    if len({len(array) for array in arrays.values()}) > 1:
        raise ProblemError(f"the columns differ in length: { {name: len(array) for name, array in arrays.items()} }")
    return arrays
