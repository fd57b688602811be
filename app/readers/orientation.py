"""Decide whether a plain table's genes are its rows or its columns."""

from collections.abc import Sequence
from typing import NamedTuple

from app.readers import headings
from app.readers.request import Request
from app.readers.table import Table
from app.readers.words import share

# Fewer names than this may be samples such as T1 or C2, which are aliases of genes too.
_CONVINCING_GENES = 200
_GENOME_SCALE = 1000


class _Side(NamedTuple):
    length: int
    genes: float  # the share of its names that are genes
    announced: bool  # the corner cell says that this side holds the genes

    def outweighs(self, other: _Side) -> bool:
        if self.genes - other.genes < 0.35:
            return False
        if self.announced or self.length >= min(_CONVINCING_GENES, other.length):
            return True
        return not other.announced and other.length < _GENOME_SCALE


def genes_are_rows(
    table: Table, name_columns: Sequence[int], numbers: Sequence[int], request: Request
) -> bool:
    """By the first evidence that decides: the sample table, the names, the corner cell, then the shape."""
    across = [table.header[column] for column in numbers]
    downs = [table.preview(column) for column in name_columns[:10]]
    if request.known_samples:
        known_across = share(across, request.knows)
        known_down = max((share(down, request.knows) for down in downs), default=0)
        if abs(known_across - known_down) >= 0.5:
            return known_across > known_down

    corners = [table.header[column] for column in name_columns]
    says_genes, says_samples = (
        any(map(headings.names_genes, corners)),
        any(map(headings.names_samples, corners)),
    )
    if says_genes and (says_samples or len(across) == 1):
        return True
    rows = _Side(
        table.height, max((share(down, request.is_feature) for down in downs), default=0), says_genes
    )
    columns = _Side(len(across), share(across, request.is_feature), says_samples)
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
