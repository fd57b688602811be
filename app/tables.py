"""Any list of answers as tab-separated text that is safe to open in a spreadsheet."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from io import StringIO
from typing import Any

from pydantic import BaseModel, TypeAdapter

# A signed number is no formula, nor is a lone sign, as in the classes of a receptor's status.
_FORMULA = re.compile(r" *(?![+-][\d.]*\Z)[=+\-@\t\r\n]")


def tsv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = StringIO()
        csv.writer(line, dialect="excel-tab", lineterminator="\n").writerow(map(_cell, row))
        yield line.getvalue()


def as_json(item: object) -> object:
    """Ready for `to_json`, which by itself would ignore the aliases of a dataclass's fields."""
    kind: type = type(item)
    return _adapter(kind).dump_python(item, by_alias=True) if is_dataclass(item) else item


def as_record(item: object) -> dict[str, object]:
    """Nested fields become columns such as `probabilities.glioma`."""
    return dict(_columns(item))


def as_rows(items: Iterable[object]) -> list[Sequence[object]]:
    """A header, then a row for each item."""
    records = [as_record(item) for item in items]
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name) for name in header] for record in records)] if records else []


def _columns(value: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    if (named := _fields(value)) is None:
        yield (
            prefix.removesuffix("."),
            "|".join(map(_text, value)) if isinstance(value, list | tuple) else value,
        )
    else:
        for name, inner in named.items():
            yield from _columns(inner, f"{prefix}{name}.")


def _fields(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, BaseModel):
        return {
            field.serialization_alias or name: getattr(value, name)
            for name, field in type(value).model_fields.items()
        }
    if is_dataclass(value):
        return {
            field.metadata.get("serialization_alias", field.name): getattr(value, field.name)
            for field in fields(value)
            if not field.metadata.get("exclude")
        }
    return value if isinstance(value, Mapping) else None


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _text(value: object) -> str:
    has_words = not is_dataclass(value) or type(value).__str__ is not object.__str__
    return str(value) if has_words else json.dumps(value, default=vars, ensure_ascii=False)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return str(value).lower()
    return None if value != value else value  # a gap is an empty cell
