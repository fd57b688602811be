"""The start beside importing the dependencies, and SPARQL beside rdflib."""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import rdflib

from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import Client, medians, once, settle
from ontology.queries import examples
from tests.running import Server

_IMPORTS = "import fastapi, numpy, owlready2, pyoxigraph, rdflib, sklearn.base, uvicorn"


def starts(scratch: Path) -> tuple[float, float, float]:
    """Seconds to import the dependencies, and until `/health` answers on a first and on a later start."""

    def start() -> float:
        servers = []
        seconds = once(lambda: servers.append(Server(scratch / "start")))
        with servers[0]:
            return seconds

    importing = partial(subprocess.run, [sys.executable, "-c", _IMPORTS], check=True)
    return medians(importing, seconds=3)[0], start(), statistics.median(start() for _ in range(3))


def rdflib_ratio(subject: Subject) -> float:
    """The median, over the examples, of rdflib's time in this process to ours over HTTP."""
    with Server(subject.folder) as server:
        client = Client(server)
        graph = rdflib.Graph().parse(data=client("/ontology.ttl"), format="turtle")
        settle(server)
        pairs = [
            medians(
                partial(client.query, one.text), lambda text=one.text: list(graph.query(text)), seconds=0.2
            )
            for one in examples()
        ]
    return statistics.median(theirs / ours for ours, theirs in pairs)
