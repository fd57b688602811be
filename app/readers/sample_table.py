"""Sample tables: find the header, pair rows with samples by name, and give each class one spelling."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import IO

from app.errors import BadInput, TooLarge
from app.readers import headings
from app.readers.formats import geo
from app.readers.limits import Limits
from app.readers.request import Notes, Request
from app.readers.sources.opening import open_source
from app.readers.sources.sheet import Row, Sheet, Table, extent, padded
from app.readers.sources.text import Text, delimited_sheet
from app.readers.words import folded, is_missing, key, listed, quoted, repeated, sample_key

_MAX_CELLS = 5_000_000
_SAMPLE_HEADINGS = ("sample", "sampleid", "samplename")
_TCGA_BARCODE = re.compile(r"(TCGA[-.]\w\w[-.]\w{4})([-.]\d\d).*", re.I)
_UNLABELLED = frozenset({"unknown", "notavailable", "missing", "unlabelled", "unlabeled", "n.d", "tbd"})
# A final + or - is part of a class (ER+, ER-), as is a mark between digits (1-2, 1.2).
_PUNCTUATION = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])|\s+(?=[+-]$)|\.$")
# 12.0, 1.2E+01 and full-width digits; but 007 and 1E5 may be names.
_DRESSED_NUMBER = re.compile(r"-?\d{1,15}\.0+|-?\d\.\d+[eE][+-]\d\d|[\uff10-\uff19]{1,15}")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read_rows(
    file: Path | IO[bytes], labels: Sequence[str], limits: Limits, *, of_samples: bool = True
) -> list[Row]:
    """The table's rows as text; of a workbook, from the smallest sheet that mentions a label.

    A SOFT file gives the descriptions `of_samples`, or else its own lines.
    """
    with open_source(file, limits) as source:
        if of_samples and isinstance(source, Text) and geo.is_soft(source):
            rows = geo.soft_samples(source, Request("", limits))
        elif isinstance(source, Text):
            rows = _sheet_rows(delimited_sheet(source, limits), limits)
        elif isinstance(source, list):
            wanted = set(map(key, labels))
            mentioning = [s for s in source if any(key(cell) in wanted for row in s.head() for cell in row)]
            rows = _sheet_rows((mentioning or source)[-1], limits) if source else []
        else:
            table = source if isinstance(source, Table) else source.sample_table(limits)
            _check_cells(table.height * len(table.header))
            rows = _bounded(table.rows(), limits)
    if not rows:
        raise BadInput("it is empty")
    _check_cells(len(rows) * max(map(len, rows)))
    return rows


def _sheet_rows(sheet: Sheet, limits: Limits) -> list[Row]:
    if geo.is_series_matrix(sheet):
        return geo.series_samples(sheet)
    return _bounded((row for row in sheet.rows() if not row[0].startswith("```")), limits)


def _bounded(rows: Iterable[Row], limits: Limits) -> list[Row]:
    kept = []
    cells = size = 0
    for row in rows:
        cells, size = cells + len(row), size + sum(map(len, row))
        _check_cells(cells)
        limits.check_text(size)
        kept.append(row)
    return kept


def _check_cells(cells: int) -> None:
    if cells > _MAX_CELLS:
        raise TooLarge(
            f"it is past the limit for a sample table, of {_MAX_CELLS:,} cells; is it the expression file?"
        )


def possible_names(rows: list[Row]) -> set[str]:
    """The cells of the columns that could name the samples, before the samples are known."""
    names: set[str] = set()
    for column in zip_longest(*rows, fillvalue=""):
        if len(cells := set(column[1:])) > (len(rows) - 1) / 2:
            names |= cells
    return names


def describe(rows: list[Row], samples: Sequence[str], labels: Sequence[str], notes: Notes) -> dict[str, Row]:
    """The table's columns, each with a cell for every sample in order."""
    keys = {name for sample in samples for name in (sample_key(sample), *_tcga_keys(sample))}
    if max(_hits(row, keys) for row in rows[:10]) > max(
        2, *(_hits(column, keys) for column in _columns(rows))
    ):
        rows = _columns(rows)  # a column for each sample
    header, body = _split(rows, keys, labels, notes)
    columns = _columns([padded(row, len(header)) for row in body]) or [[] for _ in header]
    naming = max(range(len(header)), key=lambda column: _naming(header[column], columns[column], keys))
    positions = _match(samples, columns[naming], notes)
    if twice := repeated(name for name in header if name):
        differing = [
            n for n in twice if len({tuple(c) for h, c in zip(header, columns, strict=True) if h == n}) > 1
        ]
        if differing:
            raise BadInput(
                f"it has duplicate column names: {listed(differing)}; give each column its own name"
            )
    return {
        name: ["" if position is None else cells[position] for position in positions]
        for column, (name, cells) in enumerate(zip(header, columns, strict=True))
        if name and (column != naming or key(name).startswith("patient"))
    }


def _columns(rows: list[Row]) -> list[Row]:
    return [list(column) for column in zip_longest(*rows, fillvalue="")]


def _hits(cells: Iterable[str], keys: set[str]) -> int:
    return len(keys.intersection(map(sample_key, set(cells))))


def _naming(heading: str, cells: Row, keys: set[str]) -> tuple[int, ...]:
    """Row numbers may match numbered samples by chance, so a heading such as `sample` counts first."""
    hits = _hits(cells, keys)
    counts_rows = any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))
    return (
        hits > 0 and key(heading) in _SAMPLE_HEADINGS,
        hits,
        headings.names_rows(heading),
        len(set(cells)),
        not counts_rows,
    )


def _split(rows: list[Row], keys: set[str], labels: Sequence[str], notes: Notes) -> tuple[Row, list[Row]]:
    """The header and the rows under it. cBioPortal's four `#` lines, titles and units are passed over."""
    wanted = set(map(key, labels))
    first = next(
        (
            n
            for n, row in enumerate(rows)
            if extent(row) > 1 and _hits(row, keys) and wanted.isdisjoint(map(key, row))
        ),
        len(rows),
    )
    above = [n for n, row in enumerate(rows[: min(first, 50)]) if extent(row) > 1 or key(row[0]) in wanted]
    if not above:
        if len(labels) != 1 or max(map(extent, rows)) != 2:
            raise BadInput(
                "it has no header; add a first row that names the columns, such as 'sample' and 'label'"
            )
        notes.add("The sample table has no header: its two columns were read as the sample and its label.")
        names_first = _hits(_columns(rows)[0], keys) >= _hits(_columns(rows)[1], keys)
        return ["", labels[0]] if names_first else [labels[0], ""], rows[first:] or rows

    def fitness(position: int) -> tuple[bool, ...]:
        row = rows[position]
        is_labelled = not wanted.isdisjoint(map(key, row))
        return (
            is_labelled,
            not row[0].startswith("#"),
            any(map(headings.names_rows, row)),
            all(row[1 : extent(rows[min(first, len(rows) - 1)])]),
        )

    position = max(above, key=fitness)
    header, body = (
        rows[position],
        [row for row in rows[position + 1 :] if extent(row) > 1 or _hits(row, keys)],
    )
    header = [header[0].lstrip("# "), *header[1:]]
    is_short = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    if is_short and (key(header[0]) not in _SAMPLE_HEADINGS or _hits((row[1] for row in body), keys)):
        header = ["", *header]  # as R writes it, with nothing above the row names
    if long := [row for row in body if extent(row) > len(header)]:
        raise BadInput(
            f"the row {listed([long[0][0]])} has {extent(long[0])} cells but the header has {len(header)}; "
            "put quotes around a cell that holds the separator"
        )
    return header, body


def _match(samples: Sequence[str], names: Row, notes: Notes) -> list[int | None]:
    """Each sample's row: by its exact name, else by a looser spelling that only one sample and row share."""
    found: dict[str, int] = {}
    spellings: tuple[Callable[[str], str], ...] = (str, folded, sample_key)
    for spelling in spellings:
        taken = {names[position] for position in found.values()}
        free = _grouped((spelling(n), p) for p, n in enumerate(names) if n and n not in taken)
        waiting = _grouped((spelling(s), p) for p, s in enumerate(samples) if s not in found)
        for name in waiting.keys() & free.keys():
            if len(waiting[name]) == 1:
                found[samples[waiting[name][0]]] = free[name][0]
    by_key = _grouped((sample_key(name), position) for position, name in enumerate(names))
    for sample in samples:
        for name in _tcga_keys(sample):
            if name in by_key:
                found.setdefault(sample, by_key[name][0])
    used = {names[position] for position in found.values()}
    twice = [
        names[position]
        for first in found.values()
        for position in by_key[sample_key(names[first])]
        if position != first and (names[position] == names[first] or names[position] not in used)
    ]
    if twice:
        raise BadInput(
            f"it has duplicate sample names: {listed(dict.fromkeys(twice))}; keep one row for each sample"
        )
    _report_unmatched(
        [s for s in samples if s not in found],
        [n for n in names if n not in used and not is_missing(n)],
        len(found),
        notes,
    )
    return [found.get(sample) for sample in samples]


def _report_unmatched(samples: Row, names: Row, matched: int, notes: Notes) -> None:
    # As many left over on both sides, or more than were matched, are the same samples spelt otherwise.
    if not matched or 0 < len(samples) == len(names) or min(len(samples), len(names)) > matched:
        raise BadInput(
            f"its sample names do not match. Only in the expression file: {listed(samples)}. "
            f"Only in the table: {listed(names) or 'none'}. Spell them alike, or remove the rows of others"
        )
    notes.add_names("Samples that are not in the sample table have no label", samples)
    notes.add_names("Rows of the sample table match no sample", names)


def _tcga_keys(sample: str) -> list[str]:
    """A TCGA barcode starts with its sample's barcode, and that with its patient's."""
    barcode = _TCGA_BARCODE.fullmatch(sample)
    return [sample_key(barcode[1] + barcode[2]), sample_key(barcode[1])] if barcode else []


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for name, position in pairs:
        groups[name].append(position)
    return groups


def attribute_cells(cells: Row) -> Row:
    """The cells with gaps emptied, and with numbers in their plain spelling."""
    signs = "+" in cells
    cells = ["" if is_missing(cell) and not (signs and cell == "-") else cell for cell in cells]
    marked = [cell for cell in cells if cell and not cell.lstrip("-").isdecimal()]
    if all(map(_DECIMAL_COMMA.fullmatch, marked)) and any(cell[-4:-3] != "," for cell in marked):
        cells = [cell.replace(",", ".") for cell in cells]
    return [f"{float(cell):.15g}" if _DRESSED_NUMBER.fullmatch(cell) else cell for cell in cells]


def class_cells(column: str, cells: Row, notes: Notes) -> Row:
    """The cells with each class in its commonest spelling, and `unknown` emptied."""
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(_class_key(cell), "" if _class_key(cell) in _UNLABELLED else cell)
    unified = {cell: spellings[_class_key(cell)] for cell in dict.fromkeys(cells)}
    changes = [
        f"{quoted(old)} as {quoted(new) if new else 'no label'}" for old, new in unified.items() if old != new
    ]
    if changes:
        start = f"In the column {quoted(column)},"
        notes.add(
            f"{start} other spellings were read as the commonest, and words such as 'unknown' as no label.",
            f"{start} these were read: {', '.join(changes[:20])}.",
        )
    return [unified[cell] for cell in cells]


def _class_key(cell: str) -> str:
    return _PUNCTUATION.sub("", folded(cell))
