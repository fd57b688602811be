"""Users' files, whether they lie on disk or arrive in a request."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class Upload:
    content: BinaryIO
    name: str


@dataclass(frozen=True)
class File:
    """A file on disk, and the name that its user knows it by."""

    path: Path
    name: str


def on_disk(source: Path | Upload, place: Path) -> File:
    if isinstance(source, Path):
        return File(source.absolute(), source.name)
    with place.open("wb") as copy:
        shutil.copyfileobj(source.content, copy)
    return File(place, source.name)
