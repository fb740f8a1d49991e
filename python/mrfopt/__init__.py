"""Finds the labels and the degree-bounded graph of least cost in a Markov random field.

A problem is a set of named arrays, those of mrfopt's .npz files; help(mrfopt.solve) lists them and the options.
All checking and solving is done by a worker process, which the first call starts.
"""

from ._calls import backends, close, read, score, solve, solve_batch
from ._program import Program, formulate
from ._tracking import Tracker, track, train_tracker
from ._tracks import Doubt, Tracks
from ._types import Alternative, Backend, Conflict, Error, Interrupted, ProblemError, Progress, Result, WorkerError

__version__ = "0.3.0"

__all__ = [
    "Alternative",
    "Backend",
    "Conflict",
    "Doubt",
    "Error",
    "Interrupted",
    "ProblemError",
    "Program",
    "Progress",
    "Result",
    "Tracker",
    "Tracks",
    "WorkerError",
    "backends",
    "close",
    "formulate",
    "read",
    "score",
    "solve",
    "solve_batch",
    "track",
    "train_tracker",
]
