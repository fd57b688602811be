"""Users' files, as a job's process needs them."""

import shutil
from pathlib import Path

from app.readers.files import Upload


def on_disk(source: Upload, place: Path) -> Upload:
    if isinstance(source.content, Path):
        return Upload(source.content.absolute(), source.name)
    with place.open("wb") as copy:
        shutil.copyfileobj(source.content, copy)
    return Upload(place, source.name)
