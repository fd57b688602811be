"""WEKA's ARFF: samples in rows, numeric attributes as genes."""

import re
from dataclasses import replace

from app.errors import BadInput
from app.readers import headings
from app.readers.arrays import strings
from app.readers.assembly import assemble
from app.readers.request import Expression, Request
from app.readers.sources.sheet import SheetTable
from app.readers.sources.text import Text, delimited_sheet
from app.readers.words import key, tidy

_START = re.compile(r"(?:\s|%.*\n)*+@relation\b", re.I)
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S+)""", re.I | re.M)
_DATA = re.compile(r"^[ \t]*@data\b.*", re.I | re.M)
_COMMENT = re.compile(r"^[ \t]*%.*", re.M)
_NUMERIC = ("numeric", "real", "integer")


def is_arff(text: Text) -> bool:
    return bool(_START.match(text.first))


def read_arff(text: Text, request: Request) -> Expression:
    declared, data = _split(text, request)
    header = [tidy("".join(parts[:3])) for parts in declared]
    types = [parts[3].lower() for parts in declared]
    numbers = [c for c, kind in enumerate(types) if kind in _NUMERIC and not request.is_attribute(header[c])]
    others = sorted(set(range(len(header))) - set(numbers))
    sheet = delimited_sheet(data, request.limits, separator=",", quote='"' if '"' in data.first else "'")
    if sheet.first()[0].startswith("{"):
        raise BadInput("it is a sparse ARFF file; convert it with WEKA's SparseToNonSparse filter")
    texts, values = SheetTable(sheet, header).read(others, numbers, request, transpose=False)
    attributes = {
        header[c]: [tidy(cell) for cell in cells.to_pylist()] for c, cells in zip(others, texts, strict=True)
    }
    naming = next((name for name in attributes if headings.names_rows(name)), None)
    samples = attributes.pop(naming) if naming else request.unnamed_samples(len(values))
    # By WEKA's rule the last attribute is the class, so it takes that name if the user asks for it so.
    by_rule = "class" in request.attribute_columns and "class" not in map(key, attributes)
    if by_rule and types[-1].startswith("{") and header[-1] in attributes:
        attributes["class"] = attributes.pop(header[-1])
    genes = strings([header[column] for column in numbers])
    return assemble("ARFF", samples, genes, values, request, attributes)


def _split(text: Text, request: Request) -> tuple[list[tuple[str, ...]], Text]:
    """The attributes' declarations, and the text after `@data`."""
    declared: list[tuple[str, ...]] = []
    chunks = (_COMMENT.sub("", chunk) if "%" in chunk else chunk for chunk in text.chunks())
    for chunk in chunks:
        data = _DATA.search(chunk)
        declared += _ATTRIBUTE.findall(chunk[: data.start()] if data else chunk)
        request.limits.check_shape(1, len(declared))
        if data:
            return declared, replace(text, first=chunk[data.end() :], rest=chunks)
    raise BadInput("the ARFF file has no @data section; it may have been cut short")
