"""CLS: class labels by position, with no sample names."""

from collections import Counter
from collections.abc import Sequence

from app.errors import BadInput
from app.readers.formats.counts import as_count, check_count
from app.readers.sources.sheet import Row
from app.readers.words import folded, listed, quoted


def is_cls(rows: Sequence[Row]) -> bool:
    counts = _words(rows[:1])
    if counts == ["#numeric"]:
        return True
    if len(rows) < 2 or len(counts) != 3 or counts[2] != "1" or None in map(as_count, counts):
        return False
    return rows[1][0].startswith("#") or len(rows) == 2


def read_cls(rows: Sequence[Row], samples: Sequence[str]) -> tuple[list[str], str]:
    """Each sample's class, and a note that shows how they were paired."""
    counts = _words(rows[:1])
    if len(counts) != 3:
        raise BadInput("it is a CLS file of continuous values; give classes")
    named = rows[1][0].startswith("#")
    codes = _words(rows[1 + named :])
    names = " ".join(rows[1]).lstrip("#").split() if named else list(dict.fromkeys(codes))
    check_count("CLS", "samples", int(counts[0]), len(codes))
    check_count("CLS", "classes", int(counts[1]), len(names))
    if len(codes) != len(samples):
        raise BadInput(
            f"it has {len(codes)} labels but the expression file has {len(samples)} samples; "
            "CLS labels go by position, so the numbers must agree"
        )
    classes = _classes(codes, names)
    pairs = [
        f"{quoted(code)} is {quoted(classes[code])} ({count} samples: "
        f"{listed((sample for sample, own in zip(samples, codes, strict=True) if own == code), 3)})"
        for code, count in Counter(codes).items()
    ]
    note = f"CLS labels were matched by position: {'; '.join(pairs)}."
    if codes[0].isdecimal() and classes[codes[0]] != names[0]:
        note += (
            " GSEA would give the first name to the first label met: if so meant, write names for numbers."
        )
    return [classes[code] for code in codes], note


def _classes(codes: list[str], names: list[str]) -> dict[str, str]:
    """A code is a class's name, its number from 0 or from 1, or else stands for the next name not yet met."""
    seen = list(dict.fromkeys(codes))
    for spellings in (
        [folded(name) for name in names],
        [str(number) for number in range(len(names))],
        [str(number + 1) for number in range(len(names))],
    ):
        if all(folded(code) in spellings for code in seen):
            return {code: names[spellings.index(folded(code))] for code in seen}
    if len(seen) != len(names) or not set(seen).isdisjoint(names):
        raise BadInput(
            f"its labels ({listed(seen)}) do not fit its class names ({listed(names)}); correct them"
        )
    return dict(zip(seen, names, strict=True))


def _words(rows: Sequence[Row]) -> list[str]:
    return [word for row in rows for cell in row for word in cell.split()]
