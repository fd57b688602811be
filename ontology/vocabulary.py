"""Namespaces, and the address of everything that the graph describes."""

from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from analytics.features import Feature

if TYPE_CHECKING:  # query workers load this module, and do without NumPy
    from ontology.facts import Model

BASE = "https://w3id.org/cnskb/"
CNS_ONTOLOGY = f"{BASE}cns"
BGO_ONTOLOGY = f"{BASE}bgo"
CNS = f"{CNS_ONTOLOGY}#"
BGO = f"{BGO_ONTOLOGY}#"
RESOURCES = f"{BASE}id/"
OBO = "http://purl.obolibrary.org/obo/"
IDENTIFIERS = "http://identifiers.org/"

PREFIXES = {
    "cns": CNS,
    "bgo": BGO,
    "task": f"{RESOURCES}task/",
    "gene": f"{RESOURCES}gene/",
    "sample": f"{RESOURCES}sample/",
    "obo": OBO,
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "dcterms": "http://purl.org/dc/terms/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

_UNMAPPED = "unmapped"


@lru_cache(maxsize=1 << 16)
def segment(text: str) -> str:
    """Any text as one path segment. A bare "." or ".." would be resolved away by parsers."""
    escaped = quote(text, safe="", errors="surrogatepass")
    return escaped.replace(".", "%2E") if text in {".", ".."} else escaped


def resource_iri(kind: str, *names: str) -> str:
    return RESOURCES + "/".join((kind, *map(segment, names)))


def names_in(iri: str) -> list[str]:
    """The names that `resource_iri` was given."""
    return [unquote(name, errors="surrogatepass") for name in iri.removeprefix(RESOURCES).split("/")[1:]]


def obo_iri(curie: str) -> str:
    return OBO + curie.replace(":", "_")


def sample_iri(id: str) -> str:
    return resource_iri("sample", id)


def import_iri(name: str) -> str:
    """Not among the resources: what lies under it is the user's."""
    return f"{BASE}imported/{segment(name)}"


def cohort_iri(id: str) -> str:
    return resource_iri("cohort", id)


def task_iri(id: str) -> str:
    return resource_iri("task", id)


def class_iri(task: str, label: str) -> str:
    return resource_iri("class", task, label)


def run_iri(model: Model) -> str:
    return resource_iri("run", model.task, model.version)


def feature_iri(feature: Feature) -> str:
    """One name can mean different genes on different platforms, so the gene is part of the address."""
    return resource_iri("feature", feature.gene or _UNMAPPED, feature.name)


def feature_at(iri: str, symbol: str | None = None) -> Feature:
    gene, name = names_in(iri)
    return Feature(name, None if gene == _UNMAPPED else gene, symbol)


def gene_iri(gene: Feature | str) -> str:
    """The gene with an Entrez id or behind a feature, which is a placeholder if the feature is unmapped."""
    if isinstance(gene, str):
        return resource_iri("gene", gene)
    return gene_iri(gene.gene) if gene.gene else resource_iri("gene", _UNMAPPED, gene.name)


def bgo_gene_iri(entrez: str) -> str:
    return resource_iri("bgo-gene", entrez)


def term_iri(id: str) -> str:
    return obo_iri(id) if id.startswith("GO:") else resource_iri("pathway", id)
