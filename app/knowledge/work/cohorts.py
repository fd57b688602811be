"""Adds a cohort, with a task for each of its label columns."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from analytics.findings import Scale
from analytics.preprocessing.duplicates import duplicate_arrays
from analytics.statistics.scale import contradicts
from app.discovery.follow_up import follow_up_notes
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.genes.maps import GeneMaps
from app.genes.platforms import with_genes
from app.jobs.work import Commit, Report, Result
from app.knowledge import classes, graph, training
from app.knowledge.measurements import Measurements, is_flat
from app.knowledge.names import check_cohort_is_free, check_task_is_free, listed, published_sample_id, task_id
from app.knowledge.requests import AddCohort
from app.readers.cohort import read_cohort
from app.readers.expression import Expression
from app.readers.limits import Limits
from app.readers.request import Notes
from app.settings import MEGABYTE, Settings
from app.storage import cohorts, definitions, profiles, samples
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection
from app.storage.documents import Census, TaskDefinition


def add_from_files(request: AddCohort, settings: Settings, report: Report) -> Result:
    report(0, "Reading the files")
    files = read_cohort(
        request.expression,
        request.table,
        labels=request.labels,
        patient=request.patient,
        limits=Limits(settings.max_unpacked_mb * MEGABYTE, settings.max_cells),
        is_gene=load_catalogue().is_gene,
    )
    name, expression = (
        request.cohort,
        _without_flat_samples(with_genes(files.expression, GeneMaps(settings.data_dir))),
    )
    # Two spellings of one column make one task, which the table's own spelling names.
    asked = request.labels if len(request.labels) == len(files.labels) else files.labels
    study = classes.study_column(list(expression.attributes.values()), files.labels)
    tasks = [
        TaskDefinition(
            task_id(name, spelling), f"{column} in {name}", (name,), (column,), request.selector, study
        )
        for spelling, column in zip(asked, files.labels, strict=True)
    ]
    first, *more = request.expression  # the names of many files are their samples', and must not be stored
    source = f"Read from {f'{1 + len(more)} files' if more else first.file_name} ({expression.format})"
    return Result(
        add(name, expression, tasks, report, source=source, patient=files.patient, scale=request.scale),
        expression.named_notes,
    )


def add(
    name: str,
    expression: Expression,
    tasks: Sequence[TaskDefinition],
    report: Report,
    *,
    source: str,
    patient: str | None = None,
    published: bool = False,
    scale: Scale | None = None,
) -> Commit:
    """The cohort becomes a study of its own."""
    if scale and contradicts(expression.values, scale):
        raise BadInput(f"These values cannot all be {scale}. State another scale, or let it be found.")
    ids = [
        published_sample_id(name, sample) if published else secrets.token_hex(8)
        for sample in expression.samples
    ]
    rows = [expression.attributes.get(sample, {}) for sample in expression.samples]
    notes = (*expression.notes, *follow_up_notes(rows))
    platform = profiles.platform_id(expression.features)
    cohort = StoredCohort(name, name, platform, source, published, patient, notes, scale=scale)
    data = Measurements.of(cohort, dict(zip(ids, rows, strict=True)), expression.features, expression.values)
    for task in tasks:
        _check_classes(task, training.census(task, [data]))
    duplicates = (
        [(ids[second], ids[first]) for first, second in duplicate_arrays(data.X)] if data.X.size else []
    )
    trained = training.train_new([(task, [data]) for task in tasks], report)
    report(1, "Saving")

    def commit(db: Connection) -> list[str]:
        check_cohort_is_free(db, name)
        check_task_is_free(db, [task.id for task in tasks])
        profiles.add_platform(db, expression.features)
        cohorts.put(db, cohort)
        for id_, sample, row in zip(ids, expression.samples, rows, strict=True):
            samples.add(db, id_, name, sample, row)
        profiles.add(db, ids, name, platform, expression.values)
        cohorts.add_duplicates(db, duplicates)
        graph.put_changed_cohort(db, name)
        for task in tasks:
            definitions.put(db, task)
        if not tasks:
            graph.put_samples(db, ids)
        return training.save(db, trained)

    return commit


def _check_classes(task: TaskDefinition, census: Census) -> None:
    """In a table that has just been read, a class of one or two samples is most often a slip."""
    classes.check_count(task, census)
    small = [label for label, size in census.classes.items() if size.samples < classes.MIN_CLASS_SIZE]
    if small and len(census.classes) > 1:
        raise BadInput(
            f"In the column {task.label_columns[0]!r}, these classes have too few samples: {listed(small)}. "
            f"Each needs at least {classes.MIN_CLASS_SIZE}. Merge them into others, or leave those labels "
            "empty; or add the cohort with no label, and then `cnskb task add` leaves them out."
        )
    classes.check_new_task(task, census)


def _without_flat_samples(expression: Expression) -> Expression:
    kept = [not is_flat(row) for row in expression.values]
    if all(kept):
        return expression
    if not any(kept):
        raise BadInput("No sample has two different values, so its genes cannot be ranked. Check the matrix.")
    notes = Notes()
    notes.add_names(
        "Samples that were not added, because they have one value throughout",
        [name for name, is_kept in zip(expression.samples, kept, strict=True) if not is_kept],
    )
    names, values = tuple(compress(expression.samples, kept)), np.compress(kept, expression.values, axis=0)
    return replace(expression, samples=names, values=values, parts=()).with_notes(notes)
