"""Feature names: which are kept, and which are one feature written twice."""

import re
from collections import deque
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.readers.words import is_missing, listed, tidy

SUMMARY = re.compile(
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
    if cells.nbytes < 2**22:
        _recent.append((cells, features))
    return features


def _features(cells: pa.Array) -> Features:
    names: list[str] = cells.to_numpy(zero_copy_only=False).tolist()
    plain = pc.and_not(
        pc.match_substring_regex(cells, _PLAIN), pc.match_substring_regex(cells, _NOT_PLAIN_AFTER_ALL)
    )
    unusual = np.flatnonzero(~plain.to_numpy(zero_copy_only=False)).tolist()
    for position in unusual:
        names[position] = re.sub(r"^(\d+)\.0$", r"\1", tidy(names[position]))
    dropped, notes = _dropped(names, unusual)
    if not dropped and len(set(names)) == len(names):
        return Features(tuple(names), None, (np.array([], np.intp),) * 2, ())
    positions = np.delete(np.arange(len(names)), list(dropped))
    remaining = np.array(names, object)[positions]
    codes = pa.array(remaining, pa.string()).dictionary_encode().indices.to_numpy().astype(np.intp)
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
    summaries = [position for position in worded if SUMMARY.fullmatch(names[position])]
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
