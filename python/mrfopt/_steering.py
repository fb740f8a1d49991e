"""Follows a running solve: the caller's function, and the progress line."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Self, TypeAlias

from ._types import Progress
from ._wire import Record

Watcher: TypeAlias = Callable[[Progress], object] | bool | None

# The line appears after this many seconds.
_QUIET = 1.0


class Steering:
    """Passes on the reports of one call, and erases its line at the end."""

    def __init__(self, progress: Watcher) -> None:
        if not (callable(progress) or isinstance(progress, bool | None)):
            raise TypeError(f"progress is a function, True or False, not {type(progress).__name__}")
        self._function = progress if callable(progress) else None
        self._began = time.monotonic()
        self._width = 0
        self.option = "answers" if self._function else "numbers" if progress or (progress is None and _has_viewer()) else None
        """What the worker is to report."""

    def __call__(self, report: Record) -> bool:
        """Take a report, and return whether to stop."""
        now = Progress(**report | {"done": int(report["done"]), "seconds": time.monotonic() - self._began})
        if self._function:
            return bool(self._function(now))
        if now.seconds >= _QUIET:
            done = f"  {now.done} done" if now.done else ""
            self._show(f"mrfopt {now.seconds:.1f}s{done}  energy {now.energy:.8g}  bound {now.lower_bound:.8g}  gap {now.gap:.3%}")
        return False

    def _show(self, text: str, end: str = "") -> None:
        print(f"\r{text:{self._width}}", end=end, file=sys.stderr, flush=True)  # A notebook knows no escape that erases.
        self._width = len(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._show("", "\r")


def _has_viewer() -> bool:
    """Tell whether standard error is a terminal or a notebook's cell, and no other thread is likely to draw there."""
    is_terminal = getattr(sys.stderr, "isatty", None)
    try:
        shown = type(sys.stderr).__module__.startswith("ipykernel") or bool(is_terminal and is_terminal())
    except ValueError:  # It is closed.
        return False
    return shown and threading.current_thread() is threading.main_thread()
