"""The statistics of discriminant genes, and the functions that a class's genes share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analytics.findings import CONTRASTS, DiscriminantGene, Enrichment, Support
from analytics.statistics.contrasts import Contrast, Contrasts
from analytics.statistics.enrichment import enriched_sets
from analytics.statistics.scale import Batch
from analytics.types import Mask
from app.discovery.evidence import Evidence
from app.genes.catalogue import Catalogue
from app.genes.gene_sets import gene_sets

# A class has too few discriminant genes to test alone, so those most clearly up in it join them.
CLASS_GENES = 200
SIGNIFICANT = 0.05


def class_genes(
    evidence: Evidence, supports: Sequence[Support], catalogue: Catalogue
) -> tuple[list[DiscriminantGene], list[Enrichment]]:
    """Class by class, so that one class's statistics of all genes are held at a time."""
    contrasts = contrasts_of(evidence)
    functions = _Functions(evidence, contrasts.measured, catalogue)
    genes, enrichment = list[DiscriminantGene](), list[Enrichment]()
    for label in np.unique(evidence.y).tolist():
        contrast = contrasts.against_rest(label)
        own = list(_discriminant(evidence, [it for it in supports if it.label == label], contrasts, contrast))
        genes += own
        enrichment += functions.enriched(label, own, contrast)
    return genes, enrichment


def contrasts_of(evidence: Evidence) -> Contrasts:
    return Contrasts(evidence.X, evidence.y, [_independent(evidence, it) for it in evidence.batches])


def _independent(evidence: Evidence, batch: Batch) -> Batch:
    """With one sample of each patient in each class, as the t-test assumes."""
    labels = evidence.y[batch.rows]
    kept = (evidence.one_per_patient(batch.rows[labels == label].tolist()) for label in np.unique(labels))
    return replace(batch, rows=np.sort(np.concatenate(list(kept))))


def _discriminant(
    evidence: Evidence, supports: Sequence[Support], contrasts: Contrasts, contrast: Contrast
) -> Iterator[DiscriminantGene]:
    """Of one class. The model works on ranks; a gene whose values go the other way is left out."""
    if not supports:
        return
    columns = np.array([evidence.columns[support.feature.name] for support in supports])
    signs = np.array([1 if support.direction == "up" else -1 for support in supports])
    replication = contrasts.replication(supports[0].label, columns)
    figures = {name: getattr(contrast, name)[columns] for name in CONTRASTS if name != "rank_difference"}
    figures |= {
        "rank_difference": replication.rank_difference,
        "stability": contrast.stability(columns, signs),
    }
    compared = np.isfinite(figures["mean"])
    difference = np.where(compared, figures["mean"] - figures["mean_outside"], replication.rank_difference)
    contrary = (signs * difference <= 0) | (signs * (figures["fold_change"] - 1) <= 0)
    for at in np.flatnonzero(~contrary).tolist():
        support, feature = supports[at], evidence.features[int(columns[at])]
        yield DiscriminantGene(
            evidence.task,
            support.label,
            feature.name,
            feature.symbol,
            feature.gene,
            support.direction,
            support.support,
            support.support_outside,
            **{name: float(its[at]) if np.isfinite(its[at]) else None for name, its in figures.items()},
            reliable=evidence.reliable,
            compared_within=(
                "cohort" if contrast.within_batch[columns[at]] else "platform" if compared[at] else None
            ),
            studies=int(replication.studies[at]),
            studies_agreeing=int((replication.up if signs[at] > 0 else replication.down)[at]),
        )


class _Functions:
    """GO terms and pathways. Several probes of a gene count once, in a class's list as in the background."""

    def __init__(self, evidence: Evidence, measured: Mask, catalogue: Catalogue) -> None:
        self._reliable, self._catalogue = evidence.reliable, catalogue
        self._entrez = np.array([int(feature.gene or 0) for feature in evidence.features])
        self._background = np.unique(self._entrez[(self._entrez > 0) & measured])
        collections = gene_sets(catalogue.functions) if len(self._background) else ()
        self._collections = [(sets, sets.among(self._background)) for sets in collections]

    def enriched(
        self, label: str, genes: Sequence[DiscriminantGene], contrast: Contrast
    ) -> Iterator[Enrichment]:
        # What a model that does not beat chance finds important is noise.
        up = [int(gene.entrez or 0) for gene in genes if gene.direction == "up" and self._reliable]
        listed = np.flatnonzero(np.isin(self._background, up + self._most_clearly_up(contrast)))
        found = [(sets, hit) for sets, members in self._collections for hit in enriched_sets(members, listed)]
        for sets, hit in sorted(found, key=lambda pair: pair[1].p_value):
            hits = tuple(str(self._background[row]) for row in hit.hits)
            yield Enrichment(
                label=label,
                term=sets.ids[hit.column],
                name=sets.names[hit.column],
                genes=hits,
                symbols=tuple(map(self._catalogue.symbol, hits)),
                class_genes=hit.listed,
                term_genes=hit.size,
                background_genes=hit.background,
                fold_enrichment=hit.fold_enrichment,
                p_value=hit.p_value,
                fdr=hit.fdr,
            )

    def _most_clearly_up(self, contrast: Contrast) -> list[int]:
        # Where the classes are known to differ, an FDR would only cost a small class its best markers.
        significant = (contrast.p_value if self._reliable else contrast.fdr) <= SIGNIFICANT
        columns = np.flatnonzero((self._entrez > 0) & (contrast.t_statistic > 0) & significant)
        best_first = self._entrez[columns[np.argsort(-contrast.t_statistic[columns], kind="stable")]]
        return list(dict.fromkeys(best_first.tolist()))[:CLASS_GENES]
