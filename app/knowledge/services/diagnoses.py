"""Personalised diagnosis of new samples, and storing them."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from analytics.diagnosis.results import Diagnosis, SecondOpinion
from analytics.registry import CLASSIFIERS
from app.diagnosis import read_samples
from app.errors import Conflict, NotFound
from app.genes.catalogue import load_catalogue
from app.genes.maps import GeneMaps
from app.genes.matching import Matcher
from app.genes.platforms import with_genes
from app.knowledge import builtin, graph
from app.knowledge.builtin import DEFAULT_TASK, POSTED
from app.knowledge.measurements import measured
from app.knowledge.names import addressable_name, chosen, listed
from app.knowledge.predictions import shown
from app.knowledge.repository import Repository
from app.knowledge.services.samples import stored_sample
from app.readers.files import Source
from app.readers.request import Expression
from app.storage import profiles, samples, tasks
from app.storage.database import Connection
from ontology.facts import Prediction


class Diagnoses:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def read(self, sources: Source | Sequence[Source], names: Sequence[str] = ()) -> Expression:
        """Files, folders and zips of samples to diagnose. `names` are one for each sample, or OLD=NEW."""
        return read_samples(sources, self._repository.settings, names)

    def with_genes(self, expression: Expression) -> Expression:
        """Probes get their genes and transcripts are summed, by the data folder's maps. `read` does this."""
        return with_genes(expression, GeneMaps(self._repository.settings.data_dir))

    def diagnose(
        self,
        expression: Expression,
        task_id: str = DEFAULT_TASK,
        *,
        second_opinions: Collection[str] = (),
    ) -> list[Diagnosis]:
        """Stores nothing."""
        predictions = self._predict(expression, task_id, second_opinions)
        with self._repository.database.reading() as db:
            return self._shown(db, predictions, expression.samples, [None] * len(predictions))

    def store(
        self,
        expression: Expression,
        task_id: str = DEFAULT_TASK,
        *,
        second_opinions: Collection[str] = (),
    ) -> list[Diagnosis]:
        """Diagnose, and store all of the samples or none. Only `Samples.confirm` gives them a label."""
        names = [addressable_name(name, "sample") for name in expression.samples]
        predictions = self._predict(expression, task_id, second_opinions)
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
            _save(db, dict(zip(ids, predictions, strict=True)))
            return self._shown(db, predictions, names, ids)

    def renew(self, sample_id: str, task_id: str = DEFAULT_TASK) -> Diagnosis:
        """Diagnose a posted sample with a task's present model, and ask again for its second opinions."""
        cohorts = self._repository.task(task_id).model.reference
        with self._repository.database.reading() as db:
            sample = stored_sample(db, sample_id)
            if sample.study != POSTED or set(cohorts) & set(sample.cohorts):
                raise Conflict(
                    f"{sample.name!r} belongs to a cohort, whose diagnoses are renewed with its tasks."
                )
            features, values = measured(db, sample)
            former = [one.diagnosis for one in tasks.diagnoses_of(db, sample.id) if one.model.task == task_id]
        asked = [opinion.classifier for one in former for opinion in one.second_opinions]
        (predictions,) = self._predict(
            self.with_genes(Expression((sample.name,), features, values[None])), task_id, asked
        )
        with self._repository.database.changing() as db:
            # What only followed from the call that is being replaced goes with it. The rest was asked for.
            earlier = {one.model.task: one.follows for one in tasks.diagnoses_of(db, sample.id)}
            tasks.remove_diagnoses(
                db, sample.id, [id_ for id_ in builtin.every_subtask(task_id) if earlier.get(id_)]
            )
            predictions = [
                replace(one, follows=one.follows and earlier.get(one.model.task, True)) for one in predictions
            ]
            _save(db, {stored_sample(db, sample.id).id: predictions})
            return self._shown(db, [predictions], [sample.name], [sample.id])[0]

    def _predict(
        self, expression: Expression, task_id: str, classifiers: Collection[str]
    ) -> list[list[Prediction]]:
        """For each sample, the task's prediction and then those that follow from its call."""
        repository, names = (
            self._repository,
            [chosen(name, CLASSIFIERS, "classifier") for name in classifiers],
        )
        model, found = repository.task(task_id).model, []
        for part in expression.by_platform():
            own = [
                builtin.withhold_if_unproven(task_id, one)
                for one in repository.diagnoser(task_id).diagnose(part)
            ]
            if names and task_id not in builtin.UNPROVEN:
                own = self._with_opinions(part, task_id, own, names)
            predictions = [[Prediction(model, one)] for one in own]
            for subtask in filter(repository.tasks().__contains__, builtin.every_subtask(task_id)):
                if rows := [
                    row for row, one in enumerate(own) if subtask in builtin.subtasks(task_id, one.call)
                ]:
                    following = repository.diagnoser(subtask).diagnose_values(
                        part.features, part.values[rows]
                    )
                    for row, one in zip(rows, following, strict=True):
                        withheld = builtin.withhold_if_unproven(subtask, one)
                        predictions[row].append(
                            Prediction(repository.task(subtask).model, withheld, follows=True)
                        )
            found += predictions
        return found

    def _with_opinions(
        self, expression: Expression, task_id: str, diagnoses: list[Diagnosis], classifiers: Sequence[str]
    ) -> list[Diagnosis]:
        """Other classifiers notice no strange sample, so they are asked only where the task can judge."""
        from analytics.experiments.opinions import second_opinions  # loads scikit-learn

        reference, rows_by_twin = self._repository.reference(task_id), defaultdict(list)
        for row, one in enumerate(diagnoses):
            if one.refusal in (None, "uncertain", "unvalidated"):
                rows_by_twin[one.duplicate_of.id if one.duplicate_of else None].append(row)
        data = reference.data
        for twin, rows in rows_by_twin.items():
            kept = ~data.of_same_patient(twin) if twin else slice(None)
            aligned = Matcher(data.names, load_catalogue()).align(
                expression.features, expression.values[rows]
            )
            for row, answers in zip(
                rows, second_opinions(data.X[kept], reference.y[kept], aligned, classifiers), strict=True
            ):
                own = diagnoses[row].best
                opinions = (
                    SecondOpinion(name, best, None if best is None else best == own)
                    for name, best in answers.items()
                )
                diagnoses[row] = replace(diagnoses[row], second_opinions=tuple(opinions))
        return diagnoses

    def _shown(
        self,
        db: Connection,
        predictions: Sequence[Sequence[Prediction]],
        names: Sequence[str],
        ids: Sequence[str | None],
    ) -> list[Diagnosis]:
        named = [
            (one, name, id_) for its, name, id_ in zip(predictions, names, ids, strict=True) for one in its
        ]
        each, diagnoses = iter(shown(db, named, self._repository.tasks())), []
        for its in predictions:
            first, *following = islice(each, len(its))
            diagnoses.append(replace(first, subtasks=(*first.subtasks, *following)) if following else first)
        return diagnoses


def _save(db: Connection, predictions: Mapping[str, Sequence[Prediction]]) -> None:
    stored = [(id_, one) for id_, its in predictions.items() for one in its]
    if gone := {one.model.task for _, one in stored} - tasks.ids(db):
        raise NotFound(f"The task {listed(gone)} has been deleted.")
    tasks.put_diagnoses(db, stored)
    graph.put_samples(db, predictions)
