"""Export, import and HermiT on the bundled knowledge, then the example queries and publishing at scale."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from app.genes.catalogue import load_catalogue
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from app.storage import chunks, samples, tasks
from benchmarks.speed.timing import median, once, shown
from benchmarks.table import Table
from ontology import facts
from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology
from ontology.exchange.reasoning import hermit
from ontology.queries import examples
from ontology.store.graph import Graph
from ontology.store.publishing import publish
from ontology.triples import render
from tests.virtuoso import PASSWORD, running_virtuoso

_COPIES = 10_000
_EVERYTHING = "--classify", "--classifyOPs", "--classifyDPs", "--classifyIs"


def ontology() -> Iterator[Table]:
    with (
        TemporaryDirectory() as folder,
        KnowledgeBase(Settings(data_dir=Path(folder))) as kb,
        kb.database.reading() as db,
    ):
        bundled, validating = chunks.present(db), once(kb.ontology.validate)
        originals = [
            facts.Sample(it.id, it.name, it.study, it.cohorts, it.attributes, it.labels, tuple(predictions))
            for it in samples.every(db)
            if (predictions := [diagnosis.prediction for diagnosis in tasks.diagnoses_of(db, it.id)])
        ]
    document = export(bundled)
    # Copies of real samples, since the examples ask about the built-in tasks.
    copies = (
        render(replace(it, id=f"{n:016x}", name=f"copy {n}"), load_catalogue())
        for n, it in enumerate(islice(cycle(originals), _COPIES))
    )
    large = [*bundled, *((chunk.owner, chunk.triples) for chunk in copies)]
    graph = Graph.of(large)
    loading = once(graph.catch_up)
    (size,) = graph.select("SELECT (COUNT(*) AS ?triples) { ?s ?p ?o }")
    times = {
        f"Exporting the bundled knowledge, {len(document) / 1e6:.0f} MB": median(partial(export, bundled)),
        "Importing that export": once(partial(read_ontology, document, "export")),
        "HermiT classifying it, individuals too": once(
            lambda: hermit(document, *_EVERYTHING).check_returncode()
        ),
        "Validating it": validating,
        f"Loading it with {_COPIES:,} copies of its samples, {size['triples']:,} triples": loading,
        "The slowest example query on those": max(
            median(lambda text=example.text: list(graph.query(text))) for example in examples()
        ),
    }
    if shutil.which("virtuoso-t"):
        times["Publishing those to Virtuoso"] = _publishing(large)
    yield Table("The ontology", ["Work", "Time"], [[work, shown(seconds)] for work, seconds in times.items()])


def _publishing(graph: list[tuple[str, str]]) -> float:
    with TemporaryDirectory() as folder, running_virtuoso(Path(folder), NumberOfBuffers=100_000) as address:
        return once(partial(publish, graph, f"{address}/sparql-auth", user="dba", password=PASSWORD))
