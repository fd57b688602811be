"""Read an expression file with the table, or the CLS file, that labels its samples."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from app.errors import BadInput, TooLarge
from app.readers.batch import read_files
from app.readers.files import Source, Upload, named, uploads
from app.readers.formats.genepattern import is_cls, read_cls
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.request import Expression, Notes, Request
from app.readers.sample_table import attribute_cells, class_cells, describe, possible_names, read_rows
from app.readers.sources.sheet import Row
from app.readers.words import folded, key, listed, quoted, repeated, tidy

_HEADER_ROWS, _MOST_ATTRIBUTES = 10, 200
_PATIENT = re.compile(r"(?:patient|subject|donor|participant)(?:id|identifier)?")


@dataclass(frozen=True)
class CohortFiles:
    """`labels` and `patient` are keys of the samples' attributes, spelt as the table spells them."""

    expression: Expression
    labels: tuple[str, ...]
    patient: str | None


def read_cohort(
    expression: Source | Sequence[Source],
    table: Source | None,
    *,
    labels: Sequence[str],
    patient: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    is_gene: Callable[[str], bool] | None = None,
) -> CohortFiles:
    """`expression` is any number of files, folders and zips. Without a table, they must hold the labels."""
    sources, sample_table = uploads(expression), uploads(table)[0] if table else None
    request = Request("sample", limits, is_gene=is_gene)
    try:
        return _read(sources, sample_table, labels, patient, request)
    except BadInput, TooLarge:
        if sample_table and len(sources) == 1 and _seem_swapped(sources[0], sample_table, labels, limits):
            raise BadInput(
                f"The files seem to be swapped: {quoted(sources[0].file_name)} holds the labels, so give "
                f"it as the sample table, and {quoted(sample_table.file_name)} as the expression file."
            ) from None
        raise


def _seem_swapped(matrix: Upload, table: Upload, labels: Sequence[str], limits: Limits) -> bool:
    """Whether the matrix is much the smaller file, and is a CLS file or has the label columns."""
    try:
        if 2 * matrix.size() > table.size():
            return False
        rows = read_rows(matrix.content, labels, limits)
    except BadInput, TooLarge, OSError:
        return False
    # A small matrix may carry its own labels, but then it is far wider.
    has_labels = any(set(map(key, labels)) <= set(map(key, row)) for row in rows[:_HEADER_ROWS])
    return is_cls(rows) or (has_labels and max(map(len, rows)) < _MOST_ATTRIBUTES)


def _read(
    sources: list[Upload], table: Upload | None, labels: Sequence[str], patient: str | None, request: Request
) -> CohortFiles:
    table_name = (table or sources[0]).file_name
    with named(table_name):
        rows = read_rows(table.content, labels, request.limits) if table else []
    request = request.knowing(
        () if is_cls(rows) else possible_names(rows), () if rows else [*labels, patient or ""]
    )
    expression = _one_platform(read_files(sources, request))
    notes = Notes()
    with named(table_name):
        written = _columns(expression, rows, labels, notes)
        columns = {name: attribute_cells(cells) for name, cells in written.items()}
        labels = tuple(dict.fromkeys(_find(label, columns) for label in labels))
        for label in labels:
            if marked := sum(cell.upper() == "NA" for cell in written[label]):
                notes.add(
                    f"In the column {quoted(label)}, NA was read as no label ({marked} samples). "
                    "If it is a class, give it another name."
                )
            columns[label] = class_cells(label, columns[label], notes)
            if not any(columns[label]):
                raise BadInput(
                    f"the column {quoted(label)} labels none of the samples; fill it in or name another"
                )
        patient = _find(patient, columns) if patient else _patient_column(columns, notes)
    if patient:
        columns[patient] = class_cells(patient, columns[patient], notes)
    attributes = {
        sample: {name: cells[row] for name, cells in columns.items() if cells[row]}
        for row, sample in enumerate(expression.samples)
    }
    return CohortFiles(replace(expression, attributes=attributes).with_notes(notes), labels, patient)


def _one_platform(expression: Expression) -> Expression:
    """A cohort is one matrix, in which a feature that a sample's file lacks is a gap."""
    if not expression.parts:
        return expression
    widest = max(expression.parts, key=lambda part: len(part.features))
    features = set(widest.features)
    for part in expression.parts:
        if 2 * len(features.intersection(part.features)) < len(part.features):
            raise BadInput(
                f"The files name their genes differently: {quoted(widest.samples[0])} has "
                f"{listed(widest.features, 2)}, and {quoted(part.samples[0])} has "
                f"{listed(part.features, 2)}. Add each platform as a cohort of its own."
            )
    note = "The files differ in their features. One that a sample's file lacks is a gap."
    return replace(expression, parts=(), notes=(*expression.notes, note))


def _columns(expression: Expression, rows: list[Row], labels: Sequence[str], notes: Notes) -> dict[str, Row]:
    """The expression file's own attributes, and over them the table's."""
    own = [expression.attributes[sample] for sample in expression.samples]
    columns = {
        name: [cells.get(name, "") for cells in own]
        for name in dict.fromkeys(n for cells in own for n in cells)
    }
    table: dict[str, Row] = {}
    if is_cls(rows):
        table = {tidy(labels[0]) if labels else "class": read_cls(rows, expression.samples, notes)}
    elif rows:
        table = describe(rows, expression.samples, labels, notes)
    replaced = set(map(key, table))
    return {name: cells for name, cells in columns.items() if key(name) not in replaced} | table


def _find(wanted: str, columns: Collection[str]) -> str:
    spellings: tuple[Callable[[str], str], ...] = (str, folded, key)
    for spelling in spellings:
        matches = [name for name in columns if spelling(name) == spelling(tidy(wanted))]
        if len(matches) == 1:
            return matches[0]
    if not columns:
        raise BadInput(
            f"it says nothing about its samples; give a sample table with the column {quoted(wanted)}"
        )
    raise BadInput(f"it has no column {quoted(wanted)}; its columns are {listed(columns, 30)}")


def _patient_column(columns: dict[str, Row], notes: Notes) -> str | None:
    """Found unasked, as a patient's samples in different folds would flatter the evaluation.

    A column in which no patient repeats still tells those whom another cohort holds too.
    """
    named = [
        name
        for name, cells in columns.items()
        if _PATIENT.fullmatch(key(name)) and len(set(cells)) >= max(3, len(cells) / 10)
    ]
    for name in named:
        if repeated(folded(cell) for cell in columns[name] if cell):
            notes.add(f"Samples with the same {quoted(name)} are kept together in evaluation.")
            return name
    return next(iter(named), None)
