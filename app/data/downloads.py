"""The published files that are too large or not ours to ship. A file is used only if its SHA-256 is right."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pooch

from app.data.bundled import POMEROY, StudyCohort
from app.data.tables import FOLDER, split_columns
from app.errors import BadInput, Unreachable
from app.readers.expression import Expression, read_expression

BASE_ADDRESS = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30

Report = Callable[[float, str], None]
"""Told the finished fraction, and the present step in words."""


@dataclass(frozen=True)
class PinnedFile:
    path: str  # repository, commit, and path within it
    sha256: str
    group: str = ""  # what `cnskb fetch` calls the files that go together

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


_PINS = zip(*split_columns((FOLDER / "downloads.tsv").read_bytes()).values(), strict=True)
PINNED = {PurePosixPath(path).name: PinnedFile(path, sha256, group) for group, path, sha256 in _PINS}


def pinned(group: str) -> list[PinnedFile]:
    return [file for file in PINNED.values() if file.group == group]


POMEROY_A, POMEROY_C = pinned("pomeroy")
NORTHCOTT = PINNED["MBlastoma.rda"]


def fetch_pomeroy(folder: Path | None = None, mirror: str | None = None) -> tuple[StudyCohort, StudyCohort]:
    """Cohorts A (42 samples) and C (60), each on all 7,129 probes."""

    def cohort(letter: str, file: PinnedFile) -> StudyCohort:
        with obtained(file, folder, mirror) as path:
            read = read_expression(path)
        values, source = read.values.astype(np.float32, order="C"), f"{POMEROY}, dataset {letter}"
        return StudyCohort(f"pomeroy-{letter.lower()}", read.samples, read.features, values, source)

    return cohort("A", POMEROY_A), cohort("C", POMEROY_C)


def fetch_northcott(folder: Path | None = None, mirror: str | None = None) -> Expression:
    """The 103 medulloblastomas of Northcott et al. (2011), 96 of them with a `subgroup`."""
    with obtained(NORTHCOTT, folder, mirror) as path:
        objects = read_r(path)
    # A repeated symbol keeps its highest value, as in any file that is read.
    table = objects["MB.xpr"].groupby(objects["MB.xpr_names"], sort=False).max()
    subgroups = objects["MB.pheno"].set_index("ID")["STATUS"]
    samples = tuple(map(str, table.columns))
    return Expression(
        samples=samples,
        features=tuple(map(str, table.index)),
        values=np.ascontiguousarray(table.to_numpy(np.float32).T),
        attributes={name: {"subgroup": str(subgroups[name])} if subgroups[name] else {} for name in samples},
        format="R data",
    )


def read_r(path: Path) -> Any:
    """The contents of a pinned R file."""
    import rdata

    with warnings.catch_warnings(action="ignore"):  # that R's classes are read as plain objects
        return rdata.conversion.convert(rdata.parser.parse_file(path), default_encoding="latin1")


def obtain_all(
    files: Sequence[PinnedFile],
    kept: Path | None,
    folder: Path | None = None,
    mirror: str | None = None,
    report: Report = lambda fraction, step: None,
) -> dict[str, Path]:
    """The checked files by name: those in `kept`, and the rest from under `folder` or else downloaded.

    Downloads stay in `kept`, so a fetch that failed goes on from the file at which it stopped.
    """
    paths = {}
    for done, file in enumerate(files):
        report(done / len(files), f"Fetching {file.name}, file {done + 1} of {len(files)}")
        if kept and (kept / file.name).is_file() and pooch.file_hash(kept / file.name) == file.sha256:
            paths[file.name] = kept / file.name
        elif folder:
            paths[file.name] = _found(file, folder)
        elif kept:
            kept.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=kept) as scratch:
                paths[file.name] = _downloaded(file, mirror or BASE_ADDRESS, scratch).replace(
                    kept / file.name
                )
        else:
            raise ValueError("Name a folder that holds the files, or one to keep them in.")
    return paths


@contextmanager
def obtained(file: PinnedFile, folder: Path | None, mirror: str | None) -> Iterator[Path]:
    """The checked file: from under `folder` if one is given, else downloaded for the length of the block."""
    if folder is not None:
        yield _found(file, folder)
    else:
        with TemporaryDirectory() as scratch:
            yield _downloaded(file, mirror or BASE_ADDRESS, scratch)


def _found(file: PinnedFile, folder: Path) -> Path:
    remedy = f"Download it from {BASE_ADDRESS}/{file.path} and do not save it from another program."
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Name the folder that holds {file.name}.")
    stem = Path(file.name).stem  # browsers add to it: `name (1).csv`, `name.gct.txt`
    copies = sorted(path for path in folder.rglob(f"{stem}[ .(-]*") if path.is_file())
    if not copies:
        raise BadInput(f"There is no {file.name} under {folder}. {remedy}")
    for path in copies:
        if pooch.file_hash(path) == file.sha256:
            return path
    raise BadInput(f"{copies[0]} is not the published file: its SHA-256 checksum differs. {remedy}")


def _downloaded(file: PinnedFile, base: str, scratch: str) -> Path:
    if not base.startswith(("http://", "https://")):
        raise BadInput(f"The mirror {base} must start with http:// or https://.")
    address, path = f"{base.rstrip('/')}/{file.path}", Path(scratch, file.name)
    remedy = "Try again, or download it by other means and name its folder with --from."
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(address, str(path), None)
    except OSError as error:  # the errors of requests are of this kind too
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else "no connection, or it broke"
        raise Unreachable(f"Could not download {address} ({cause}). {remedy}") from error
    if pooch.file_hash(path) != file.sha256:
        raise Unreachable(
            f"{address} gave a file with the wrong SHA-256 checksum, which was discarded. {remedy}"
        )
    return path
