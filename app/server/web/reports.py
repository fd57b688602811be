"""A diagnosis report: each diagnosis with its task and its plots."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from analytics.diagnosis.results import Diagnosis
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.web.plots.figure import Figure, Trace
from app.server.web.plots.genes import percentile_plots
from app.server.web.plots.maps import batch_on_map, map_plot, sample_on_map

if TYPE_CHECKING:
    from app.knowledge.services.charts import Newcomers
    from app.readers.expression import Expression

# Of one file's samples, so many get a place on the map, and so many a part of their own in a saved report.
MOST_PLACED, MOST_IN_FULL = 1_000, 200

# For these, ranks in the sample and in the reference do not mean the same, or nothing may be said.
_NOT_DRAWN = ("chance", "coverage", "scale")


@dataclass(frozen=True)
class Answer:
    """One task's answer about one sample."""

    diagnosis: Diagnosis
    task: views.Task
    genes: Figure | None
    place: Figure | None
    subtasks: Sequence[Answer]

    @property
    def clinical_columns(self) -> list[str]:
        """The neighbours' columns that do not repeat their class."""
        neighbours = sorted(self.diagnosis.neighbours, key=lambda one: -len(one.attributes))
        return [
            name
            for name in dict.fromkeys(name for one in neighbours for name in one.attributes)
            if any(one.attributes.get(name) != one.label for one in neighbours)
        ]


@dataclass(frozen=True)
class Batch:
    diagnoses: Sequence[Diagnosis]
    task: views.Task
    map: Figure | None

    @property
    def calls(self) -> Counter[str | None]:
        return Counter(one.call for one in self.diagnoses)

    @property
    def advice(self) -> list[str]:
        return list(dict.fromkeys(note for one in self.diagnoses for note in one.notes))

    @property
    def placed(self) -> int:
        return min(len(self.diagnoses), MOST_PLACED)


@dataclass(frozen=True)
class Report:
    """`maps` holds each task's map once, for all the figures that place a sample on it."""

    title: str
    samples: Sequence[Sequence[Answer]]
    maps: dict[str, Figure]
    batch: Batch | None = None
    notes: Sequence[str] = ()
    observed: Sequence[tuple[views.Task, str]] = ()


def report_on_file(
    kb: KnowledgeBase, expression: Expression, diagnoses: Sequence[Diagnosis], *, in_full: bool = True
) -> Report:
    """Of several samples, a summary too; or, unless `in_full`, only that."""
    first, values = diagnoses[:MOST_PLACED], expression.values[:MOST_PLACED]
    drawing = _Drawing(kb, cache(lambda task: kb.charts.newcomers(task, expression.features, values)))
    if len(diagnoses) == 1:
        return Report(first[0].sample, [[drawing.answer(first[0])]], drawing.maps, notes=expression.notes)
    batch = Batch(diagnoses, kb.tasks.get(first[0].task), drawing.batch(first))
    samples = [[drawing.answer(one, row)] for row, one in enumerate(first[:MOST_IN_FULL]) if in_full]
    return Report(f"{len(diagnoses):,} samples", samples, drawing.maps, batch, expression.notes)


def report_on_stored(kb: KnowledgeBase, sample: views.SampleDetail) -> Report:
    drawing = _Drawing(kb, cache(lambda task: kb.charts.stored(task, sample.id)))
    tasks = kb.tasks.every()
    order = [task.id for task in tasks]
    diagnoses = sorted(sample.diagnoses, key=lambda one: order.index(one.task))
    observed = [(task, sample.labels[task.id]) for task in tasks if task.id in sample.labels]
    return Report(sample.name, [list(map(drawing.answer, diagnoses))], drawing.maps, observed=observed)


@dataclass
class _Drawing:
    kb: KnowledgeBase
    newcomers: Callable[[str], Newcomers]
    maps: dict[str, Figure] = field(default_factory=dict)

    def answer(self, diagnosis: Diagnosis, row: int = 0) -> Answer:
        task, genes, place = self.kb.tasks.get(diagnosis.task), None, None
        if _is_drawn(diagnosis, task):
            place = self._over_map(
                task, sample_on_map(diagnosis, self.kb.charts.places(task.id, [diagnosis])[0])
            )
            important = [gene.feature for gene in diagnosis.important_genes]
            values = self.newcomers(task.id).percentiles(row, important)
            if values.features:
                genes = percentile_plots(task, values)
        return Answer(diagnosis, task, genes, place, [self.answer(one, row) for one in diagnosis.subtasks])

    def batch(self, diagnoses: Sequence[Diagnosis]) -> Figure | None:
        task = self.kb.tasks.get(diagnoses[0].task)
        called = [one for one in diagnoses if one.call is not None]
        if not task.cohorts:
            return None
        places = zip(called, self.kb.charts.places(task.id, called), strict=True)
        placed = [(one, place.own) for one, place in places if place.own is not None]
        return self._over_map(task, batch_on_map(task, placed)) if placed else None

    def _over_map(self, task: views.Task, traces: list[Trace]) -> Figure:
        """Names the map, which a report holds only once."""
        if task.id not in self.maps:
            self.maps[task.id] = map_plot(task, self.kb.charts.sample_map(task.id))
        return {"map": task.id, "data": traces, "note": self.maps[task.id]["note"]}


def _is_drawn(diagnosis: Diagnosis, task: views.Task) -> bool:
    return (
        task.reliable
        and bool(task.cohorts)
        and bool(diagnosis.coverage.shared)
        and diagnosis.refusal not in _NOT_DRAWN
    )
