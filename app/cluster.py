"""Where the parallel parts of a job run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from joblib import parallel_config

from app.errors import BadInput, Unreachable

WAIT_SECONDS = 10.0

_OR_LOCALLY = "or unset CNSKB_DASK_SCHEDULER to work on this machine."


@contextmanager
def parallel(address: str | None, workers: int) -> Iterator[None]:
    """Sends joblib's work in this thread to the Dask scheduler at `address`, or else to local threads.

    Threads start at once and share the matrix; NumPy lets go of the GIL for the arithmetic.
    """
    with _on_dask(address) if address else parallel_config("threading", n_jobs=workers):
        yield


@contextmanager
def _on_dask(address: str) -> Iterator[None]:
    with _connect(address) as client:
        from distributed import KilledWorker

        _require_our_release(client, address)
        try:
            with parallel_config("dask", n_jobs=-1, client=client):
                yield
        except KilledWorker as error:
            raise Unreachable(
                f"The Dask workers at {address} died on this job. Give them more memory, {_OR_LOCALLY}"
            ) from error
        except Exception as error:
            if client.status == "running":
                raise
            raise Unreachable(
                f"The Dask scheduler at {address} went away during the job. Start it again, {_OR_LOCALLY}"
            ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput(f"Dask is not installed. Install cnskb[cluster], {_OR_LOCALLY}") from None
    try:
        return Client(address, timeout=WAIT_SECONDS)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise BadInput(f"CNSKB_DASK_SCHEDULER must look like tcp://host:8786, not {address!r}.") from error
    except OSError as error:
        raise Unreachable(f"No Dask scheduler answers at {address}. Start it, {_OR_LOCALLY}") from error


def _require_our_release(client: Any, address: str) -> None:
    """Workers run their own copy of our code, and another release could give other results."""
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError as error:
        raise Unreachable(
            f"The Dask scheduler at {address} has no workers. Start one, {_OR_LOCALLY}"
        ) from error
    ours = version("cnskb")
    if any(theirs != ours for theirs in client.run(version, "cnskb", on_error="return").values()):
        raise Unreachable(f"Install cnskb {ours} on every Dask worker at {address}, {_OR_LOCALLY}")
