"""GenePattern's formats: GCT and RES for values, and CLS for class labels by position."""

from collections.abc import Sequence

from app.errors import BadInput
from app.readers.assembly import assemble
from app.readers.layout.features import named_values
from app.readers.numbers import as_count, check_count
from app.readers.request import Expression, Notes, Request
from app.readers.sources.sheet import Row, Sheet, SheetTable, extent, padded
from app.readers.words import folded, key, listed, quoted

_MISSING_METADATA = "-666"


def is_gct(sheet: Sheet) -> bool:
    return sheet.first()[0].replace(" ", "") in ("#1.2", "#1.3")


def read_gct(sheet: Sheet, request: Request) -> Expression:
    version = sheet.take()[0][-3:]
    counts = " ".join(sheet.take()).split()
    if len(counts) not in (2, 4) or None in map(as_count, counts):
        raise BadInput("the second line of a GCT file must give its numbers of rows and columns")
    rows, columns, annotations, described = [*map(int, counts), 1, 0][:4]
    header = sheet.take()
    header = header[: extent(header)]
    first = 1 + annotations
    check_count("GCT", "samples", columns, max(0, len(header) - first))
    request.limits.check_shape(rows, columns)
    attributes = {}
    for _, row in zip(range(described), sheet.rows(), strict=False):
        attributes[row[0]] = [
            "" if cell == _MISSING_METADATA else cell for cell in padded(row, len(header))[first:]
        ]
    texts, values = SheetTable(sheet, header).read(
        range(first), range(first, len(header)), request, transpose=True
    )
    check_count("GCT", "rows", rows, values.shape[1])
    genes, values = named_values(header, dict(enumerate(texts)), values, request)
    return assemble(f"GCT {version}", header[first:], genes, values, request, attributes)


def is_res(sheet: Sheet) -> bool:
    header = sheet.first()
    if [key(cell) for cell in header[:2]] != ["description", "accession"]:
        return False
    return not any(header[3::2])


def read_res(sheet: Sheet, request: Request) -> Expression:
    header = sheet.take()
    header = padded(header, extent(header) + 1)
    if not any(sheet.first()[:1]) and not any(cell in ("A", "P", "M") for cell in sheet.first()):
        sheet.take()  # scan names and scale factors
    declared = as_count(sheet.take()[0]) if extent(sheet.first()) == 1 else None
    columns = range(2, len(header) - 1, 2)
    (probes,), values = SheetTable(sheet, header).read([1], columns, request, transpose=True)
    if declared is not None:
        check_count("RES", "rows", declared, len(probes))
    return assemble("RES", [header[column] for column in columns], probes, values, request)


def is_cls(rows: Sequence[Row]) -> bool:
    counts = _words(rows[:1])
    if counts == ["#numeric"]:
        return True
    if len(rows) < 2 or len(counts) != 3 or counts[2] != "1" or None in map(as_count, counts):
        return False
    return rows[1][0].startswith("#") or len(rows) == 2


def read_cls(rows: Sequence[Row], samples: Sequence[str], notes: Notes) -> list[str]:
    """Each sample's class. A note shows how they were paired."""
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
    members: dict[str, list[str]] = {}
    for sample, code in zip(samples, codes, strict=True):
        members.setdefault(f"{quoted(code)} is {quoted(classes[code])}", []).append(sample)
    echo = (f"{pair} ({len(names)} samples: {listed(names, 3)})" for pair, names in members.items())
    start = "CLS labels were matched by position"
    notes.add(f"{start}: {'; '.join(members)}.", f"{start}: {'; '.join(echo)}.")
    if codes[0].isdecimal() and classes[codes[0]] != names[0]:
        notes.add(
            "GSEA would give the first name to the first label met: if so meant, write names for numbers."
        )
    return [classes[code] for code in codes]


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
