"""Plain tables, either way round. This is also how counting tools and cBioPortal write theirs."""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers import headings
from app.readers.assembly import assemble
from app.readers.columns import gene_names, refuse_identifiers_as_sample, sample_columns
from app.readers.formats.star import is_star, read_star
from app.readers.orientation import genes_are_rows
from app.readers.request import Expression, Request, Values
from app.readers.sources.sheet import Row
from app.readers.table import Table
from app.readers.words import key, listed, repeated, share, tidy

_TOOLS = {
    "featureCounts": {"geneid", "chr", "start", "end", "strand", "length"},
    "RSEM": {"geneid", "expectedcount", "tpm"},
    "GDC": {"geneid", "unstranded", "tpmunstranded"},
    "cBioPortal": {"hugosymbol", "entrezgeneid"},
}
_EDGE = 30  # identifiers are looked for this far from either side of a table


def read_matrix(table: Table, request: Request, described: Sequence[Row] = ()) -> Expression:
    """`described` are rows between the header and the values, such as each sample's class."""
    if is_star(table):
        return read_star(table, request)
    columns = range(len(table.header))
    naming = [column for column in columns if _names_rows(table, column, request)]
    numbers = sorted(set(columns) - set(naming))
    if not numbers:
        raise BadInput("it has no column of expression values, only identifiers and text")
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
    return _read_columns(table, naming, {numbers[0]: request.stem}, request, ())


def _read_genes_in_rows(
    table: Table, naming: list[int], numbers: list[int], request: Request, described: Sequence[Row]
) -> Expression:
    samples = sample_columns(table.header, numbers, request)
    if len(samples) == 1 and not any(samples.values()):
        samples = dict.fromkeys(samples, request.stem)
    unread = (
        name for column, name in enumerate(table.header) if column not in samples and [column] != naming[:1]
    )
    if others := [name for name in unread if name and not headings.names_rows(name)]:
        request.notes.append(f"These columns were not read as samples: {listed(others, 15)}.")
    return _read_columns(table, naming, samples, request, described)


def _read_columns(
    table: Table, naming: list[int], samples: dict[int, str], request: Request, described: Sequence[Row]
) -> Expression:
    naming = [column for column in naming if not headings.is_position(table.header[column])][:_EDGE]
    if not naming:
        raise BadInput("no column names the genes; add one, or if the first column does, head it 'gene'")
    if not samples:
        raise BadInput("it has no column of expression values, only identifiers and annotations")
    texts, values = table.read(naming, list(samples), request, transpose=True)
    cells = dict(zip(naming, texts, strict=True))
    stacked = _stacking_columns(table.header, cells) if len(samples) == 1 else []
    if stacked and len(naming) > len(stacked):
        genes = gene_names(table.header, {c: cells[c] for c in naming if c not in stacked}, request)
        return _unstacked(cells[stacked[0]], genes, values[0], request)
    names = list(samples.values())
    refuse_identifiers_as_sample(names, values, request)
    genes = gene_names(table.header, cells, request)
    attributes = {row[0]: [row[column] for column in samples] for row in described if row[0]}
    expression = assemble(_kind(table, genes), names, genes, values, request, attributes)
    if len(names) == 1 and len(genes) >= 2 * len(expression.features) > 20:
        _refuse_stacked(genes)
    return expression


def _stacking_columns(header: Row, cells: dict[int, pa.Array]) -> list[int]:
    """In a long table, the column of samples: headed so, or with every name beside most of the genes."""
    headed = [column for column in cells if headings.names_samples(header[column])]
    if headed or len(cells) < 2:
        return headed
    height = len(next(iter(cells.values())))
    distinct = {column: pc.count_distinct(names).as_py() for column, names in cells.items()}
    for samples, genes in permutations(cells, 2):
        if (
            1 < distinct[samples] <= distinct[genes] <= 0.7 * height
            and distinct[samples] * distinct[genes] <= 2 * height
        ):
            pairs = pc.binary_join_element_wise(cells[samples], cells[genes], "\t")
            if pc.count_distinct(pairs).as_py() >= max(0.9 * height, 1.4 * distinct[genes]):
                return [samples]
    return []


def _kind(table: Table, genes: pa.Array) -> str:
    if genes[-1].as_py() == "__alignment_not_unique":
        return "HTSeq"
    keys = set(map(key, table.header[:_EDGE]))
    return next((tool for tool, columns in _TOOLS.items() if columns <= keys), "table")


def _refuse_stacked(genes: pa.Array) -> None:
    counts = pc.value_counts(genes).field("counts").to_numpy()
    if counts.min() > 1 and np.mean(counts == np.median(counts)) > 0.9:
        raise BadInput(
            f"every gene appears {counts.min()} times, as if samples were stacked; "
            "give each sample a column, or name them in a column headed 'sample'"
        )


def _unstacked(samples: pa.Array, genes: pa.Array, values: Values, request: Request) -> Expression:
    """A long table: one row for each sample and gene."""
    rows, columns = samples.dictionary_encode(), genes.dictionary_encode()
    shape = len(rows.dictionary), len(columns.dictionary)
    request.limits.check_shape(*shape)
    matrix = np.full(shape, np.nan, values.dtype)
    np.fmax.at(matrix, (rows.indices.to_numpy(), columns.indices.to_numpy()), values)
    names = [tidy(name) for name in rows.dictionary.to_pylist()]
    return assemble("long table", names, columns.dictionary, matrix, request)


def _read_samples_in_rows(
    table: Table, naming: list[int], numbers: list[int], request: Request
) -> Expression:
    header = table.header
    clinical = [column for column in numbers if request.is_attribute(header[column])]
    numbers = sorted(set(numbers) - set(clinical))
    if not numbers:
        raise BadInput("it has no column of expression values; is it the sample table?")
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
    if attributes:
        request.notes.append(f"These columns were read as attributes, not genes: {listed(attributes)}.")
    genes = pa.array([header[column] for column in numbers], pa.string())
    return assemble("table", names, gene_names(["gene"], {0: genes}, request), values, request, attributes)


def _names_samples(heading: str, cells: Row, request: Request) -> tuple[bool, ...]:
    known = share(cells, request.knows) > 0.5
    numbered = all(cell.isdecimal() for cell in cells) and not headings.names_samples(heading)
    return not numbered and known, key(heading).startswith("sample"), not repeated(cells), known, not numbered
