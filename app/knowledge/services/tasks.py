"""Tasks: their measured performance, and other methods on them."""

import threading
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from analytics.diagnosis.model import CENTROIDS
from analytics.evaluation.performance import Validation
from analytics.findings import Rules
from analytics.registry import CLASSIFIERS, DEFAULT_CLASSIFIER, DEFAULT_SELECTOR, PANEL_TOLERANCE, SELECTORS
from app.errors import BadInput, Conflict, Forbidden, NotFound
from app.knowledge import builtin, classes, erasure, models, sharing, views
from app.knowledge.names import (
    addressable_name,
    check_task_is_free,
    check_unreserved,
    chosen,
    listed,
    one_or_many,
    stored_cohort,
    stored_definition,
)
from app.knowledge.reference import reference_cohorts
from app.knowledge.repository import Repository
from app.knowledge.requests import AddTask, Compare, FindPanel, Refit, Validate
from app.readers.files import Source, uploads
from app.settings import MEGABYTE
from app.storage import cohorts, definitions, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredTask, TaskDefinition, column_in
from app.storage.jobs import Job
from ontology import facts


def makes_calls(task: StoredTask) -> bool:
    return any(one.called for one in _classes(task) if not one.parent)


def _classes(task: StoredTask) -> Iterator[views.TaskClass]:
    tree, called = task.parameters.tree, {"": task.definition.id not in builtin.UNPROVEN}
    for label, parent in tree.parents.items():
        level = task.parameters.levels.get(parent)
        called[label] = (
            called[parent] and level is not None and level.beats_chance and label not in level.unvalidated
        )
        yield views.TaskClass(id=label, parent=parent or None, name=tree.name(label), called=called[label])


def _notes(task: StoredTask) -> Iterator[str]:
    if waiting := [label for level in task.parameters.levels.values() for label in level.unvalidated]:
        yield (
            f"Named only as a resemblance: {listed(waiting)}. A class is called once it has held up on a "
            "study "
            "that was left out, which it cannot if only one study holds it, or in a validation."
        )
    if column := task.definition.study_column:
        yield f"The column {column!r} tells each sample's study, and evaluation leaves whole studies out."
    if task.left_out:
        yield f"{sharing.LEFT_OUT}: {listed(task.left_out)}."


class Tasks:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._exporting = threading.Lock()

    def every(self) -> list[views.Task]:
        """Those that have a model."""
        return [task for task in self.defined() if isinstance(task, views.Task)]

    def defined(self) -> list[views.DefinedTask]:
        repository = self._repository
        return self._with_jobs(
            repository.answer("tasks", lambda: list(map(self._view, repository.definitions().values())))
        )

    def get(self, task_id: str) -> views.Task:
        """A task that has a model."""
        if not isinstance(task := self.describe(task_id), views.Task):
            raise Conflict(self._repository.why_no_model(task_id))
        return task

    def describe(self, task_id: str) -> views.DefinedTask:
        repository = self._repository
        task = repository.answer(("task", task_id), lambda: self._view(repository.definition(task_id)))
        return self._with_jobs([task])[0]

    def add(
        self,
        name: str,
        cohorts: str | Sequence[str],
        labels: str | Sequence[str],
        *,
        study: str | None = None,
        selector: str = DEFAULT_SELECTOR,
    ) -> Job:
        """A task on stored cohorts. Several label columns go from widest to finest."""
        from app.readers.request import Notes  # loads the readers
        from app.readers.sample_table import class_cells

        name, selector = addressable_name(name, "task"), chosen(selector, SELECTORS, "selector")
        cohort_ids, asked = (tuple(dict.fromkeys(one_or_many(given))) for given in (cohorts, labels))
        if not (cohort_ids and asked):
            raise BadInput("Name at least one cohort and one label column.")
        check_unreserved([], [name])
        with self._repository.database.reading() as db:
            check_task_is_free(db, [name])
            tables = {id_: _table(db, id_) for id_ in cohort_ids}
            rows = [row for table in tables.values() for row in table]
            columns = tuple(dict.fromkeys(_column(rows, column) for column in asked))
            cells = [row.get(column_in(row, column), "") for column in columns for row in rows]
            spellings = zip(cells, class_cells("", cells, Notes()), strict=True)
            task = TaskDefinition(
                name,
                name,
                cohort_ids,
                columns,
                selector,
                _column(rows, study) if study else classes.study_column(rows, columns, len(cohort_ids)),
                {cell: label for cell, label in spellings if cell != label},
            )
            if bare := [id_ for id_, table in tables.items() if not any(map(task.label, table))]:
                raise BadInput(f"No sample of {listed(bare)} has a label in {listed(columns)}.")
            if selector != DEFAULT_SELECTOR and (len(cohort_ids) > 1 or task.study_column):
                raise BadInput(models.SELECTS_ITS_OWN_GENES)
            census = definitions.inputs(db, task).census
            classes.check_tree(census, map(task.path, rows))
            classes.check_new_task(task, census)
        return self._repository.jobs.start(AddTask(cohort_ids[0], name, task))

    def delete(self, task_id: str) -> None:
        """With its stored diagnoses. Its cohorts stay, with their labels."""
        if task_id in builtin.TASKS:
            raise Forbidden(f"The task {task_id!r} is built in, and cannot be deleted by itself.")
        self._repository.database.erase(
            f"task:{task_id}", lambda db: erasure.remove_task(db, stored_definition(db, task_id).id)
        )

    def refit(self, task_id: str, selector: str | None = None) -> Job:
        """Bring the task up to date. A new selector is stored at once, so no refit under way can undo it."""
        with self._repository.database.changing() as db:
            task = stored_definition(db, task_id)
            if task_id == builtin.ATLAS:
                raise Conflict(
                    f"The model of {task_id!r} ships with cnskb. `cnskb task add` makes one of your own."
                )
            if not task.cohorts:
                raise Conflict(f"The task {task_id!r} is a model without samples, and cannot be refitted.")
            if selector is not None:
                selector, fit = chosen(selector, SELECTORS, "selector"), tasks.find(db, task_id)
                on_means = len(task.cohorts) > 1 or (fit and fit.parameters.method == CENTROIDS)
                if on_means and selector != DEFAULT_SELECTOR:
                    raise BadInput(models.SELECTS_ITS_OWN_GENES)
                definitions.put(db, replace(task, selector=selector))
        return self._repository.refit(task)

    def validate(self, task_id: str, cohort_id: str, label: str | None = None) -> Job:
        """Scores the task on a stored cohort. By default the labels are in the task's own finest column."""
        task = self._repository.task(task_id)
        if cohort_id in task.model.reference:
            raise BadInput(
                f"The task {task_id!r} was fitted to {cohort_id!r}. Validate it on another cohort."
            )
        with self._repository.database.reading() as db:
            rows = _table(db, cohort_id)
            own = [one.label_columns[-1] for one in definitions.of_cohorts(db, [cohort_id])]
        columns = dict.fromkeys(column for row in rows for column in row)
        usual = (*task.definition.label_columns[::-1], *own, "label")
        if not (label := label or next((one for one in usual if column_in(columns, one) in columns), None)):
            raise BadInput(
                f"Name the column of {cohort_id!r} that has the labels: one of {listed(columns, 30)}."
            )
        return self._repository.jobs.start(Validate(cohort_id, task_id, _column(rows, label)))

    def validations(self, task_id: str) -> list[Validation]:
        return list(deepcopy(self._repository.task(task_id).validations))

    def export_model(self, task_id: str) -> bytes:
        """The shareable model, as a zip."""
        self._repository.task(task_id)
        from app.knowledge.work.export import shareable_model  # loads scikit-learn

        def export() -> bytes:
            with self._exporting:  # so that many requests need no more memory than one
                return shareable_model(self._repository.database, task_id)

        return self._repository.remembered(("model", task_id), export)

    def import_model(self, source: Source, name: str) -> views.Task:
        check_unreserved([], [name := addressable_name(name, "task")])
        content = uploads(source)[0].content
        with content.open("rb") if isinstance(content, Path) else content as file:
            task, model, findings = sharing.read_upload(file.read(sharing.MAX_MODEL_MB * MEGABYTE + 1), name)
        with self._repository.database.changing() as db:
            check_task_is_free(db, [name])
            definitions.put(db, task.definition)
            definitions.mark_fitted(db, name)
            stored = models.put(db, task, model, findings)
            version = stored.model.version  # what came with the model was measured on it
            models.set_validations(
                db, stored, [replace(it, model_version=version) for it in task.validations]
            )
        return self.get(name)

    def refit_outdated(self) -> list[Job]:
        return self._repository.refit_outdated()

    def compare(
        self, task_id: str, classifiers: Collection[str] = (), selectors: Collection[str] = ()
    ) -> Job:
        """By default, every classifier with the task's own selector."""
        return self._repository.jobs.start(
            Compare(
                self._cohort(task_id),
                task_id,
                tuple(chosen(name, CLASSIFIERS, "classifier") for name in classifiers or CLASSIFIERS),
                self._selectors(task_id, selectors),
            )
        )

    def find_panel(
        self,
        task_id: str,
        selector: str | None = None,
        classifier: str = DEFAULT_CLASSIFIER,
        tolerance: float = PANEL_TOLERANCE,
    ) -> Job:
        (selector,) = self._selectors(task_id, [selector] if selector else [])
        if not 0 <= tolerance < 1:
            raise BadInput(f"The tolerance is a fraction from 0 up to 1, such as 0.05, not {tolerance}.")
        classifier = chosen(classifier, CLASSIFIERS, "classifier")
        return self._repository.jobs.start(
            FindPanel(self._cohort(task_id), task_id, selector, classifier, tolerance)
        )

    def rules(self, task_id: str, genes: int = 2) -> Rules:
        """ECF's rules on this many genes for each class."""
        self._repository.task(task_id)  # refuses before the libraries are loaded, which takes seconds
        from app.knowledge.work.analyses import rules_of

        return self._repository.remembered(
            ("rules", task_id, genes), lambda: rules_of(self._repository.reference(task_id), genes)
        )

    def comparison(self, task_id: str) -> facts.TaskComparison:
        return self._analysis(task_id, facts.TaskComparison, "compare")

    def panel(self, task_id: str) -> facts.TaskPanel:
        return self._analysis(task_id, facts.TaskPanel, "panel")

    def _view(self, definition: TaskDefinition) -> views.DefinedTask:
        repository, task_id = self._repository, definition.id
        if not (state := repository.states().get(task_id)):
            raise NotFound(f"The task {task_id!r} has been deleted.")
        task, declared = repository.read(tasks.find, task_id), builtin.TASKS.get(task_id)
        remark = (declared and declared.caveat) if task else repository.why_no_model(task_id)
        defined = views.DefinedTask(
            **vars(definition),
            outdated=state.outdated,
            refitting=False,
            notes=tuple(
                filter(None, [remark, *classes.notes(state.census), *(_notes(task) if task else ())])
            ),
        )
        if not task:
            return defined
        model = task.model
        return views.Task(
            **vars(defined),
            classes=model.classes,
            tree=tuple(_classes(task)),
            cohort=model.cohort or None,
            validations=task.validations,
            samples=sum(one.samples for one in task.evaluation.per_class.values()),
            reliable=model.reliable,
            makes_calls=makes_calls(task),
            performance=task.evaluation,
            method=model.method,
            settings=model.settings,
            model_version=model.version,
        )

    def _with_jobs(self, found: list[views.DefinedTask]) -> list[views.DefinedTask]:
        """A job may die without a change to the database, so this is never remembered."""
        if not any(task.outdated for task in found):
            return found
        due = {
            id_ for job in self._repository.jobs.unfinished() if job.kind == Refit.kind for id_ in job.tasks
        }
        return [task.model_copy(update={"refitting": task.outdated and task.id in due}) for task in found]

    def _analysis[Analysis: (facts.TaskComparison, facts.TaskPanel)](
        self, task_id: str, kind: type[Analysis], command: str
    ) -> Analysis:
        self._repository.task(task_id)
        analysis: Analysis | None = self._repository.read(tasks.analysis, task_id, kind)
        if not analysis:
            raise NotFound(
                f"The task {task_id!r} has no {kind.__name__.removeprefix('Task').lower()} yet. "
                f"Run `cnskb {command}`, or POST to this address."
            )
        return deepcopy(analysis)

    def _cohort(self, task_id: str) -> str:
        """For work that needs the task's samples."""
        return reference_cohorts(self._repository.task(task_id))[0]

    def _selectors(self, task_id: str, names: Collection[str]) -> tuple[str, ...]:
        own = self._repository.task(task_id).definition.selector
        return tuple(chosen(name, SELECTORS, "selector") for name in names or [own])


def _table(db: Connection, cohort_id: str) -> list[dict[str, str]]:
    members = cohorts.members(db, stored_cohort(db, cohort_id).id)
    return [sample.attributes for sample in samples.with_ids(db, members).values()]


def _column(rows: Sequence[dict[str, str]], asked: str) -> str:
    columns = dict.fromkeys(column for row in rows for column in row)
    if (column := column_in(columns, asked.strip())) not in columns:
        known = (
            f"Choose from {listed(columns, 30)}." if columns else "They were added without a sample table."
        )
        raise BadInput(f"The cohorts have no column {asked!r}. {known}")
    return column
