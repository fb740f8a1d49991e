"""The result of tracking: its corrections, and its forms for other programs."""

import json
import os
import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._types import FilePath, ProblemError, Result
from ._wire import Record, Request
from ._worker import pool

Link: TypeAlias = tuple[Hashable, Hashable]


class Doubt(NamedTuple):
    """A chosen link that could be otherwise."""

    link: Link
    margin: float
    """How much more the best tracks without it cost."""
    rival: Link | None
    """A link that those tracks have at one of its ends."""


def as_bytes(data: bytes) -> dict[str, NDArray[np.uint8]]:
    return {"bytes": np.frombuffer(data, np.uint8)}


def write_atomically(path: Path, text: str) -> None:
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(path)


def _is_flat(column: Any) -> bool:
    """Report whether a column is all numbers or all text."""
    return any(all(isinstance(cell, kind) for cell in column) for kind in (Real, str))


class Rows:
    """A user's table, with the name of each of its rows."""

    def __init__(self, table: Any) -> None:
        self.names: Any = None
        if hasattr(table, "nodes"):
            self.names, nodes = list(table.nodes), list(table.nodes.values())
            table = {name: [node.get(name) for node in nodes] for name in dict.fromkeys(name for node in nodes for name in node)}
        elif hasattr(table, "iloc"):
            self.names = table.index if table.index.is_unique else None
        elif not isinstance(table, Mapping):
            raise TypeError(f"a table is a pandas DataFrame, a dict of columns or a networkx graph, not {type(table).__name__}")
        self.table = table.copy(deep=False) if hasattr(table, "iloc") else dict(table)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: row for row, name in enumerate(self.names)}

    def name(self, row: int) -> Any:
        name = row if self.names is None else self.names[row]
        return name.item() if isinstance(name, np.generic) else name

    def find(self, names: Iterable[Any]) -> NDArray[np.float64]:
        try:
            return np.array([name if self.names is None else self._places[name] for name in names], float)
        except KeyError as missing:
            raise ProblemError(f"the table has no detection {missing}") from None

    def call(self, request: Request) -> list[Record]:
        """Make a call about the table. The program knows only rows, so its errors get their names here."""

        def with_names(rows: re.Match[str]) -> str:
            return re.sub(r"\d+", lambda row: repr(self.name(int(row[0]))), rows[0])

        try:
            return pool.call(request)
        except ProblemError as error:
            error.args = (re.sub(r"\brows? (\[[\d \[\]]+\]|\d+( and \d+)?)", with_names, str(error)),)
            raise

    def links(self, links: Any) -> dict[str, NDArray[Any]]:
        """Return the columns from, to and perhaps cost."""
        if hasattr(links, "edges"):
            links = [(a, b) if cost is None else (a, b, cost) for a, b, cost in links.edges(data="cost")]
        elif hasattr(links, "iloc"):
            named = [name for name in ("from", "to", "cost") if name in links]
            links = (links[named] if named[:2] == ["from", "to"] else links).itertuples(index=False)
        links = list(links)
        if {len(link) for link in links} not in (set(), {2}, {3}):
            raise ProblemError("links must all be (a, b), or all be (a, b, cost)")
        columns = {"from": self.find(link[0] for link in links), "to": self.find(link[1] for link in links)}
        return columns | ({"cost": np.array([link[2] for link in links], float)} if links and len(links[0]) == 3 else {})


class Tracks:
    """What track returns. It does not change: a correction gives a new one.

    Attributes:
        table: the table with the columns track (0 for clutter) and parent; after merges other_parent, and with states
            track_state. A column that had one of those names is kept, with "input_" before it.
        result: the answer to problem. Its edges are the links, as rows.
        estimates: what was chosen from the data.
        added, removed: the links that the latest correction changed.
    """

    def __init__(self, rows: Rows, places: Record, options: Mapping[str, Any], records: list[Record]) -> None:
        self._rows, self._places, self._options = rows, places, options
        self._columns, result, self._rest = records
        self.table = rows.table.copy()
        for name, column in self._columns.items():
            kept = name
            while kept in self.table:
                kept = "input_" + kept
            if kept != name:
                self.table[kept] = self.table.pop(name)
            self.table[name] = column
        self.result = Result(**result)
        self.estimates: dict[str, Any] = self._rest["estimates"]
        self.added: list[Link] = []
        self.removed: list[Link] = []

    def __repr__(self) -> str:
        return f"<Tracks: {self._rest['summary']}; {self.result.status}>"

    def _call(self, name: str, **groups: Mapping[str, Any]) -> list[Record]:
        return self._rows.call(Request(name, {"keywords": self._options, "saved": {"bytes": self._rest["saved"]}, **groups}))

    def _link(self, link: Record) -> Link:
        return self._rows.name(link["From"]), self._rows.name(link["To"])

    @cached_property
    def problem(self) -> dict[str, Any]:
        """The problem of the last pass with its corrections, as the arrays that solve takes. Node i is row i."""
        return {name: array.item() if array.ndim == 0 else array for name, array in self._call("tracking_problem")[0].items()}

    def doubts(self, count: int = 20) -> list[Doubt]:
        """Return the least sure links. Only exact margins are ranked, and it warns if the time limit left others open."""
        doubts, unsettled = (record["value"] for record in self._call("doubts", job=as_bytes(json.dumps({"doubts": int(count)}).encode())))
        if unsettled:
            warnings.warn(f"the margins of {unsettled} more links are only bounds, and they are not ranked; raise time_limit", stacklevel=2)
        return [Doubt(self._link(doubt["Link"]), doubt["Margin"], doubt["Rival"] and self._link(doubt["Rival"])) for doubt in doubts or ()]

    def correct(self, *, link: Iterable[Link] = (), cut: Iterable[Link] = ()) -> "Tracks":
        """Return the best tracks that have the links in link and lack those in cut. Earlier corrections hold unless reversed."""
        changes, *records = self._call("correct", link=self._rows.links(link), cut=self._rows.links(cut))
        after = Tracks(self._rows, self._places, self._options, records)
        after.added, after.removed = ([self._link(one) for one in links] for links in changes["value"])
        return after

    def _coordinates(self) -> dict[str, NDArray[np.float64]]:
        """Return the time and the position, or the centre of the box, in the order of an image's axes."""
        return {axis: self._places[axis] for axis in "tzyx" if axis in self._places}

    def _graph(self, table: Any, name: Callable[[int], Hashable]) -> Any:
        graph = import_module("networkx").DiGraph()
        columns = {key: table[key].tolist() if hasattr(table[key], "tolist") else table[key] for key in table}
        for row in np.flatnonzero(self._columns["track"]).tolist():
            graph.add_nodes_from([(name(row), {key: column[row] for key, column in columns.items()})])
        graph.add_edges_from((name(a), name(b)) for a, b in self.result.edges.tolist())
        return graph

    def to_networkx(self) -> Any:
        """Return a DiGraph of the detections that are no clutter, with the table's columns as attributes, and their links."""
        return self._graph(self.table, self._rows.name)

    def to_napari(self) -> tuple[NDArray[np.float64], dict[int, list[int]]]:
        """Return data and graph for napari's viewer.add_tracks(data, graph=graph). A row of data is track, t, (z,) y, x."""
        track = self._columns["track"]
        data = np.column_stack([track, *self._coordinates().values()])[track > 0]
        graph: dict[int, list[int]] = {}
        ends = track[self.result.edges]
        for parent, child in ends[ends[:, 0] != ends[:, 1]].tolist():
            graph.setdefault(child, []).append(parent)
        return data[np.lexsort((data[:, 1], data[:, 0]))], graph

    def to_geff(self, path: FilePath) -> None:
        """Write a new GEFF store, by the package geff. Its nodes are rows, with t, (z,) y, x and the columns of numbers or text."""
        flat = {str(key): self.table[key] for key in self.table if "/" not in str(key) and _is_flat(self.table[key])}
        graph = self._graph(flat | self._coordinates() | self._columns, int)
        axes = list(self._coordinates())
        import_module("geff").write(graph, os.fspath(path), axis_names=axes, axis_types=["time", *["space"] * (len(axes) - 1)])

    def to_ctc(self, folder: FilePath, masks: Any = None, label: str | None = None) -> None:
        """Write res_track.txt for the Cell Tracking Challenge, in which a missed frame starts a new track.

        masks has a labelled image for each frame from 0. They are written as maskNNN.tif with the tracks as labels, by the
        package tifffile. A detection's label is in the column label, or else is the one at its position.
        """
        unbroken, folder, place = self._call("unbroken")[0], Path(folder), self._coordinates()
        time, kept = place.pop("t").astype(int), np.flatnonzero(unbroken["track"])
        if masks is not None and time.max() >= len(masks):
            raise ProblemError(f"there are {len(masks)} masks, and the last frame is {time.max()}")
        folder.mkdir(parents=True, exist_ok=True)
        for frame, mask in enumerate(() if masks is None else map(np.asarray, masks)):
            rows = kept[time[kept] == frame]
            if label is None:
                labels = mask[
                    tuple(np.rint(axis[rows]).astype(int).clip(0, size - 1) for axis, size in zip(place.values(), mask.shape, strict=True))
                ]
            else:
                labels = np.asarray(self._rows.table[label])[rows].astype(int)
            if len(np.unique(labels[labels > 0])) < len(rows):
                raise ProblemError(f"frame {frame}: some detections share a label, or have none; name the column of their labels")
            relabelled = np.zeros(
                int(max(mask.max(), labels.max(initial=0))) + 1, np.uint16 if unbroken["track"].max() < 1 << 16 else np.uint32
            )
            relabelled[labels] = unbroken["track"][rows]
            import_module("tifffile").imwrite(
                folder / f"mask{frame:0{3 if len(masks) <= 1000 else 4}}.tif", relabelled[mask], compression="zlib"
            )
        write_atomically(folder / "res_track.txt", unbroken["text"])
