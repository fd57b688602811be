"""What a job can be asked to do. Only the worker loads the modules that do it, which takes seconds."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from analytics.findings import Scale
from app.readers.files import Upload
from app.storage.documents import TaskDefinition


@dataclass(frozen=True)
class _Request:
    """`cohort` is the job's subject."""

    reads_users_files: ClassVar[bool] = False
    cohort: str

    @property
    def tasks(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class _OnTask(_Request):
    task: str

    @property
    def tasks(self) -> tuple[str, ...]:
        return (self.task,)


@dataclass(frozen=True)
class AddCohort(_Request):
    kind: ClassVar[str] = "add"
    reads_users_files: ClassVar[bool] = True
    expression: tuple[Upload, ...]
    table: Upload | None
    labels: tuple[str, ...]
    patient: str | None
    selector: str
    scale: Scale | None = None


@dataclass(frozen=True)
class Fetch(_Request):
    kind: ClassVar[str] = "fetch"
    folder: Path | None


@dataclass(frozen=True)
class AddTask(_OnTask):
    kind: ClassVar[str] = "task"
    definition: TaskDefinition


@dataclass(frozen=True)
class Refit(_OnTask):
    kind: ClassVar[str] = "refit"


@dataclass(frozen=True)
class Compare(_OnTask):
    kind: ClassVar[str] = "compare"
    classifiers: tuple[str, ...]
    selectors: tuple[str, ...]


@dataclass(frozen=True)
class FindPanel(_OnTask):
    kind: ClassVar[str] = "panel"
    selector: str
    classifier: str
    tolerance: float


@dataclass(frozen=True)
class Validate(_OnTask):
    kind: ClassVar[str] = "validation"
    label: str


Request = Validate | AddCohort | Fetch | AddTask | Refit | Compare | FindPanel
