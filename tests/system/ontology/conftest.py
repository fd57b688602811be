import pytest

from app.storage import chunks
from ontology.exchange.exporting import export
from tests.fast.ontology.conftest import awkward_chunks, awkward_graph  # noqa: F401
from tests.fast.ontology.store.conftest import log, write  # noqa: F401


@pytest.fixture(scope="session")
def real_chunks(bundled_kb):
    return bundled_kb.repository.read(chunks.present)


@pytest.fixture(scope="session")
def real_export(real_chunks):
    return export(real_chunks)
