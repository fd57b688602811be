"""Maps from a platform's probes or transcripts to genes, and the folder that keeps them."""

import re
from collections.abc import Sequence
from compression import zstd
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from app.data.tables import split_columns
from app.errors import BadInput, NotFound
from app.genes.identifiers import symbol_keys

GeneMap = dict[str, str]
"""A name of the gene of each id. The ids are spelt by `id_keys`."""

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,59}", re.ASCII)
_SUFFIX = ".tsv.zst"
# R's X before a number, and a transcript's version with whatever follows it.
_ID = re.compile(r"X(\d.*)|(ENS[A-Z]*T\d+|[NX][MR]_\d+)[.|].*")


def id_keys(ids: Sequence[str]) -> list[str]:
    """One spelling for each id."""
    return [match[1] or match[2] if (match := _ID.fullmatch(key)) else key for key in symbol_keys(ids)]


@dataclass(frozen=True)
class MapFolder:
    """One file for each map, by name. The folder need not exist until a map is put in it."""

    path: Path

    def names(self) -> list[str]:
        return sorted(file.name.removesuffix(_SUFFIX) for file in self.path.glob(f"*{_SUFFIX}"))

    def get(self, name: str) -> GeneMap | None:
        file = self._file(name)
        return _loaded(file, file.stat().st_mtime_ns) if file.is_file() else None

    def put(self, name: str, genes: GeneMap) -> None:
        file, text = self._file(name), "".join(f"{id_}\t{gene}\n" for id_, gene in genes.items())
        self.path.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.path) as scratch:  # so that no reader meets half a file
            Path(scratch, name).write_bytes(zstd.compress(f"id\tgene\n{text}".encode()))
            Path(scratch, name).replace(file)

    def remove(self, name: str) -> None:
        if name not in self.names():
            raise NotFound(f"There is no map {name!r} of your own. `cnskb platform list` shows them.")
        self._file(name).unlink()

    def _file(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise BadInput("A map's name has up to 60 letters, digits, dots and hyphens, such as GPL1261.")
        return self.path / f"{name}{_SUFFIX}"


@dataclass(frozen=True)
class GeneMaps:
    """The maps of a data folder, and any that is given for one call alone."""

    data_dir: Path
    given: GeneMap | None = None

    @property
    def fetched(self) -> MapFolder:
        return MapFolder(self.data_dir / "platforms" / "fetched")

    @property
    def own(self) -> MapFolder:
        return MapFolder(self.data_dir / "platforms" / "own")


@lru_cache(maxsize=8)
def _loaded(file: Path, _modified: int) -> GeneMap:
    return dict(zip(*split_columns(zstd.decompress(file.read_bytes())).values(), strict=True))
