"""The last step of every reader: the rules that hold whatever the format."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.errors import BadInput
from app.readers.arrays import strings, to_numpy
from app.readers.limits import Limits
from app.readers.request import Expression, Request, Values
from app.readers.words import is_missing, listed, quoted, repeated, tidy

_SUMMARY = re.compile(
    r"_*(?:no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
    r"|n_(?:unmapped|multimapping|nofeature|ambiguous)"
    r"|(?:grand |column )?(?:totals?|sum|mean|average|median)(?: (?:counts|reads))?:?|library size",
    re.I,
)
_MONTH = r"(?:jan|feb|f[eé]v|mar|mär|mrz|apr|sep|set|oct|okt|nov|dec|dez|déc)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"\d\d?(?:[-/ ]|\. ?){_MONTH}(?:[-/ ]\d{{2,4}})?|{_MONTH}[-/ ]\d\d"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?|\d\d?([/.-])\d\d?\1\d{2,4}(?: [\d:]+)?",
    re.I,
)
# Excel's day numbers for the years 2000 to 2036.
_DATE_SERIALS = range(36_526, 50_041)
# Most names are plain symbols or accessions, which need no second look.
_PLAIN = r"^[A-Za-z][!-~]*[0-9][!-~]*$|^[A-Z]+$"
_NOT_PLAIN_AFTER_ALL = r"^(?:NA|NAN|NULL|TOTALS?|SUM|MEAN|AVERAGE|MEDIAN|[A-Za-z.]+[-/]\d\d)$"


def assemble(
    kind: str,
    samples: Sequence[str],
    feature_names: pa.Array,
    values: Values,
    request: Request,
    attributes: Mapping[str, Sequence[str]] | None = None,
) -> Expression:
    """`values` is samples x features, and is reused. `attributes` are columns, a cell to a sample."""
    if not values.size:
        raise BadInput("it has no column of expression values")
    features = features_of(feature_names)
    for note in features.notes:
        request.notes.add(note)
    if not features.names:
        raise BadInput("it names no genes; give a column of gene symbols or identifiers")
    values = _compacted(values, features)
    kept = _kept_samples(samples, values, request)
    values = rows_of(values, kept)
    names = tuple(samples[row] for row in kept)
    _settle_infinities(names, features.names, values, request)
    described = {
        samples[row]: {
            name: cell
            for name, cells in (attributes or {}).items()
            if not is_missing(cell := tidy(cells[row]))
        }
        for row in kept
    }
    return Expression(names, features.names, values, described, kind).with_notes(request.notes)


def joined(expressions: Sequence[Expression], limits: Limits) -> Expression:
    """The samples of them all, on every feature that any has, and without their notes."""
    runs = [list(run) for _, run in groupby(expressions, lambda expression: expression.features)]
    features = tuple(dict.fromkeys(name for run in runs for name in run[0].features))
    samples = tuple(name for expression in expressions for name in expression.samples)
    limits.check_shape(len(samples), len(features))
    parts = tuple(joined(run, limits) for run in runs) if len(runs) > 1 else ()
    values: Values
    if parts:
        values = np.full((len(samples), len(features)), np.nan, parts[0].values.dtype)
        columns = {name: column for column, name in enumerate(features)}
        ends = accumulate(len(part.samples) for part in parts)
        for part, end in zip(parts, ends, strict=True):
            values[end - len(part.samples) : end, [columns[name] for name in part.features]] = part.values
    else:
        values = np.concatenate([expression.values for expression in expressions])
    attributes = {name: cells for one in expressions for name, cells in one.attributes.items()}
    kinds = ", ".join(dict.fromkeys(expression.format for expression in expressions))
    return Expression(samples, features, values, attributes, kinds, parts=parts)


def rows_of(values: Values, kept: Sequence[int]) -> Values:
    """These rows, in rising order, moved within the matrix's own memory."""
    for row, source in enumerate(kept):
        if row != source:
            values[row] = values[source]
    return values[: len(kept)]


def _compacted(values: Values, features: Features) -> Values:
    """Drops and merges features within the matrix's own memory."""
    if features.kept is None:
        return values
    later, owners = features.repeats
    result = values.reshape(-1)[: len(values) * len(features.kept)].reshape(len(values), -1)
    for row, source in enumerate(values):
        merged = source[features.kept]
        np.fmax.at(merged, owners, source[later])
        result[row] = merged
    return result


def _kept_samples(samples: Sequence[str], values: Values, request: Request) -> list[int]:
    measured = ~np.isnan(np.fmax.reduce(values, axis=1))
    if not measured.any():
        raise BadInput("it has no values: every cell is empty or marked as missing")
    empty = [name for name, has_values in zip(samples, measured, strict=True) if name and not has_values]
    request.notes.add_names("Samples without any value were left out", empty)
    summaries = [name for name in samples if _SUMMARY.fullmatch(name)] if len(samples) > 1 else []
    if summaries:
        request.notes.add(f"Summaries are not samples, and were left out: {listed(summaries)}.")
    kept = [row for row, name in enumerate(samples) if measured[row] and name not in summaries]
    if not kept:
        raise BadInput("it holds only summaries; give each sample's own values")
    if unnamed := [row for row in kept if not samples[row]]:
        raise BadInput(
            f"sample number {unnamed[0] + 1} has values but no name; name it or remove it, or if "
            "commas within numbers have split them, separate the cells by tabs or semicolons"
        )
    if twice := repeated(samples[row] for row in kept):
        raise BadInput(f"it has duplicate sample names: {listed(twice)}; give each sample its own name")
    return kept


def _settle_infinities(
    samples: Sequence[str], features: Sequence[str], values: Values, request: Request
) -> None:
    """-Inf is the logarithm of a count of 0: the gene was measured, and is lower than every other."""
    for row in np.flatnonzero(np.fmax.reduce(values, axis=1) == np.inf).tolist():
        feature = features[int(np.argmax(values[row] == np.inf))]
        raise BadInput(
            f"the value of {quoted(feature)} in {quoted(samples[row])} is infinite or too large; "
            "correct it or leave it empty"
        )
    rows = np.flatnonzero(np.fmin.reduce(values, axis=1) == -np.inf).tolist()
    for row in rows:
        sample = values[row]
        sample[sample == -np.inf] = sample[np.isfinite(sample)].min(initial=0) - 1
    if rows:
        request.notes.add(
            "-Inf was read as the logarithm of 0, and set just below the sample's other values."
        )


@dataclass(frozen=True)
class Features:
    names: tuple[str, ...]
    kept: NDArray[np.intp] | None  # the position of each name's first row; None if every row is kept
    repeats: tuple[NDArray[np.intp], NDArray[np.intp]]  # the position of each later row, and of its name
    notes: tuple[str, ...]


# A laboratory sends sample after sample from one platform: its names are worked through once.
_recent: deque[tuple[pa.Array, Features]] = deque(maxlen=4)


def features_of(cells: pa.Array) -> Features:
    for seen, features in tuple(_recent):
        if seen.equals(cells):
            return features
    features = _features(cells)
    if cells.nbytes < 2**24:
        _recent.append((cells, features))
    return features


def _features(cells: pa.Array) -> Features:
    names: list[str] = cells.to_pylist()
    plain = pc.and_not(
        pc.match_substring_regex(cells, _PLAIN), pc.match_substring_regex(cells, _NOT_PLAIN_AFTER_ALL)
    )
    unusual = np.flatnonzero(~to_numpy(plain)).tolist()
    for position in unusual:
        names[position] = re.sub(r"^(\d+)\.0$", r"\1", tidy(names[position]))
    dropped, notes = _dropped(names, unusual)
    if not dropped and len(set(names)) == len(names):
        return Features(tuple(names), None, (np.array([], np.intp),) * 2, ())
    positions = np.delete(np.arange(len(names)), list(dropped))
    remaining = np.array(names, object)[positions]
    codes = to_numpy(strings(remaining.tolist()).dictionary_encode().indices).astype(np.intp)
    is_first = codes > np.r_[-1, np.maximum.accumulate(codes)][:-1]
    kept, owners = positions[is_first], codes[~is_first]
    unique = tuple(remaining[is_first].tolist())
    if len(owners):
        twice = listed(unique[code] for code in np.unique(owners).tolist())
        notes.append(f"Repeated genes keep their highest value in each sample: {twice}.")
    return Features(unique, kept, (positions[~is_first], owners), tuple(notes))


def _dropped(names: list[str], unusual: list[int]) -> tuple[set[int], list[str]]:
    numbered = [position for position in unusual if names[position].isdecimal()]
    worded = [position for position in unusual if not names[position].isdecimal()]
    unnamed = [position for position in worded if is_missing(names[position])]
    remarks = [position for position in worded if names[position].startswith(("!", "#", "```"))]
    summaries = [position for position in worded if _SUMMARY.fullmatch(names[position])]
    dates = [position for position in worded if _DATE.fullmatch(names[position])]
    if 10 * len(numbered) <= len(names):
        dates += [p for p in numbered if len(names[p]) == 5 and int(names[p]) in _DATE_SERIALS]
    notes = []
    if unnamed:
        notes.append(f"Features without a name were left out: {len(unnamed):,}.")
    if summaries:
        notes.append(f"Summaries are not genes, and were left out: {listed(names[p] for p in summaries)}.")
    if dates:
        notes.append(
            "Gene symbols that Excel turned into dates were left out, as a date can stand for several genes: "
            f"{listed((names[p] for p in dates), 30)}. To keep them, import the gene column as text."
        )
    return {*unnamed, *remarks, *summaries, *dates}, notes
