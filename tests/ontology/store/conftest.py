import pytest

from app.storage import chunks
from app.storage.database import open_record


@pytest.fixture
def log(tmp_path):
    record = open_record(tmp_path / "data")
    yield chunks.ChunkLog(record)
    record.close()


@pytest.fixture
def write(log):
    """Commits chunks by owner in one transaction; None removes one."""

    def write(**changes):
        with log.record.changing() as db:
            for owner, triples in changes.items():
                if triples is None:
                    chunks.drop(db, [owner])
                else:
                    chunks.put(db, owner, triples)

    return write
