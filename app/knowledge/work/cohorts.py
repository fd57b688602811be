"""Adds a cohort, with a task for each of its label columns."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from analytics.diagnosis.duplicates import duplicate_arrays
from app.discovery.follow_up import follow_up_notes
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.jobs.work import Commit, Report
from app.knowledge import training
from app.knowledge.measurements import MIN_CLASS_SIZE, Measurements
from app.knowledge.names import check_free, listed, published_sample_id, task_id
from app.knowledge.work.requests import AddCohort
from app.readers.cohort import read_cohort
from app.readers.expression import Expression
from app.readers.limits import Limits
from app.settings import MEGABYTE, Settings
from app.storage import cohorts, profiles, samples
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection
from app.storage.documents import TaskDefinition


def add_from_files(request: AddCohort, settings: Settings, report: Report) -> Commit:
    report(0, "Reading the files")
    files = read_cohort(
        request.expression,
        request.table,
        labels=request.labels,
        patient=request.patient,
        limits=Limits(settings.max_unpacked_mb * MEGABYTE, settings.max_cells),
        is_gene=load_catalogue().is_gene,
    )
    definitions = [
        TaskDefinition(
            task_id(request.cohort, asked), f"{column} in {request.cohort}", column, request.selector
        )
        for asked, column in zip(request.labels, files.labels, strict=True)
    ]
    first, *more = request.expression  # the names of many files are their samples', and must not be stored
    source = f"Read from {f'{1 + len(more)} files' if more else first.file_name} ({files.expression.format})"
    return add(request.cohort, files.expression, definitions, report, source=source, patient=files.patient)


def add(
    name: str,
    expression: Expression,
    definitions: Sequence[TaskDefinition],
    report: Report,
    *,
    source: str,
    patient: str | None = None,
    published: bool = False,
) -> Commit:
    """The cohort becomes a study of its own."""
    ids = [
        published_sample_id(name, sample) if published else secrets.token_hex(8)
        for sample in expression.samples
    ]
    attributes = {
        id_: expression.attributes.get(sample, {})
        for id_, sample in zip(ids, expression.samples, strict=True)
    }
    labels = [_labels(definition.label_column, attributes) for definition in definitions]
    platform = profiles.platform_id(expression.features)
    cohort = StoredCohort(name, name, platform, source, published, patient, [], "", cohorts.new_revision())
    data = Measurements.of(cohort, attributes, expression.features, expression.values)
    notes = [*expression.notes, *_observations(expression, data, definitions, labels)]
    cohort = replace(cohort, notes=notes, digest=data.digest())
    trained = training.train_each([(data, *asked) for asked in zip(definitions, labels, strict=True)], report)
    report(1, "Saving")

    def commit(db: Connection) -> list[str]:
        check_free(db, name, [definition.id for definition in definitions])
        profiles.add_platform(db, expression.features)
        cohorts.put(db, cohort)
        for id_, sample in zip(ids, expression.samples, strict=True):
            samples.add(db, id_, name, sample, attributes[id_])
        profiles.add(db, ids, name, platform, expression.values)
        return training.save(db, trained)

    return commit


def _labels(column: str, attributes: dict[str, dict[str, str]]) -> dict[str, str]:
    labels = {id_: row[column] for id_, row in attributes.items() if column in row}
    if len(classes := set(labels.values())) < 2:
        held = f"only the class {listed(classes)}" if classes else "no labels"
        raise BadInput(f"The column {column!r} holds {held}, and a task needs at least two classes.")
    if small := training.small_classes(labels):
        raise BadInput(
            f"In the column {column!r}, these classes have too few samples: {listed(small)}. "
            f"Each needs at least {MIN_CLASS_SIZE}. Merge them into others, or leave those labels empty."
        )
    return labels


def _observations(
    expression: Expression,
    data: Measurements,
    definitions: Sequence[TaskDefinition],
    labels: Sequence[dict[str, str]],
) -> list[str]:
    """What a user should know of how the cohort was understood."""
    notes = [
        f"{expression.samples[second]!r} is a duplicate of the array {expression.samples[first]!r}. "
        "The two are left out together when either is evaluated."
        for first, second in duplicate_arrays(data.X)
    ]
    for definition, known in zip(definitions, labels, strict=True):
        if unlabelled := len(data.ids) - len(known):
            notes.append(
                f"{unlabelled} of the samples have no label in {definition.label_column!r}: "
                "they are diagnosed, and not trained on."
            )
    return notes + follow_up_notes(data.attributes)
