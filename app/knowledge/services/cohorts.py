"""Cohorts: adding, fetching, listing, downloading and deleting them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from analytics.registry import DEFAULT_SELECTOR, SELECTORS
from app.errors import BadInput, Forbidden
from app.knowledge import builtin, erasure, views
from app.knowledge.files import on_disk
from app.knowledge.measurements import gene_columns
from app.knowledge.names import check_free, check_unreserved, checked_name, chosen, task_id
from app.knowledge.repository import Repository
from app.knowledge.work.requests import AddCohort, Fetch, Refit
from app.readers.files import Source, uploads
from app.storage import cohorts, profiles, samples, tasks
from app.storage.jobs import Job

Row = Sequence[object]


class Cohorts:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def every(self) -> list[views.Cohort]:
        return [self.get(cohort_id) for cohort_id in self._repository.cohorts()]

    def get(self, cohort_id: str) -> views.Cohort:
        repository = self._repository
        cohort = repository.cohort(cohort_id)
        names = repository.read(profiles.features, cohort.platform)
        return views.Cohort(
            id=cohort.id,
            study=cohort.study,
            source=cohort.source,
            published=cohort.published,
            samples=len(repository.read(cohorts.members, cohort.id)),
            features=len(names),
            mapped_features=sum(feature.gene is not None for feature in gene_columns(names).values()),
            patient_column=cohort.patient_column,
            tasks=tuple(id_ for id_, task in repository.tasks().items() if task.model.cohort == cohort.id),
            notes=tuple(cohort.notes),
        )

    def add(
        self,
        name: str,
        expression: Source | Sequence[Source],
        table: Source | None,
        labels: Sequence[str],
        *,
        patient: str | None = None,
        selector: str = DEFAULT_SELECTOR,
    ) -> Job:
        """Each label column becomes a task. The table may be None if the expression file has the labels."""
        name = checked_name(name, "cohort")
        columns = tuple(dict.fromkeys(checked_name(label, "label column") for label in labels))
        if not columns:
            raise BadInput("Name at least one label column.")
        selector = chosen(selector, SELECTORS, "selector")
        task_ids = [task_id(name, column) for column in columns]
        check_unreserved(name, task_ids)
        with self._repository.database.reading() as db:
            check_free(db, name, task_ids)

        def work(folder: Path) -> AddCohort:
            labelled = on_disk(uploads(table)[0], folder / "table") if table else None
            files = tuple(on_disk(one, folder / f"matrix-{n}") for n, one in enumerate(uploads(expression)))
            return AddCohort(name, files, labelled, columns, patient, selector)

        return self._repository.jobs.start(work)

    def fetch(self, study: views.Study, folder: Path | None = None) -> Job:
        study_id = {"pomeroy": builtin.POMEROY, "northcott": builtin.NORTHCOTT}[study]
        return self._repository.jobs.start(Fetch(study_id, folder))

    def delete(self, cohort_id: str) -> None:
        cohort = self._repository.cohort(cohort_id)
        if cohort.study == builtin.POMEROY:
            raise Forbidden(f"The cohort {cohort_id!r} is built in, and cannot be deleted.")
        with self._repository.database.erasing() as db:
            erasure.remove_cohort(db, cohort)

    def refit_outdated(self) -> list[Job]:
        repository = self._repository
        due = {
            task.model.cohort
            for task in repository.tasks().values()
            if task.revision != repository.cohort(task.model.cohort).revision
        }
        return [repository.jobs.start_once(Refit(cohort_id)) for cohort_id in sorted(due)]

    def expression(self, cohort_id: str) -> Iterator[Row]:
        """A header, then one row for each sample, so that a large cohort is never held whole."""
        repository = self._repository
        cohort = repository.cohort(cohort_id)
        names, ids = (
            repository.read(profiles.features, cohort.platform),
            repository.read(cohorts.members, cohort.id),
        )

        def rows() -> Iterator[Row]:
            yield ("sample", *names)
            for id_ in ids:
                with repository.database.reading() as db:
                    sample, values = (
                        samples.with_ids(db, [id_]).get(id_),
                        profiles.in_cohort(db, id_, cohort.id),
                    )
                if sample and values is not None:
                    yield (sample.name, *values)

        return rows()

    def sample_table(self, cohort_id: str) -> list[Row]:
        """The table as it was added, with any labels confirmed since."""
        cohort = self._repository.cohort(cohort_id)
        with self._repository.database.reading() as db:
            ids = cohorts.members(db, cohort.id)
            stored = samples.with_ids(db, ids)
            columns = {
                task.definition.id: task.definition.label_column for task in tasks.of_cohort(db, cohort.id)
            }
        rows = [
            stored[id_].attributes
            | {
                column: stored[id_].labels[task]
                for task, column in columns.items()
                if task in stored[id_].labels
            }
            for id_ in ids
        ]
        header = list(dict.fromkeys(column for row in rows for column in row))
        return [
            ("sample", *header),
            *((stored[id_].name, *map(row.get, header)) for id_, row in zip(ids, rows, strict=True)),
        ]
