"""Times the ontology: exports and HermiT on the bundled knowledge, then the example queries at scale.

python -m benchmarks.knowledge [SAMPLES]
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TypeVar

from app.genes.catalogue import load_catalogue
from app.knowledge.base import KnowledgeBase
from app.record import chunks, samples, tasks
from app.settings import Settings
from ontology import facts
from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology
from ontology.exchange.reasoning import has_java, hermit
from ontology.queries import examples
from ontology.store.graph import Graph
from ontology.triples import render

Result = TypeVar("Result")


def timed(what: str, work: Callable[[], Result]) -> Result:
    """In processor seconds, Java's included, which other load on the machine hardly changes."""
    start = sum(os.times()[:4])
    result = work()
    print(f"{sum(os.times()[:4]) - start:7.2f} s  {what}")
    return result


def _answer(graph: Graph, query: str) -> None:
    answer = graph.query(query)
    assert isinstance(answer, Iterable)
    list(answer)


def main(count: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase(Settings(data_dir=Path(folder))) as kb,
        kb.record.reading() as db,
    ):
        bundled = chunks.present(db)
        originals = [
            facts.Sample(it.id, it.name, it.study, it.cohorts, it.attributes, it.labels, tuple(predictions))
            for it in samples.every(db)
            if (predictions := [diagnosis.prediction for diagnosis in tasks.diagnoses_of(db, it.id)])
        ]

    document = timed("export as RDF/XML", lambda: export(bundled))
    found = timed("import that export", lambda: read_ontology(document, "export"))
    print(f"           {found.dropped:,} triples, {len(document) / 1e6:.1f} MB")
    if has_java():
        options = "--classify", "--classifyOPs", "--classifyDPs", "--classifyIs"
        timed(
            "HermiT: classes, properties and individuals",
            lambda: hermit(document, *options).check_returncode(),
        )

    copies = [
        replace(it, id=f"{n:016x}", name=f"copy {n}") for n, it in enumerate(islice(cycle(originals), count))
    ]
    more = timed(f"render {count:,} samples", lambda: [render(it, load_catalogue()) for it in copies])
    graph = Graph.of([*bundled, *((chunk.owner, chunk.triples) for chunk in more)])
    (size,) = graph.select("SELECT (COUNT(*) AS ?triples) { ?s ?p ?o }")
    print(f"           {size['triples']:,} triples")
    for example in examples():
        timed(example.name, partial(_answer, graph, example.text))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
