"""Cells to numbers, with the decimal mark that the file's own cells prove."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput
from app.readers.arrays import strings, to_numpy
from app.readers.request import Values
from app.readers.words import INVISIBLE, MISSING, folded, quoted

_GAPS = MISSING | {"none", "nd", "n.d.", "missing"}
_GAP_SET = strings(sorted(_GAPS | {gap.upper() for gap in _GAPS}))
_NO_TEXT = pa.nulls(1, pa.string())[0]
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " '\u2019"
_NOTATION = {
    mark: rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_SPACERS}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:e[+-]?\d+)?$|^[+-]?inf(?:inity)?$"
    for mark, other in _OTHER_MARK.items()
}
_NUMBER = re.compile("|".join(_NOTATION.values()))
# Values such as <LOD and 1.5* must be refused by name, not make their sample pass for a column of text.
_QUALIFIED = re.compile(r"[<>≤≥~] ?[\w.,]+|-?\d[\d.,]*\*+")
_GROUPED = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# Among decimals with exactly three places, whole numbers are rare; among counts, all below 1,000 are whole.
_WHOLE_SHARE_OF_COUNTS = 0.05
_ENOUGH_COMMAS = 20
_ENOUGH_POINTS = 5


def is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell.lower() if cell.isascii() else folded(cell).replace("\u2212", "-")))


def is_word(cell: str) -> bool:
    """Neither a number nor a gap."""
    return not is_number(cell) and cell.lower() not in _GAPS


def holds_numbers(cells: list[str]) -> bool:
    """Whether a column is one of numbers, allowing for gaps and a stray word."""
    others = [cell for cell in cells if not is_number(cell) and not _QUALIFIED.fullmatch(cell)]
    return sum(cell.lower() not in _GAPS for cell in others) <= len(cells) - len(others)


class NumberReader:
    """Reads one file's blocks of cells, holding later blocks to the decimal mark of earlier ones."""

    def __init__(self, separator: str | None = None) -> None:
        self._separator = separator
        self._mark: str | None = None

    def read(self, cells: pa.Array, width: int, place: Callable[[int], str]) -> Values:
        """Rows of `width` numbers; `place` says where a cell is, for messages."""
        values = _plain(cells) if self._mark != "," else None
        if values is None:
            return self._read_dressed(cells, width, place).reshape(-1, width)
        values = values.reshape(-1, width)
        if self._mark is None and (np.floor(values) < values).any():
            self._check_points_are_decimal(cells, width, place)
            self._mark = "."
        return values

    def _read_dressed(self, cells: pa.Array, width: int, place: Callable[[int], str]) -> Values:
        text = pc.replace_substring_regex(cells, INVISIBLE, "")
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\u2212", "-")
        text = _without_gaps(pc.ascii_lower(pc.ascii_trim(text, " \t\n")))
        fits = {mark: pc.match_substring_regex(text, pattern) for mark, pattern in _NOTATION.items()}
        if (index := pc.index(pc.or_(*fits.values()), False).as_py()) >= 0:
            raise BadInput(
                f"{quoted(cells[index].as_py())} {place(index)} is not a number; correct it or leave it empty"
            )
        possible = [self._mark] if self._mark else list(fits)
        marks = [mark for mark in possible if pc.all(fits[mark], min_count=0).as_py()]
        if not marks:
            usual = max(possible, key=lambda mark: pc.sum(fits[mark]).as_py())
            index = pc.index(fits[usual], False).as_py()
            raise BadInput(
                f"{quoted(cells[index].as_py())} {place(index)} does not use the decimal mark '{usual}' "
                "as other cells do; use one decimal mark throughout"
            )
        if len(marks) == 1:
            self._mark = marks[0]
        elif pc.any(pc.match_substring(text, ",")).as_py():
            self._mark = _mark_beside_commas(text, width, place)
        elif pc.any(pc.match_substring(text, ".")).as_py():
            self._check_points_are_decimal(text, width, place)
            self._mark = "."
        mark = self._mark or "."
        text = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_SPACERS}]", "")
        return _floats(pc.replace_substring(text, mark, "."))

    def _check_points_are_decimal(self, cells: pa.Array, width: int, place: Callable[[int], str]) -> None:
        """Refuses 1.234 among whole numbers, where nothing shows that it is not a count of 1234."""
        first = filter(None, cells.slice(0, 50).to_pylist())
        if any("." in cell and not re.match(_GROUPED, cell) for cell in first):
            return
        grouped, whole_share = _grouping(cells, width)
        fewest = 1 if self._separator == ";" else _ENOUGH_POINTS
        pointed = pc.sum(pc.match_substring(cells, ".")).as_py()
        if len(grouped) == pointed >= fewest and whole_share >= _WHOLE_SHARE_OF_COUNTS:
            raise _ambiguous(cells, grouped[0], place)


def _mark_beside_commas(cells: pa.Array, width: int, place: Callable[[int], str]) -> str:
    """The decimal mark where every comma, as in 1,234, could be either kind."""
    grouped, whole_share = _grouping(cells, width)
    if len(grouped) >= _ENOUGH_COMMAS and not pc.any(pc.match_substring(cells, ".")).as_py():
        if whole_share >= _WHOLE_SHARE_OF_COUNTS:
            return "."
        if not whole_share:
            return ","
    raise _ambiguous(cells, pc.index(pc.match_substring(cells, ","), True).as_py(), place)


def _grouping(cells: pa.Array, width: int) -> tuple[list[int], float]:
    """The cells such as 1,234 or 1.234, and the share of whole numbers but 0 in their columns."""
    grouped, whole = (
        pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(False).reshape(-1, width)
        for pattern in (_GROUPED, r"^[+-]?[1-9]\d*$")
    )
    wholes = whole[:, grouped.any(axis=0)].sum()
    return np.flatnonzero(grouped).tolist(), wholes / max(1, wholes + grouped.sum())


def _ambiguous(cells: pa.Array, index: int, place: Callable[[int], str]) -> BadInput:
    return BadInput(
        f"{quoted(cells[index].as_py())} {place(index)} is ambiguous: its mark may be a decimal mark or a "
        "thousands separator; save the file with decimal points and no thousands separators"
    )


def _plain(cells: pa.Array) -> Values | None:
    """The fast path, for numbers and gaps as programs write them."""
    with suppress(pa.ArrowInvalid):
        return _floats(cells)
    with suppress(pa.ArrowInvalid):
        return _floats(_without_gaps(pc.ascii_trim_whitespace(cells)))
    return None


def _without_gaps(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(cells, _GAP_SET), _NO_TEXT, cells)


def _floats(cells: pa.Array) -> Values:
    values: Values = to_numpy(cells.cast(pa.float64()))
    return values


def as_count(cell: str) -> int | None:
    return int(cell) if cell.isdecimal() and len(cell) < 15 else None


def check_count(kind: str, what: str, declared: int, found: int) -> None:
    if declared != found:
        raise BadInput(
            f"the {kind} header declares {declared} {what} but the file has {found}; "
            "it may have been cut short or edited: restore it, or correct the count"
        )
