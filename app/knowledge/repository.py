"""What the services share: the database, the graph that follows it, and answers kept until it changes."""

import pickle
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from app.diagnosis import AnyPlatformDiagnoser, atlas
from app.errors import Conflict, StorageFailure
from app.jobs.queue import Jobs
from app.knowledge import builtin, models
from app.knowledge.names import stored_cohort, stored_definition
from app.knowledge.reference import StoredSamples, TaskReference
from app.knowledge.requests import Refit
from app.settings import Settings
from app.storage import cohorts, definitions, tasks
from app.storage.chunks import ChunkLog
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection, Database
from app.storage.definitions import TaskState
from app.storage.documents import StoredTask, TaskDefinition
from app.storage.jobs import Job
from ontology.store.graph import Graph

_REMEMBERED_ANSWERS = 4096
_LOADED_TASKS = 8


class Repository:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.graph = Graph(ChunkLog(database))
        self.jobs = Jobs(database, settings, worker="app.knowledge.work")
        self._answers: tuple[int, dict[Hashable, Any], dict[Hashable, threading.Lock]] = (-1, {}, {})
        self._references: dict[str, tuple[Hashable, TaskReference]] = {}
        self._diagnosers: dict[str, tuple[Hashable, AnyPlatformDiagnoser]] = {}
        self._loading = threading.Lock()

    def remembered[Answer](self, key: Hashable, compute: Callable[[], Answer]) -> Answer:
        counter = self.database.counter()
        kept_at, answers, turns = self._answers
        if kept_at != counter or len(turns) > _REMEMBERED_ANSWERS:
            _, answers, turns = self._answers = (counter, {}, {})
        with turns.setdefault(key, threading.Lock()):  # after a write, many clients ask the same at once
            if key not in answers:
                answers[key] = compute()
        answer: Answer = answers[key]
        return answer

    def answer[Answer](self, key: Hashable, compute: Callable[[], Answer]) -> Answer:
        """Remembered too, but a copy: what leaves the knowledge base is the caller's to change."""
        copy: Answer = pickle.loads(self.remembered(("answer", key), lambda: pickle.dumps(compute())))
        return copy

    def read[Answer](self, query: Callable[..., Answer], *arguments: object) -> Answer:
        """A query of the database, run again only after a change."""

        def run() -> Answer:
            with self.database.reading() as db:
                return query(db, *arguments)

        return self.remembered((query, arguments), run)

    def definitions(self) -> dict[str, TaskDefinition]:
        return self.read(definitions.every)

    def states(self) -> dict[str, TaskState]:
        return self.read(definitions.states)

    def tasks(self) -> dict[str, StoredTask]:
        """Those that have a model."""
        return self.read(tasks.every)

    def cohorts(self) -> dict[str, StoredCohort]:
        return self.read(cohorts.every)

    def definition(self, task_id: str) -> TaskDefinition:
        return self.definitions().get(task_id) or self.read(stored_definition, task_id)

    def task(self, task_id: str) -> StoredTask:
        if task := self.read(tasks.find, task_id):
            return task
        self.definition(task_id)
        raise Conflict(self.why_no_model(task_id))

    def why_no_model(self, task_id: str) -> str:
        state = self.states().get(task_id)
        if state and state.failure and not state.outdated:
            return f"The task {task_id!r} has no model. {state.failure} It comes back with more labels."
        return f"The task {task_id!r} has no model until it is refitted: `cnskb refit {task_id}` does that."

    def cohort(self, cohort_id: str) -> StoredCohort:
        return self.cohorts().get(cohort_id) or self.read(stored_cohort, cohort_id)

    def version(self, task_id: str) -> Hashable:
        """Changes with the task's model, and with anything in its cohorts."""
        state = self.states().get(task_id)
        return self.task(task_id).model.version, state and state.revision

    def erase(self, name: str, delete: Callable[[Connection], None]) -> list[Job]:
        """Returns the refits that follow. They are queued even if the file could not be rewritten."""
        try:
            self.database.erase(name, delete)
        except StorageFailure:
            with suppress(StorageFailure):
                self.refit_outdated()
            raise
        return self.refit_outdated()

    def refit_outdated(self) -> list[Job]:
        states = self.states()
        return [
            self.refit(task)
            for id_, task in self.definitions().items()
            if id_ in states and states[id_].outdated and id_ != builtin.ATLAS
        ]

    def refit(self, task: TaskDefinition) -> Job:
        return self.jobs.start_once(Refit(task.cohorts[0], task.id))

    def reference(self, task_id: str) -> TaskReference:
        return self._kept(self._references, task_id, lambda db: TaskReference.load(db, task_id))

    def diagnoser(self, task_id: str) -> AnyPlatformDiagnoser:
        def load(db: Connection) -> AnyPlatformDiagnoser:
            if (model := models.load(db, task_id)) is atlas().model:
                return atlas()
            return AnyPlatformDiagnoser(
                model, StoredSamples(self.database, task_id, model) if model.samples else None
            )

        return self._kept(self._diagnosers, task_id, load)

    def _kept[Large](
        self, kept: dict[str, tuple[Hashable, Large]], task_id: str, load: Callable[[Connection], Large]
    ) -> Large:
        """In memory until the task's model or its cohorts change."""
        state = self.version(task_id)
        if (loaded := kept.get(task_id)) and loaded[0] == state:
            return loaded[1]
        with self._loading:
            if not (loaded := kept.get(task_id)) or loaded[0] != state:
                loaded = None  # the old matrix should go before the new one comes
                for id_ in {task_id, *(kept.keys() - self.states().keys()), *list(kept)[: 1 - _LOADED_TASKS]}:
                    kept.pop(id_, None)
                with self.database.reading() as db:
                    loaded = kept[task_id] = (state, load(db))
            return loaded[1]
