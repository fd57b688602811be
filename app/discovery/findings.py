"""Everything that is worked out about a task's classes when the task is fitted."""

from collections.abc import Iterator, Sequence

from analytics.discovery.contrasts import contrast_classes
from analytics.network.hubs import class_networks
from app.discovery.genes import discriminant_genes, enrichment
from app.discovery.reference import Reference
from app.discovery.survival import survival_tests
from app.discovery.treatments import treatments
from app.genes.catalogue import Catalogue
from ontology.facts import Edge, Findings, Hub, Network, Support


def discover(reference: Reference, supports: Sequence[Support], catalogue: Catalogue) -> Findings:
    """The discriminant genes keep the order of `supports`."""
    contrasts = contrast_classes(reference.X, reference.y)
    genes = tuple(discriminant_genes(reference, supports, contrasts))
    return Findings(
        discriminant_genes=genes,
        enrichment=tuple(enrichment(reference, supports, contrasts, catalogue)),
        survival=tuple(survival_tests(reference, [gene.feature for gene in genes])),
        treatments=tuple(treatments(reference)),
        networks=tuple(_networks(reference)),
    )


def _networks(reference: Reference) -> Iterator[Network]:
    features = reference.features
    for network in class_networks(reference.X, reference.y):
        hubs = tuple(Hub(features[hub.column], hub.score) for hub in network.hubs)
        edges = tuple(
            Edge(features[e.source], features[e.target], e.correlation, e.fdr) for e in network.edges
        )
        if hubs:
            yield Network(network.label, hubs, edges)
