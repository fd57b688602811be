"""Read an expression file of any format, recognised by its content."""

from collections.abc import Callable, Collection, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from app.errors import BadInput
from app.readers import headings
from app.readers.assembly import assemble
from app.readers.files import named, stem
from app.readers.formats.arff import is_arff, read_arff
from app.readers.formats.genepattern import is_cls, is_gct, is_res, read_gct, read_res
from app.readers.formats.geo import is_series_matrix, is_soft, read_series_matrix, read_soft
from app.readers.layout.header import take_header
from app.readers.layout.matrix import read_matrix
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.numbers import is_number, is_word
from app.readers.request import Expression, NotExpression, Request
from app.readers.sources.opening import Content, open_source
from app.readers.sources.sheet import Sheet, SheetTable, Table
from app.readers.sources.text import Text, delimited_sheet
from app.readers.words import listed, quoted, tidy

__all__ = ["Expression", "expression_from_mapping", "expression_from_object", "read_expression"]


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
    request = Request(stem(name), limits, dtype, is_gene=is_gene).knowing(known_samples, attribute_columns)
    with named(name):
        return read_file(file, request)


def read_file(file: Path | IO[bytes], request: Request) -> Expression:
    # A value too large for the dtype becomes infinite, and is then refused by name.
    with open_source(file, request.limits) as source, np.errstate(over="ignore", invalid="ignore"):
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
        return assemble("JSON", [request.stem], genes, row, request)


def expression_from_object(
    data: Any,
    *,
    limits: Limits = DEFAULT_LIMITS,
    dtype: DTypeLike = np.float32,
    is_gene: Callable[[str], bool] | None = None,
) -> Expression:
    """A pandas DataFrame either way round, a Series or an AnnData object, under the same rules as a file."""
    import pandas as pd

    from app.readers.formats.annotated import from_anndata
    from app.readers.sources.frames import FrameTable

    request = Request("sample", limits, dtype, is_gene=is_gene)
    with named(f"the {type(data).__name__}"), np.errstate(over="ignore", invalid="ignore"):
        if isinstance(data, pd.Series):
            data = data.to_frame("sample" if data.name is None else data.name)
        if isinstance(data, pd.DataFrame):
            return _read(FrameTable(data, limits), request)
        if all(hasattr(data, name) for name in ("X", "obs", "var")):
            return _read(from_anndata(data), request)
        raise BadInput("it cannot be read; give a path, a pandas DataFrame or an AnnData object")


def _read(source: Content, request: Request) -> Expression:
    if isinstance(source, Text):
        if is_arff(source):
            return read_arff(source, request)
        if is_soft(source):
            return read_soft(source, request)
        return _read_sheet(delimited_sheet(source, request.limits), request)
    if isinstance(source, list):
        return _read_sheet(_sheet_of_values(source, request), request)
    if isinstance(source, Table):
        return read_matrix(source, request)
    from app.readers.formats.annotated import read_annotated  # with pandas, which text does without

    return read_annotated(source, request)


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
        note = f"Of {len(sheets)} sheets, that with most values was read"
        request.notes.add(f"{note}.", f"{note}: {quoted(best.title)}.")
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
        raise NotExpression(
            "it is a CLS file, which holds class labels and no expression; give it as the sample table"
        )
    header, described = take_header(sheet, request)
    return read_matrix(SheetTable(sheet, header), request, described)
