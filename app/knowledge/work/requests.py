"""What a job can be asked to do. Only the job's process loads the modules that do it, which takes seconds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from app.jobs.work import Commit, Report
from app.readers.files import Upload
from app.settings import Settings
from app.storage.database import Database


@dataclass(frozen=True)
class AddCohort:
    kind: ClassVar[str] = "add"
    cohort: str
    expression: tuple[Upload, ...]
    table: Upload | None
    labels: tuple[str, ...]
    patient: str | None
    selector: str

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.cohorts import add_from_files

        return add_from_files(self, settings, report)


@dataclass(frozen=True)
class Fetch:
    kind: ClassVar[str] = "fetch"
    cohort: str  # the study's id
    folder: Path | None

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.studies import FETCHERS

        return FETCHERS[self.cohort](self.folder, database, settings, report)


@dataclass(frozen=True)
class Refit:
    kind: ClassVar[str] = "refit"
    cohort: str
    selectors: dict[str, str] = field(default_factory=dict)  # by task

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.fits import refit

        return refit(self, database, report)


@dataclass(frozen=True)
class Compare:
    kind: ClassVar[str] = "compare"
    cohort: str
    task: str
    classifiers: tuple[str, ...]
    selectors: tuple[str, ...]

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.analyses import compare_methods

        return compare_methods(self, database, report)


@dataclass(frozen=True)
class FindPanel:
    kind: ClassVar[str] = "panel"
    cohort: str
    task: str
    selector: str
    classifier: str
    tolerance: float

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.analyses import find_panel

        return find_panel(self, database, report)
