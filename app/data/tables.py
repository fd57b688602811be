"""The bundled tables: tab-separated text without quoting, in Zstandard, which is quick to unpack."""

from compression import zstd
from pathlib import Path

FOLDER = Path(__file__).parent

Columns = dict[str, list[str]]


def table_path(name: str) -> Path:
    return FOLDER / f"{name}.tsv.zst"


def read_table(name: str) -> Columns:
    return split_columns(zstd.decompress(table_path(name).read_bytes()))


def split_columns(data: bytes) -> Columns:
    header, _, body = data.decode().removesuffix("\n").partition("\n")
    names, cells = header.split("\t"), body.replace("\n", "\t").split("\t")
    return {name: cells[index :: len(names)] for index, name in enumerate(names)}
