"""What the ontology understood of a sample table and what it did not, for a cohort's notes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from ontology.clinical import Clinical, attribute_in, class_terms, lacks_unit
from ontology.diagnoses import DiagnosisTerm, find_diagnosis, find_subtype

Table = Sequence[Mapping[str, str]]

_LISTED = 30
_WHAT_IS_UNDERSTOOD = {
    "grade": "a WHO grade, such as 4 or IV",
    "sites": "a site that the ontology has, such as thalamus",
    "alterations": "a result that the ontology can state, such as mutant or wildtype",
}


def clinical_notes(table: Table, label_columns: Collection[str] = ()) -> list[str]:
    """`table` has each sample's attributes."""
    labels = {column.casefold() for column in label_columns}
    return [
        note
        for column in dict.fromkeys(column for row in table for column in row)
        for note in _notes(table, column, is_label=column.casefold() in labels)
    ]


def _notes(table: Table, column: str, *, is_label: bool) -> Iterator[str]:
    attribute = attribute_in(column)
    rows = [row for row in table if row.get(column, "").strip()]
    cells = [text for text, _ in Counter(row[column].strip() for row in rows).most_common()]
    if attribute == "diagnosis" or (is_label and not attribute):
        links = _links(rows, column, class_terms(cells) if is_label else {})
        linked = [_link(text, links[text]) for text in cells if text in links]
        if linked:
            yield f"In the column {column!r}, these are linked to diagnoses: {_listed(linked)}."
        if (linked or attribute) and (unlinked := [repr(text) for text in cells if text not in links]):
            yield (
                f"In the column {column!r}, these are linked to no diagnosis: {_listed(unlinked)}. "
                "To link one, write its name as the WHO or MONDO does."
            )
    elif attribute == "age_months" and any(lacks_unit(column, text) for text in cells):
        yield (
            f"The column {column!r} does not state its unit, so its ages are not used, and no sample counts "
            "as an infant, child or adult by them. Name it age_years, age_months or age_days."
        )
    elif attribute in _WHAT_IS_UNDERSTOOD:
        unread = [repr(text) for text in cells if Clinical.from_attributes({column: text}).other]
        if unread:
            yield (
                f"In the column {column!r}, these stay plain text, as none is "
                f"{_WHAT_IS_UNDERSTOOD[attribute]}: {_listed(unread)}."
            )


def _links(rows: Table, column: str, of_labels: Mapping[str, object]) -> dict[str, DiagnosisTerm]:
    links = {text: term for text, term in of_labels.items() if isinstance(term, DiagnosisTerm)}
    for row in rows if attribute_in(column) else ():
        if (text := row[column].strip()) not in links:
            tumour_type = Clinical.from_attributes(row).tumour_type
            if term := (find_subtype(text, tumour_type) if tumour_type else None) or find_diagnosis(text):
                links[text] = term
    return links


def _link(text: str, term: DiagnosisTerm) -> str:
    return f"{text!r} to {term.label}" + "".join(f" ({curie})" for curie in term.matches[:1])


def _listed(items: Sequence[str]) -> str:
    more = [f"and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return "; ".join([*items[:_LISTED], *more])
