"""Everything that is worked out about a task's classes when the task is fitted."""

from collections.abc import Iterator, Sequence

from analytics.statistics.contrasts import contrast_classes
from analytics.statistics.network.hubs import class_networks
from app.discovery.evidence import Evidence
from app.discovery.genes import discriminant_genes, enrichment
from app.discovery.survival import survival_tests
from app.discovery.treatments import treatments
from app.genes.catalogue import Catalogue
from ontology.facts import Edge, Findings, Hub, Network, Support


def discover(evidence: Evidence, supports: Sequence[Support], catalogue: Catalogue) -> Findings:
    """The discriminant genes keep the order of `supports`."""
    contrasts = contrast_classes(evidence.X, evidence.y)
    genes = tuple(discriminant_genes(evidence, supports, contrasts))
    return Findings(
        discriminant_genes=genes,
        enrichment=tuple(enrichment(evidence, supports, contrasts, catalogue)),
        survival=tuple(survival_tests(evidence, [gene.feature for gene in genes])),
        treatments=tuple(treatments(evidence)),
        networks=tuple(_networks(evidence)),
    )


def _networks(evidence: Evidence) -> Iterator[Network]:
    features = evidence.features
    for network in class_networks(evidence.X, evidence.y):
        hubs = tuple(Hub(features[hub.column], hub.score) for hub in network.hubs)
        edges = tuple(
            Edge(features[e.source], features[e.target], e.correlation, e.fdr) for e in network.edges
        )
        if hubs:
            yield Network(network.label, hubs, edges)
