"""Writes a file whole or not at all, and over another only when told to."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from app.errors import BadInput, Conflict


def check_new(path: Path, remedy: str = "Name a new file, or add --force to replace it.") -> None:
    if path.is_file():
        raise Conflict(f"{path} exists. {remedy}")


@contextmanager
def new_file(path: Path, *, replace: bool = False, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Where the system allows it, the file has no name until it is whole, so a kill leaves no part of it."""
    if not replace:
        check_new(path)
    if path.exists() and not path.is_file():  # a device or a pipe
        with path.open("wb") as stream:
            yield stream
        return
    if not (path := path.resolve()).parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    partial = path.with_name(f"{path.name}.cnskb-partial")
    if path.exists():
        mode = path.stat().st_mode & 0o777  # a private file stays private
    with ExitStack() as stack:
        stack.callback(partial.unlink, missing_ok=True)
        partial.unlink(missing_ok=True)
        nameless = _nameless(path.parent, mode)
        if nameless is None:
            partial.touch(mode)
        with partial.open("wb") if nameless is None else os.fdopen(nameless, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not replace:
                check_new(path)
            if nameless is not None:
                folder = os.open(path.parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                os.link(f"/proc/self/fd/{nameless}", (partial if replace else path).name, dst_dir_fd=folder)
        if partial.exists():
            partial.replace(path)


def _nameless(folder: Path, mode: int) -> int | None:
    """Only Linux has such files, and not on every file system."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    except AttributeError, OSError:
        return None
