"""The example queries beside rdflib; export, import and HermiT; and publishing to a real triple store."""

import shutil
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import rdflib

from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from app.storage import chunks
from benchmarks.speed import subjects
from benchmarks.speed.timing import COMPARED, Client, beside, median, once, processor_times, settle, shown
from benchmarks.table import Table
from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology
from ontology.exchange.reasoning import hermit
from ontology.queries import examples
from ontology.store.publishing import publish
from tests.running import Server
from tests.virtuoso import PASSWORD, running_virtuoso

_EVERYTHING = "--classify", "--classifyOPs", "--classifyDPs", "--classifyIs"


def beside_rdflib() -> Iterator[Table]:
    """Ours are asked over HTTP, and rdflib's in this process."""
    with Server(subjects.atlas().folder) as server:
        client = Client(server)
        graph = rdflib.Graph().parse(data=client("/ontology.ttl"), format="turtle")
        settle(server)
        times = {
            one.name: (
                *processor_times(partial(client.query, one.text), repeats=10, laps=1),
                once(lambda text=one.text: list(graph.query(text)), time.process_time),
            )
            for one in examples()
        }
    ours, theirs = zip(*times.values(), strict=True)
    faster = statistics.median(other / seconds for seconds, other in times.values())
    yield Table(
        f"The example queries on the fetched atlas's {len(graph):,} triples",
        ["Query", "cnskb", "rdflib", "Times faster"],
        [
            *([name, shown(own), shown(other), f"{other / own:.0f}"] for name, (own, other) in times.items()),
            ["The median", shown(statistics.median(ours)), shown(statistics.median(theirs)), f"{faster:.0f}"],
        ],
    )


def ontology() -> Iterator[Table]:
    with KnowledgeBase(Settings(data_dir=subjects.installed().folder)) as kb, kb.database.reading() as db:
        bundled, validating = chunks.present(db), once(kb.ontology.validate)
    document = export(bundled)
    times = {
        f"Exporting the bundled knowledge, {len(document) / 1e6:.0f} MB": median(partial(export, bundled)),
        "Importing that export": once(partial(read_ontology, document, "export")),
        "HermiT classifying it, individuals too": once(
            lambda: hermit(document, *_EVERYTHING).check_returncode()
        ),
        "Validating it": validating,
    }
    yield Table("The ontology", ["Work", "Time"], [[work, shown(seconds)] for work, seconds in times.items()])


def publishing() -> Iterator[Table]:
    """Only where Virtuoso is installed."""
    if not shutil.which("virtuoso-t"):
        return
    with KnowledgeBase(Settings(data_dir=subjects.atlas().folder)) as kb, kb.database.reading() as db:
        graph = chunks.present(db)
    with TemporaryDirectory() as folder, running_virtuoso(Path(folder), NumberOfBuffers=100_000) as address:
        to_virtuoso = partial(publish, graph, f"{address}/sparql-auth", user="dba", password=PASSWORD)
        times = processor_times(to_virtuoso, partial(export, graph), laps=1)
    yield Table(
        "The fetched atlas, beside exporting it", COMPARED, [beside("Publishing to Virtuoso", *times)]
    )
