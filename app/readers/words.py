"""Tidying, comparing and quoting the names in users' files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "?", ".", "-", "--", "---", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!", "#valeur!"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]", "[pending]"}
)

INVISIBLE = "\x1b\\[[0-9;]*m|[\\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]"  # for Arrow's patterns too
_INVISIBLE = re.compile(rf"{INVISIBLE}|[\ud800-\udfff]")
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")  # as our own downloads put before a would-be formula
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_RAW_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)(?:[._]?Aligned(?:\.\w+)*?\.out|[._]sorted)?\.(?:bam|sam|cram|cel)(?:\.gz)?", re.I
)


def tidy(text: str) -> str:
    """The text without padding, invisible characters or line breaks, and with its accents composed."""
    if text[:1] == "'":
        text = _FORMULA_GUARD.sub("", text)
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def key(name: str) -> str:
    """What is left of a column's name without case and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", folded(name))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def without_path(name: str) -> str:
    """The sample in the path of an alignment or an array scan; any other name as it is."""
    match = _RAW_FILE.fullmatch(name)
    return match[1] if match else name


def sample_key(name: str) -> str:
    """What is left of a sample's name after R (`X01.a` for `01-a`) or Excel (`1` for `001`) respelled it."""
    name = re.sub(r"^x(?=\d)", "", folded(without_path(name)))
    if number := re.fullmatch(r"0*(\d+)(?:\.0)?", name):
        return number[1]
    # A mark between two digits stays, as 1-11 is not 11-1, and so does a final sign.
    bare = re.sub(r"(?<!\d)\.|\.(?!\d)", "", re.sub(r"(?:[^\w+-]|_|-(?!$))+", ".", name))
    return bare or name  # a name that is all marks is neither a blank nor any other such name


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def spread[T](items: Sequence[T], count: int = 32) -> Sequence[T]:
    """About `count` items, from end to end."""
    return items[:: max(1, len(items) // count)]


def share(names: Sequence[str], test: Callable[[str], object]) -> float:
    """About what share of the names pass the test."""
    names = spread(names)
    return sum(bool(test(name)) for name in names) / max(1, len(names))


def quoted(text: str) -> str:
    text = tidy(text[:200])
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def listed(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
