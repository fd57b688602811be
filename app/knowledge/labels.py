"""Records a sample's observed label, and lets the sample join the task's reference if it can."""

from collections.abc import Sequence

import numpy as np

from analytics.diagnosis.duplicates import same_array
from analytics.types import Vector
from app.errors import Conflict
from app.knowledge import builtin, graph
from app.knowledge.measurements import MIN_CLASS_SIZE, measured
from app.knowledge.names import chosen
from app.storage import cohorts, profiles, samples, tasks
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection
from app.storage.samples import StoredSample

_MEMBERS_FOR_SCALE = 200
# Less than the factor between natural logarithms and those to base 2.
_LEAST_SLACK = 1.25


def confirm(db: Connection, sample: StoredSample, task_id: str, label: str) -> str | None:
    """Returns why the sample is not in the reference, if it is not."""
    task = tasks.get(db, task_id)
    cohort, observed = cohorts.every(db)[task.model.cohort], samples.labels_in(db, task_id)
    label = chosen(label, sorted({*task.model.classes, *observed.values()}), "class")
    old = observed.get(sample.id) if cohort.id in sample.cohorts else None
    if old not in (None, label) and _class_size(db, cohort, observed, old) == MIN_CLASS_SIZE:
        raise Conflict(
            f"The class {old!r} would be left with fewer than the {MIN_CLASS_SIZE} samples that it needs. "
            "Confirm another sample of that class first, or delete this one."
        )
    samples.set_labels(db, task_id, {sample.id: label})
    if sample.study == cohort.study:  # its table's cell would contradict the label
        samples.set_attributes(db, sample.id, sample.attributes | {task.definition.label_column: label})
    if not (obstacle := _join(db, sample, cohort)):
        cohorts.revise(db, cohort.id)
        graph.put_cohort(db, cohort.id)
    graph.put_samples(db, [sample.id])
    return obstacle


def _class_size(db: Connection, cohort: StoredCohort, observed: dict[str, str], label: str | None) -> int:
    return sum(observed.get(member) == label for member in cohorts.members(db, cohort.id))


def _join(db: Connection, sample: StoredSample, cohort: StoredCohort) -> str | None:
    if cohort.id in sample.cohorts:
        return None
    if cohort.published:
        return "a published cohort does not change"
    if sample.study != builtin.POSTED:
        return "it belongs to another cohort"
    features, values = measured(db, sample)
    columns: Sequence[str] = profiles.features(db, cohort.platform)
    if set(features) != set(columns):
        return "its features are not the same as the cohort's"
    if samples.taken_names(db, cohort.study, [sample.name]):
        return "the cohort has another sample of that name"
    place = {name: index for index, name in enumerate(features)}
    row = values[[place[name] for name in columns]]
    magnitudes: list[float] = []
    for member in cohorts.members(db, cohort.id):
        theirs = profiles.in_cohort(db, member, cohort.id)
        assert theirs is not None
        if same_array(theirs, row):
            return f"it is a duplicate of the array {samples.with_ids(db, [member])[member].name!r}"
        if len(magnitudes) < _MEMBERS_FOR_SCALE:
            magnitudes.append(_magnitude(theirs))
    # A diagnosis uses ranks alone, but genes' means, tests and fold changes use the values.
    slack = max(max(magnitudes) / min(magnitudes), _LEAST_SLACK)
    if not min(magnitudes) / slack <= _magnitude(row) <= max(magnitudes) * slack:
        return "its values are on another scale than the cohort's, such as logged against unlogged"
    profiles.add(db, [sample.id], cohort.id, cohort.platform, row[None])
    return None


def _magnitude(values: Vector) -> float:
    return float(np.nanquantile(np.abs(values), 0.99)) + 1e-9
