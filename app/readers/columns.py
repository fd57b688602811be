"""With genes in rows: which columns are samples, and which one names the genes."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers import headings
from app.readers.request import Request, Values
from app.readers.words import is_missing, key, listed, quoted, repeated, share, tidy, without_path

_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d{6,}[^,;]*")
_QUANTIFIED_TRANSCRIPT = re.compile(rf"{_TRANSCRIPT.pattern}|[NX][MR]_\d+[.\d]*|uc\d{{3}}[a-z]{{3}}\.\d+")
_QUANTIFIER_COLUMNS = {"effectivelength", "efflength", "isopct"}
_TESTS_OWN_COLUMNS = {"t", "b", "f", "lr", "logcpm"}
_JUDGED_NAMES = 24
_ROWS_TO_TELL_IDS = 50


def sample_columns(header: Sequence[str], numbers: Sequence[int], request: Request) -> dict[int, str]:
    """The columns of numbers that are samples, with their names: no annotation, and one measure for each."""
    is_test_result = sum(headings.is_test_statistic(header[column]) for column in numbers[:50]) > 1

    def is_annotation(name: str) -> bool:
        if request.knows(name):
            return False
        return headings.describes_genes(name) or (is_test_result and key(name) in _TESTS_OWN_COLUMNS)

    columns = {column: header[column] for column in numbers if not is_annotation(header[column])}
    if is_test_result and not columns:
        raise BadInput(
            "it holds the results of a differential expression test; give each sample's own values"
        )
    columns = _one_measure(columns, request)
    short = {column: without_path(name) for column, name in columns.items()}
    return columns if repeated(short.values()) else short


def _one_measure(columns: dict[int, str], request: Request) -> dict[int, str]:
    """Of `TPM, counts` or `A_TPM, A_counts, B_TPM, B_counts`, each sample's best measure."""
    measures = {column: found for column, name in columns.items() if (found := headings.measure(name))}
    if not measures or repeated(columns[column] for column in measures):
        return columns
    samples = {sample for sample, _ in measures.values()}
    others = {column: name for column, name in columns.items() if column not in measures}
    if samples == {""}:
        # Only where most columns are bare measures, as `TPM` is, are they one sample's and its annotations.
        if len(others) >= len(measures) or any(map(request.knows, columns.values())):
            return columns
        others = {}
    elif len(samples) == len(measures) and not all(map(request.knows, samples)):
        return columns
    best: dict[str, int] = {}
    for column, (sample, _) in sorted(measures.items(), key=lambda item: item[1][1]):
        best.setdefault(sample, column)
    if len(best) < len(measures):
        request.notes.append(
            f"Of several measures, these were read: {listed(columns[c] for c in best.values())}."
        )
    chosen = others | {column: sample or request.stem for sample, column in best.items()}
    return dict(sorted(chosen.items()))


def gene_names(header: Sequence[str], candidates: dict[int, pa.Array], request: Request) -> pa.Array:
    """The first column of identifiers, unless it is unknown to the catalogue and another is known."""
    judged = {
        column: [tidy(cell) for cell in cells.take(_spaced(len(cells))).to_pylist()]
        for column, cells in candidates.items()
    }
    first = chosen = max(judged, key=lambda column: _looks_like_identifiers(header[column], judged[column]))
    if len(judged) > 1 and request.is_gene:
        shares = {
            column: share(names, str.isdecimal if "entrez" in key(header[column]) else request.is_gene)
            for column, names in judged.items()
            if len(set(names)) > len(names) / 3
        }
        best = max(shares, key=shares.__getitem__, default=first)
        if shares.get(best, 0) >= max(0.3, 2 * shares.get(first, 0)) and best != first:
            chosen = best
            request.notes.append(f"Genes were named from the column {quoted(header[chosen])}.")
    _refuse_transcripts(header, judged, chosen, candidates[chosen])
    return candidates[chosen]


def _spaced(length: int) -> pa.Array:
    return pa.array(np.arange(0, length, max(1, length // _JUDGED_NAMES)))


def _looks_like_identifiers(heading: str, names: list[str]) -> tuple[bool, ...]:
    distinct = {name for name in names if not is_missing(name)}
    worded = sum(" " in name for name in names) > len(names) / 2
    numbered = all(name.isdigit() for name in distinct) and not headings.names_genes(heading)
    return (
        len(distinct) > len(names) / 2,
        not headings.describes_genes(heading) or headings.names_genes(heading),
        not worded,
        not numbered,
    )


def _refuse_transcripts(
    header: Sequence[str], judged: dict[int, list[str]], chosen: int, genes: pa.Array
) -> None:
    quantified = not _QUANTIFIER_COLUMNS.isdisjoint(map(key, header[:10]))
    pattern = _QUANTIFIED_TRANSCRIPT if quantified else _TRANSCRIPT
    for column, names in judged.items():
        if share(names, pattern.fullmatch) > 0.5 and (
            column == chosen or column == min(judged) or pc.count_distinct(genes).as_py() < 0.9 * len(genes)
        ):
            raise BadInput(
                f"it has one row per transcript ({quoted(names[0])}), not per gene; "
                "sum it to genes first, for example with tximport"
            )


def refuse_identifiers_as_sample(samples: Sequence[str], values: Values, request: Request) -> None:
    """Catches a first or last column of ids or positions under a heading that we do not know."""
    if len(samples) < 2 or values.shape[1] < _ROWS_TO_TELL_IDS:
        return
    for suspect, neighbour in ((0, 1), (-1, -2)):
        if (
            _distinct_whole_share(values[suspect]) >= 0.99
            and _distinct_whole_share(values[neighbour]) < 0.7
            and not request.knows(samples[suspect])
        ):
            raise BadInput(
                f"the column {quoted(samples[suspect])} holds whole numbers that never repeat, like "
                "identifiers or positions and unlike the other samples; remove it, or head it 'Entrez'"
            )


def _distinct_whole_share(values: Values) -> float:
    values = values[~np.isnan(values)]
    if len(values) < _ROWS_TO_TELL_IDS or (np.floor(values) != values).any():
        return 0.0
    return len(np.unique(values)) / len(values)
