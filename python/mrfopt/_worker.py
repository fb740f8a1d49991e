"""The processes that do the work. Each call borrows an idle one, so calls from several threads run side by side."""

import atexit
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

from ._types import ProblemError, WorkerError
from ._wire import Record, Request, unpack

# Sending to a dead worker must raise, even in a program that has restored the default action of SIGPIPE.
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)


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
        self.replies = io.BufferedReader(self.connection.makefile("rb", 0), 1 << 16)

    def exchange(self, request: Request, finished: dict[int, Record]) -> list[Record] | str:
        """Return the records of the reply, or its error. The results of a batch go into finished as they come."""
        for chunk in request.chunks():
            if chunk:
                self.connection.sendall(chunk, _NO_SIGNAL)
        while (header := self.replies.readline()).endswith(b"\n"):
            reply = json.loads(header)
            if "error" in reply:
                return str(reply["error"])
            data = bytearray(reply["bytes"])
            if self.replies.readinto(data) < len(data):
                break
            records = unpack(reply["records"], data)
            if "places" not in reply:
                self.spent = "last" in reply
                return records
            finished.update(zip(reply["places"], records, strict=True))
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

    def call(self, request: Request, finished: dict[int, Record] | None = None) -> list[Record]:
        worker = self._take()
        try:
            reply = worker.exchange(request, {} if finished is None else finished)
        except ConnectionError:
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
