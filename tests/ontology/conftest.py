import pytest

from app.storage import chunks
from ontology.exchange.exporting import export
from ontology.store.graph import Graph
from tests.ontology.made_up import chunks_of, everything


@pytest.fixture(scope="session")
def real_chunks(bundled_kb):
    return bundled_kb.repository.read(chunks.present)


@pytest.fixture(scope="session")
def real_export(real_chunks):
    return export(real_chunks)


@pytest.fixture(scope="session")
def awkward_chunks():
    return chunks_of(everything())


@pytest.fixture(scope="session")
def awkward_graph(awkward_chunks):
    return Graph.of(awkward_chunks)
