"""The full cohorts, which are too large or not ours to ship. A file is used only if its SHA-256 is right."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
import pooch

from app.data.bundled import POMEROY, StudyCohort
from app.errors import BadInput, Unreachable
from app.readers.expression import Expression, read_expression

BASE_ADDRESS = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PinnedFile:
    path: str  # repository, commit, and path within it
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


POMEROY_A = PinnedFile(
    "lawrennd/nppca/f376d77387bc274c6a8e06454c3c52b204ccf8ef/data/Dataset_A_multiple_tumor_samples.gct",
    "b6bee750e4253270afe93fc2f3d10e58f9650734c35c6d26ea4af25cc768e2f6",
)
POMEROY_C = PinnedFile(
    "thequsam/ELEC409/5ee31d72cc4a2c274076fe5a41ee101ef2a04e4f/Dataset_C_MD_outcome2.csv",
    "3af517f6bcbb6d2f5b145ce1b1500fa59d5795b41443ea44aa0a38f8f48a7d90",
)
NORTHCOTT = PinnedFile(
    "BaderLab/netDx/6f770f7f2543a0783fec0a2d017fe4dfbd73e9a0/netDx.examples/data/MBlastoma.rda",
    "93c8ceb80d9117946b0e8cf638071cf8e4f82fae85bf1ed378965ea827de0053",
)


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
    import rdata

    with obtained(NORTHCOTT, folder, mirror) as path:
        objects = rdata.read_rda(path)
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
    copies = sorted(path for path in folder.rglob(f"{stem}*") if path.is_file())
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
