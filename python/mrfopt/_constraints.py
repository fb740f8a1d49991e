"""Puts factors and constraints into the arrays that hold them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._types import ProblemError


def as_json(name: str, items: Any) -> Any:
    """Return a list of factors or constraints as the text that an .npz file has. Text stays as it is."""
    if isinstance(items, str | bytes) or getattr(getattr(items, "dtype", None), "kind", "") in ("S", "U"):
        return items
    try:
        return json.dumps([items] if isinstance(items, Mapping) else items, default=_plain, separators=(",", ":")).encode()
    except (TypeError, ValueError) as error:
        raise ProblemError(f"{name}: {error}") from error


def _plain(value: Any) -> Any:
    value = value.detach().cpu() if hasattr(value, "detach") else value
    if hasattr(value, "__array__"):
        return np.asanyarray(value).tolist()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError(f"{value!r:.40} is no dict, list, number or LinearConstraint")


def constraint_arrays(constraints: Any) -> dict[str, Any]:
    """Return the arrays for dicts and for objects with A, lb and ub, whose rows follow those of the dicts."""
    if hasattr(constraints, "A") and hasattr(constraints, "lb"):
        constraints = [constraints]
    if isinstance(constraints, str | bytes | Mapping | np.ndarray) or not isinstance(constraints, Iterable):
        return {"constraints": as_json("constraints", constraints)}
    items = list(constraints)
    blocks = [item for item in items if hasattr(item, "lb")]
    arrays = {"constraints": as_json("constraints", [item for item in items if not hasattr(item, "lb")])}
    if blocks:
        from scipy import sparse  # type: ignore[import-untyped,unused-ignore]

        parts = [sparse.csr_array(block.A) for block in blocks]
        widths = sorted({part.shape[1] for part in parts})
        if len(widths) > 1:
            raise ProblemError(f"constraints: the matrices have {widths} columns; give them all the same")
        arrays["constraint_matrix"] = sparse.vstack(parts)
        for name, side in ("constraint_min", "lb"), ("constraint_max", "ub"):
            sides = (np.broadcast_to(getattr(block, side), part.shape[0]) for block, part in zip(blocks, parts, strict=True))
            arrays[name] = np.concatenate(list(sides))
    return arrays
