"""The tree of classes, with those that imported ontologies put below ours."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ontology.store.graph import Graph, Row
from ontology.vocabulary import BGO, BGO_ONTOLOGY, CNS, CNS_ONTOLOGY

_DEEPEST = 30  # a page cannot nest without end

_OURS = f"""
SELECT ?class ?module {{
  VALUES ?module {{ <{CNS_ONTOLOGY}> <{BGO_ONTOLOGY}> }} ?class rdfs:isDefinedBy ?module ; a owl:Class
}}"""
_PARENTS = "SELECT ?class ?parent { ?class rdfs:subClassOf ?parent FILTER (isIRI(?class) && isIRI(?parent)) }"
_ANY_CLASS = "{ SELECT DISTINCT ?class { { ?class a owl:Class } UNION { ?class rdfs:subClassOf [] } } }"
# Individuals of the same types are counted together, so that few rows leave the store.
_TYPES = """
SELECT ?types (COUNT(*) AS ?individuals) {
  SELECT (GROUP_CONCAT(STR(?type)) AS ?types) { ?individual a ?type FILTER isIRI(?type) } GROUP BY ?individual
} GROUP BY ?types"""


@dataclass(frozen=True)
class OntologyClass:
    iri: str
    name: str  # as a query writes it
    module: str  # for an imported class, that of the class above it
    label: str
    definition: str
    parents: tuple[str, ...]  # never in a cycle
    individuals: int  # with those of its subclasses


def ontology_classes(graph: Graph, imported: Iterable[tuple[str, str]]) -> list[OntologyClass]:
    """In the order of their labels. What the `imported` chunks say neither renames nor moves one of ours."""
    theirs = Graph.of(imported)
    modules = dict(_pairs(graph, _OURS) - _pairs(theirs, _OURS))
    edges, their_edges = _pairs(graph, _PARENTS), _pairs(theirs, _PARENTS)
    parents: dict[str, list[str]] = {iri: [] for iri in modules}
    for iri, parent in sorted(edges - their_edges):
        if iri in modules and modules[iri] == modules.get(parent):
            parents[iri].append(parent)
    for iri, above in _imported_parents(their_edges, modules).items():
        parents[iri], modules[iri] = above, modules[above[0]]

    labels, definitions = (_words(graph, theirs, it) for it in ("rdfs:label", "obo:IAO_0000115"))
    counts = _individuals(graph, edges)
    classes = (
        OntologyClass(
            iri,
            _name(iri),
            module,
            labels.get(iri) or iri.replace("#", "/").rpartition("/")[2],
            definitions.get(iri, ""),
            tuple(parents[iri]),
            counts[iri],
        )
        for iri, module in modules.items()
    )
    return sorted(classes, key=lambda it: (it.label.casefold(), it.iri))


def _pairs(graph: Graph, query: str) -> set[tuple[str, str]]:
    return {(str(first), str(second)) for first, second in map(dict.values, graph.select(query))}


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in sorted(pairs):
        groups[key].append(value)
    return groups


def _imported_parents(edges: set[tuple[str, str]], ours: Mapping[str, str]) -> dict[str, list[str]]:
    """Outwards from our classes, each imported one where it is first met, so that no cycle remains."""
    above, below = _grouped(edges), _grouped((parent, iri) for iri, parent in edges)
    placed: dict[str, list[str]] = {}
    level, depth = sorted(ours), 0
    while level:
        met = {
            iri: parent for parent in level for iri in below[parent] if iri not in ours and iri not in placed
        }
        for iri, parent in met.items():
            nearest = [parent] if depth < _DEEPEST else placed[parent]
            placed[iri] = [it for it in above[iri] if it in ours] or nearest
        level, depth = list(met), depth + 1
    return placed


def _words(graph: Graph, theirs: Graph, annotation: str) -> dict[str, str]:
    """Ours, or else the user's in English or no language, or else in any."""
    words = f"?class {annotation} ?text BIND (LANG(?text) AS ?language)"
    imported = {tuple(row.values()) for row in theirs.select(f"SELECT ?class ?text ?language {{ {words} }}")}

    def order(row: Row) -> tuple[bool, bool, str]:
        is_foreign = str(row["language"]).partition("-")[0] not in ("", "en")
        return tuple(row.values()) in imported, is_foreign, str(row["text"])

    rows = graph.select(f"SELECT ?class ?text ?language {{ {_ANY_CLASS} {words} }}")
    return {str(row["class"]): str(row["text"]) for row in sorted(rows, key=order, reverse=True)}


def _individuals(graph: Graph, edges: set[tuple[str, str]]) -> Counter[str]:
    above = _grouped(edges)
    counts: Counter[str] = Counter()
    for row in graph.select(_TYPES):
        types = latest = set(str(row["types"]).split())
        while latest := {parent for iri in latest for parent in above[iri]} - types:
            types = types | latest
        counts.update(dict.fromkeys(types, int(row["individuals"] or 0)))
    return counts


def _name(iri: str) -> str:
    for prefix, namespace in (("cns", CNS), ("bgo", BGO)):
        if (local := iri.removeprefix(namespace)).isascii() and local.isalnum():
            return f"{prefix}:{local}"
    return f"<{iri}>"
