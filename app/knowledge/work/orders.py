"""What a job can be asked to do. Only the job's process loads the modules that do it, which takes seconds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from app.jobs.work import Commit, Report
from app.knowledge.files import File
from app.settings import Settings
from app.storage.database import Record


@dataclass(frozen=True)
class AddCohort:
    kind: ClassVar[str] = "add"
    cohort: str
    expression: File
    table: File | None
    labels: tuple[str, ...]
    patient: str | None
    selector: str

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.adding import add_from_files

        return add_from_files(self, settings, report)


@dataclass(frozen=True)
class Fetch:
    kind: ClassVar[str] = "fetch"
    cohort: str  # the study's id
    folder: Path | None

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.studies import FETCHERS

        return FETCHERS[self.cohort](self.folder, record, settings, report)


@dataclass(frozen=True)
class Refit:
    kind: ClassVar[str] = "refit"
    cohort: str
    selectors: dict[str, str] = field(default_factory=dict)  # by task

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.refitting import refit

        return refit(self, record, report)


@dataclass(frozen=True)
class Compare:
    kind: ClassVar[str] = "compare"
    cohort: str
    task: str
    classifiers: tuple[str, ...]
    selectors: tuple[str, ...]

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.analysing import compare_methods

        return compare_methods(self, record, report)


@dataclass(frozen=True)
class FindPanel:
    kind: ClassVar[str] = "panel"
    cohort: str
    task: str
    selector: str
    classifier: str
    tolerance: float

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        from app.knowledge.work.analysing import find_panel

        return find_panel(self, record, report)
