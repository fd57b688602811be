"""GEO's series matrix and SOFT files."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers.assembly import assemble, joined
from app.readers.layout.features import named_values
from app.readers.numbers import as_count, check_count
from app.readers.request import Expression, NotExpression, Request, Values
from app.readers.sources.sheet import Row, Sheet, SheetTable, extent, padded
from app.readers.sources.text import Text, delimited_sheet
from app.readers.words import key, listed, repeated, tidy

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source", "!Sample_platform_id": "platform"}
_CHARACTERISTICS = re.compile(r"!Sample_characteristics_ch(\d)")
_ENTITY = re.compile(r"\^(database|series|platform|sample|dataset|subset|annotation)\b[ =]*(.*)", re.I)
_MARKED_LINE = re.compile(r"^([!#^].*\n?)", re.M)
_TABLE_BEGIN, _TABLE_END = (re.compile(rf"!\w+_table_{edge}", re.I) for edge in ("begin", "end"))
_GENE_COLUMN = re.compile(r"(?:gene)?symbol|identifier")
_BYTES_OF_A_FIELD = 200  # beyond its text, as Python holds it


def is_series_matrix(sheet: Sheet) -> bool:
    return sheet.first()[0].lower().startswith(("!series_", "!sample_"))


def read_series_matrix(sheet: Sheet, request: Request) -> Expression:
    metadata = _take_metadata(sheet)
    header = sheet.take()
    header = header[: extent(header)]
    if len(header) < 2 or not any(sheet.first()) or sheet.first()[0].startswith("!"):
        raise BadInput(
            "this GEO series matrix has no rows of values, as is usual for sequencing; give the counts from "
            "the series' supplementary files, and this file as their sample table"
        )
    (ids,), values = SheetTable(sheet, header).read([0], range(1, len(header)), request, transpose=True)
    counts = [cell for row in metadata if row[0] == "!Sample_data_row_count" for cell in row[1:]]
    declared = min(filter(None, map(as_count, counts)), default=0)
    if declared > len(ids):  # a sample may have fewer rows than its series
        check_count("GEO", "rows", declared, len(ids))
    attributes = _sample_attributes(metadata, header[1:])
    return assemble("GEO series matrix", header[1:], ids, values, request, attributes)


def series_samples(sheet: Sheet) -> list[Row]:
    """A series matrix as a sample table."""
    metadata = _take_metadata(sheet)
    samples = _accessions(metadata)
    columns = {"geo_accession": samples, **_sample_attributes(metadata, samples)}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _take_metadata(sheet: Sheet) -> list[Row]:
    """Reads up to the table, and gives the lines about samples."""
    rows = []
    while sheet.first()[0].startswith("!"):
        if (row := sheet.take())[0].startswith("!Sample_"):
            rows.append(row)
    return rows


def _accessions(metadata: list[Row]) -> Row:
    return next((row[1 : extent(row)] for row in metadata if row[0] == "!Sample_geo_accession"), [])


def _sample_attributes(metadata: list[Row], samples: Row) -> dict[str, Row]:
    """Characteristics go by each cell's own key, as a line may hold different keys for different samples."""
    owners = _accessions(metadata) or samples
    found: dict[str, dict[str, str]] = {}
    for row in metadata:
        channel = _CHARACTERISTICS.fullmatch(row[0])
        if not channel and row[0] not in _FIELDS:
            continue
        for sample, cell in zip(owners, padded(row[1:], len(owners)), strict=True):
            name, value = _FIELDS.get(row[0], "characteristics"), cell
            if channel and ":" in cell:
                name, value = (part.strip() for part in cell.split(":", 1))
            if channel and channel[1] != "1":
                name += f" (channel {channel[1]})"
            if value:
                cells = found.setdefault(name, {})
                cells[sample] = f"{cells[sample]}; {value}" if sample in cells else value
    return {name: [cells.get(sample, "") for sample in samples] for name, cells in found.items()}


def is_soft(text: Text) -> bool:
    return bool(_ENTITY.match(text.first.lstrip()))


def read_soft(text: Text, request: Request) -> Expression:
    """A DataSet has one table for all its samples. A series has one for each, and one for each platform."""
    entities = _soft_entities(text, request)
    attributes = _soft_attributes(entities)
    platforms = {one.name: one.columns for one in entities if one.kind == "platform"}
    expressions = []
    for entity in entities:
        if entity.values is not None:
            header, columns = list(entity.columns), dict(enumerate(entity.columns.values()))
            platform = platforms.get(attributes.get(entity.name, {}).get("platform", ""), {})
            if len(platform) > 1:
                ids, *annotations = platform.values()
                rows = pc.index_in(columns[0], ids)
                columns |= {n: cells.take(rows).fill_null("") for n, cells in enumerate(annotations, 1)}
                header = list(platform)
            genes, values = named_values(header, columns, entity.values, request)
            expressions.append(assemble("GEO SOFT", entity.samples, genes, values, request))
    if not expressions:
        raise NotExpression(
            "this GEO SOFT file has no sample's values, as is usual for platforms and for sequencing; give "
            "the counts from the series' supplementary files, and this file as their sample table"
        )
    whole = joined(expressions, request.limits)
    if twice := repeated(whole.samples):
        raise BadInput(f"it has duplicate sample names: {listed(twice)}; keep each sample once")
    described = {sample: attributes.get(sample, {}) for sample in whole.samples}
    return replace(whole, attributes=described).with_notes(request.notes)


def soft_samples(text: Text, request: Request) -> list[Row]:
    """A SOFT file as a sample table."""
    samples = _soft_attributes(_soft_entities(text, request, with_tables=False))
    columns = list(dict.fromkeys(name for cells in samples.values() for name in cells))
    rows = ([sample, *(cells.get(name, "") for name in columns)] for sample, cells in samples.items())
    return [["geo_accession", *columns], *rows]


@dataclass
class _Entity:
    """A platform, sample, series, DataSet or subset, from its `^` line to the next."""

    kind: str
    name: str
    fields: list[Row] = field(default_factory=list)  # its `!key = value` lines
    columns: dict[str, pa.Array] = field(default_factory=dict)  # those of its table that name features
    samples: Row = field(default_factory=list)
    values: Values | None = None


def _soft_entities(text: Text, request: Request, *, with_tables: bool = True) -> list[_Entity]:
    entities = [_Entity("", "")]
    cells = size = 0
    pieces = (piece for chunk in text.chunks() for piece in _MARKED_LINE.split(chunk) if piece.strip())
    for piece in pieces:
        if heading := _ENTITY.match(piece):
            entities.append(_Entity(heading[1].lower(), tidy(heading[2])))
        elif _TABLE_BEGIN.match(piece):
            rows, entity = _table_rows(pieces), entities[-1]
            if with_tables and (first := next(rows, "")):
                sheet = delimited_sheet(Text(first, rows), request.limits, separator="\t")
                _read_soft_table(
                    entity, sheet, _soft_attributes(entities) if entity.kind == "dataset" else (), request
                )
                cells += 0 if entity.values is None else entity.values.size
                # A series' samples have the same ids, which need holding once.
                if len(entities) > 2 and entity.columns == entities[-2].columns:
                    entity.columns = entities[-2].columns
                else:
                    size += sum(column.nbytes for column in entity.columns.values())
            deque(rows, 0)
        elif piece.startswith("!"):
            entities[-1].fields.append([tidy(part) for part in piece.partition("=")[::2]])
            size += len(piece) + _BYTES_OF_A_FIELD
        request.limits.check_shape(len(entities), 1)
        request.limits.check_cells(cells)
        request.limits.check_text(size)
    return entities


def _table_rows(pieces: Iterator[str]) -> Iterator[str]:
    for piece in pieces:
        if _TABLE_END.match(piece):
            return
        if not piece.startswith(("!", "#", "^")):
            yield piece
    raise BadInput("one of its tables has no end; it may have been cut short: download it again")


def _read_soft_table(entity: _Entity, sheet: Sheet, known: Collection[str], request: Request) -> None:
    """`known` are the samples that the subsets of a DataSet list."""
    header = sheet.take()
    table = SheetTable(sheet, header[: extent(header)])
    names = [c for c, name in enumerate(table.header) if not c or _GENE_COLUMN.fullmatch(key(name))]
    if entity.kind == "sample":
        names, numbers = [0], [c for c, name in enumerate(table.header) if name.upper() == "VALUE"][:1]
    else:
        numbers = [c for c, name in enumerate(table.header) if name[:3] == "GSM" or name in known]
    if not any(sheet.first()) or not (numbers or entity.kind == "platform"):
        return
    texts, values = table.read(names, numbers, request, transpose=True)
    entity.columns = dict(zip(["ID_REF", *(table.header[c] for c in names[1:])], texts, strict=True))
    if numbers:
        entity.values = values
        entity.samples = [entity.name] if entity.kind == "sample" else [table.header[c] for c in numbers]


def _soft_attributes(entities: list[_Entity]) -> dict[str, dict[str, str]]:
    """A series' samples describe themselves. In a DataSet, each subset lists its samples."""
    attributes: dict[str, dict[str, str]] = {}
    for entity in entities:
        if entity.kind == "sample":
            own = [row for row in entity.fields if row[0] != "!Sample_geo_accession"]
            attributes[entity.name] = {
                name: cell for name, (cell,) in _sample_attributes(own, [entity.name]).items()
            }
        elif entity.kind == "subset":
            fields = {row[0]: row[1] for row in entity.fields}
            for sample in filter(None, map(tidy, fields.get("!subset_sample_id", "").split(","))):
                kind = fields.get("!subset_type", "subset")
                attributes.setdefault(sample, {})[kind] = fields.get("!subset_description", "")
    return attributes
