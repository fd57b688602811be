"""Tasks: their measured performance, and other methods on them."""

from collections.abc import Collection

from analytics.registry import CLASSIFIERS, DEFAULT_CLASSIFIER, PANEL_TOLERANCE, SELECTORS
from app.errors import BadInput, NotFound
from app.knowledge import builtin, views
from app.knowledge.names import chosen
from app.knowledge.repository import Repository
from app.knowledge.work.requests import Compare, FindPanel, Refit
from app.storage import tasks
from app.storage.documents import StoredTask
from app.storage.jobs import Job
from app.storage.tasks import Analysis
from ontology import facts


def makes_calls(task: StoredTask) -> bool:
    return task.model.reliable and task.definition.id not in builtin.UNPROVEN


class Tasks:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def every(self) -> list[views.Task]:
        return [self.get(task_id) for task_id in self._repository.tasks()]

    def get(self, task_id: str) -> views.Task:
        task = self._repository.task(task_id)
        model = task.model
        caveat = builtin.TASKS[task_id].caveat if task_id in builtin.TASKS else None
        return views.Task(
            id=task_id,
            title=task.definition.title,
            classes=model.classes,
            cohort=model.cohort,
            samples=sum(one.samples for one in task.evaluation.per_class.values()),
            reliable=model.reliable,
            makes_calls=makes_calls(task),
            performance=task.evaluation,
            method=model.method,
            settings=model.settings,
            model_version=model.version,
            outdated=task.revision != self._repository.cohort(model.cohort).revision,
            notes=(caveat, *task.notes) if caveat else task.notes,
        )

    def use_selector(self, task_id: str, selector: str) -> Job:
        selectors = {task_id: chosen(selector, SELECTORS, "selector")}
        return self._repository.jobs.start(Refit(self._cohort(task_id), selectors))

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

    def rules(self, task_id: str, genes: int = 2) -> views.Rules:
        """ECF's rules on this many genes for each class."""
        from app.knowledge.work.analyses import rules_of

        return self._repository.remembered(
            ("rules", task_id, genes), lambda: rules_of(self._repository.reference(task_id), genes)
        )

    def comparison(self, task_id: str) -> facts.Comparison:
        return self._analysis(task_id, facts.Comparison, "compare")

    def panel(self, task_id: str) -> facts.Panel:
        return self._analysis(task_id, facts.Panel, "panel")

    def _analysis(self, task_id: str, kind: type[Analysis], command: str) -> Analysis:
        self._repository.task(task_id)
        analysis: Analysis | None = self._repository.read(tasks.analysis, task_id, kind)
        if not analysis:
            raise NotFound(
                f"The task {task_id!r} has no {kind.__name__.lower()} yet. "
                f"Run `cnskb {command}`, or POST to this address."
            )
        return analysis

    def _cohort(self, task_id: str) -> str:
        return self._repository.task(task_id).model.cohort

    def _selectors(self, task_id: str, names: Collection[str]) -> tuple[str, ...]:
        own = self._repository.task(task_id).definition.selector
        return tuple(chosen(name, SELECTORS, "selector") for name in names or [own])
