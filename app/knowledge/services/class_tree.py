"""The classes of the two modules, as trees, with the number of individuals in each."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from app.knowledge.context import Context
from ontology.vocabulary import BGO_ONTOLOGY, CNS_ONTOLOGY

_CLASSES = f"""
SELECT ?class ?module ?label ?definition ?parent WHERE {{
  VALUES ?module {{ <{CNS_ONTOLOGY}> <{BGO_ONTOLOGY}> }}
  ?class rdfs:isDefinedBy ?module ; a owl:Class ; rdfs:label ?label ; obo:IAO_0000115 ?definition .
  OPTIONAL {{ ?class rdfs:subClassOf ?parent . ?parent rdfs:isDefinedBy ?module }}
}} ORDER BY LCASE(?label)"""
# Individuals of the same types are counted together, so that few rows leave the store.
_TYPES = """
SELECT ?types (COUNT(*) AS ?individuals) WHERE {
  SELECT (GROUP_CONCAT(STR(?type)) AS ?types) WHERE { ?individual a ?type } GROUP BY ?individual
} GROUP BY ?types"""


@dataclass(frozen=True)
class OntologyClass:
    """`individuals` includes those of its subclasses."""

    iri: str
    module: str
    label: str
    definition: str
    parents: tuple[str, ...]
    individuals: int


def ontology_classes(context: Context) -> list[OntologyClass]:
    """In the order of their labels."""
    return context.remembered("classes", lambda: _classes(context))


def _classes(context: Context) -> list[OntologyClass]:
    described, parents = {}, defaultdict(list)
    for row in context.graph.select(_CLASSES):
        iri = str(row["class"])
        described[iri] = (str(row["module"]), str(row["label"]), str(row["definition"]))
        if row["parent"]:
            parents[iri].append(str(row["parent"]))
    counts: Counter[str] = Counter()
    for row in context.graph.select(_TYPES):
        types = set(str(row["types"]).split())
        while above := {parent for iri in types for parent in parents[iri]} - types:
            types |= above
        counts.update(dict.fromkeys(types, int(row["individuals"] or 0)))
    return [
        OntologyClass(iri, *words, tuple(dict.fromkeys(parents[iri])), counts[iri])
        for iri, words in described.items()
    ]
