"""With genes in rows: which columns are samples, and which one names the genes."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers import headings
from app.readers.request import NotExpression, Request, Values
from app.readers.words import is_missing, key, listed, quoted, repeated, share, spread, tidy, without_path

_JUDGED_NAMES = 24
_FEWEST_SAMPLES_BESIDE_A_TEST = 3
_SEPARATOR = re.compile(r"[\W_]+")
# Values are judged on some hundreds of genes, and not at all in a small panel.
_FEWEST_ROWS, _JUDGED_ROWS = 50, 400
_MOST_CODES = 30
# Rank correlations. Over a genome, the profiles of any two tissues agree by more than 0.6.
_AGREEMENT_OF_SAMPLES, _AGREEMENT_OF_OTHERS = 0.7, 0.35
_ANOTHER_SCALE = 0.25  # the Kolmogorov-Smirnov distance between two columns' values


def value_columns(header: Sequence[str], numbers: Sequence[int], request: Request) -> dict[int, str]:
    """The columns of numbers whose headings are not those of annotations or statistics."""
    every = {column: header[column] for column in numbers}
    columns = {
        c: name for c, name in every.items() if request.knows(name) or not headings.describes_genes(name)
    }
    own = {c: name for c, name in columns.items() if request.knows(name) or not headings.is_summary(name)}
    if not headings.is_test_result([name for name in header if not request.knows(name)]):
        return columns if all(map(request.is_attribute, own.values())) else own
    # Some reports of a test append each sample's values.
    own = {c: name for c, name in own.items() if request.knows(name) or not headings.is_test_detail(name)}
    if len(own) < _FEWEST_SAMPLES_BESIDE_A_TEST and not any(map(request.knows, own.values())):
        raise NotExpression(
            "it holds the results of a differential expression test, not expression data; "
            "give each sample's own values, without the columns of statistics"
        )
    return own


def bare_measure(columns: Mapping[int, str], request: Request) -> int | None:
    """The best of the columns such as `TPM`, which name a measure and no sample."""
    if any(map(request.knows, columns.values())):
        return None
    ranks = {c: found[1] for c, name in columns.items() if (found := headings.measure(name)) and not found[0]}
    if repeated(columns[column] for column in ranks):
        return None
    return min(ranks, key=ranks.__getitem__, default=None)


def check_one_sample(header: Sequence[str], columns: Mapping[int, str], measure: int) -> None:
    """Beside `counts` or `value`, a few other columns are that sample's annotations. Many may be samples."""
    others = [name for name in columns.values() if not headings.measure(name)]
    if 2 * len(others) > len(columns) and not headings.is_unit(header[measure]) and key(header[0]) != "idref":
        raise BadInput(
            f"it is not clear whether {quoted(header[measure])} holds its one sample or whether these are "
            f"samples: {listed(others)}; remove the columns that are not expression values"
        )


def sample_columns(columns: dict[int, str], request: Request) -> dict[int, str]:
    """The samples' columns and names. Of `A_TPM, A_counts, A_conf_lo`, that is A's best measure."""
    measures = {c: found for c, name in columns.items() if (found := headings.measure(name)) and found[0]}
    ranked = {
        column: (name, headings.UNNAMED_MEASURE) if request.knows(name) else measures.get(column)
        for column, name in columns.items()
    }
    if measures and not repeated(columns.values()):
        best: dict[str, tuple[headings.Rank, int]] = {}
        for column, found in ranked.items():
            sample, rank = found or (columns[column], headings.UNNAMED_MEASURE)
            best[sample] = min((rank, column), best.get(sample, (rank, column)))
        measured = {sample: rank for sample, (rank, column) in best.items() if column in measures}

        def is_detail(sample: str) -> bool:
            """Whether the name is another sample's with more words, over no measure or a lesser one."""
            marks = list(_SEPARATOR.finditer(sample))
            ends = [*(sample[: mark.start()] for mark in marks), *(sample[mark.end() :] for mark in marks)]
            return not request.knows(sample) and any(
                end in measured and (sample not in measured or measured[end] < measured[sample])
                for end in ends
            )

        chosen = dict(
            sorted((column, sample) for sample, (_, column) in best.items() if not is_detail(sample))
        )
        if len(chosen) < len(columns):
            request.notes.add_names(
                "Of several measures for each sample, the best was read", [columns[c] for c in chosen]
            )
        if len(chosen) < len(columns) or all(map(request.knows, chosen.values())):
            columns = chosen
    short = {column: without_path(name) for column, name in columns.items()}
    return columns if repeated(short.values()) else short


def unlike_profiles(samples: Sequence[str], values: Values, request: Request) -> list[int]:
    """The columns under unknown headings that do not behave as expression profiles do.

    Profiles rise and fall together from gene to gene, and share a scale. A column that does neither holds
    something else, unless the sample table has it or it is named like the samples: that is a failed sample.
    """
    patterns = [re.sub(r"[^\W_]*\d[^\W_]*", _shape, name) for name in samples]
    if values.shape[1] < _FEWEST_ROWS or len(set(patterns)) < 2:
        return []
    judged = values[:, :: max(1, values.shape[1] // _JUDGED_ROWS)]
    ordered = np.sort(judged, axis=1)
    ranks = np.array([_ranks(row, own) for row, own in zip(judged, ordered, strict=True)])
    coded = np.array([_looks_coded(row[np.isfinite(row)]) for row in ordered])
    if coded.all():
        return []
    consensus = np.median(ranks[~coded], axis=0)
    agreement = (
        ranks @ consensus / np.maximum(1e-9, np.linalg.norm(ranks, axis=1) * np.linalg.norm(consensus))
    )
    # Log ratios and centred values do not agree at all, and only the coded columns can be told from them.
    comparable = coded | (np.median(agreement[~coded]) >= _AGREEMENT_OF_SAMPLES)
    pooled = np.sort(judged[~coded & (agreement >= np.median(agreement[~coded]))], axis=None)
    unlike = {
        row
        for row in np.flatnonzero(comparable & (agreement < _AGREEMENT_OF_OTHERS)).tolist()
        if np.isfinite(ordered[row]).any() and _distance(ordered[row], pooled) > _ANOTHER_SCALE
    }
    usual = [row for row in range(len(samples)) if row not in unlike]
    known = {patterns[row] for row in usual}
    return [
        row
        for row in sorted(unlike)
        # Annotations stand to either side of the samples; only their flags and p-values stand among them.
        if (coded[row] or not usual[0] < row < usual[-1])
        and patterns[row] not in known
        and not request.knows(samples[row])
    ]


def _shape(word: re.Match[str]) -> str:
    """`T1` is like `T12`, and `0RQ4P069` like `DRY58DTF`."""
    return re.sub(r"\d+", "0", word[0]) if re.fullmatch(r"\D*\d+", word[0]) else "0"


def _ranks(values: Values, ordered: Values) -> Values:
    """Centred on 0, with ties averaged and gaps in the middle."""
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    measured = ~np.isnan(values)
    return np.where(measured, ranks / max(1, int(measured.sum())) - 1, 0.0)


def _looks_coded(ordered: Values) -> bool:
    """Whether the values look like probabilities, like flags and categories, or like ids and positions."""
    distinct = np.count_nonzero(np.diff(ordered)) + 1
    if distinct <= min(_MOST_CODES, len(ordered) / 10) or not len(ordered):
        return True
    is_whole = (np.floor(ordered) == ordered).all()
    return bool((ordered[0] >= 0 and ordered[-1] <= 1) or (is_whole and distinct >= 0.99 * len(ordered)))


def _distance(first: Values, second: Values) -> float:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    below = [
        np.searchsorted(one, first, side) / max(1, len(one))
        for side in ("left", "right")
        for one in (first, second)
    ]
    return float(max(np.abs(below[0] - below[1]).max(), np.abs(below[2] - below[3]).max()))


def gene_column(header: Sequence[str], candidates: Mapping[int, pa.Array], request: Request) -> int:
    """The first column of identifiers, unless it is unknown to the catalogue and another is known."""
    if len(candidates) == 1:
        return min(candidates)
    judged = {column: some_names(pc.unique(cells)) for column, cells in candidates.items()}
    numbered = {
        column: all(map(str.isdigit, names)) and not headings.names_genes(header[column])
        for column, names in judged.items()
    }
    most = min(_JUDGED_NAMES, max((len(judged[c]) for c in judged if not numbered[c]), default=0))

    def fitness(column: int) -> tuple[bool, ...]:
        heading, names = header[column], judged[column]
        return (
            len(names) > most / 2,
            not headings.describes_genes(heading) or headings.names_genes(heading),
            not headings.names_samples(heading),
            share(names, lambda name: " " in name) <= 0.5,
            not numbered[column],
        )

    first: int = max(judged, key=fitness)
    shares = {
        column: share(names, str.isdecimal if "entrez" in key(header[column]) else request.is_gene)
        for column, names in judged.items()
        if request.is_gene and len(names) > most / 3
    }
    best: int = max(shares, key=shares.__getitem__, default=first)
    if best == first or shares[best] < max(0.3, 2 * shares.get(first, 0)):
        return first
    request.notes.add(f"Genes were named from the column {quoted(header[best])}.")
    return best


def some_names(cells: pa.Array) -> list[str]:
    names = (tidy(cells[row].as_py()) for row in spread(range(len(cells)), _JUDGED_NAMES))
    return [name for name in names if not is_missing(name)]
