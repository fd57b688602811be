import pytest

from ontology.store.graph import Graph
from tests.made_up_facts import chunks_of, everything


@pytest.fixture(scope="session")
def awkward_chunks():
    return chunks_of(everything())


@pytest.fixture(scope="session")
def awkward_graph(awkward_chunks):
    return Graph.of(awkward_chunks)
