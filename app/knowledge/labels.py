"""Records a sample's observed label, and lets the sample join the task's reference if it can.

A label has one home: for a member of the task's cohorts, the cell of its row; for an outsider, the table
of labels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.preprocessing.duplicates import same_array
from analytics.types import Vector
from app.errors import Conflict
from app.knowledge import builtin, classes, erasure, graph
from app.knowledge.measurements import is_flat, measured
from app.knowledge.names import checked_name
from app.storage import cohorts, definitions, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection
from app.storage.documents import TaskDefinition, column_in
from app.storage.samples import StoredSample

_MEMBERS_FOR_SCALE = 200
# Less than the factor between natural logarithms and those to base 2.
_LEAST_SLACK = 1.25


def confirm(db: Connection, sample: StoredSample, task: TaskDefinition, text: str) -> str:
    """Returns what that did, in words."""
    fit, before = tasks.find(db, task.id), definitions.states(db)[task.id].census
    paths = _paths(db, task)
    if fit:
        paths = {label: fit.parameters.tree.path(label) for label in fit.parameters.tree.parents} | paths
    text = checked_name(task.spellings.get(text) or text, "class")
    alike = [label for label in paths if label.casefold() == text.casefold()]
    label = alike[0] if len(alike) == 1 else text
    known = "" if label in paths else f" The class {label!r} is new to {task.id}."

    if obstacle := _join(db, sample, task):
        samples.set_outsiders_label(db, sample.id, task.id, label)
        if sample.study == builtin.POSTED and not sample.cohorts and task.label(sample.attributes) != label:
            samples.set_attributes(db, sample.id, _cells(sample, task, ()))  # they would contradict the label
        graph.put_samples(db, [sample.id])
        return f"The label is recorded.{known} It does not join the reference: {obstacle}."

    _write_cells(db, samples.with_ids(db, [sample.id])[sample.id], task, paths.get(label, (label,)))
    after = definitions.states(db)[task.id].census
    classes.check_count(task, after)
    for lost in classes.usable(before) - classes.usable(after):
        raise Conflict(
            f"The class {lost!r} would be left with fewer samples or patients than it needs. Confirm another "
            "sample of that class first or, to do without the class, take this sample's label off first."
        )
    if reason := classes.left_out(after).get(label):
        return f"The label is recorded.{known} That class is left out for now: {reason}."
    return f"The label is recorded. It is in the reference of {task.id}."


def remove(db: Connection, sample: StoredSample, task: TaskDefinition) -> str:
    """A posted sample leaves a cohort with the last label that it had there."""
    if task.id not in sample.labels:
        raise Conflict(f"The sample {sample.name!r} has no label in {task.id}.")
    samples.set_outsiders_label(db, sample.id, task.id, None)
    before = definitions.states(db)[task.id].census
    if shared := set(sample.cohorts) & set(task.cohorts):
        _write_cells(db, sample, task, ())
    cells = _cells(sample, task, ())
    for cohort_id in shared if sample.study == builtin.POSTED else ():
        its_tasks = definitions.of_cohorts(db, [cohort_id])
        if not any(other.label(cells) for other in its_tasks):
            profiles.leave(db, sample.id, cohort_id)
            tasks.remove_diagnoses(db, sample.id, [other.id for other in its_tasks])
            for other in its_tasks:  # deleting the sample would no longer reach a fit that rests on it
                if definitions.states(db)[other.id].outdated:
                    tasks.set_model_file(db, other.id, None)
                    definitions.mark_outdated(db, other.id)
            graph.put_changed_cohort(db, cohort_id)
    graph.put_samples(db, [sample.id])
    after = definitions.states(db)[task.id].census
    return " ".join(["The label is taken off.", *classes.losses(task.id, before, after)])


def _paths(db: Connection, task: TaskDefinition) -> dict[str, tuple[str, ...]]:
    """Each class that a sample has in the task, after those above it."""
    paths: dict[str, tuple[str, ...]] = {}
    for sample in samples.of_task(db, task.id):
        if set(sample.cohorts) & set(task.cohorts):
            path = task.path(sample.attributes)
            paths |= {label: path[:depth] for depth, label in enumerate(path, 1)}
        else:
            paths.setdefault(sample.labels[task.id], (sample.labels[task.id],))
    return paths


def _cells(sample: StoredSample, task: TaskDefinition, path: Sequence[str]) -> dict[str, str]:
    """The sample's row, with this path in the task's label columns."""
    columns = [column_in(sample.attributes, column) for column in task.label_columns]
    cells = sample.attributes | dict.fromkeys(columns, "") | dict(zip(columns, path, strict=False))
    return {column: cell for column, cell in cells.items() if cell}


def _write_cells(db: Connection, member: StoredSample, task: TaskDefinition, path: Sequence[str]) -> None:
    if (cells := _cells(member, task, path)) != member.attributes:
        samples.set_attributes(db, member.id, cells)
        affected = definitions.of_cohorts(db, member.cohorts)
        definitions.refresh(db, affected)
        for other in affected:
            if other.id in member.labels:  # its curves may be drawn from this cell, or split by it
                erasure.withdraw_patient_findings(db, other.id)
    graph.put_samples(db, [member.id])


def _join(db: Connection, sample: StoredSample, task: TaskDefinition) -> str | None:
    """Makes the sample a member of the first of the task's cohorts that takes it, or says why none does."""
    if set(sample.cohorts) & set(task.cohorts):
        return None
    stored, obstacles = cohorts.every(db), []
    for cohort in map(stored.__getitem__, task.cohorts):
        if obstacle := _obstacle(db, sample, cohort):
            obstacles.append(obstacle)
            continue
        profiles.add(db, [sample.id], cohort.id, cohort.platform, _row(db, sample, cohort)[None])
        for other in definitions.of_cohorts(db, [cohort.id]):
            samples.set_outsiders_label(db, sample.id, other.id, None)
            if label := sample.labels.get(other.id):
                cells = _cells(sample, other, _paths(db, other).get(label, (label,)))
                sample = replace(sample, attributes=cells)
        samples.set_attributes(db, sample.id, sample.attributes)
        graph.put_changed_cohort(db, cohort.id)
        return None
    return ", or ".join(dict.fromkeys(obstacles)) or "the task has a model, but no cohort"


def _obstacle(db: Connection, sample: StoredSample, cohort: StoredCohort) -> str | None:
    if cohort.published:
        return "a published cohort does not change"
    if sample.study != builtin.POSTED or _label_columns(db, sample.cohorts) & _label_columns(db, [cohort.id]):
        return "it belongs to another cohort"
    if set(measured(db, sample)[0]) != set(profiles.features(db, cohort.platform)):
        return "its features are not the same as the cohort's"
    if samples.taken_names(db, cohort.study, [sample.name]):
        return "the cohort has another sample of that name"
    if is_flat(row := _row(db, sample, cohort)):
        return "it has one value throughout, as a failed array does"
    magnitudes: list[float] = []
    for member in cohorts.members(db, cohort.id):
        theirs = profiles.in_cohort(db, member, cohort.id)
        assert theirs is not None
        if same_array(theirs, row):
            return f"it is a duplicate of the array {samples.with_ids(db, [member])[member].name!r}"
        if len(magnitudes) < _MEMBERS_FOR_SCALE and not is_flat(theirs):
            magnitudes.append(_magnitude(theirs))
    if not magnitudes:
        return None
    # A diagnosis uses ranks alone, but genes' means, tests and fold changes use the values.
    slack = max(max(magnitudes) / min(magnitudes), _LEAST_SLACK)
    if not min(magnitudes) / slack <= _magnitude(row) <= max(magnitudes) * slack:
        return "its values are on another scale than the cohort's, such as logged against unlogged"
    return None


def _label_columns(db: Connection, cohort_ids: Sequence[str]) -> set[str]:
    used_by = definitions.of_cohorts(db, cohort_ids)
    return {column.casefold() for task in used_by for column in task.label_columns}


def _row(db: Connection, sample: StoredSample, cohort: StoredCohort) -> Vector:
    features, values = measured(db, sample)
    place = {name: index for index, name in enumerate(features)}
    return values[[place[name] for name in profiles.features(db, cohort.platform)]]


def _magnitude(values: Vector) -> float:
    return float(np.nanquantile(np.abs(values), 0.99)) + 1e-9
