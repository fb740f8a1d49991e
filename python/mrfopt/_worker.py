"""The processes that do the work. Each call borrows an idle one, so calls from several threads run side by side."""

import atexit
import io
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ._types import ProblemError, WorkerError
from ._wire import Record, Request, unpack

# Sending to a dead worker must raise, even in a program that has restored the default action of SIGPIPE.
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)


# After Ctrl-C, a solve has this many seconds to reply.
_GRACE = 5.0

logger = logging.getLogger("mrfopt")
Watch = Callable[[Record], bool]


class Stopped(KeyboardInterrupt):
    """Ctrl-C has stopped a watched call, whose reply has these records if it came."""

    def __init__(self) -> None:
        self.records: list[Record] = []


def _log(text: str) -> None:
    """Log lines that were asked for, whatever the logger's level."""
    if not logger.hasHandlers():
        print(text, end="", file=sys.stderr)
        return
    for line in text.splitlines():
        logger.handle(logger.makeRecord(logger.name, logging.INFO, __file__, 0, line, (), None))


def find_program() -> str:
    """Return the program that MRFOPT_PROGRAM names, or that of the package or an editable install, or the one on the path."""
    if named := os.environ.get("MRFOPT_PROGRAM"):
        return named
    folders = [Path(__file__).parent, *(Path(site, "mrfopt.editable") for site in sys.path)]
    bundled = (str(folder / "bin/mrfopt") for folder in folders if (folder / "bin/mrfopt").exists())
    program = next(bundled, None) or shutil.which("mrfopt")
    if program is None:
        raise WorkerError("the program mrfopt is neither in this package nor on the path; run pip install ./python in a clone")
    return program


class _Worker:
    def __init__(self) -> None:
        program = find_program()
        self.connection, other_end = socket.socketpair()
        with other_end:
            self.connection.setblocking(True)  # whatever the default timeout is
            other_end.setblocking(True)
            try:
                # In a session of its own, an idle worker outlives a Ctrl-C at the terminal.
                self.process = subprocess.Popen(
                    [program, "serve"], stdin=other_end.fileno(), stdout=other_end.fileno(), start_new_session=True
                )
            except OSError as error:
                self.connection.close()
                raise WorkerError(f"cannot start {program}: {error}") from error
        self.spent = False  # A solver that overran its time limit is still running in it.
        self.between_messages = False  # Only then can reading go on after an exception.
        self.watching = False
        self.replies = io.BufferedReader(self.connection.makefile("rb", 0), 1 << 16)

    def exchange(self, request: Request, finished: dict[int, Record], watch: Watch | None) -> list[Record] | str:
        """Return the records of the reply, or its error. The results of a batch go into finished as they come."""
        self.between_messages = False
        try:
            self._send(request)
            return self._receive(finished, watch)
        except KeyboardInterrupt:
            if watch is None:
                raise
        stopped = Stopped()
        if self.between_messages:
            with suppress(OSError, KeyboardInterrupt):
                self.connection.settimeout(_GRACE)
                self._send(Request("stop", {}))
                reply = self._receive(finished, None)
                stopped.records = [] if isinstance(reply, str) else reply
        raise stopped

    def _send(self, request: Request) -> None:
        for chunk in request.chunks():
            if chunk:
                self.connection.sendall(chunk, _NO_SIGNAL)

    def _receive(self, finished: dict[int, Record], watch: Watch | None) -> list[Record] | str:
        while True:
            self.between_messages = True
            self.replies.peek(1)
            self.between_messages = False
            if not (header := self.replies.readline()).endswith(b"\n"):
                break
            reply = json.loads(header)
            if "error" in reply:
                return str(reply["error"])
            data = bytearray(reply["bytes"])
            if self.replies.readinto(data) < len(data):
                break
            records = unpack(reply["records"], data)
            if "places" not in reply and "kind" not in reply:
                self.spent = "last" in reply
                return records
            self.between_messages = True
            if "places" in reply:
                finished.update(zip(reply["places"], records, strict=True))
            elif reply["kind"] == "log":
                _log(records[0]["text"])
            elif watch is not None:
                self.watching = True
                stop = watch(records[0])
                self.watching = False
                self._send(Request("stop" if stop else "more", {}))
        raise ConnectionResetError

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.disconnect()

    def disconnect(self) -> None:
        self.replies.raw.close()  # After a fork, the buffer's lock may belong to a thread that is gone.
        self.connection.close()

    def cause_of_death(self) -> str:
        try:
            code = self.process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            return "closed its connection"
        if code == -signal.SIGKILL:
            return "was killed, perhaps for lack of memory"
        if code < 0:
            return f"ended on the signal {-code} ({signal.strsignal(-code)})"
        return f"ended with the exit code {code}; any report of it is on standard error"


class _Pool:
    def __init__(self) -> None:
        # The lock keeps a fork from copying a worker that is half started, or not yet listed.
        self.lock = threading.RLock()
        self.workers: set[_Worker] = set()
        self.idle: list[_Worker] = []

    def call(self, request: Request, finished: dict[int, Record] | None = None, watch: Watch | None = None) -> list[Record]:
        """Make a call. watch gets its reports, and returns whether to stop it."""
        worker = self._take()
        try:
            reply = worker.exchange(request, {} if finished is None else finished, watch)
        except ConnectionError:
            if worker.watching:  # It is the caller's own.
                self._end(worker)
                raise
            cause = worker.cause_of_death()
            self._end(worker)
            raise WorkerError(f"the solver's process {cause}") from None
        except BaseException:  # After Ctrl-C or the like, the worker is still busy.
            self._end(worker)
            raise
        if worker.spent:
            self._end(worker)
        else:
            self.idle.append(worker)
        if isinstance(reply, str):
            raise ProblemError(reply)
        return reply

    def _take(self) -> _Worker:
        with self.lock:
            while self.idle:
                worker = self.idle.pop()
                if worker.process.poll() is None:
                    return worker
                self._end(worker)
            worker = _Worker()
            self.workers.add(worker)
            return worker

    def _end(self, worker: _Worker) -> None:
        with self.lock:
            self.workers.discard(worker)
            worker.end()

    def end_idle(self) -> None:
        with self.lock:
            while self.idle:
                self._end(self.idle.pop())

    def forget(self) -> None:
        """In a forked child, let go of the parent's workers."""
        for worker in self.workers:
            worker.disconnect()
            worker.process.returncode = 0  # It is no child of this process, which must neither wait for it nor kill it.
        self.workers.clear()
        self.idle.clear()
        self.lock = threading.RLock()


pool = _Pool()
# A worker that a daemon thread is using ends by itself, once its parent has.
atexit.register(pool.end_idle)
os.register_at_fork(before=lambda: pool.lock.acquire(), after_in_parent=lambda: pool.lock.release(), after_in_child=pool.forget)
