"""Users' queries, each run in a worker process that can be killed: Oxigraph itself cannot be interrupted."""

import threading
import time
from collections.abc import Sequence

from ontology.store.chunks import ChunkSource
from ontology.store.errors import QueryError
from ontology.store.messages import MEGABYTE, Answer, QueryLimits, Request
from ontology.store.process import WorkerLost, WorkerProcess

__all__ = ["MAX_QUERY_BYTES", "Answer", "QueryError", "QueryLimits", "QueryPool"]

MAX_QUERY_BYTES = MEGABYTE

_WARM_WORKERS = 2  # one goes on answering while the other is stuck or being replaced
_SLOW_SECONDS = 0.5
_GIVE_WAY_SHARE = 0.1  # of the time limit
_RETIRE_SECONDS = 60
_WATCH_SECONDS = 0.025


class QueryPool:
    """Keeps two workers loaded, and adds more, up to the limit, while slow queries hold them all.

    At the limit, the newest slow query gives way to one that waits, so that small queries go on answering.
    """

    def __init__(self, source: ChunkSource, limits: QueryLimits) -> None:
        self.limits = limits
        self._source = source
        self._warm = min(_WARM_WORKERS, limits.workers)
        self._changed = threading.Condition()
        self._loading: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._waiting = 0
        self._failure: QueryError | None = None
        self._watcher = threading.Thread(target=self._watch, name="sparql-watcher", daemon=True)
        self._closed = threading.Event()

    def start(self) -> None:
        """Loads the workers in the background. The first query does so otherwise."""
        with self._changed:
            if self._closed.is_set():
                return
            if self._watcher.ident is None:
                self._watcher.start()
            self._failure = None
            for _ in range(self._warm - self._size()):
                self._add_worker()

    def run(
        self,
        query: str,
        accept: str | None = None,
        *,
        format: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> Answer:
        """Answers from a graph that holds every write made before the call. Blocks; thread-safe."""
        if len(query) > MAX_QUERY_BYTES:
            raise query_too_long()
        request = Request(query, accept, format, tuple(default_graphs), tuple(named_graphs))
        deadline = time.monotonic() + 2 * self.limits.seconds
        while True:
            worker = self._acquire(deadline)
            try:
                return worker.ask(request)
            except WorkerLost:
                if time.monotonic() > deadline:
                    raise
            except QueryError:
                raise
            except BaseException:  # interrupted: its reply must not reach the next caller
                worker.stop(_shutting_down())
                raise
            finally:
                self._release(worker)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            for worker in (*self._loading, *self._busy):
                worker.stop(_shutting_down())
            while self._idle:
                self._idle.pop().dispose()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._size())

    def _size(self) -> int:
        return len(self._loading) + len(self._idle) + len(self._busy)

    def _acquire(self, deadline: float) -> WorkerProcess:
        with self._changed:
            self.start()
            while not self._idle:
                if self._closed.is_set():
                    raise _shutting_down()
                if self._failure and not self._size():
                    raise self._failure
                if self._busy and time.monotonic() > deadline:
                    raise QueryError("Every query worker is busy. Try again shortly.", 429)
                self._waiting += 1
                try:
                    self._changed.wait(_SLOW_SECONDS)
                finally:
                    self._waiting -= 1
            worker = self._idle.pop()
            self._busy.add(worker)
            return worker

    def _release(self, worker: WorkerProcess) -> None:
        with self._changed:
            was_loaded = worker in self._busy
            self._busy.discard(worker)
            self._loading.discard(worker)
            if worker.usable:
                self._idle.append(worker)
                self._changed.notify()
                return
            worker.dispose()
            if was_loaded:
                self.start()
            self._changed.notify_all()

    def _add_worker(self) -> None:
        try:
            worker = WorkerProcess(self.limits)
        except OSError as error:
            self._failure = QueryError(f"A query worker could not be started: {error.strerror}.", 503)
            return
        self._loading.add(worker)
        threading.Thread(target=self._load, args=(worker,), name="sparql-loader", daemon=True).start()

    def _load(self, worker: WorkerProcess) -> None:
        try:
            worker.load(self._source)
        except QueryError as failure:
            self._failure = failure
        self._release(worker)

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with self._changed:
                for worker in self._busy:
                    worker.enforce_limits()
                self._resize()

    def _resize(self) -> None:
        if self._idle:
            unused = time.monotonic() - self._idle[0].idle_since
            if len(self._idle) > 1 and self._size() > self._warm and unused > _RETIRE_SECONDS:
                self._idle.pop(0).dispose()
        elif self._busy and not (self._loading or self._failure or self._closed.is_set()):
            newest = min(self._busy, key=lambda worker: worker.query_seconds)
            if len(self._busy) < self.limits.workers:
                if newest.query_seconds > _SLOW_SECONDS:
                    self._add_worker()
            elif (
                self._waiting
                and len(self._busy) > 1
                and newest.query_seconds > _GIVE_WAY_SHARE * self.limits.seconds
            ):
                newest.stop(_gave_way())


def query_too_long() -> QueryError:
    return QueryError(f"The query is over the limit of {MAX_QUERY_BYTES // MEGABYTE} MB. Split it.", 413)


def _gave_way() -> QueryError:
    return QueryError(
        "Slow queries held every worker, so the newest, this one, was stopped. Narrow it, or try later.",
        429,
    )


def _shutting_down() -> QueryError:
    return QueryError("The service is shutting down. Try again once it is back.", 503)
