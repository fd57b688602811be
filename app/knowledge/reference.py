"""A task's labelled samples, as the record holds them."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytics.diagnosis.model import Reference, TaskModel
from analytics.diagnosis.results import Diagnosis
from analytics.models.tree import TOP_LEVEL
from analytics.statistics.scale import batches_of
from analytics.types import Labels, Vector
from app.discovery.evidence import Evidence, Origin
from app.errors import Conflict
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher
from app.knowledge import builtin
from app.knowledge.classes import MIN_CLASS_SIZE, nearest, whole_tree
from app.knowledge.measurements import Measurements
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.database import Connection, Database
from app.storage.documents import StoredTask, TaskDefinition


def reference_cohorts(task: StoredTask) -> tuple[str, ...]:
    """Refuses a model that came without its samples."""
    if not task.model.reference:
        declared = builtin.TASKS.get(task_id := task.definition.id)
        remedy = declared.hint if declared else "Ask the installation that made it."
        raise Conflict(f"The task {task_id!r} is a model without its samples, which this needs. {remedy}")
    return task.model.reference


def reference_labels(db: Connection, task: StoredTask) -> dict[str, str]:
    """The finest class that the model knows for each sample of its reference, in the cohorts' order."""
    ids = list(dict.fromkeys(id_ for cohort in task.model.reference for id_ in cohorts.members(db, cohort)))
    stored, census = samples.with_ids(db, ids), definitions.states(db)[task.definition.id].census
    learned_as = nearest(whole_tree(census), task.parameters.tree.parents)
    labels = (learned_as.get(task.definition.label(stored[id_].attributes) or "") for id_ in ids)
    return {id_: label for id_, label in zip(ids, labels, strict=True) if label}


def origins(definition: TaskDefinition, data: Measurements) -> list[Origin]:
    """The studies of a matrix that was merged by hand need not share a platform."""
    return [
        Origin(cohort.id, named or cohort.study, "" if named else cohort.platform, cohort.scale)
        for cohort, named in zip(data.cohorts, map(definition.study, data.attributes), strict=True)
    ]


def as_reference(definition: TaskDefinition, data: Measurements, labels: Labels) -> Reference:
    """Each study in a cohort is a batch, and so is each scale where its samples are plainly on two."""
    found = origins(definition, data)
    studies, batches = (
        np.array([getattr(one, name) for one in found], object) for name in ("study", "cohort")
    )
    batches += "/" + studies
    for origin in dict.fromkeys(found):
        rows = np.flatnonzero(batches == f"{origin.cohort}/{origin.study}")
        for other in batches_of(data.X, rows, origin.scale)[1:]:
            batches[other.rows] += "/logged"
            studies[other.rows] += "/logged"
    return Reference(data.X, labels, data.patients, studies.astype(str), batches.astype(str))


@dataclass(frozen=True)
class TaskReference:
    """`labels` are the finest that the model knows, and `y` the classes of its top level."""

    task: StoredTask
    data: Measurements
    labels: Labels

    @classmethod
    def load(cls, db: Connection, task_id: str, ids: Sequence[str] | None = None) -> Self:
        """Of all its samples, or of some."""
        cohort_ids = reference_cohorts(task := tasks.get(db, task_id))
        observed, tree = reference_labels(db, task), task.parameters.tree
        sizes = Counter(step for label in observed.values() for step in tree.path(label))
        if ids is None and any(sizes[label] < MIN_CLASS_SIZE for label in tree.parents):
            raise Conflict(f"A class of {task_id!r} has lost samples. Wait, or run `cnskb refit {task_id}`.")
        wanted = list(observed) if ids is None else [id_ for id_ in ids if id_ in observed]
        data = Measurements.of_cohorts(db, cohort_ids, wanted)
        return cls(task, data, np.array([observed[id_] for id_ in data.ids]))

    @cached_property
    def y(self) -> Labels:
        tree = self.task.parameters.tree
        return np.take(tree.children(), tree.codes(self.labels))

    @cached_property
    def whole(self) -> Reference:
        return as_reference(self.task.definition, self.data, self.labels)

    def evidence(self, parent: str = TOP_LEVEL, diagnoses: Sequence[Diagnosis] = ()) -> Evidence:
        """What discovery works from: the samples that have a class at this level, with their diagnoses."""
        tree, definition = self.task.parameters.tree, self.task.definition
        codes = tree.codes(self.labels, parent)
        data = self.data.rows(np.flatnonzero(codes >= 0).tolist())
        return Evidence(
            definition.id,
            data.X,
            np.array(tree.children(parent))[codes[codes >= 0]],
            data.features,
            data.attributes,
            diagnoses,
            data.patients,
            definition.label_columns[-1],
            self.task.model.reliable and self.task.parameters.levels[parent].beats_chance,
            origins(definition, data),
        )


class StoredSamples:
    """The rows of a fitted model, read from the record only when they are asked for."""

    def __init__(self, database: Database, task_id: str, model: TaskModel) -> None:
        self._database, self._task_id, self._ids = database, task_id, model.samples
        self._features = model.features
        self._whole: Reference | None = None
        self._platforms: dict[str, tuple[str, ...]] = {}
        self._loading = threading.Lock()

    def values(self, row: int) -> Vector | None:
        with self._database.reading() as db:
            if not (found := profiles.widest(db, self._ids[row], self._task_id)):
                return None
            platform, values = found
            if platform not in self._platforms:
                self._platforms[platform] = profiles.features(db, platform)
        return np.asarray(self._matcher.align(self._platforms[platform], values[None])[0])

    def whole(self) -> Reference:
        with self._loading, self._database.reading() as db:
            if self._whole is None:
                found = TaskReference.load(db, self._task_id, self._ids)
                if len(found.data.ids) < len(self._ids):
                    raise Conflict(
                        f"The samples of {self._task_id!r} have changed. Wait, or run `cnskb refit "
                        f"{self._task_id}`."
                    )
                self._whole = found.whole
            return self._whole

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([feature.name for feature in self._features], load_catalogue())
