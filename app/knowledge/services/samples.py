"""Samples: finding them, confirming their labels, and deleting them."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.errors import BadInput, Conflict, Forbidden, NotFound
from app.knowledge import erasure, labels, views
from app.knowledge.measurements import measured
from app.knowledge.names import chosen
from app.knowledge.presenting import Presenter
from app.knowledge.repository import Repository
from app.knowledge.services.cohorts import Cohorts, Row
from app.knowledge.services.genes import Genes
from app.knowledge.services.tasks import makes_calls
from app.storage import cohorts, samples, tasks
from app.storage.database import Connection
from app.storage.jobs import Job
from app.storage.samples import StoredSample
from ontology.clinical import Clinical

NO_CALL = "no call"


class SampleFilter(BaseModel):
    """A sample must meet every condition that is given."""

    model_config = ConfigDict(use_attribute_docstrings=True, validate_by_name=True)

    task: str | None = None
    """It has a label or a diagnosis in this task. Also narrows `class`, `call` and `gene`."""
    label: str | None = Field(None, alias="class")
    """Its observed class."""
    call: str | None = None
    """The class that cnskb called, or `no call`."""
    gene: str | None = None
    """One of its important genes, in a task that beats chance unless `task` names another."""
    name: str | None = None
    """Part of its name, in any case."""
    study: str | None = None
    cohort: str | None = None
    sex: Literal["male", "female"] | None = None
    status: Literal["alive", "dead"] | None = None
    age_range: Literal["infant", "child", "adult"] | None = None
    histology: str | None = None
    chang_t: str | None = None
    chang_m: str | None = None
    chemotherapy: str | None = None
    """A drug that the patient had."""
    attribute: list[str] = []
    """`COLUMN:VALUE`, for any column of its table."""


_CLINICAL = ("sex", "status", "age_range", "histology", "chang_t", "chang_m")


class Samples:
    def __init__(self, repository: Repository, genes: Genes, cohorts: Cohorts) -> None:
        self._repository, self._genes, self._cohorts = repository, genes, cohorts

    def find(self, wanted: SampleFilter | None = None) -> list[views.Sample]:
        wanted = wanted or SampleFilter()

        def matching() -> list[views.Sample]:
            tests = self._tests(wanted)
            everyone = self._repository.read(samples.every)
            return [views.Sample(**vars(one)) for one in everyone if all(test(one) for test in tests)]

        return self._repository.remembered(("samples", wanted.model_dump_json()), matching)

    def get(self, id_or_name: str) -> views.SampleDetail:
        return self._repository.read(self._detail, id_or_name)

    def values(self, sample_id: str) -> list[Row]:
        """A header, then each feature with its value."""
        with self._repository.database.reading() as db:
            sample = stored_sample(db, sample_id)
            return [("feature", sample.name), *zip(*measured(db, sample), strict=True)]

    def delete(self, *sample_ids: str) -> list[Job]:
        """Returns the jobs that refit the tasks whose reference they were in."""
        try:
            with self._repository.database.erasing() as db:
                for sample_id in dict.fromkeys(sample_ids):
                    erasure.remove_sample(db, _changeable(db, sample_id))
        finally:  # the sample may be gone though the file could not be rewritten
            refits = self._cohorts.refit_outdated()
        return refits

    def confirm(self, sample_id: str, task_id: str, label: str) -> tuple[str, list[Job]]:
        """Database an observed label. Returns what that did, in words, and the jobs that refit tasks."""
        self._repository.task(task_id)
        with self._repository.database.changing() as db:
            obstacle = labels.confirm(db, _changeable(db, sample_id), task_id, label)
        effect = (
            f"It does not join the reference: {obstacle}."
            if obstacle
            else f"It is in the reference of {task_id}."
        )
        return f"The label is recorded. {effect}", self._cohorts.refit_outdated()

    def _detail(self, db: Connection, id_or_name: str) -> views.SampleDetail:
        sample = stored_sample(db, id_or_name)
        stored = tasks.diagnoses_of(db, sample.id)
        present = Presenter(db, stored, self._repository.tasks())
        return views.SampleDetail(
            **asdict(sample), diagnoses=tuple(present(one, sample.name, sample.id) for one in stored)
        )

    def _tests(self, wanted: SampleFilter) -> list[Callable[[StoredSample], bool]]:
        repository = self._repository
        asked = {wanted.task: repository.task(wanted.task)} if wanted.task else repository.tasks()
        classes = dict.fromkeys(label for task in asked.values() for label in task.model.classes)
        among: list[set[str]] = []
        tests: list[Callable[[StoredSample], bool]] = [lambda one: all(one.id in ids for ids in among)]
        if wanted.task:
            among.append(repository.read(samples.touched_by, wanted.task))
        if wanted.label:
            label = chosen(wanted.label, classes, "class")
            tests.append(lambda one: any(one.labels.get(task) == label for task in asked))
        if wanted.call:
            called = chosen(wanted.call, [*classes, NO_CALL], "class")
            # Every sample has no call in a task that makes none.
            calling = {id_ for id_, task in asked.items() if wanted.task or makes_calls(task)}
            calls = repository.read(tasks.calls)
            among.append(
                {id_ for id_, task, call in calls if task in calling and (call or NO_CALL) == called}
            )
        if wanted.gene:
            among.append(self._genes.samples_with(wanted.gene, wanted.task))
        if wanted.cohort:
            among.append(set(repository.read(cohorts.members, repository.cohort(wanted.cohort).id)))
        if wanted.study:
            tests.append(lambda one: one.study == wanted.study)
        if part := wanted.name:
            tests.append(lambda one: part.casefold() in one.name.casefold())
        if not all(":" in pair for pair in wanted.attribute):
            raise BadInput("Write `attribute` as COLUMN:VALUE, such as sex:female.")
        if wanted.attribute or wanted.chemotherapy or any(getattr(wanted, name) for name in _CLINICAL):
            by_task = {id_: task.model.classes for id_, task in repository.tasks().items()}
            tests.append(lambda one: _has_attributes(one, by_task, wanted))
        return tests


def stored_sample(db: Connection, id_or_name: str) -> StoredSample:
    found = list(samples.with_ids(db, [id_or_name]).values()) or samples.named(db, id_or_name)
    if not found:
        raise NotFound(f"There is no sample {id_or_name!r}.")
    if len(found) > 1:
        ids = ", ".join(f"{one.id} in {one.study}" for one in found)
        raise Conflict(f"Several studies have a sample named {id_or_name!r}. Use its id: {ids}.")
    return found[0]


def _changeable(db: Connection, id_or_name: str) -> StoredSample:
    sample = stored_sample(db, id_or_name)
    if sample.study in {cohort.study for cohort in cohorts.every(db).values() if cohort.published}:
        raise Forbidden(f"The sample {sample.name!r} belongs to a published study, and cannot be changed.")
    return sample


def _has_attributes(sample: StoredSample, classes: dict[str, tuple[str, ...]], wanted: SampleFilter) -> bool:
    clinical = Clinical.of_sample(sample.attributes, sample.labels, classes)
    pairs = {f"{column}:{value}".casefold() for column, value in sample.attributes.items()}
    return (
        all(pair.casefold() in pairs for pair in wanted.attribute)
        and (not wanted.chemotherapy or wanted.chemotherapy.casefold() in clinical.chemotherapy)
        and all(
            value.casefold() == (getattr(clinical, name) or "").casefold()
            for name in _CLINICAL
            if (value := getattr(wanted, name))
        )
    )
