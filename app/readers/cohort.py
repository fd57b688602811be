"""Read an expression file with the table, or the CLS file, that labels its samples."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.errors import BadInput, TooLarge
from app.readers.expression import Expression, read_expression
from app.readers.formats.cls import is_cls, read_cls
from app.readers.labels import attribute_cells, class_cells
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.sample_table import describe, possible_names, read_rows
from app.readers.sources.opening import named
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
    expression_path: Path | str,
    samples_path: Path | str | None,
    *,
    labels: Sequence[str],
    patient: str | None = None,
    names: tuple[str | None, str | None] = (None, None),
    limits: Limits = DEFAULT_LIMITS,
    is_gene: Callable[[str], bool] | None = None,
) -> CohortFiles:
    """Without a table, the labels come from the expression file's own attributes. `names` are the user's."""
    try:
        return _read(expression_path, samples_path, labels, patient, names, limits, is_gene)
    except BadInput, TooLarge:
        if samples_path and _seem_swapped(Path(expression_path), Path(samples_path), labels, limits):
            first, second = names[0] or Path(expression_path).name, names[1] or Path(samples_path).name
            raise BadInput(
                f"The files seem to be swapped: {quoted(first)} holds the labels, so give it as the sample "
                f"table, and {quoted(second)} as the expression file."
            ) from None
        raise


def _seem_swapped(matrix: Path, table: Path, labels: Sequence[str], limits: Limits) -> bool:
    """Whether the matrix is much the smaller file, and is a CLS file or has the label columns."""
    try:
        if 2 * matrix.stat().st_size > table.stat().st_size:
            return False
        rows = read_rows(matrix, labels, limits)
    except BadInput, TooLarge, OSError:
        return False
    # A small matrix may carry its own labels, but then it is far wider.
    has_labels = any(set(map(key, labels)) <= set(map(key, row)) for row in rows[:_HEADER_ROWS])
    return is_cls(rows) or (has_labels and max(map(len, rows)) < _MOST_ATTRIBUTES)


def _read(
    expression_path: Path | str,
    samples_path: Path | str | None,
    labels: Sequence[str],
    patient: str | None,
    names: tuple[str | None, str | None],
    limits: Limits,
    is_gene: Callable[[str], bool] | None,
) -> CohortFiles:
    table_name = (
        names[1] or Path(samples_path).name if samples_path else names[0] or Path(expression_path).name
    )
    with named(table_name):
        rows = read_rows(Path(samples_path), labels, limits) if samples_path else []
    expression = read_expression(
        expression_path,
        name=names[0],
        limits=limits,
        known_samples=() if is_cls(rows) else possible_names(rows),
        is_gene=is_gene,
        attribute_columns=() if rows else [*labels, patient or ""],
    )
    notes = list(expression.notes)
    with named(table_name):
        written = _columns(expression, rows, labels, notes)
        columns = {name: attribute_cells(cells) for name, cells in written.items()}
        labels = tuple(dict.fromkeys(_find(label, columns) for label in labels))
        for label in labels:
            if marked := sum(cell.upper() == "NA" for cell in written[label]):
                notes.append(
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
    return CohortFiles(replace(expression, attributes=attributes, notes=tuple(notes)), labels, patient)


def _columns(
    expression: Expression, rows: list[Row], labels: Sequence[str], notes: list[str]
) -> dict[str, Row]:
    """The expression file's own attributes, and over them the table's."""
    own = [expression.attributes[sample] for sample in expression.samples]
    columns = {
        name: [cells.get(name, "") for cells in own]
        for name in dict.fromkeys(n for cells in own for n in cells)
    }
    table: dict[str, Row] = {}
    if is_cls(rows):
        classes, note = read_cls(rows, expression.samples)
        notes.append(note)
        table = {tidy(labels[0]) if labels else "class": classes}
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


def _patient_column(columns: dict[str, Row], notes: list[str]) -> str | None:
    """Found unasked, as a patient's samples in different folds would flatter the evaluation."""
    for name, cells in columns.items():
        if (
            _PATIENT.fullmatch(key(name))
            and repeated(folded(cell) for cell in cells if cell)
            and len(set(cells)) >= max(3, len(cells) / 10)
        ):
            notes.append(f"Samples with the same {quoted(name)} are kept together in evaluation.")
            return name
    return None
