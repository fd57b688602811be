"""Reads maps to genes: the published ones that `cnskb fetch platforms` gets, and a user's own."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from app.data.downloads import Report, obtain_all, pinned, read_r
from app.errors import BadInput
from app.genes.catalogue import is_control, load_catalogue
from app.genes.maps import GeneMap, GeneMaps, id_keys
from app.genes.platforms import ID_KINDS, are_transcripts
from app.readers.files import Source, named, uploads
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.sample_table import read_rows
from app.readers.words import is_missing, spread, tidy

type _Pairs = Iterable[tuple[str, str]]  # an id, and a name of a gene that it measures


def fetch_maps(
    maps: GeneMaps,
    kept: Path | None,
    folder: Path | None = None,
    mirror: str | None = None,
    report: Report = lambda fraction, step: None,
) -> None:
    """Chips that share a kind of id share a map: one id means one probe on all of them."""
    files = obtain_all(pinned("platforms"), kept, folder, mirror, lambda done, step: report(done / 2, step))
    for done, kind in enumerate(ID_KINDS):
        report((1 + done / len(ID_KINDS)) / 2, f"Reading the map of {kind.description}")
        genes: GeneMap = {}
        for name in kind.files:
            genes = published_map(files[f"{name}.rda"]) | genes
        maps.fetched.put(kind.name, genes)


def published_map(path: Path) -> GeneMap:
    """The map in one of the pinned files. A probe whose gene the catalogue knows keeps that gene."""
    (table,) = read_r(path).values()
    ids, genes = (table.dropna()[column].convert_dtypes().astype(str).tolist() for column in table.columns)
    catalogue = load_catalogue()
    found = _gene_map((id_, gene) for cell, gene in zip(ids, genes, strict=True) for id_ in cell.split("|"))
    return {
        id_: catalogue.name(known) if (known := catalogue.identifiers.named(id_)) else gene
        for id_, gene in found.items()
    }


def read_map(source: Source, limits: Limits = DEFAULT_LIMITS) -> GeneMap:
    """A table with a column of ids and a column of their genes, such as GEO's annotation of a platform."""
    (upload,) = uploads(source)
    with named(upload.file_name):
        lines = read_rows(upload.content, (), limits, of_samples=False)
        rows = [row for row in lines if not row[0].startswith(("#", "!", "^"))]
        columns = list(zip_longest(*rows, fillvalue=""))
        known = [_known_genes(spread(column[1:] or column, 500)) for column in columns]
        if len(columns) < 2 or not any(known):
            raise BadInput(
                "it is no map to genes; give a table with probes or transcripts in its first column, and "
                "human genes' symbols, Entrez ids or Ensembl ids in another"
            )
        # The ids may be accessions, and so name genes too.
        of_genes = known.index(max(known[1:]), 1) if 2 * max(known[1:]) >= known[0] else 0
        pairs = zip(columns[0 if of_genes else 1], columns[of_genes], strict=True)
        if not (genes := _gene_map((tidy(id_), gene) for id_, cell in pairs for gene in _names(cell))):
            raise BadInput("it gives no id a gene of its own; put the ids in its first column")
        return genes


def _known_genes(cells: Iterable[str]) -> int:
    """Different ones, so that a column that repeats one word or number does not count."""
    return len(
        set(filter(None, load_catalogue().resolve([name for cell in cells for name in _names(cell)[:1]])))
    )


def _names(cell: str) -> list[str]:
    """GEO puts `///` between a probe's genes. Affymetrix writes each as `accession // symbol // ...`."""
    names = (tidy(gene.split("//")[:2][-1]) for gene in cell.split("///"))
    return [name for name in names if not is_missing(name)]


def _gene_map(pairs: _Pairs) -> GeneMap:
    """A probe for several genes measures the only one that codes a protein, or else is left out."""
    kept = [(id_, name) for id_, name in pairs if id_ and not is_control(id_)]
    ids, names = id_keys([id_ for id_, _ in kept]), [name for _, name in kept]
    if are_transcripts(ids):  # a gene that the catalogue lacks still has its sum
        return dict(zip(ids, names, strict=True))
    catalogue, claims = load_catalogue(), defaultdict(set)
    for probe, gene in zip(ids, map(catalogue.find, names), strict=True):
        if gene:
            claims[probe].add(gene)
    chosen = {
        probe: genes if len(genes) == 1 else set(filter(catalogue.codes_own_protein, genes))
        for probe, genes in claims.items()
    }
    return {probe: catalogue.name(*genes) for probe, genes in chosen.items() if len(genes) == 1}
