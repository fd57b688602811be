"""The program of a query worker, which talks to its pool through standard input and output.

It reads the chunk source and the limits, then requests. Once loaded, and again before each answer, it
reports the memory that its graph takes: from then on the query's limits apply.
"""

import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress

import psutil

from ontology.store.answering import answer
from ontology.store.chunks import ChunkSource
from ontology.store.errors import QueryError
from ontology.store.graph import Graph
from ontology.store.messages import MEGABYTE, QueryLimits, Request, send

_STACK_BYTES = 128 * MEGABYTE  # a long chain of UNIONs or sums recurses; systems' own stacks vary
_IDLE_SECONDS = 1
_GRACE_SECONDS = 2


class _Session:
    def __init__(self, source: ChunkSource, limits: QueryLimits) -> None:
        self._source = source
        self._limits = limits
        self._graph = Graph(source)
        self._counter: int | None = None
        self._process = psutil.Process()
        self._loaded_bytes = self._process.memory_info().rss

    def serve(self, requests: queue.SimpleQueue[Request]) -> None:
        try:
            self._report_loaded()
            while True:
                try:
                    request = requests.get(timeout=_IDLE_SECONDS)
                except queue.Empty:
                    self._catch_up()  # so that the next query does not wait for a large write
                else:
                    self._report_loaded()
                    self._answer(request)
        except MemoryError:
            pass  # the pool explains a silent end
        except Exception as error:
            send(sys.stdout.buffer, QueryError(f"A query worker failed: {error!r}.", 503))
        finally:
            os._exit(1)

    def _report_loaded(self) -> None:
        self._catch_up()
        send(sys.stdout.buffer, self._loaded_bytes)

    def _answer(self, request: Request) -> None:
        # The pool enforces the deadline. This one is for an orphan stuck in the parser, which holds the GIL.
        faulthandler.dump_traceback_later(self._limits.seconds + _GRACE_SECONDS, exit=True)
        try:
            reply: object = answer(self._graph, request, self._limits.result_mb)
        except QueryError as refusal:
            reply = refusal
        send(sys.stdout.buffer, reply)
        faulthandler.cancel_dump_traceback_later()  # last, since it waits for a thread to end

    def _catch_up(self) -> None:
        if self._source.counter() != self._counter:
            _cap_memory(None)
            before = self._process.memory_info().rss
            self._counter = self._graph.catch_up()
            self._loaded_bytes += self._process.memory_info().rss - before
            _cap_memory(2 * self._limits.memory_mb * MEGABYTE)


def _cap_memory(extra_bytes: int | None) -> None:
    """Linux's hard stop, for a query that grows too fast for the pool's watch. None lifts it."""
    if sys.platform == "linux":
        import resource

        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        wanted = ceiling if extra_bytes is None else psutil.Process().memory_info().data + extra_bytes
        with suppress(ValueError):  # the system's own ceiling is lower
            resource.setrlimit(resource.RLIMIT_DATA, (wanted, ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold patients' data


def _end_with_pool() -> None:
    """Has Linux end this process when standard error loses its reader, even while the GIL is held."""
    if sys.platform == "linux":
        import fcntl

        lifeline = os.dup(sys.stderr.fileno())
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # a crash report may quote the query


def main() -> None:
    """Queries run in a second thread, so that this one notices at once when the pool's process is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_pool()
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    try:
        session = _Session(*pickle.load(sys.stdin.buffer))
        threading.stack_size(_STACK_BYTES)
        threading.Thread(target=session.serve, args=(requests,)).start()
        threading.stack_size(0)
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
