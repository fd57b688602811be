"""Where the parallel parts of a job run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config

from app.errors import BadInput, Unreachable

CONNECT_SECONDS = 10

_REMEDY = "or unset CNSKB_DASK_SCHEDULER to work on this machine."


@contextmanager
def parallel(address: str | None, workers: int) -> Iterator[None]:
    """Sends joblib's work in this thread to the Dask scheduler at `address`, or else to local threads.

    Threads start at once and share the matrix; NumPy lets go of the GIL for the arithmetic.
    """
    if not address:
        with parallel_config("threading", n_jobs=workers):
            yield
        return
    with _client(address) as client, parallel_config("dask", n_jobs=-1, client=client):
        yield


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput(f"Dask is not installed. Install cnskb[cluster], {_REMEDY}") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Unreachable(f"No Dask scheduler answers at {address}. Start it, {_REMEDY}") from error
