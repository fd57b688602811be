"""The files that a user gives, those inside folders and zips, and the samples that their names stand for."""

import io
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from lzma import LZMAError
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from app.errors import BadInput, TooLarge
from app.readers.limits import Limits
from app.readers.words import tidy

_PACKED = r"(?:\.(?:gz|bz2|xz))?"
# What quantifiers call their results, after the sample's name or in its folder. The best come first.
_RESULTS = (
    r"quant\.genes\.sf",
    r"genes\.results",
    r"genes\.fpkm_tracking",
    r"(?:rna_seq\.)?(?:augmented_)?star_gene_counts\.tsv",
    r"quant\.sf",
    r"abundance\.tsv",
    r"isoforms\.results",
    r"isoforms\.fpkm_tracking",
    r"t_data\.ctab",
    r"ReadsPerGene\.out\.tab",
)
_RESULT = re.compile(f"[._]?(?:{'|'.join(f'({name})' for name in _RESULTS)}){_PACKED}$", re.I)
_EXTENSIONS = re.compile(
    r"(?:\.(?:gz|bz2|xz|csv|tsv|txt|tab|xlsx|parquet|arff|sf|counts|rds|rda|rdata|h5ad))+$", re.I
)
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
_NEVER_VALUES = re.compile(
    r"(?:(?:^|/)(?:readme|manifest|licen[cs]e|md5sums?)(?:\.\w+)?|\.(?:log|err|done|summary|gtf"
    rf"|md5?|json|ya?ml|html?|pdf|png|jpe?g|svg|docx|pptx|sh|py|r|rmd|ipynb|ba[mi]|cram|f(?:ast)?q)){_PACKED}$",
    re.I,
)
# What Salmon, kallisto, RSEM, STAR and StringTie write beside their results. Some of it looks like values.
_BYPRODUCTS = re.compile(
    r"(?:^|/)(?:aux_info|libParams|[^/]*\.stat|[^/]*_STAR(?:tmp|genome|pass1))/"
    r"|(?:abundance\.h5|SJ\.out\.tab|Log\.(?:\w+\.)?out|[ei](?:_data|2t)\.ctab)$"
)
_IN_MEMORY_BYTES = 32 * 2**20
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Upload:
    """A file, and the name that its user knows it by, which may start with its folders."""

    content: Path | IO[bytes]
    name: str

    @property
    def file_name(self) -> str:
        return re.split(r"[/\\]", self.name)[-1]

    def size(self) -> int:
        if isinstance(self.content, Path):
            return self.content.stat().st_size
        return self.content.seek(0, io.SEEK_END)


type Source = Path | str | Upload


@dataclass(frozen=True)
class Member:
    """One file of a batch."""

    content: Path | IO[bytes] | tuple[zipfile.ZipFile, zipfile.ZipInfo]
    path: str  # with slashes. The folders may name the sample
    name: str  # for messages
    size: int
    chosen: bool  # given by itself, not just found in a folder

    def open(self) -> AbstractContextManager[Path | IO[bytes]]:
        return _unzipped(*self.content) if isinstance(self.content, tuple) else nullcontext(self.content)

    def sample_names(self) -> list[str]:
        """What its sample could be called: as the file, unless a tool named that, then as each folder."""
        *folders, file = self.path.split("/")
        names = [stem(file), *filter(None, map(tidy, reversed(folders)))]
        return names[1:] if _RESULT.match(file) and names[1:] else names


def uploads(sources: Source | Sequence[Source]) -> list[Upload]:
    every = [sources] if isinstance(sources, Path | str | Upload) else sources
    if not every:
        raise BadInput("No file was given. Give an expression file, or a folder or zip of them.")
    return [one if isinstance(one, Upload) else Upload(Path(one), Path(one).name) for one in every]


def stem(name: str) -> str:
    """The sample that a file is named after."""
    file = tidy(re.split(r"[/\\]", name)[-1])
    return _EXTENSIONS.sub("", _RESULT.sub("", file) or file) or "sample"


@contextmanager
def named(name: str) -> Iterator[None]:
    """Puts the file's name before the message of a refusal."""
    try:
        yield
    except (BadInput, TooLarge) as error:
        raise type(error)(f"{tidy(name)}: {error}") from None


@contextmanager
def open_members(sources: Sequence[Upload], limits: Limits) -> Iterator[list[Member]]:
    """The files that may hold values, in the order given, and by name within a folder or zip."""
    members: list[Member] = []
    with ExitStack() as archives:
        for source in sources:
            with named(source.name):
                try:
                    members += _members(source, archives, limits)
                except OSError as error:
                    raise BadInput(f"it cannot be opened ({error.strerror}); check the path") from None
                limits.check_files(len(members))
        if not (wanted := _without_byproducts(members)):
            raise BadInput(f"{tidy(sources[0].name)}: it holds no expression file; give the folder that does")
        yield wanted


def _members(source: Upload, archives: ExitStack, limits: Limits) -> list[Member]:
    content, path = source.content, source.name.replace("\\", "/")
    if isinstance(content, Path) and content.is_dir():
        return sorted(_in_folder(content, limits), key=_natural_order)
    if (isinstance(content, Path) and not content.is_file()) or not _is_archive(content):
        # A browser sends each file of a dropped folder under its path.
        chosen = "/" not in path or re.match(r"/|\w:", path) is not None
        if isinstance(content, Path) and content.name == source.name:
            path = _absolute(content)
        return [Member(content, path, source.name, source.size(), chosen)]
    archive = archives.enter_context(zipfile.ZipFile(content))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    limits.check_bytes(sum(entry.file_size for entry in entries))
    inside = [(entry, entry.filename.replace("\\", "/")) for entry in entries]
    folder = path.removesuffix(".zip")
    members = (Member((archive, e), f"{folder}/{name}", name, e.file_size, False) for e, name in inside)
    return sorted(members, key=_natural_order)


def _in_folder(folder: Path, limits: Limits) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise error

    count, root = 0, _absolute(folder)
    # Workflow managers publish their results as links.
    for parent, folders, files in folder.walk(on_error=fail, follow_symlinks=True):
        limits.check_files(count := count + len(files) + len(folders))
        inner = (name for name in folders if not name.startswith("."))
        folders[:] = [
            name for name in inner if not parent.resolve().is_relative_to((parent / name).resolve())
        ]
        for path in (parent / file for file in files):
            if path.is_file() or not path.exists():  # a broken link is refused by name when it is read
                name = path.relative_to(folder).as_posix()
                yield Member(path, f"{root}/{name}", name, path.stat().st_size if path.exists() else 0, False)


def _absolute(path: Path) -> str:
    """Without following links, as a link's own name is the one that its user chose."""
    return Path(os.path.normpath(path.absolute())).as_posix()


def _natural_order(member: Member) -> str:
    """S2 comes before S10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), member.path.casefold())


def _is_archive(content: Path | IO[bytes]) -> bool:
    """Whether it is a zip of files. Office documents are zips too."""
    try:
        with zipfile.ZipFile(content) as archive:
            return {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())
    except _DAMAGED_ZIP:
        return False


@contextmanager
def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
        try:
            with archive.open(entry) as packed:
                shutil.copyfileobj(packed, copy)
        except _DAMAGED_ZIP:
            raise BadInput("the zip is damaged or has a password; unpack it and give the folder") from None
        yield copy


def _without_byproducts(members: list[Member]) -> list[Member]:
    """Of all that a quantifier wrote for a sample, its best result alone; and no logs, figures or scripts."""
    unwanted = (_HIDDEN, _NEVER_VALUES, _BYPRODUCTS)
    found = [one for one in members if one.chosen or not any(kind.search(one.name) for kind in unwanted)]
    results = {member.path: match for member in found if (match := _RESULT.search(member.path))}
    best: dict[str, str] = {}  # by the sample's part of the path
    for path, match in sorted(results.items(), key=lambda item: item[1].lastindex or 0):
        best.setdefault(path[: match.start()], path)
    lesser = results.keys() - best.values()
    return [member for member in found if member.chosen or member.path not in lesser]
