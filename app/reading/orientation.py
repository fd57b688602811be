"""Decide whether a plain table's genes are its rows or its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.reading import headings
from app.reading.request import Request
from app.reading.table import Table
from app.reading.words import sample_key, spread

_FEATURE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}.*|.+_[as]t|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*")
# Fewer names than this may be samples such as T1 or C2, which are aliases of genes too.
_CONVINCING_GENES = 200
_GENOME_SCALE = 1000


class _Side(NamedTuple):
    length: int
    genes: float  # the share of its names that are genes
    announced: bool  # the corner cell says that this side holds the genes

    def outweighs(self, other: "_Side") -> bool:
        if self.genes < 0.4 or self.genes <= 2 * other.genes:
            return False
        if self.announced or self.length >= min(_CONVINCING_GENES, other.length):
            return True
        return not other.announced and other.length < _GENOME_SCALE


def gene_share(names: Sequence[str], request: Request, *, numbered: bool = False) -> float:
    """The share of the names that are genes. Bare numbers count only if `numbered`: most are Entrez ids."""
    names = spread(names)
    is_gene = request.is_gene or _FEATURE_ID.fullmatch
    return sum(bool((numbered or not name.isdigit()) and is_gene(name)) for name in names) / max(
        1, len(names)
    )


def genes_are_rows(
    table: Table, name_columns: Sequence[int], numbers: Sequence[int], request: Request
) -> bool:
    """By the first evidence that decides: the sample table, the names, the corner cell, then the shape."""
    across = [table.header[column] for column in numbers]
    downs = [table.preview(column) for column in name_columns[:10]]
    if request.known_samples:
        known_across = _known_share(across, request)
        known_down = max((_known_share(down, request) for down in downs), default=0)
        if abs(known_across - known_down) >= 0.5:
            return known_across > known_down

    corners = [table.header[column] for column in name_columns]
    says_genes, says_samples = (
        any(map(headings.names_genes, corners)),
        any(map(headings.names_samples, corners)),
    )
    if says_genes and (says_samples or len(across) == 1):
        return True
    rows = _Side(table.height, max((_feature_share(down, request) for down in downs), default=0), says_genes)
    columns = _Side(len(across), _feature_share(across, request), says_samples)
    if rows.outweighs(columns) or columns.outweighs(rows):
        return rows.genes > columns.genes

    longer, shorter = max(table.height, len(across)), min(table.height, len(across))
    if says_genes != says_samples and not (longer >= _GENOME_SCALE and longer > 5 * shorter):
        return says_genes
    in_rows = table.height >= len(across)
    if not in_rows or longer < _GENOME_SCALE:
        side = "rows" if in_rows else "columns"
        request.notes.append(
            f"The names do not show which side holds the genes: the {side} were taken, as the longer."
        )
    return in_rows


def _known_share(names: Sequence[str], request: Request) -> float:
    names = spread(names)
    return sum(sample_key(name) in request.known_samples for name in names) / max(1, len(names))


def _feature_share(names: Sequence[str], request: Request) -> float:
    patterned = sum(bool(_FEATURE_ID.fullmatch(name)) for name in spread(names)) / max(1, len(spread(names)))
    return max(patterned, gene_share(names, request))
