"""Read an expression file of any format, recognised by its content."""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from app.errors import BadInput
from app.readers import headings
from app.readers.assembly import assemble
from app.readers.columns import gene_names
from app.readers.formats.arff import is_arff, read_arff
from app.readers.formats.cls import is_cls
from app.readers.formats.gct import is_gct, read_gct
from app.readers.formats.geo import is_series_matrix, read_series_matrix
from app.readers.formats.matrix import read_matrix
from app.readers.formats.res import is_res, read_res
from app.readers.header import take_header
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.numbers import is_number, is_word
from app.readers.request import Expression, Request
from app.readers.sources.delimited import delimited_sheet
from app.readers.sources.opening import Source, named, open_source
from app.readers.sources.sheet import Sheet
from app.readers.sources.text import Text
from app.readers.table import SheetTable
from app.readers.words import key, listed, quoted, sample_key, tidy

__all__ = ["Expression", "expression_from_mapping", "read_expression"]

_EXTENSIONS = re.compile(
    r"(?:[._]?ReadsPerGene\.out|\.genes\.results|\.(?:gz|bz2|xz|csv|tsv|txt|tab|xlsx|parquet|arff|sf|counts))+$",
    re.I,
)


def read_expression(
    file: Path | str | IO[bytes],
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    dtype: DTypeLike = np.float32,
    known_samples: Collection[str] = (),
    is_gene: Callable[[str], bool] | None = None,
    attribute_columns: Collection[str] = (),
) -> Expression:
    """The file's matrix, or `BadInput` or `TooLarge`.

    `name` is the user's name for the file, for messages and for a sample that has no other. `known_samples`
    and `is_gene` tell samples from genes; `attribute_columns` are never read as genes.
    """
    file = Path(file) if isinstance(file, str) else file
    name = name or (file.name if isinstance(file, Path) else "sample")
    request = Request(
        stem=_EXTENSIONS.sub("", tidy(re.split(r"[/\\]", name)[-1])) or "sample",
        limits=limits,
        dtype=dtype,
        known_samples=frozenset(map(sample_key, known_samples)) - {""},
        attribute_columns=frozenset(map(key, attribute_columns)) - {""},
        is_gene=is_gene,
    )
    # A value too large for the dtype becomes infinite, and is then refused by name.
    with named(name), open_source(file, limits) as source, np.errstate(over="ignore", invalid="ignore"):
        return _read(source, request)


def expression_from_mapping(name: str, values: Mapping[str, float | None]) -> Expression:
    """One sample, given as its features' values, under the same rules as a file."""
    request = Request(tidy(name), dtype=np.float64)
    with named(request.stem or "the sample"):
        if not values:
            raise BadInput("it has no values; give each gene's expression")
        try:
            genes = pa.array(list(values), pa.string())
            row = np.array([list(values.values())], np.float64)
        except OverflowError, TypeError, ValueError:
            raise BadInput("its genes must be valid text, and their values numbers") from None
        return assemble("JSON", [request.stem], gene_names(["gene"], {0: genes}, request), row, request)


def _read(source: Source, request: Request) -> Expression:
    if isinstance(source, Text):
        if is_arff(source):
            return read_arff(source, request)
        return _read_sheet(delimited_sheet(source, request.limits), request)
    if not isinstance(source, list):
        return read_matrix(source, request)
    return _read_sheet(_sheet_of_values(source, request), request)


def _sheet_of_values(sheets: list[Sheet], request: Request) -> Sheet:
    if not sheets:
        raise BadInput("the workbook is empty")
    sizes = {sheet: _count_values(sheet) for sheet in sheets}
    best = max(sizes, key=sizes.__getitem__)
    rivals = [sheet.title for sheet, size in sizes.items() if size and 2 * size >= sizes[best]]
    if len(rivals) > 1:
        raise BadInput(
            f"several sheets could be the matrix: {listed(rivals)}; keep one, with all the samples"
        )
    if len(sheets) > 1:
        request.notes.append(
            f"Of {len(sheets)} sheets, that with most values was read: {quoted(best.title)}."
        )
    return best


def _count_values(sheet: Sheet) -> int:
    """About how many numbers the sheet holds that describe neither genes nor samples."""
    columns = (column for column in zip_longest(*sheet.head(), fillvalue="") if any(map(is_number, column)))
    return sheet.height * sum(
        not any(headings.describes_genes(cell) or headings.describes_samples(cell) for cell in words)
        for words in (list(filter(is_word, column))[-1:] for column in columns)
    )


def _read_sheet(sheet: Sheet, request: Request) -> Expression:
    sheet.trim_margin()
    while sheet.first()[0].startswith("```"):
        sheet.take()
    if not any(sheet.first()):
        raise BadInput("it is empty")
    if is_gct(sheet):
        return read_gct(sheet, request)
    if is_series_matrix(sheet):
        return read_series_matrix(sheet, request)
    if is_res(sheet):
        return read_res(sheet, request)
    if is_cls(sheet.head()):
        raise BadInput(
            "it is a CLS file, which holds class labels and no expression; give it as the sample table"
        )
    header, described = take_header(sheet, request)
    return read_matrix(SheetTable(sheet, header), request, described)
