"""Samples: finding them, confirming their labels, and deleting them."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.errors import BadInput, Conflict, Forbidden, NotFound
from app.knowledge import classes, erasure, labels, views
from app.knowledge.builtin import ATLAS
from app.knowledge.measurements import measured
from app.knowledge.names import chosen, stored_definition
from app.knowledge.predictions import shown
from app.knowledge.repository import Repository
from app.knowledge.services.cohorts import Row
from app.knowledge.services.genes import Genes
from app.knowledge.services.tasks import makes_calls
from app.storage import cohorts, definitions, samples, tasks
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
    """Its observed class, or one above that."""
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
    def __init__(self, repository: Repository, genes: Genes) -> None:
        self._repository, self._genes = repository, genes

    def find(self, wanted: SampleFilter | None = None) -> list[views.Sample]:
        wanted = wanted or SampleFilter()

        def matching() -> list[views.Sample]:
            tests = self._tests(wanted)
            everyone = self._repository.read(samples.every)
            return [views.Sample(**vars(one)) for one in everyone if all(test(one) for test in tests)]

        return self._repository.answer(("samples", wanted.model_dump_json()), matching)

    def get(self, id_or_name: str) -> views.SampleDetail:
        def detail() -> views.SampleDetail:
            with self._repository.database.reading() as db:
                return self._detail(db, id_or_name)

        return self._repository.answer(("sample", id_or_name), detail)

    def values(self, sample_id: str) -> list[Row]:
        """A header, then each feature with its value."""
        with self._repository.database.reading() as db:
            sample = stored_sample(db, sample_id)
            return [("feature", sample.name), *zip(*measured(db, sample), strict=True)]

    def delete(self, *sample_ids: str) -> list[Job]:
        """Returns the jobs that refit the tasks whose reference they were in."""

        def remove(db: Connection) -> None:
            erasure.remove_samples(db, [_changeable(db, sample_id) for sample_id in sample_ids])

        return self._repository.erase(f"samples:{sample_ids}", remove)

    def confirm(self, sample_id: str, task_id: str, label: str | None) -> tuple[str, list[Job]]:
        """Record an observed label, or take it off with None.

        Returns what that did, in words, and the jobs that refit tasks.
        """
        with self._repository.database.changing() as db:
            task, sample = stored_definition(db, task_id), _changeable(db, sample_id)
            effect = (
                labels.remove(db, sample, task) if label is None else labels.confirm(db, sample, task, label)
            )
        return effect, self._repository.refit_outdated()

    def _detail(self, db: Connection, id_or_name: str) -> views.SampleDetail:
        sample = stored_sample(db, id_or_name)
        stored = tasks.diagnoses_of(db, sample.id)
        return views.SampleDetail(
            **asdict(sample),
            diagnoses=tuple(
                shown(db, [(one, sample.name, sample.id) for one in stored], self._repository.tasks())
            ),
            if_deleted=tuple(self._losses(db, sample)),
        )

    def _losses(self, db: Connection, sample: StoredSample) -> Iterator[str]:
        if any(self._repository.cohort(id_).published for id_ in sample.cohorts):
            return
        states = definitions.states(db)
        for task in definitions.of_cohorts(db, sample.cohorts):
            before = states[task.id].census
            size = before.classes.get(sample.labels.get(task.id, ""))
            # Counting again reads every member, so it is done only where one sample can matter.
            if size and (
                size.samples <= classes.MIN_CLASS_SIZE or size.patients <= classes.MIN_CLASS_PATIENTS
            ):
                after = definitions.inputs(db, task, without=sample.id).census
                yield from classes.losses(task.id, before, after)

    def _tests(self, wanted: SampleFilter) -> list[Callable[[StoredSample], bool]]:
        repository = self._repository
        asked = {repository.definition(wanted.task).id} if wanted.task else repository.definitions().keys()
        modelled = {id_: tuple(task.parameters.tree.parents) for id_, task in repository.tasks().items()}
        everyone = repository.read(samples.every) if wanted.label or wanted.call else []
        known = dict.fromkeys(label for id_, its in modelled.items() if id_ in asked for label in its)
        known |= dict.fromkeys(label for one in everyone for id_, label in one.labels.items() if id_ in asked)
        among: list[set[str]] = []
        tests: list[Callable[[StoredSample], bool]] = [lambda one: all(one.id in ids for ids in among)]
        if wanted.task:
            among.append(repository.read(samples.touched_by, wanted.task))
        if wanted.label:
            label = chosen(wanted.label, known, "class")
            trees = {id_: classes.whole_tree(state.census) for id_, state in repository.states().items()}
            trees |= {id_: task.parameters.tree for id_, task in repository.tasks().items() if id_ == ATLAS}
            below = {
                id_: {label, *(it for it, found in classes.nearest(tree, [label]).items() if found)}
                for id_, tree in trees.items()
                if id_ in asked
            }
            tests.append(lambda one: any(one.labels.get(id_) in its for id_, its in below.items()))
        if wanted.call:
            called = chosen(wanted.call, [*known, NO_CALL], "class")
            # Every sample has no call in a task that makes none.
            calling = (
                asked
                if wanted.task
                else {id_ for id_, task in repository.tasks().items() if makes_calls(task)}
            )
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
            tests.append(lambda one: _has_attributes(one, modelled, wanted))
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


def _has_attributes(sample: StoredSample, by_task: dict[str, tuple[str, ...]], wanted: SampleFilter) -> bool:
    clinical = Clinical.of_sample(sample.attributes, sample.labels, by_task)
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
