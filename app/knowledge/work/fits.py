"""Brings a cohort's tasks up to date with its members, their labels, or a newly chosen selector."""

from dataclasses import replace

from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import erasure, training
from app.knowledge.measurements import Measurements
from app.knowledge.work.requests import Refit
from app.storage import cohorts, samples, tasks
from app.storage.database import Connection, Database


def refit(request: Refit, database: Database, report: Report) -> Commit:
    with database.reading() as db:
        cohort = cohorts.every(db).get(request.cohort)
        due = [
            replace(
                task.definition, selector=request.selectors.get(task.definition.id, task.definition.selector)
            )
            for task in tasks.of_cohort(db, request.cohort)
            if cohort and (task.revision != cohort.revision or task.definition.id in request.selectors)
        ]
        if not (cohort and due):
            return lambda db: []
        data = Measurements.load(db, cohort, cohorts.members(db, cohort.id))
        observed = [samples.labels_in(db, definition.id) for definition in due]

    possible, impossible = [], []
    for definition, everyone in zip(due, observed, strict=True):
        labels = {id_: everyone[id_] for id_ in data.ids if id_ in everyone}
        if len(set(labels.values()) - training.small_classes(labels).keys()) >= 2:
            possible.append((data, definition, labels))
        else:
            impossible.append(definition.id)
    trained, digest = training.train_each(possible, report), data.digest()

    def commit(db: Connection) -> list[str]:
        present = cohorts.every(db).get(request.cohort)
        if not present or present.revision != cohort.revision:
            raise StaleInput
        notes = [
            f"The task {task!r} was removed: fewer than two classes had enough samples."
            for task in impossible
        ]
        cohorts.put(db, replace(present, digest=digest, notes=present.notes + notes))
        erasure.remove_tasks(db, impossible)
        return training.save(db, trained)

    return commit
