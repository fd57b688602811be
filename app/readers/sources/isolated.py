"""Parses R and HDF5 files in a process of their own, under a cap on memory and time.

A few bytes of either can ask for any amount of memory, and a damaged HDF5 file can crash or hang its library.
"""

import pickle
import subprocess
import sys
from importlib import import_module
from typing import IO, Any, Literal

from app.errors import BadInput, TooLarge
from app.readers.limits import Limits

type Parser = Literal["r", "anndata"]

_FORMATS = {"r": "R", "anndata": "HDF5"}
# rdata holds a short string in about 30 times its bytes, and HDF5 packs counts about as much.
_BASE_MEMORY, _MEMORY_PER_BYTE = 2**30, 40
_BASE_SECONDS, _BYTES_PER_SECOND = 60, 200_000
_DEEPEST_CALLS = 20_000  # rdata recurses once for each object of a workspace


def parse_isolated(parser: Parser, file: IO[bytes], limits: Limits) -> Any:
    """What the module's `parse` gives. The file must be one on disk."""
    size = file.seek(0, 2)
    file.seek(0)
    memory, seconds = _BASE_MEMORY + _MEMORY_PER_BYTE * size, _BASE_SECONDS + size // _BYTES_PER_SECOND
    arguments = [parser, *map(str, (memory, limits.unpacked_bytes, limits.cells))]
    try:
        run = subprocess.run(
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=file,
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"it was not read within the limit of {seconds:,} s; save its matrix as Parquet"
        ) from None
    answer = _unreadable(parser) if run.returncode else pickle.loads(run.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _unreadable(parser: str) -> BadInput:
    return BadInput(
        f"the {_FORMATS[parser]} file is damaged or cut short, or holds an object that cannot be read; "
        "write it again with the expression values alone, or save them as CSV"
    )


def _serve(parser: str, memory: int, limits: Limits) -> None:
    parse = import_module(f"{__package__}.{parser}").parse
    sys.setrecursionlimit(_DEEPEST_CALLS)
    if sys.platform == "linux":  # no other system enforces the cap
        import resource

        import psutil

        memory = min(memory, psutil.virtual_memory().available)
        cap, hard = psutil.Process().memory_info().data + memory, resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (cap if hard < 0 else min(cap, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold patients' data
    try:
        sys.stdin.buffer.seek(0)
        answer = parse(sys.stdin.buffer, limits)
    except (BadInput, TooLarge) as refusal:
        answer = refusal
    except MemoryError:
        answer = TooLarge(
            f"it needs more than the limit of {memory:,} bytes of memory; save its matrix as Parquet"
        )
    except Exception:  # neither library has an error of its own for a damaged file
        answer = _unreadable(parser)
    pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]), Limits(*map(int, sys.argv[3:])))
