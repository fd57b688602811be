"""Measures other methods on a task: a comparison, or the search for a minimal panel."""

from dataclasses import dataclass
from typing import ClassVar

from analytics.evaluation.comparison import compare
from analytics.evaluation.panel import minimal_panel
from app.jobs.work import Commit, Overtaken, Report
from app.knowledge import rendering
from app.knowledge.reference import Reference
from app.record import tasks
from app.record.database import Connection, Record
from app.settings import Settings
from ontology import facts


@dataclass(frozen=True)
class Compare:
    kind: ClassVar[str] = "compare"
    cohort: str
    task: str
    classifiers: tuple[str, ...]
    selectors: tuple[str, ...]

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        reference = _reference(record, self.task)
        data = reference.data
        found = compare(
            data.X,
            reference.y,
            data.patients,
            classifiers=self.classifiers,
            selectors=self.selectors,
            progress=lambda done: report(done, "Comparing methods"),
        )
        scores = tuple(
            facts.MethodScore(
                classifier=one.classifier,
                selector=one.selector,
                accuracy=one.accuracy,
                balanced_accuracy=one.balanced_accuracy,
                interval=one.balanced_accuracy_interval,
                p_against_best=one.p_against_best,
            )
            for one in found.results
        )
        agreed = tuple(facts.AgreedGene(data.features[one.column], one.selectors) for one in found.agreed)
        return _saving(
            facts.Comparison(
                self.task, reference.task.model, found.protocol, scores, agreed, chance=found.chance
            )
        )


@dataclass(frozen=True)
class FindPanel:
    kind: ClassVar[str] = "panel"
    cohort: str
    task: str
    selector: str

    def compute(self, record: Record, settings: Settings, report: Report) -> Commit:
        reference = _reference(record, self.task)
        data = reference.data
        found = minimal_panel(
            data.X,
            reference.y,
            data.patients,
            selector=self.selector,
            progress=lambda done: report(done, "Searching for a panel"),
        )
        return _saving(
            facts.Panel(
                task=self.task,
                model=reference.task.model,
                protocol=found.protocol,
                selector=self.selector,
                features=tuple(data.features[column] for column in found.columns),
                balanced_accuracy=found.balanced_accuracy,
                interval=found.balanced_accuracy_interval,
                full_balanced_accuracy=found.full_balanced_accuracy,
                beats_chance=found.beats_chance,
                curve=tuple(
                    facts.PanelPoint(point.size, point.balanced_accuracy, point.balanced_accuracy_interval)
                    for point in found.curve
                ),
            )
        )


def _reference(record: Record, task_id: str) -> Reference:
    with record.reading() as db:
        return Reference.load(db, task_id)


def _saving(analysis: facts.Comparison | facts.Panel) -> Commit:
    def commit(db: Connection) -> list[str]:
        task = tasks.every(db).get(analysis.task)
        if not task or task.model != analysis.model:
            raise Overtaken
        tasks.put_analysis(db, analysis)
        rendering.put(db, [analysis])
        return [analysis.task]

    return commit
