"""Packs arrays for the worker, and unpacks its replies. The Go package internal/exchange/wire describes the messages."""

import json
import os
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from datetime import timedelta
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._constraints import as_json, constraint_arrays
from ._types import Alternative, ProblemError, Result

Arrays = Mapping[str, Any]
Record = dict[str, Any]

# An array of more bytes than this is sent from where it lies. Smaller ones are joined, to save system calls.
_LARGE = 1 << 16


class Request:
    """A call, with named groups of arrays, and named lists of such groups."""

    def __init__(self, call: str, groups: Mapping[str, Arrays], **lists: Iterable[Arrays]) -> None:
        self._parts: list[bytes | memoryview] = [b""]
        self._large: list[int] = []
        self._members: list[str] = []
        self._complete(call, groups, lists)

    def _complete(self, call: str, groups: Mapping[str, Arrays], lists: Mapping[str, Iterable[Arrays]]) -> None:
        self._members += [f'"{name}":{self._add_group(arrays)}' for name, arrays in groups.items()]
        self._members += [f'"{name}":[{",".join(map(self._add_group, items))}]' for name, items in lists.items()]
        self._parts[0] = ("{" + ",".join([f'"call":"{call}"', *self._members]) + "}\n").encode()

    def extended(self, call: str, **groups: Arrays) -> "Request":
        """Return another call with more groups, and with its own copy of this one's arrays."""
        other = Request(call, {})
        other._parts, other._large, other._members = list(map(bytes, self._parts)), list(self._large), list(self._members)
        other._complete(call, groups, {})
        return other

    def chunks(self) -> list[bytes | memoryview]:
        """Return the message, in few pieces."""
        chunks: list[bytes | memoryview] = []
        start = 0
        for place in self._large:
            chunks += [b"".join(self._parts[start:place]), self._parts[place]]
            start = place + 1
        return [*chunks, b"".join(self._parts[start:])]

    def _add_group(self, arrays: Arrays) -> str:
        if not hasattr(arrays, "items"):
            raise TypeError(f"a problem is a dict of arrays, such as dict(unary=...), not {type(arrays).__name__}")
        if arrays.get("constraints") is not None:
            arrays = {**arrays, **constraint_arrays(arrays["constraints"])}
        if arrays.get("factors") is not None:
            arrays = {**arrays, "factors": as_json("factors", arrays["factors"])}
        described = []
        for name, value in arrays.items():
            if type(value) is np.ndarray and value.dtype.char in "df?bBhHiIlL":
                described.append(self._add(name, value))
            elif name == "initial" and isinstance(value, Result | Alternative):
                if value.labels.size > 0:
                    described.append(self._add(name, value.labels))
                    if arrays.get("initial_edges") is None:
                        described.append(self._add("initial_edges", value.edges))
            elif hasattr(value, "tocsr"):
                described += self._add_sparse(name, value)
            elif value is not None:
                described.append(self._add(name, _as_array(name, value), unordered=isinstance(value, set | frozenset)))
        return f"[{','.join(described)}]"

    def _add(self, name: str, array: NDArray[Any], *, unordered: bool = False) -> str:
        layout = "C"
        if array.nbytes <= _LARGE or array.dtype.kind not in "biufSU":
            self._parts.append(array.tobytes())
        else:
            layout = "F" if array.flags.f_contiguous and not unordered else "C"
            self._large.append(len(self._parts))
            self._parts.append(array.ravel("F" if layout == "F" else "C").view(np.uint8).data)
        return _describe(name, array.dtype, array.shape, "set" if unordered else layout, array.nbytes)

    def _add_sparse(self, name: str, matrix: Any) -> list[str]:
        form = getattr(matrix, "format", "")
        rows = _diagonals_as_rows(matrix) if form == "dia" else matrix.tocsr(copy=True)
        rows.sum_duplicates()  # which also sorts
        entries = rows.tocoo()
        positions = entries.row.astype(np.int64) * entries.shape[-1] + entries.col
        values = _as_array(name, entries.data)
        self._parts += [positions.tobytes(), values.tobytes()]
        return [
            _describe(name, positions.dtype, positions.shape, "positions", positions.nbytes),
            _describe(name, values.dtype, tuple(map(int, matrix.shape)), "padded" if form in ("bsr", "dia") else "sparse", values.nbytes),
        ]


def _diagonals_as_rows(matrix: Any) -> Any:
    """Convert a matrix of diagonals to CSR with its zeros, which SciPy would drop."""
    places = matrix.copy()
    places.data = np.arange(1, matrix.data.size + 1).reshape(matrix.data.shape)
    rows = places.tocsr()
    rows.data = matrix.data.ravel()[rows.data - 1]
    return rows


@lru_cache(maxsize=1024)
def _describe(name: str, dtype: np.dtype[Any], shape: tuple[int, ...], layout: str, size: int) -> str:
    return json.dumps([str(name), dtype.str, shape, layout, size])


def _as_array(name: str, value: Any) -> NDArray[Any]:
    """Return value as an array of a type that .npz has, if it can be one."""
    if isinstance(value, int | float | str | bytes):
        return np.asarray(value)
    plain = _plain(name, value)
    try:
        plain = _unwrapped(name, plain)
        array = np.asarray(_padded(plain) if name.endswith("_cost") else plain)
        if array.dtype.kind in "OT":
            array = np.array(_unwrapped(name, array.tolist()))
        elif array.dtype.char == "g" or (array.dtype.kind == "V" and np.can_cast(array.dtype, np.float64)):
            array = array.astype(np.float64)
    except ProblemError:
        raise
    except (TypeError, ValueError) as error:
        hint = "; pad short rows with numpy.inf, and give solve_batch a list of dicts" if name == "unary" else ""
        raise ProblemError(f"{name}: it is not an array: {error}".rstrip(".") + hint) from error
    for entry in array.flat if array.dtype.kind == "O" else ():
        if isinstance(entry, Mapping):
            raise ProblemError(f"{name}: it holds a dict, and must be an array; for a problem in JSON form, pass its file's path")
        if not isinstance(entry, Number):
            raise ProblemError(f"{name}: it holds {entry!r:.40}, which is not a number")
    return array


def _plain(name: str, value: Any) -> Any:
    """Unwrap a value that NumPy would refuse or misread."""
    if isinstance(value, set | frozenset) and name not in ("pairs", "edges", "initial_edges"):
        raise ProblemError(f"{name}: its order matters, and a set has none; pass a list")
    if isinstance(value, set | frozenset | KeysView | ValuesView | Iterator):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping) and name == "backend_option":
        return ":".join(f"{option}={setting}" for option, setting in value.items())
    return value


def _unwrapped(name: str, value: Any) -> Any:
    """Make tensors fit for NumPy, and refuse the masks that it would drop, also inside lists."""
    if isinstance(value, Sequence) and not isinstance(value, str | bytes | memoryview):
        return [item if type(item) in (float, int) else _unwrapped(name, item) for item in value]
    if hasattr(value, "detach"):  # A tensor may have a gradient, be on another device, or be bfloat16.
        tensor = value.detach().cpu()
        value = tensor.float() if "bfloat" in str(tensor.dtype) or "float8" in str(tensor.dtype) else tensor
    if hasattr(value, "__array__"):
        value = np.asanyarray(value)
    if hasattr(value, "mask") and np.any(value.mask):
        raise ProblemError(f"{name}: it has masked entries; fill them in, with numpy.inf for costs that forbid")
    return value


def _padded(costs: Any) -> Any:
    """Lengthen a port's rows of costs, in which a degree past the end is forbidden."""

    def width(part: Any) -> int:
        return len(part) if _is_row(part) else max(map(width, part), default=0)

    def pad(part: Any) -> Any:
        return [*part, *[np.inf] * (widest - len(part))] if _is_row(part) else [pad(item) for item in part]

    if not isinstance(costs, list):
        return costs
    widest = width(costs)
    return pad(costs)


def _is_row(part: Any) -> bool:
    return not any(isinstance(item, list) or getattr(item, "ndim", 0) > 0 for item in part)


def unpack(records: list[Any], data: bytearray) -> list[Record]:
    """Return the records of a reply, with their arrays as views of data."""
    for scalars, arrays in records:
        for name, dtype, shape, offset in arrays:
            scalars[name] = np.ndarray(shape, dtype, data, offset)
    return [scalars for scalars, _ in records]
