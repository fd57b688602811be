"""Checks the graph against its SHACL shapes and, where Java is installed, for consistency."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox

from ontology.exchange.exporting import export
from ontology.exchange.reasoning import has_java, logical_problems
from ontology.store.chunks import statements

_SHOWN = 20


@dataclass(frozen=True)
class Report:
    triples: int
    violations: Sequence[str]
    logical_problems: Sequence[str] | None  # None without Java

    @property
    def valid(self) -> bool:
        return not self.violations and not self.logical_problems

    def __str__(self) -> str:
        shapes = _section("Shapes", self.violations, f"all {self.triples:,} triples conform")
        if self.logical_problems is None:
            return f"{shapes}\nConsistency: not checked. Install Java to have HermiT check it."
        logic = _section("Consistency", self.logical_problems, "consistent, with no unsatisfiable class")
        return f"{shapes}\n{logic}"


def validate(chunks: Iterable[tuple[str, str]]) -> Report:
    chunks = list(chunks)
    store = ox.Store()
    for owner, triples in chunks:
        store.extend(ox.parse("\n".join(statements(owner, triples)), ox.RdfFormat.N_TRIPLES, lenient=True))
    return Report(len(store), _violations(store), logical_problems(export(chunks)) if has_java() else None)


def _violations(store: ox.Store) -> list[str]:
    import pyshacl
    from pyshacl.graph_abstraction import DataGraph
    from rdflib import SH, Graph, URIRef

    shapes = Graph().parse(Path(__file__).with_name("shapes.ttl"))
    _, report, _ = pyshacl.validate(DataGraph.from_oxigraph_store(store), shacl_graph=shapes)
    found = []
    for result, node in report.subject_objects(SH.focusNode):
        path = report.value(result, SH.resultPath)
        where = f"{node}, {shapes.qname(path)}" if isinstance(path, URIRef) else node
        found.append(f"{where}: {report.value(result, SH.resultMessage)}")
    return sorted(found)


def _section(title: str, problems: Sequence[str], all_well: str) -> str:
    if not problems:
        return f"{title}: {all_well}."
    more = [f"... and {len(problems) - _SHOWN} more"] if len(problems) > _SHOWN else []
    return "\n  ".join((f"{title}: {len(problems)} to put right.", *problems[:_SHOWN], *more))
