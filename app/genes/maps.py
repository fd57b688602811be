"""Maps from a platform's probes or transcripts to genes."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from app.data.downloads import read_r
from app.genes.catalogue import is_control, load_catalogue

GeneMap = dict[str, str]
"""A name of the gene of each id."""


def published_map(path: Path) -> GeneMap:
    """The map in one of the pinned files."""
    (table,) = read_r(path).values()
    ids, genes = (table[column].convert_dtypes().astype(str).tolist() for column in table.columns)
    return probe_map(zip(ids, genes, strict=True))


def probe_map(pairs: Iterable[tuple[str, str]]) -> GeneMap:
    """A probe for several genes measures the only one that codes a protein, or else is left out."""
    catalogue, claims = load_catalogue(), defaultdict(set)
    for probe, name in pairs:
        if not is_control(probe) and (gene := catalogue.find(name)):
            claims[probe].add(gene)
    chosen = {
        probe: genes if len(genes) == 1 else set(filter(catalogue.codes_own_protein, genes))
        for probe, genes in claims.items()
    }
    return {probe: catalogue.name(*genes) for probe, genes in chosen.items() if len(genes) == 1}
