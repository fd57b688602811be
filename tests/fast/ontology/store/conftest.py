import pytest

from app.storage import chunks
from app.storage.database import open_database


@pytest.fixture
def log(tmp_path):
    record = open_database(tmp_path / "data")
    yield chunks.ChunkLog(record)
    record.close()


@pytest.fixture
def write(log):
    """Commits chunks by owner in one transaction; None removes one."""

    def write(**changes):
        with log.database.changing() as db:
            for owner, triples in changes.items():
                if triples is None:
                    chunks.drop(db, [owner])
                else:
                    chunks.put(db, owner, triples)

    return write
