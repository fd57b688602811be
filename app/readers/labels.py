"""One spelling for each class, and for each number, in a column of a sample table."""

import re
from collections import Counter

from app.readers.sources.sheet import Row
from app.readers.words import folded, is_missing, quoted

_UNLABELLED = frozenset({"unknown", "notavailable", "missing", "unlabelled", "unlabeled", "n.d", "tbd"})
# A final + or - is part of a class (ER+, ER-), as is a mark between digits (1-2, 1.2).
_PUNCTUATION = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])|\s+(?=[+-]$)|\.$")
# 12.0, 1.2E+01 and full-width digits; but 007 and 1E5 may be names.
_DRESSED_NUMBER = re.compile(r"-?\d{1,15}\.0+|-?\d\.\d+[eE][+-]\d\d|[\uff10-\uff19]{1,15}")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def attribute_cells(cells: Row) -> Row:
    """The cells with gaps emptied, and with numbers in their plain spelling."""
    signs = "+" in cells
    cells = ["" if is_missing(cell) and not (signs and cell == "-") else cell for cell in cells]
    marked = [cell for cell in cells if cell and not cell.lstrip("-").isdecimal()]
    if all(map(_DECIMAL_COMMA.fullmatch, marked)) and any(cell[-4:-3] != "," for cell in marked):
        cells = [cell.replace(",", ".") for cell in cells]
    return [f"{float(cell):.15g}" if _DRESSED_NUMBER.fullmatch(cell) else cell for cell in cells]


def class_cells(column: str, cells: Row, notes: list[str]) -> Row:
    """The cells with each class in its commonest spelling, and `unknown` emptied."""
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(_class_key(cell), "" if _class_key(cell) in _UNLABELLED else cell)
    unified = {cell: spellings[_class_key(cell)] for cell in dict.fromkeys(cells)}
    changes = [
        f"{quoted(old)} as {quoted(new) if new else 'no label'}" for old, new in unified.items() if old != new
    ]
    if changes:
        notes.append(f"In the column {quoted(column)}, these were read: {', '.join(changes[:20])}.")
    return [unified[cell] for cell in cells]


def _class_key(cell: str) -> str:
    return _PUNCTUATION.sub("", folded(cell))
