"""The bundled tables: tab-separated text without quoting, xz-compressed, so that `xzless` shows them."""

import lzma
from pathlib import Path

FOLDER = Path(__file__).parent

Columns = dict[str, list[str]]


def table_path(name: str) -> Path:
    return FOLDER / f"{name}.tsv.xz"


def read_table(name: str) -> Columns:
    return split_columns(lzma.decompress(table_path(name).read_bytes()))


def split_columns(data: bytes) -> Columns:
    header, *lines = data.decode().splitlines()
    names, cells = header.split("\t"), "\t".join(lines).split("\t")
    return {name: cells[index :: len(names)] for index, name in enumerate(names)}
