"""The step between reading and using a file: probes get their genes, and transcripts are summed to genes.

A probe keeps its own name, with its gene's after it: `1007_s_at [DDR1]`. So what is stored needs no map,
and the probe still matches itself in a cohort that was added without one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from app.genes.catalogue import load_catalogue
from app.genes.identifiers import has_stated_genes, with_gene, without_gene
from app.genes.maps import GeneMap, GeneMaps, id_keys
from app.genes.species import is_mouse, species_note
from app.readers.assembly import joined
from app.readers.layout.features import is_logged, summed
from app.readers.limits import DEFAULT_LIMITS
from app.readers.request import Expression, Notes
from app.readers.words import quoted, share, spread


@dataclass(frozen=True)
class IdKind:
    name: str
    description: str
    pattern: str  # of an id as `id_keys` spells it
    files: tuple[str, ...]  # the published maps. The first to give an id a gene decides
    last_number: int | None = None  # of a chip whose ids are 1, 2, 3 and so on


_AFFYMETRIX = ("GPL570_GPL16311", "GPL96", "GPL97", "GPL13667", "GPL8300", "GPL91", "GPL80")
_GENE_ST = ("GPL11532", "GPL6244_GPL18401", "GPL16686")
ID_KINDS = (
    IdKind("affymetrix", "Affymetrix probes", r".+_AT", _AFFYMETRIX),
    IdKind("gene-st", "Affymetrix Gene ST probes", r"(?:7[89]|8[01]|16[6-9]|17[01])\d{5}", _GENE_ST),
    IdKind("exon-st", "Affymetrix Exon ST probes", r"(?:2[3-9]|3\d|40|73)\d{5}", ("GPL5175",)),
    IdKind("hta", "Affymetrix HTA probes", r"TC\w+\.HG\.\d", ("GPL17586",)),
    IdKind("illumina", "Illumina probes", r"ILMN_\d+", ("GPL10558", "GPL6947")),
    IdKind("agilent", "Agilent probes", r"A_\d\d_P\d+", ("GPL13497", "GPL6480")),
    IdKind("GPL4133", "Agilent 4x44K feature numbers", r"\d{1,5}", ("GPL4133",), 45_220),
    IdKind("GPL16699", "Agilent 8x60K feature numbers", r"\d{1,5}", ("GPL16699",), 62_976),
    IdKind("transcripts", "Ensembl transcripts", r"ENST\d{11}", ("grch38_tx2gene",)),
)

_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d+|[NX][MR]_\d+|UC\d{3}[A-Z]{3}\.\d+|TCONS_\d+|M?STRG\.\d+\.\d+")
_ROW_NUMBER = re.compile(r"\d{1,6}")
# A file may lack a chip's last features, which are often controls.
_SHARE_OF_LAST_NUMBERS = 0.005
# A third of a Gene 2.0 ST chip's probes have a gene. Another chip's map knows next to none.
_SHARE_OF_OWN_PROBES = 0.1
_JUDGED = 500  # features, of any number

_OWN_MAP = "give a map to their genes with `cnskb platform add`"
_MOUSE = "These are mouse genes, and the task's reference is not. It cannot judge another species."


def with_genes(expression: Expression, maps: GeneMaps) -> Expression:
    """The samples under names that the catalogue knows, as far as the maps allow, and notes that say so."""
    parts = [_with_genes(part, maps) for part in expression.by_platform()]
    if not expression.parts:
        return parts[0]
    notes = Notes(zip(expression.notes, expression.named_notes, strict=True))
    notes.update((note, note) for part in parts for note in part.notes)
    return joined(parts, DEFAULT_LIMITS).with_notes(notes)


def probes_with_genes(features: Sequence[str], maps: GeneMaps) -> tuple[str, ...]:
    """A stored platform's names as `with_genes` would make them now. Transcripts stay as they are."""
    genes = _map_of(features, maps)
    return _named(features, genes) if genes and not are_transcripts(_some_ids(features)) else tuple(features)


def obstacle(features: Sequence[str], reference: Sequence[str]) -> str | None:
    """Why samples with these features get no call from this reference, if the kind of name is the cause."""
    if is_mouse(features):
        return None if is_mouse(reference) else _MOUSE
    if (kind := _unmapped_kind(features)) is None:
        return None
    shared = set(id_keys(features)).intersection(id_keys(list(map(without_gene, reference))))
    return _remedy(features, kind) if 2 * len(shared) < min(len(features), len(reference)) else None


def asks_for_a_map(note: str) -> bool:
    return _OWN_MAP in note


def are_transcripts(ids: Sequence[str]) -> bool:
    return share(ids, _TRANSCRIPT.fullmatch) > 0.5


def _with_genes(expression: Expression, maps: GeneMaps) -> Expression:
    features, notes = expression.features, Notes()
    declared = expression.attributes.get(expression.samples[0], {}).get("platform")  # as GEO's files do
    if (genes := _map_of(features, maps, declared)) is None:
        kind = _unmapped_kind(features, declared)
        if kind and kind.name in maps.fetched.names():
            notes.add(
                f"The fetched map of {kind.description} lacks these ids. If they are human, {_OWN_MAP}."
            )
        elif note := _remedy(features, kind) if kind else species_note(features):
            notes.add(note)
    elif are_transcripts(_some_ids(features)):
        expression = _summed_to_genes(expression, genes, notes)
    else:
        expression = replace(expression, features=_named(features, genes))
    return expression.with_notes(notes)


def _map_of(features: Sequence[str], maps: GeneMaps, declared: str | None = None) -> GeneMap | None:
    """The first map that fits, if it knows no fewer of the features than the catalogue does."""
    ids = _some_ids(features)
    for genes in _candidates(features, maps, declared):
        known = sum(id_ in genes for id_ in ids)
        if known >= _SHARE_OF_OWN_PROBES * len(ids) and (
            genes is maps.given or are_transcripts(ids) or known >= _known_share(features) * len(ids)
        ):
            return genes
    return None


def _candidates(features: Sequence[str], maps: GeneMaps, declared: str | None) -> Iterator[GeneMap]:
    if maps.given:
        yield maps.given
    for name in sorted(maps.own.names(), key=lambda name: name != declared):
        genes = maps.own.get(name) or {}
        if (
            name == declared
            or _last_number(features) is None
            or _ends_at(features, _last_number(list(genes)))
        ):
            yield genes
    if (kind := _kind_of(features, declared)) and (fetched := maps.fetched.get(kind.name)):
        yield fetched


def _kind_of(features: Sequence[str], declared: str | None = None) -> IdKind | None:
    ids = _some_ids(features)
    kinds = (kind for kind in ID_KINDS if share(ids, re.compile(kind.pattern).fullmatch) > 0.5)
    return next(
        (
            kind
            for kind in kinds
            if not kind.last_number or kind.name == declared or _ends_at(features, kind.last_number)
        ),
        None,
    )


def _unmapped_kind(features: Sequence[str], declared: str | None = None) -> IdKind | None:
    kind = _kind_of(features, declared)
    return kind if kind and not has_stated_genes(features) and _known_share(features) < 0.5 else None


def _remedy(features: Sequence[str], kind: IdKind) -> str:
    return (
        f"The features are {kind.description}, such as {quoted(features[len(features) // 2])}, whose genes "
        f"are not known. Run `cnskb fetch platforms` once and try again, or {_OWN_MAP}."
    )


def _some_ids(features: Sequence[str]) -> list[str]:
    return id_keys(spread(features, _JUDGED))


def _known_share(features: Sequence[str]) -> float:
    genes = load_catalogue().resolve(spread(features, _JUDGED))
    return 1 - genes.count(None) / len(genes)


def _last_number(features: Sequence[str]) -> int | None:
    """The highest id, where the ids are small numbers."""
    if share(_some_ids(features), _ROW_NUMBER.fullmatch) <= 0.5:
        return None
    return max(map(int, filter(_ROW_NUMBER.fullmatch, id_keys(features))))


def _ends_at(features: Sequence[str], last: int | None) -> bool:
    """Any table's row numbers look like a numbered chip's ids. Only the chip's end where it does."""
    highest = _last_number(features)
    return bool(highest and last and abs(highest - last) <= _SHARE_OF_LAST_NUMBERS * last)


def _named(features: Sequence[str], genes: GeneMap) -> tuple[str, ...]:
    return tuple(
        with_gene(name, gene) if (gene := genes.get(id_)) and not _is_known_as(name, gene) else name
        for name, id_ in zip(features, id_keys(features), strict=True)
    )


def _is_known_as(name: str, gene: str) -> bool:
    catalogue = load_catalogue()
    return catalogue.is_gene(name) and catalogue.find(name) == catalogue.find(gene)


def _summed_to_genes(expression: Expression, genes: GeneMap, notes: Notes) -> Expression:
    of_each = list(map(genes.get, id_keys(expression.features)))
    kept = [column for column, gene in enumerate(of_each) if gene]
    values = expression.values[:, kept]
    for sample in values:
        if is_logged(sample):  # the lowest logarithm is that of whatever was added to zeros
            sample[:] = np.exp2(sample) - np.exp2(np.fmin.reduce(sample))
            notes.add("Transcripts' values were read as logarithms to base 2, and unlogged to be summed.")
    names, sums = summed(pa.array(list(filter(None, of_each))), values)
    notes.add("Transcripts were summed to genes.")
    if left_out := len(of_each) - len(kept):
        notes.add(f"Transcripts that the map lacks were left out: {left_out:,} of {len(of_each):,}.")
    return replace(expression, features=tuple(names.to_pylist()), values=sums)
