"""A joblib backend that runs each batch on a Dask cluster.

joblib has one of its own, but it waits for ever once a worker is killed, and sends a matrix again with
every task unless that is a bare argument.
"""

import asyncio
import io
import pickle
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import cloudpickle
import distributed
import numpy as np
from joblib.parallel import ThreadingBackend

from app.errors import BadInput, Unreachable

WAIT_SECONDS = 10.0

_LARGE_BYTES = 2**16
_OR_LOCALLY = "or unset CNSKB_DASK_SCHEDULER to work on this machine."

Array = np.ndarray[Any, Any]


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of a cluster that is able to do our work."""
    try:
        client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise BadInput(f"CNSKB_DASK_SCHEDULER must look like tcp://host:8786, not {address!r}.") from error
    except OSError as error:
        raise Unreachable(f"No Dask scheduler answers at {address}. Start it, {_OR_LOCALLY}") from error
    try:
        _wait_for_a_worker(client)
        ours = version(
            "cnskb"
        )  # workers run their own copy of our code, and another could give other results
        if any(theirs != ours for theirs in client.run(version, "cnskb", on_error="return").values()):
            raise Unreachable(f"Install cnskb {ours} on every Dask worker, {_OR_LOCALLY}")
        yield client
    finally:
        with suppress(OSError):  # the scheduler has gone
            client.close()


class DaskBackend(ThreadingBackend):
    """A local thread waits for each batch, so that any failure reaches joblib as a plain exception."""

    supports_sharedmem = False

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._threads = sum(client.nthreads().values())
        self._sending = threading.Lock()
        self._sent: dict[int, Any] = {}

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, self._threads)  # given 1, joblib would do the work here

    def submit(self, func: Any, callback: Callable[[Any], None] | None = None) -> Any:
        return super().submit(partial(self._on_cluster, func.items), callback)

    def stop_call(self) -> None:
        self._sent.clear()

    def _on_cluster(self, calls: list[Any]) -> Any:
        pickled, arrays = _packed(calls)
        task = None
        try:
            task = self._client.submit(_run, pickled, *map(self._sent_once, arrays), pure=False)
            return self._result(task)
        except Unreachable:
            raise
        except Exception as error:
            if task and task.status == "error" and not isinstance(error, distributed.KilledWorker):
                raise  # from the work itself
            raise Unreachable(
                "The Dask cluster lost its scheduler or a worker during the job. "
                f"Check that both run and have enough memory, {_OR_LOCALLY}"
            ) from error

    def _result(self, task: Any) -> Any:
        """Not `task.result(timeout)`, which never times out if the last worker leaves with the result."""

        async def fetch() -> Any:
            return await task

        fetching = asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)
        while not wait([fetching], WAIT_SECONDS).done:
            _wait_for_a_worker(self._client)
        return fetching.result()

    def _sent_once(self, array: Array) -> Any:
        with self._sending:
            if (key := id(array)) not in self._sent:
                self._sent[key] = self._client.scatter(array, hash=False, timeout=WAIT_SECONDS)
                weakref.finalize(array, self._sent.pop, key, None)
            return self._sent[key]


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError as error:
        raise Unreachable(f"The Dask scheduler has no workers. Start one, {_OR_LOCALLY}") from error


def _packed(calls: list[Any]) -> tuple[bytes, list[Array]]:
    """The calls as a pickle, and apart from it the large arrays that they hold at any depth."""
    arrays: list[Array] = []

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if type(value) is not np.ndarray or value.nbytes < _LARGE_BYTES:
                return None
            arrays.append(value)
            return len(arrays) - 1

    Packer(file := io.BytesIO()).dump(calls)
    return file.getvalue(), arrays


def _run(pickled: bytes, *arrays: Array) -> list[Any]:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, index: int) -> Array:
            return arrays[index]

    return [call(*args, **kwargs) for call, args, kwargs in Unpacker(io.BytesIO(pickled)).load()]
