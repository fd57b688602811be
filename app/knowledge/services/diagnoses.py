"""Personalised diagnosis of new samples, and storing them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from analytics.registry import CLASSIFIERS
from app.errors import Conflict, NotFound
from app.genes.catalogue import load_catalogue
from app.genes.maps import GeneMaps
from app.knowledge import builtin, graph, views
from app.knowledge.builtin import DEFAULT_TASK, POSTED
from app.knowledge.measurements import measured
from app.knowledge.names import addressable_name, chosen, listed
from app.knowledge.presenting import Presenter
from app.knowledge.repository import Repository
from app.knowledge.services.samples import stored_sample
from app.readers.files import Source
from app.settings import MEGABYTE
from app.storage import profiles, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredDiagnosis

if TYPE_CHECKING:
    from app.readers.expression import Expression

_NO_TIE_BREAK = "Where there is no call, second opinions are often wrong too, even when they agree."


@dataclass(frozen=True)
class _Result:
    """One sample's diagnosis, and those that follow from its call."""

    diagnosis: StoredDiagnosis
    subtasks: list[StoredDiagnosis] = field(default_factory=list)

    @property
    def all(self) -> list[StoredDiagnosis]:
        return [self.diagnosis, *self.subtasks]


class Diagnoses:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def read(self, sources: Source | Sequence[Source], names: Sequence[str] = ()) -> Expression:
        """Files, folders and zips of samples to diagnose. `names` are one for each sample, or OLD=NEW."""
        from app.readers.batch import read_batch
        from app.readers.limits import Limits

        settings = self._repository.settings
        limits = Limits(settings.max_unpacked_mb * MEGABYTE, settings.max_diagnosis_cells)
        batch = read_batch(
            sources, names=names, limits=limits, dtype=np.float64, is_gene=load_catalogue().is_gene
        )
        return self.with_genes(replace(batch, notes=batch.named_notes))  # a diagnosis stores none of them

    def with_genes(self, expression: Expression) -> Expression:
        """Probes get their genes and transcripts are summed, by the data folder's maps. `read` does this."""
        from app.genes.platforms import with_genes

        return with_genes(expression, GeneMaps(self._repository.settings.data_dir))

    def diagnose(
        self,
        expression: Expression,
        task_id: str = DEFAULT_TASK,
        *,
        second_opinions: Collection[str] = (),
    ) -> list[views.Diagnosis]:
        """Stores nothing."""
        results, opinions = self._answers(expression, task_id, second_opinions)
        with self._repository.database.reading() as db:
            return self._present(db, results, expression.samples, [None] * len(results), opinions)

    def store(
        self,
        expression: Expression,
        task_id: str = DEFAULT_TASK,
        *,
        second_opinions: Collection[str] = (),
    ) -> list[views.Diagnosis]:
        """Diagnose, and store all of the samples or none. Only `Samples.confirm` gives them a label."""
        names = [addressable_name(name, "sample") for name in expression.samples]
        results, opinions = self._answers(expression, task_id, second_opinions)
        ids = [secrets.token_hex(8) for _ in names]
        with self._repository.database.changing() as db:
            if taken := samples.taken_names(db, POSTED, names):
                raise Conflict(
                    f"A sample named {listed(taken)} is stored already. Rename this one, or delete that one."
                )
            for id_, name, given in zip(ids, names, expression.samples, strict=True):
                samples.add(db, id_, POSTED, name, expression.attributes.get(given, {}))
            remaining = iter(ids)
            for part in expression.by_platform():
                own = [next(remaining) for _ in part.samples]
                profiles.add(db, own, None, profiles.add_platform(db, part.features), part.values)
            _save(db, dict(zip(ids, results, strict=True)))
            return self._present(db, results, names, ids, opinions)

    def renew(self, sample_id: str, task_id: str = DEFAULT_TASK) -> views.Diagnosis:
        """Diagnose a posted sample with a task's present model, in place of any earlier diagnosis."""
        from app.readers.expression import Expression

        cohort = self._repository.task(task_id).model.cohort
        with self._repository.database.reading() as db:
            sample = stored_sample(db, sample_id)
            if sample.study != POSTED or cohort in sample.cohorts:
                raise Conflict(
                    f"{sample.name!r} belongs to a cohort, whose diagnoses are renewed with its tasks."
                )
            features, values = measured(db, sample)
        results = self._results(self.with_genes(Expression((sample.name,), features, values[None])), task_id)
        with self._repository.database.changing() as db:
            # They followed from the call that is being replaced.
            following = [subtask for subtask, (parent, _) in builtin.PARENTS.items() if parent == task_id]
            tasks.remove_diagnoses(db, sample.id, following)
            _save(db, {stored_sample(db, sample.id).id: results[0]})
            return self._present(db, results, [sample.name], [sample.id], [{}])[0]

    def _answers(
        self, expression: Expression, task_id: str, classifiers: Collection[str]
    ) -> tuple[list[_Result], list[dict[str, str | None]]]:
        """Each platform of a batch by itself, so that a sample's answer is the same as alone."""
        from app.readers.batch import check_is_expression

        results, opinions = [], []
        for part in expression.by_platform():
            check_is_expression(part, self._repository.reference(task_id).features, load_catalogue().resolve)
            results += (found := self._results(part, task_id))
            opinions += self._opinions(part, task_id, found, classifiers)
        return results, opinions

    def _results(self, expression: Expression, task_id: str) -> list[_Result]:
        from app.genes.abundance import kinds_of_values
        from app.genes.platforms import obstacle

        features, values = expression.features, expression.values
        kinds = kinds_of_values(features, values)

        def diagnose(task: str, rows: Sequence[int] = range(len(values))) -> list[StoredDiagnosis]:
            some = values if len(rows) == len(values) else values[rows]
            return self._repository.reference(task).diagnose(features, some, [kinds[row] for row in rows])

        diagnoses = diagnose(task_id)
        if task_id in builtin.PARENTS:
            above = diagnose(builtin.PARENTS[task_id][0])
            diagnoses = list(map(_unless_another_class, diagnoses, above, strict=True))
        if reason := obstacle(features, self._repository.reference(task_id).features):
            diagnoses = [
                replace(
                    one,
                    prediction=replace(one.prediction, call=None, reason=reason),
                    refusal="coverage" if one.refusal == "coverage" else "inapplicable",
                )
                for one in diagnoses
            ]
        results = [_Result(diagnosis) for diagnosis in diagnoses]
        for subtask in filter(self._repository.tasks().__contains__, builtin.PARENTS):
            if rows := [row for row, one in enumerate(diagnoses) if subtask in _subtasks(one)]:
                for row, diagnosis in zip(rows, diagnose(subtask, rows), strict=True):
                    results[row].subtasks.append(diagnosis)
        return results

    def _opinions(
        self, expression: Expression, task_id: str, results: Sequence[_Result], classifiers: Collection[str]
    ) -> list[dict[str, str | None]]:
        """Other classifiers notice no strange sample, so they are asked only where the task can judge."""
        opinions: list[dict[str, str | None]] = [{} for _ in results]
        names = [chosen(name, CLASSIFIERS, "classifier") for name in classifiers]
        if not names or task_id in builtin.UNPROVEN:
            return opinions
        from analytics.experiments.opinions import second_opinions

        reference = self._repository.reference(task_id)
        rows_by_twin = defaultdict(list)
        for row, result in enumerate(results):
            if result.diagnosis.refusal in (None, "uncertain"):
                rows_by_twin[result.diagnosis.duplicate_of].append(row)
        for twin, rows in rows_by_twin.items():
            kept = ~reference.data.of_same_patient(twin) if twin else slice(None)
            aligned = reference.align(expression.features, expression.values[rows])
            for row, opinion in zip(
                rows, second_opinions(reference.data.X[kept], reference.y[kept], aligned, names), strict=True
            ):
                opinions[row] = opinion
        return opinions

    def _present(
        self,
        db: Connection,
        results: Sequence[_Result],
        names: Sequence[str],
        ids: Sequence[str | None],
        opinions: Sequence[Mapping[str, str | None]],
    ) -> list[views.Diagnosis]:
        known = self._repository.tasks()
        present = Presenter(db, (one for result in results for one in result.all), known)
        hints = {id_: task.hint for id_, task in builtin.TASKS.items() if task.hint and id_ not in known}
        return [
            present(result.diagnosis, name, id_).model_copy(
                update={
                    "subtasks": tuple(present(one, name, id_) for one in result.subtasks),
                    "notes": tuple(hints[id_] for id_ in _subtasks(result.diagnosis) if id_ in hints)
                    + ((_NO_TIE_BREAK,) if opinion and not result.diagnosis.prediction.call else ()),
                    "second_opinions": tuple(
                        views.SecondOpinion(
                            classifier=method,
                            best=best,
                            agrees=None if best is None else best == result.diagnosis.prediction.best,
                        )
                        for method, best in opinion.items()
                    ),
                }
            )
            for result, name, id_, opinion in zip(results, names, ids, opinions, strict=True)
        ]


def _subtasks(diagnosis: StoredDiagnosis) -> list[str]:
    return builtin.subtasks(diagnosis.prediction.model.task, diagnosis.prediction.call)


def _unless_another_class(diagnosis: StoredDiagnosis, above: StoredDiagnosis) -> StoredDiagnosis:
    """A reference of one tumour's subgroups would find a subgroup for any other tumour too."""
    parent, label = builtin.PARENTS[diagnosis.prediction.model.task]
    if (best := above.prediction.best) in (None, label):
        return diagnosis
    reason = f"This task is for {label}s, and {parent} finds this sample more like {best}."
    return replace(
        diagnosis, prediction=replace(diagnosis.prediction, call=None, reason=reason), refusal="inapplicable"
    )


def _save(db: Connection, results: Mapping[str, _Result]) -> None:
    stored = [(id_, diagnosis) for id_, result in results.items() for diagnosis in result.all]
    if gone := {diagnosis.prediction.model.task for _, diagnosis in stored} - tasks.ids(db):
        raise NotFound(f"The task {listed(gone)} has been deleted.")
    tasks.put_diagnoses(db, stored)
    graph.put_samples(db, results)
