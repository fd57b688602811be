"""Cohorts: adding, fetching, listing, downloading and deleting them."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from analytics.findings import Scale
from analytics.registry import DEFAULT_SELECTOR, SELECTORS
from app.errors import BadInput, Forbidden, NotFound
from app.knowledge import builtin, erasure, models, views
from app.knowledge.names import (
    addressable_name,
    check_cohort_is_free,
    check_task_is_free,
    check_unreserved,
    chosen,
    one_or_many,
    stored_cohort,
    task_id,
)
from app.knowledge.repository import Repository
from app.knowledge.requests import AddCohort, Fetch
from app.knowledge.services.published import SUBJECTS
from app.readers.files import Source, Upload, uploads
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.database import Connection
from app.storage.jobs import Job
from ontology.notes import clinical_notes

Row = Sequence[object]

_SCALE_NOTES = {
    "unknown": "The scale of the values cannot be told, so there are no fold changes. State it with `scale`.",
    "mixed": "Only some samples are on a log scale. They count as two batches, each left out in turn.",
}


class Cohorts:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def every(self) -> list[views.Cohort]:
        return list(self._views().values())

    def get(self, cohort_id: str) -> views.Cohort:
        if not (cohort := self._views().get(self._repository.cohort(cohort_id).id)):
            raise NotFound(f"The cohort {cohort_id!r} has been deleted.")
        return cohort

    def add(
        self,
        name: str,
        expression: Source | Sequence[Source],
        table: Source | None = None,
        labels: str | Sequence[str] = (),
        *,
        patient: str | None = None,
        selector: str = DEFAULT_SELECTOR,
        scale: Scale | None = None,
    ) -> Job:
        """Each label column becomes a task. The table may be None if the expression file has the labels."""
        name, selector = addressable_name(name, "cohort"), chosen(selector, SELECTORS, "selector")
        columns = tuple(
            dict.fromkeys(addressable_name(label, "label column") for label in one_or_many(labels))
        )
        if scale and scale not in get_args(Scale):
            raise BadInput(f"There is no scale {scale!r}. Choose from {', '.join(get_args(Scale))}.")
        task_ids = [task_id(name, column) for column in columns]
        with self._repository.database.reading() as db:
            check_cohort_is_free(db, name)
            check_task_is_free(db, task_ids)
        check_unreserved([name], task_ids)

        def work(folder: Path) -> AddCohort:
            labelled = _on_disk(uploads(table)[0], folder / "table") if table else None
            files = tuple(_on_disk(one, folder / f"matrix-{n}") for n, one in enumerate(uploads(expression)))
            return AddCohort(name, files, labelled, columns, patient, selector, scale)

        return self._repository.jobs.start(work)

    def fetch(self, study: views.Study, folder: Path | str | None = None) -> Job:
        return self._repository.jobs.start(
            Fetch(SUBJECTS[study], Path(folder).absolute() if folder else None)
        )

    def delete(self, cohort_id: str) -> list[Job]:
        """Returns the jobs that refit the tasks which have other cohorts too."""

        def remove(db: Connection) -> None:
            cohort = stored_cohort(db, cohort_id)
            if cohort.study == builtin.POMEROY or (
                cohort.published and cohort.study.startswith(builtin.ATLAS_PREFIX)
            ):
                raise Forbidden(f"The cohort {cohort_id!r} is built in, and cannot be deleted.")
            for task in tasks.every(db).values():
                kept = [one for one in task.validations if one.imported or one.cohort != cohort.id]
                if len(kept) < len(task.validations):
                    models.set_validations(db, task, kept)
            erasure.remove_cohort(db, cohort)

        return self._repository.erase(f"cohort:{cohort_id}", remove)

    def _views(self) -> dict[str, views.Cohort]:
        return self._repository.read(_views)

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
        """The table as it was added, with its labels as they now stand."""
        cohort = self._repository.cohort(cohort_id)
        with self._repository.database.reading() as db:
            ids = cohorts.members(db, cohort.id)
            stored = samples.with_ids(db, ids)
        declared = [task for task in builtin.TASKS.values() if cohort.id in task.cohorts]
        spellings = {
            (task.labels[0], cell): label for task in declared for cell, label in task.spellings.items()
        }
        rows = [
            {column: spellings.get((column, cell), cell) for column, cell in stored[id_].attributes.items()}
            for id_ in ids
        ]
        header = list(dict.fromkeys(column for row in rows for column in row))
        return [
            ("sample", *header),
            *((stored[id_].name, *map(row.get, header)) for id_, row in zip(ids, rows, strict=True)),
        ]


def _on_disk(source: Upload, place: Path) -> Upload:
    """The worker is another process, which can be given only a path."""
    if isinstance(source.content, Path):
        return Upload(source.content.absolute(), source.name)
    with place.open("wb") as copy:
        shutil.copyfileobj(source.content, copy)
    return Upload(place, source.name)


def _views(db: Connection) -> dict[str, views.Cohort]:
    """From counts that are stored, so that neither the gene catalogue nor a published sample is loaded."""
    sizes, joined, states, fitted = (
        cohorts.sizes(db),
        cohorts.joined(db),
        definitions.states(db),
        tasks.ids(db),
    )
    notes, with_model = defaultdict(list), defaultdict(list)
    for study, copy, original in cohorts.duplicates(db):
        notes[study].append(
            f"{copy!r} is a duplicate of the array {original!r}. "
            "The two are left out together when either is evaluated."
        )
    label_columns: dict[str, list[str]] = defaultdict(list)
    for task in definitions.every(db).values():
        state = states[task.id]
        for cohort_id in task.cohorts:
            label_columns[cohort_id] += task.label_columns
            if task.id not in fitted:
                notes[cohort_id].append(f"The task {task.id!r} has no model. {state.failure or ''}".strip())
                continue
            with_model[cohort_id].append(task.id)
            if state.census.unlabelled and len(task.cohorts) == 1:
                notes[cohort_id].append(
                    f"{state.census.unlabelled} of the samples have no label in {task.label_columns[0]!r}: "
                    "they are not trained on."
                )
    found = {}
    for id_, cohort in cohorts.every(db).items():
        if not cohort.scale and cohort.found_scale in _SCALE_NOTES:
            notes[id_].append(_SCALE_NOTES[cohort.found_scale])
        if not cohort.published:
            table = [it.attributes for it in samples.with_ids(db, cohorts.members(db, id_)).values()]
            notes[id_] += clinical_notes(table, label_columns[id_])
        features, mapped = profiles.feature_counts(db, cohort.platform)
        found[id_] = views.Cohort(
            id=id_,
            study=cohort.study,
            source=cohort.source,
            published=cohort.published,
            samples=sizes.get(id_, 0),
            joined=joined.get(id_, 0),
            features=features,
            mapped_features=mapped,
            scale=cohort.scale or cohort.found_scale,
            scale_stated=cohort.scale is not None,
            patient_column=cohort.patient_column,
            tasks=tuple(with_model[id_]),
            notes=tuple(dict.fromkeys([*cohort.notes, *notes[id_]])),
        )
    return found
