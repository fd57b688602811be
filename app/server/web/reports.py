"""A diagnosis report: each diagnosis down its path, with its task's record and its plots."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from analytics.diagnosis.model import NEIGHBOURS
from analytics.diagnosis.results import Diagnosis
from analytics.evaluation.performance import ClassCalls, Validation
from analytics.models.tree import TOP_LEVEL
from app.data.bundled import EXAMPLE
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.web.classes import outline
from app.server.web.colours import colours, task_colours
from app.server.web.plots.figure import Figure, Trace
from app.server.web.plots.maps import batch_on_map, map_plot, sample_on_map

if TYPE_CHECKING:
    from app.knowledge.services.charts import GeneRanges, Newcomers
    from app.readers.request import Expression

# Of one file's samples, so many get a place on the map, and so many a part of their own in a saved report.
MOST_PLACED, MOST_IN_FULL = 1_000, 200

# For these, ranks in the sample and in the reference do not mean the same, or nothing may be said.
_NOT_DRAWN = ("chance", "coverage", "scale")


@dataclass(frozen=True)
class Level:
    """One level of an answer.

    `genes` has the ranges of its genes for and against, by feature, in the class `compared` and in the rest.
    """

    diagnosis: Diagnosis
    compared: str | None = None
    genes: Mapping[str, GeneRanges] = field(default_factory=dict)
    place: Figure | None = None
    by_means: bool = False

    @property
    def ranked(self) -> list[str]:
        """Its classes, the most probable first."""
        return sorted(self.diagnosis.probabilities, key=lambda label: -self.diagnosis.probabilities[label])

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
class Answer:
    """One task's answer about one sample.

    `task` is only for names. Figures come from `measured`, which is None unless the task's present model,
    on all its genes, made this diagnosis. `following` are other tasks that its call led to.
    """

    diagnosis: Diagnosis
    task: views.DefinedTask
    measured: views.Task | None
    levels: Sequence[Level]
    following: Sequence[Answer]

    @property
    def path(self) -> list[Level]:
        return [level for level in self.levels if level.diagnosis.call]

    @property
    def stop(self) -> Level | None:
        """The level that was asked last, if it made no call."""
        return None if self.levels[-1].diagnosis.call else self.levels[-1]

    @property
    def reason(self) -> str:
        """Why it stopped. Where that compares classes, they are named in full."""
        last = self.levels[-1].diagnosis
        if last.refusal not in ("uncertain", "unvalidated"):
            return last.reason or ""
        return re.sub(
            r"[\w-]+", lambda it: self.name(it[0]) if it[0] in last.classes else it[0], last.reason or ""
        )

    @property
    def is_finest(self) -> bool:
        """Whether the path ends at the foot of a tree of several levels."""
        parents = {one.parent for one in self._tree}
        return len(parents) > 1 and self.diagnosis.diagnosis not in parents

    @property
    def marked(self) -> list[tuple[Level, str | None]]:
        """The levels of the path whose call has established markers, each with that call."""
        return [
            (level, level.diagnosis.call)
            for level in self.path
            if any(marker.label == level.diagnosis.call for marker in level.diagnosis.markers)
        ]

    @property
    def across_studies(self) -> bool:
        """Evaluation leaves whole studies out wherever there are several."""
        return bool(
            self.measured and any(one.studies > 1 for one in self.measured.performance.calls.values())
        )

    def name(self, label: str) -> str:
        return next((one.name for one in self._tree if one.id == label), label)

    def colour(self, label: str) -> str:
        known = (
            task_colours(self.task) if isinstance(self.task, views.Task) else colours(self.diagnosis.classes)
        )
        return known.get(label, "var(--grey)")

    def calls(self, label: str) -> ClassCalls | None:
        return self.measured.performance.calls.get(label) if self.measured else None

    def validations(self) -> Iterator[tuple[Validation, str, ClassCalls]]:
        """Each with the finest class of the path whose calls it could judge."""
        for one in self.measured.validations if self.measured else ():
            calls = one.evaluation.calls
            if judged := [label for label in self.diagnosis.path if label in calls and calls[label].called]:
                yield one, judged[-1], calls[judged[-1]]

    @property
    def _tree(self) -> Sequence[views.TaskClass]:
        return self.task.tree if isinstance(self.task, views.Task) else ()


@dataclass(frozen=True)
class Count:
    """So many `samples` have the class on their path, and for so many it is the `last`."""

    of: views.TaskClass
    depth: int
    samples: int
    last: int


@dataclass(frozen=True)
class Batch:
    diagnoses: Sequence[Diagnosis]
    task: views.Task
    map: Figure | None

    @property
    def counts(self) -> list[Count]:
        passing = Counter(label for one in self.diagnoses for label in one.path)
        ending = Counter(one.diagnosis for one in self.diagnoses)
        return [
            Count(one, depth, passing[one.id], ending[one.id])
            for one, depth in outline(self.task)
            if passing[one.id]
        ]

    @property
    def by_means(self) -> bool:
        return self.task.method != NEIGHBOURS

    @property
    def without_call(self) -> int:
        return sum(one.call is None for one in self.diagnoses)

    @property
    def advice(self) -> list[str]:
        return list(dict.fromkeys(note for one in self.diagnoses for note in one.notes))

    @property
    def placed(self) -> int:
        return min(len(self.diagnoses), MOST_PLACED)


@dataclass(frozen=True)
class Report:
    """`maps` holds each level's map once, for all the figures that place a sample on it."""

    title: str
    samples: Sequence[Sequence[Answer]]
    maps: dict[str, Figure]
    batch: Batch | None = None
    notes: Sequence[str] = ()
    observed: Sequence[tuple[views.Task, str]] = ()
    is_example: bool = False


def report_on_file(
    kb: KnowledgeBase, expression: Expression, diagnoses: Sequence[Diagnosis], *, in_full: bool = True
) -> Report:
    """Of several samples, a summary too; or, unless `in_full`, only that."""
    first, values = diagnoses[:MOST_PLACED], expression.values[:MOST_PLACED]
    drawing = _Drawing(kb, cache(lambda task: kb.charts.newcomers(task, expression.features, values)))
    if len(diagnoses) == 1:
        answers, is_example = [[drawing.answer(first[0])]], _is_example(kb, expression)
        return Report(first[0].sample, answers, drawing.maps, notes=expression.notes, is_example=is_example)
    batch = Batch(diagnoses, kb.tasks.get(first[0].task), drawing.batch(first))
    samples = [[drawing.answer(one, row)] for row, one in enumerate(first[:MOST_IN_FULL]) if in_full]
    return Report(f"{len(diagnoses):,} samples", samples, drawing.maps, batch, expression.notes)


def report_on_stored(kb: KnowledgeBase, sample: views.SampleDetail) -> Report:
    drawing = _Drawing(kb, cache(lambda task: kb.charts.stored(task, sample.id)))
    order = [task.id for task in kb.tasks.defined()]
    diagnoses = sorted(sample.diagnoses, key=lambda one: order.index(one.task))
    observed = [(task, sample.labels[task.id]) for task in kb.tasks.every() if task.id in sample.labels]
    return Report(sample.name, [list(map(drawing.answer, diagnoses))], drawing.maps, observed=observed)


def _is_example(kb: KnowledgeBase, expression: Expression) -> bool:
    return list(expression.samples) == [EXAMPLE.stem] and np.array_equal(
        expression.values, kb.diagnoses.read(EXAMPLE).values
    )


@dataclass
class _Drawing:
    kb: KnowledgeBase
    newcomers: Callable[[str], Newcomers]
    maps: dict[str, Figure] = field(default_factory=dict)

    def answer(self, diagnosis: Diagnosis, row: int = 0) -> Answer:
        task = self.kb.tasks.describe(diagnosis.task)
        present = task if isinstance(task, views.Task) and not diagnosis.stale else None
        levels = [self._level(one, diagnosis.diagnosis, present, row) for one in diagnosis.levels()]
        following = [self.answer(one, row) for one in diagnosis.subtasks if not one.level]
        return Answer(diagnosis, task, present and self._if_whole(present, diagnosis), levels, following)

    def batch(self, diagnoses: Sequence[Diagnosis]) -> Figure | None:
        task = self.kb.tasks.get(diagnoses[0].task)
        if not (called := {row: one for row, one in enumerate(diagnoses) if one.call}):
            return None
        places = zip(called.values(), self.newcomers(task.id).places(TOP_LEVEL, called), strict=True)
        placed = [(one, place.own) for one, place in places if place.own is not None]
        return self._over_map(task, TOP_LEVEL, batch_on_map(task, placed)) if placed else None

    def _if_whole(self, task: views.Task, diagnosis: Diagnosis) -> views.Task | None:
        """A targeted panel is diagnosed by a refit on its genes, which does not have the task's record."""
        features = len(self.kb.repository.diagnoser(task.id).features)
        return task if diagnosis.coverage.reference == features else None

    def _level(self, diagnosis: Diagnosis, finest: str | None, task: views.Task | None, row: int) -> Level:
        if not (task and task.reliable and diagnosis.best) or diagnosis.refusal in _NOT_DRAWN:
            return Level(diagnosis)
        newcomers, level = self.newcomers(task.id), diagnosis.level or TOP_LEVEL
        names = [gene.feature for gene in (*diagnosis.important_genes, *diagnosis.genes_against)]
        traces = sample_on_map(diagnosis, newcomers.places(level, {row: diagnosis})[0])
        place = self._over_map(task, level, traces) if traces else None
        # Class means weigh the genes of a finest class, which the rest of its family need not share.
        by_means = task.method != NEIGHBOURS
        compared = finest if by_means and diagnosis.call and finest else diagnosis.best
        return Level(diagnosis, compared, newcomers.ranges(row, level, compared, names), place, by_means)

    def _over_map(self, task: views.Task, level: str, traces: list[Trace]) -> Figure:
        """Names the map, which a report holds only once."""
        if (name := repr((task.id, level))) not in self.maps:
            self.maps[name] = map_plot(task, self.kb.charts.sample_map(task.id, level))
        return {"map": name, "data": traces, "note": self.maps[name]["note"]}
