"""The statistics of discriminant genes, and the functions that a class's genes share."""

from collections.abc import Iterator, Sequence

import numpy as np

from analytics.statistics.contrasts import Contrasts
from analytics.statistics.enrichment import enriched_sets
from analytics.types import Indices, Mask, Vector
from app.discovery.evidence import Evidence
from app.genes.catalogue import Catalogue
from app.genes.gene_sets import gene_sets
from ontology.facts import CONTRASTS, DiscriminantGene, Enrichment, Support

# A class has too few discriminant genes to test alone, so those most clearly up in it join them.
CLASS_GENES = 200
SIGNIFICANT = 0.05


def discriminant_genes(
    evidence: Evidence, supports: Sequence[Support], contrasts: Contrasts
) -> Iterator[DiscriminantGene]:
    for support in supports:
        column = evidence.columns[support.feature.name]
        cell = contrasts.classes.index(support.label), column
        figures = {name: float(getattr(contrasts, name)[cell]) for name in CONTRASTS}
        stability = contrasts.stability_up if support.direction == "up" else contrasts.stability_down
        yield DiscriminantGene(
            support.label,
            evidence.features[column],
            support.direction,
            support.support,
            support.support_outside,
            **{name: figure if np.isfinite(figure) else None for name, figure in figures.items()},
            stability=float(stability[cell]),
            reliable=evidence.reliable,
        )


def enrichment(
    evidence: Evidence, supports: Sequence[Support], contrasts: Contrasts, catalogue: Catalogue
) -> Iterator[Enrichment]:
    """Several probes of one gene count once, in a class's list as in the background."""
    entrez = np.array([int(feature.gene or 0) for feature in evidence.features])
    measured = np.unique(entrez[(entrez > 0) & ~np.isnan(contrasts.mean).all(axis=0)])
    if not len(measured):
        return
    collections = [(sets, sets.among(measured)) for sets in gene_sets(catalogue.functions)]
    # What a model that does not beat chance finds important is noise.
    up = [support for support in supports if support.direction == "up"] if evidence.reliable else []
    # Where the classes are known to differ, an FDR would only cost a small class its best markers.
    significant = (contrasts.p_value if evidence.reliable else contrasts.fdr) <= SIGNIFICANT
    for code, label in enumerate(contrasts.classes):
        columns = [evidence.columns[support.feature.name] for support in up if support.label == label]
        genes = np.union1d(entrez[columns], _most_clearly_up(entrez, contrasts.snr[code], significant[code]))
        listed = np.flatnonzero(np.isin(measured, genes))
        found = [(sets, hit) for sets, membership in collections for hit in enriched_sets(membership, listed)]
        for sets, hit in sorted(found, key=lambda pair: pair[1].p_value):
            yield Enrichment(
                label=label,
                term=sets.ids[hit.column],
                name=sets.names[hit.column],
                genes=tuple(str(measured[row]) for row in hit.hits),
                class_genes=hit.listed,
                term_genes=hit.size,
                background_genes=hit.background,
                fold_enrichment=hit.fold_enrichment,
                p_value=hit.p_value,
                fdr=hit.fdr,
            )


def _most_clearly_up(entrez: Indices, snr: Vector, significant: Mask) -> list[int]:
    columns = np.flatnonzero((entrez > 0) & (snr > 0) & significant)
    best_first = entrez[columns[np.argsort(-snr[columns], kind="stable")]]
    return list(dict.fromkeys(best_first.tolist()))[:CLASS_GENES]
