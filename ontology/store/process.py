"""One query worker, as the pool sees it."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import psutil

from ontology.store.chunks import ChunkSource
from ontology.store.errors import QueryError
from ontology.store.messages import MEGABYTE, Answer, QueryLimits, Request, send


class WorkerLost(QueryError):
    """The worker ended before it saw the query, so another may take it."""


class WorkerProcess:
    def __init__(self, limits: QueryLimits) -> None:
        # Not multiprocessing, which would import the parent's main module with all its libraries.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "ontology.store.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,  # never read: the worker's lifeline
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self._requests, self._replies = self._child.stdin, self._child.stdout
        self._lifeline = self._child.stderr
        self._limits = limits
        self._loaded_bytes = 0
        self._started: float | None = None
        self._verdict: QueryError | None = None
        self.idle_since = time.monotonic()

    @property
    def usable(self) -> bool:
        return self._verdict is None and self._child.poll() is None

    @property
    def query_seconds(self) -> float:
        """How long the present query has run; 0 when there is none."""
        started = self._started
        return 0 if started is None else time.monotonic() - started

    def load(self, source: ChunkSource) -> None:
        self._begin((source, self._limits))

    def ask(self, request: Request) -> Answer:
        self._begin(request)
        self._started = time.monotonic()
        try:
            reply = self._receive()
        finally:
            self._started, self.idle_since = None, time.monotonic()
        if isinstance(reply, Answer):
            return reply
        crash = f"ran out of stack, or past the memory limit of {self._limits.memory_mb} MB,"
        raise reply or self.stop(_over_limit(crash))

    def enforce_limits(self) -> None:
        if (seconds := self.query_seconds) > self._limits.seconds:
            self.stop(_over_limit(f"ran past the time limit of {self._limits.seconds:g} s"))
        elif seconds and self._resident_bytes() > self._loaded_bytes + self._limits.memory_mb * MEGABYTE:
            self.stop(_over_limit(f"passed the memory limit of {self._limits.memory_mb} MB"))

    def stop(self, verdict: QueryError) -> QueryError:
        """Kills the worker, and returns what its query is to be told: the first verdict given."""
        self._verdict = self._verdict or verdict
        self._child.kill()
        return self._verdict

    def dispose(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._requests, self._replies, self._lifeline):
            with suppress(OSError):
                pipe.close()

    def _begin(self, message: object) -> None:
        with suppress(OSError):  # a dead worker shows in the reply
            send(self._requests, message)
        reply = self._receive()
        if not isinstance(reply, int):
            raise self.stop(WorkerLost(str(reply or "A query worker ended while loading the graph."), 503))
        self._loaded_bytes = reply

    def _receive(self) -> Any:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            return pickle.load(self._replies)

    def _resident_bytes(self) -> int:
        with suppress(psutil.Error):
            process = psutil.Process(self._child.pid)
            # In a virtual environment on Windows, the child is a launcher and the worker is its child.
            family = [process, *process.children()] if sys.platform == "win32" else [process]
            return sum(member.memory_info().rss for member in family)
        return 0


def _over_limit(cause: str) -> QueryError:
    return QueryError(
        f"The query {cause} and was stopped. Narrow it, and check that its patterns share variables.", 422
    )
