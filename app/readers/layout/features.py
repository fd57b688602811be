"""What a table's rows are called: after their genes, to which transcripts are summed, or by their own ids."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.readers import headings
from app.readers.arrays import to_numpy
from app.readers.layout.columns import gene_column, some_names
from app.readers.request import Request, Values
from app.readers.words import share

_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d{6,}[^,;]*|TCONS_\d+|M?STRG\.\d+\.\d+")
# An array's annotation gives these too, and its probes must not be summed.
_ACCESSION = re.compile(r"[NX][MR]_\d+[.\d]*|uc\d{3}[a-z]{3}\.\d+")
# GENCODE's FASTA headers, which Salmon and kallisto keep: ENST...|ENSG...|...
_GENCODE = re.compile(r"ENS[A-Z]*T[^|]*\|(ENS[A-Z]*G[^|]*)\|.*")
_HIGHEST_LOGARITHM = 30


def named_values(
    header: Sequence[str], columns: Mapping[int, pa.Array], values: Values, request: Request
) -> tuple[pa.Array, Values]:
    """The features' names from among these text columns, and their values as samples x features."""
    judged = {column: some_names(cells) for column, cells in columns.items()}
    sequenced = any(map(headings.is_of_sequencing, header[:50]))
    transcripts = [
        column
        for column, names in judged.items()
        if share(names, _TRANSCRIPT.fullmatch) > 0.5
        or (
            sequenced
            and (share(names, _ACCESSION.fullmatch) > 0.5 or headings.names_transcripts(header[column]))
        )
    ]
    if not transcripts or not values.size:
        return columns[gene_column(header, columns, request)], values
    ids = columns[gene_column(header, {column: columns[column] for column in transcripts}, request)]
    others = {
        column: columns[column]
        for column, names in judged.items()
        if names
        and column not in transcripts
        and (headings.names_genes(header[column]) or share(names, request.is_feature) > 0.3)
    }
    if others:
        chosen = gene_column(header, others, request)
        genes = others[chosen]
        is_one_each = len(pc.unique(genes)) == len(genes)
        if (
            is_one_each
            or 2 * len(pc.unique(ids)) < len(ids)
            or (chosen < transcripts[0] and not sequenced and is_logged(values))
        ):
            return genes, values  # the rows are genes or probes, and the transcripts only annotate them
    elif share(some_names(ids), _GENCODE.fullmatch) > 0.5:
        genes = pc.replace_substring_regex(ids, f"^{_GENCODE.pattern}", r"\1")
    else:
        return ids, values
    if is_logged(values) and not any(map(headings.is_unit, header[:50])):
        return ids, values  # a sum of logarithms means nothing
    request.notes.add("Transcripts were summed to the genes that the file gives for them.")
    return summed(genes, values)


def is_logged(values: Values) -> bool:
    return bool(
        np.fmin.reduce(values, axis=None) < 0 or np.fmax.reduce(values, axis=None) < _HIGHEST_LOGARITHM
    )


def summed(genes: pa.Array, values: Values) -> tuple[pa.Array, Values]:
    """A gene is a gap only where all of its transcripts are."""
    encoded = genes.dictionary_encode()
    codes = to_numpy(encoded.indices)
    sums = np.empty((len(values), len(encoded.dictionary)), values.dtype)
    for total, sample in zip(sums, values, strict=True):
        measured = ~np.isnan(sample)
        total[:] = np.bincount(codes, np.where(measured, sample, 0))
        total[np.bincount(codes, measured) == 0] = np.nan
    return encoded.dictionary, sums
