"""Plain tables, either way round. This is also how counting tools and cBioPortal write theirs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers import headings
from app.readers.arrays import strings
from app.readers.assembly import assemble, rows_of
from app.readers.formats.star import is_star, read_star
from app.readers.layout.columns import (
    bare_measure,
    check_one_sample,
    sample_columns,
    unlike_profiles,
    value_columns,
)
from app.readers.layout.features import named_values
from app.readers.layout.long import LongTable, refuse_stacked
from app.readers.request import Expression, NotExpression, Request
from app.readers.sources.sheet import Row, Table
from app.readers.words import key, quoted, repeated, share, tidy

_TOOLS = {
    "featureCounts": {"geneid", "chr", "start", "end", "strand", "length"},
    "RSEM": {"geneid", "expectedcount", "tpm"},
    "Salmon": {"name", "effectivelength", "tpm", "numreads"},
    "kallisto": {"targetid", "estcounts", "tpm"},
    "GDC": {"geneid", "unstranded", "tpmunstranded"},
    "cBioPortal": {"hugosymbol", "entrezgeneid"},
}
_EDGE = 30  # identifiers are looked for this far from either side of a table
# Fewer names than this may be samples such as T1 or C2, which are aliases of genes too.
_CONVINCING_GENES = 200
_GENOME_SCALE = 1000


def read_matrix(table: Table, request: Request, described: Sequence[Row] = ()) -> Expression:
    """`described` are rows between the header and the values, such as each sample's class."""
    if is_star(table):
        return read_star(table, request)
    columns = range(len(table.header))
    naming = [column for column in columns if _names_rows(table, column, request)]
    numbers = sorted(set(columns) - set(naming))
    if not numbers:
        raise NotExpression("it has no column of expression values, only identifiers and text")
    if not any(table.header):
        return _read_headerless(table, naming, numbers, request)
    if genes_are_rows(table, naming, numbers, request):
        return _read_genes_in_rows(table, naming, numbers, request, described)
    return _read_samples_in_rows(table, naming, numbers, request)


def _names_rows(table: Table, column: int, request: Request) -> bool:
    """Whether the column holds text, or numbers that are identifiers."""
    heading = table.header[column]
    if not column and not heading and any(table.header):
        return True
    if not table.holds_numbers(column):
        if column and request.knows(heading) and not headings.names_rows(heading):
            return False  # a sample, whose words will be refused by name
        # With one row to go by, a word under a gene is a mistyped value.
        return (
            len(table.preview(column)) > 1 or headings.names_rows(heading) or not request.is_feature(heading)
        )
    if not column:
        unheaded = heading in ("", "X", "V1", "#")
        return headings.names_rows(heading) or _is_numbered(table, 0, str if unheaded else request.knows)
    if _EDGE <= column < len(table.header) - _EDGE or not headings.names_rows(heading):
        return False
    if headings.names_genes(heading):
        return True
    # `Case` and `Control` are samples; `patient` beside many genes, or `sample` beside `value`, is not.
    is_long = any(map(headings.is_bare_measure, table.header[:_EDGE]))
    is_plain_word = not key(heading).endswith(("id", "no", "number", "index"))
    return (is_long or not is_plain_word or len(table.header) > 2 * _EDGE) and _is_numbered(
        table, column, str
    )


def _is_numbered(table: Table, column: int, test: Callable[[str], object]) -> bool:
    cells = [cell.removesuffix(".0") for cell in table.preview(column) if cell]
    return bool(cells) and all(cell.isdecimal() and test(cell) for cell in cells)


def _read_headerless(table: Table, naming: list[int], numbers: list[int], request: Request) -> Expression:
    numbers = [column for column in numbers if any(table.preview(column))] or numbers
    if len(numbers) > 1:
        raise BadInput(
            f"it has {len(numbers)} columns of numbers and no header to say what they are; "
            "add a first row with 'gene' and the samples' names"
        )
    return _read_genes_in_rows(table, naming, numbers, request, ())


def _read_genes_in_rows(
    table: Table, naming: list[int], numbers: list[int], request: Request, described: Sequence[Row]
) -> Expression:
    header = table.header
    if headings.is_of_variants(header):
        raise NotExpression("it lists variants, not expression data; give each gene's expression")
    columns = value_columns(header, numbers, request)
    naming = [column for column in naming if not headings.is_position(header[column])][:_EDGE]
    if not naming:
        raise NotExpression("no column names the genes; add one, or if the first column does, head it 'gene'")
    if not columns:
        raise NotExpression("it has no column of expression values, only identifiers and annotations")
    measure = bare_measure(columns, request)
    samples = sample_columns(columns, request) if measure is None else {measure: ""}
    # Beside a measure such as `TPM`, other numbers may name or describe the samples of a long table.
    extra = [] if measure is None else [c for c in columns if not headings.measure(header[c])][:_EDGE]
    texts, values = table.read(naming + extra, list(samples), request, transpose=True)
    cells = dict(zip(naming + extra, texts, strict=True))
    if measure is not None and len(columns) > 1:
        request.notes.add(f"The values were read from the column {quoted(header[measure])}.")
    if len(samples) <= _EDGE and not any(map(request.knows, samples.values())):
        long = LongTable(header, cells, request)
        if (stacking := long.sample_column(one_measure=len(samples) == 1)) is not None:
            return long.read(stacking, dict(zip(samples, values, strict=True)))
    if measure is not None:
        check_one_sample(header, columns, measure)
    if unlike := unlike_profiles(list(samples.values()), values, request):
        kept = sorted(set(range(len(samples))).difference(unlike))
        items = list(samples.items())
        samples, values = dict(items[row] for row in kept), rows_of(values, kept)
    unread = (header[c] for c in range(len(header)) if c not in samples and c != naming[0])
    others = [name for name in unread if name and not headings.names_rows(name)]
    request.notes.add_names("Columns that were not read as samples", others)
    genes, values = named_values(header, {column: cells[column] for column in naming}, values, request)
    names = list(samples.values()) if any(samples.values()) or len(samples) > 1 else [request.stem]
    attributes = {row[0]: [row[column] for column in samples] for row in described if row[0]}
    expression = assemble(_kind(table, genes), names, genes, values, request, attributes)
    # Probes that each have their own id may well measure every gene twice.
    if len(genes) > 1.9 * len(expression.features) and not any(
        headings.names_genes(header[c]) and len(pc.unique(cells[c])) == len(genes) for c in naming
    ):
        refuse_stacked(genes)
    return expression


def _kind(table: Table, genes: pa.Array) -> str:
    if genes[-1].as_py() == "__alignment_not_unique":
        return "HTSeq"
    keys = set(map(key, table.header[:_EDGE]))
    return next((tool for tool, columns in _TOOLS.items() if columns <= keys), table.kind)


def _read_samples_in_rows(
    table: Table, naming: list[int], numbers: list[int], request: Request
) -> Expression:
    header = table.header
    clinical = [column for column in numbers if request.is_attribute(header[column])]
    numbers = sorted(set(numbers) - set(clinical))
    if not numbers:
        raise NotExpression("it has no column of expression values; is it the sample table?")
    texts, values = table.read(naming + clinical, numbers, request, transpose=False)
    cells = {
        c: [tidy(cell) for cell in text.to_pylist()] for c, text in zip(naming + clinical, texts, strict=True)
    }
    eligible = [
        column
        for column in naming
        if headings.names_rows(header[column])
        or share(cells[column], request.knows) > 0.5
        or (
            not request.is_attribute(header[column])
            and (column < numbers[0] or len(values) > 1)
            and len(set(cells[column])) > len(values) / 2
        )
    ]
    if eligible:
        names = cells.pop(
            max(eligible, key=lambda column: _names_samples(header[column], cells[column], request))
        )
    else:
        names = request.unnamed_samples(len(values))
    attributes = {header[column]: column_cells for column, column_cells in cells.items() if header[column]}
    request.notes.add_names("Columns that were read as attributes, not genes", attributes)
    genes, values = named_values(["gene"], {0: strings([header[c] for c in numbers])}, values, request)
    return assemble(table.kind, names, genes, values, request, attributes)


def _names_samples(heading: str, cells: Row, request: Request) -> tuple[bool, ...]:
    known = share(cells, request.knows) > 0.5
    numbered = all(cell.isdecimal() for cell in cells) and not headings.names_samples(heading)
    return not numbered and known, key(heading).startswith("sample"), not repeated(cells), known, not numbered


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

    if len(across) <= _EDGE and any(map(headings.is_bare_measure, across)):
        return True
    longer, shorter = max(table.height, len(across)), min(table.height, len(across))
    if says_genes != says_samples and not (longer >= _GENOME_SCALE and longer > 5 * shorter):
        return says_genes
    in_rows = table.height >= len(across)
    if not in_rows or longer < _GENOME_SCALE:
        side = "rows" if in_rows else "columns"
        request.notes.add(
            f"The names do not show which side holds the genes: the {side} were taken, as the longer."
        )
    return in_rows
