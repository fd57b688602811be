"""Where the parallel parts of a job run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from app.errors import BadInput


@contextmanager
def parallel(address: str | None, workers: int) -> Iterator[None]:
    """Sends joblib's work in this thread to the Dask scheduler at `address`, or else to local threads.

    Threads start at once and share the matrix; NumPy lets go of the GIL for the arithmetic.
    """
    if not address:
        with parallel_config("threading", n_jobs=workers):
            yield
        return
    try:
        from app.jobs.dask_backend import DaskBackend, connected
    except ImportError:
        raise BadInput(
            "Dask is not installed. Install cnskb[cluster], or unset CNSKB_DASK_SCHEDULER."
        ) from None
    with connected(address) as client, parallel_config(DaskBackend(client), n_jobs=-1):
        yield
