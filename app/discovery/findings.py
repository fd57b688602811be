"""Everything that is worked out about a task's classes when the task is fitted."""

from collections.abc import Iterator, Sequence

import numpy as np

from analytics.findings import Findings, Network, Support
from analytics.statistics.network.correlation import class_rows
from analytics.statistics.network.hubs import MIN_SAMPLES, class_networks
from app.discovery.evidence import Evidence
from app.discovery.genes import class_genes
from app.discovery.survival import survival_tests
from app.discovery.treatments import treatments
from app.genes.catalogue import Catalogue


def discover(
    evidence: Evidence, supports: Sequence[Support], catalogue: Catalogue, *, outcomes: bool = True
) -> Findings:
    """Within a class, the discriminant genes keep the order of `supports`."""
    genes, enrichment = class_genes(evidence, supports, catalogue)
    return Findings(
        discriminant_genes=tuple(genes),
        enrichment=tuple(enrichment),
        survival=tuple(survival_tests(evidence, genes)) if outcomes else (),
        treatments=tuple(treatments(evidence)) if outcomes else (),
        networks=tuple(network for network in _networks(evidence) if network.hubs),
    )


def _networks(evidence: Evidence) -> Iterator[Network]:
    """Each in its class's largest batch: across batches, genes would correlate by their platform."""
    for label in np.unique(evidence.y):
        rows = max((it.rows[class_rows(evidence.y[it.rows] == label)] for it in evidence.batches), key=len)
        if len(rows) >= MIN_SAMPLES:
            yield from class_networks(evidence.X[rows], evidence.y[rows], features=evidence.features)
