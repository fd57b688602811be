"""Fits one task on its stored cohorts: a new task, or one whose samples, labels or definition changed."""

from app.errors import Conflict
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import classes, training
from app.knowledge.measurements import Measurements
from app.knowledge.names import check_task_is_free
from app.storage import cohorts, definitions, tasks
from app.storage.database import Connection, Database
from app.storage.documents import TaskDefinition


def add_task(task: TaskDefinition, database: Database, report: Report) -> Commit:
    with database.reading() as db:
        data, inputs = _load(db, task), definitions.inputs(db, task)
    classes.check_new_task(task, inputs.census)
    trained = training.train_new([(task, data)], report)

    def commit(db: Connection) -> list[str]:
        check_task_is_free(db, [task.id])
        if definitions.inputs(db, task) != inputs:
            raise StaleInput
        definitions.put(db, task)
        return training.save(db, trained)

    return commit


def refit(task_id: str, database: Database, report: Report) -> Commit:
    with database.reading() as db:
        if not (task := definitions.every(db).get(task_id)):
            return lambda db: []
        if not definitions.states(db)[task_id].outdated:
            return lambda db: [task_id]
        data, inputs, old = _load(db, task), definitions.inputs(db, task), tasks.find(db, task_id)
    outcome = training.train(task, data, report, validations=old.validations if old else ())

    def commit(db: Connection) -> list[str]:
        if definitions.every(db).get(task_id) != task or definitions.inputs(db, task) != inputs:
            raise StaleInput
        return training.save(db, [outcome])

    return commit


def _load(db: Connection, task: TaskDefinition) -> list[Measurements]:
    if not (stored := cohorts.every(db)).keys() >= set(task.cohorts):
        raise Conflict("One of the task's cohorts has been deleted.")  # this is stored, so it names none
    return [Measurements.load(db, stored[id_], cohorts.members(db, id_)) for id_ in task.cohorts]
