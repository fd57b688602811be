"""The built-in studies and tasks, as `app/data/tasks.toml` declares them."""

import tomllib
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from analytics.diagnosis.results import Diagnosis
from app.data import atlas
from app.data.tables import FOLDER
from app.storage.documents import TaskDefinition

ATLAS, ATLAS_STUDY, ATLAS_PREFIX = atlas.ATLAS, "atlas", "atlas-"
"""The task, the name under which it is fetched, and the start of its cohorts' and studies' names."""
POMEROY = "pomeroy-2002"
PLATFORMS = "platforms"  # fetched like a study, but holds maps to genes
NORTHCOTT = "northcott-gse21140"
POSTED = "posted"
"""The study of all samples that were stored with a diagnosis, outside any cohort."""


@dataclass(frozen=True)
class Unproven:
    """Why a task makes no calls. `reason` takes the finding for the class that it would have called."""

    reason: str
    findings: dict[str, str]
    unclear: str


@dataclass(frozen=True)
class BuiltinTask:
    title: str
    study: str
    cohorts: tuple[str, ...]
    labels: tuple[str, ...]
    spellings: dict[str, str] = field(default_factory=dict)
    fetched_cohorts: tuple[str, ...] = ()  # in place of `cohorts`, once the full study is fetched
    hint: str | None = None  # how to get a task that is not there yet
    caveat: str | None = None
    subtasks: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by the class that leads to them
    unproven: Unproven | None = None


_DECLARED = tomllib.loads((FOLDER / "tasks.toml").read_text("utf-8"))
DEFAULT_TASK: str = _DECLARED["default"]
TASKS = TypeAdapter(dict[str, BuiltinTask]).validate_python(_DECLARED["tasks"])
STUDY_ATTRIBUTES: dict[str, dict[str, str]] = _DECLARED["attributes"]
UNPROVEN = {task_id: task.unproven for task_id, task in TASKS.items() if task.unproven}
PARENTS = {
    subtask: (task_id, label)
    for task_id, task in TASKS.items()
    for label, subtasks in task.subtasks.items()
    for subtask in subtasks
}
"""For each subtask, the task and the class that lead to it."""


def definitions(study: str) -> list[TaskDefinition]:
    return [
        TaskDefinition(id_, task.title, task.cohorts, task.labels, spellings=task.spellings)
        for id_, task in TASKS.items()
        if task.study == study
    ]


def every_subtask(task_id: str) -> list[str]:
    return [subtask for subtask, (parent, _) in PARENTS.items() if parent == task_id]


def subtasks(task_id: str, call: str | None) -> list[str]:
    return [subtask for subtask, parent in PARENTS.items() if parent == (task_id, call)]


def withhold_if_unproven(task_id: str, diagnosis: Diagnosis) -> Diagnosis:
    if not (unproven := UNPROVEN.get(task_id)) or diagnosis.refusal not in (None, "uncertain", "unfamiliar"):
        return diagnosis
    reason = unproven.reason.format(finding=unproven.findings.get(diagnosis.call or "", unproven.unclear))
    return replace(diagnosis, call=None, path=(), diagnosis=None, reason=reason, refusal="uncertain")
