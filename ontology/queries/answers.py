"""The named queries' rows as typed values. Names are read from addresses, which keep them exactly."""

from dataclasses import dataclass
from typing import Any

from pyoxigraph import NamedNode

from analytics.features import Direction, Feature
from analytics.findings import DiscriminantGene, Support
from ontology.queries.library import named_query
from ontology.store.graph import Graph
from ontology.vocabulary import feature_at, gene_iri, names_in, task_iri


@dataclass(frozen=True)
class Importance:
    task: str
    label: str | None  # the class that the gene speaks for; None if the task does not beat chance
    direction: Direction
    samples: int


def supports(graph: Graph, task: str) -> list[Support]:
    """Discovers a task's discriminant features, best first within each class, from its samples' chunks."""
    return [
        Support(label=names_in(row.pop("class"))[1], feature=feature_at(row.pop("feature")), **row)
        for row in _rows(graph, "supports", task=task)
    ]


def discriminant_genes(graph: Graph, task: str) -> list[DiscriminantGene]:
    """What was written back for a task: every class's best gene, then every class's second, and so on."""
    return [_discriminant(row) for row in _rows(graph, "discriminant-genes", task=task)]


def discriminant_for(graph: Graph, gene: Feature | str) -> list[DiscriminantGene]:
    """The classes, of any task, that a gene (an Entrez id, or the gene behind a feature) sets apart."""
    return [_discriminant(row) for row in _rows(graph, "discriminant-genes", gene=gene)]


def samples_with_gene(graph: Graph, gene: Feature | str, task: str | None = None) -> set[str]:
    """Their ids. A task that does not beat chance counts only if it is named."""
    rows = _rows(graph, "samples-with-gene", gene=gene, task=task, reliability=None if task else "reliable")
    return {names_in(row["sample"])[0] for row in rows}


def importance_of(graph: Graph, gene: Feature | str) -> list[Importance]:
    """The largest count first."""
    return [
        Importance(
            names_in(row["task"])[0],
            row["class"] and names_in(row["class"])[1],
            row["direction"],
            row["samples"],
        )
        for row in _rows(graph, "gene-importance", gene=gene)
    ]


def _rows(
    graph: Graph,
    query: str,
    *,
    task: str | None = None,
    gene: Feature | str | None = None,
    **others: str | None,
) -> list[dict[str, Any]]:
    return graph.select(
        named_query(query),
        task=None if task is None else NamedNode(task_iri(task)),
        gene=None if gene is None else NamedNode(gene_iri(gene)),
        **others,
    )


def _discriminant(row: dict[str, Any]) -> DiscriminantGene:
    task, label = names_in(row.pop("class"))
    feature = feature_at(row.pop("feature"), row.pop("symbol"))
    reliable = row.pop("reliability") == "reliable"
    return DiscriminantGene(task, label, feature.name, feature.symbol, feature.gene, reliable=reliable, **row)
