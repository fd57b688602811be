"""What the services share: the database, the graph that follows it, and answers kept until it changes."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from app.errors import NotFound
from app.jobs.queue import Jobs
from app.knowledge import builtin
from app.knowledge.names import listed
from app.settings import Settings
from app.storage import cohorts, tasks
from app.storage.chunks import ChunkLog
from app.storage.cohorts import StoredCohort
from app.storage.database import Database
from app.storage.documents import StoredTask
from ontology.store.graph import Graph

if TYPE_CHECKING:
    from app.knowledge.reference import Reference

_REMEMBERED_ANSWERS = 4096
_LOADED_REFERENCES = 8


class Repository:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.graph = Graph(ChunkLog(database))
        self.jobs = Jobs(database, settings)
        self._answers: tuple[int, dict[Hashable, Any], dict[Hashable, threading.Lock]] = (-1, {}, {})
        self._references: dict[str, tuple[Hashable, Reference]] = {}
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

    def read[Answer](self, query: Callable[..., Answer], *arguments: object) -> Answer:
        """A query of the database, run again only after a change."""

        def run() -> Answer:
            with self.database.reading() as db:
                return query(db, *arguments)

        return self.remembered((query, arguments), run)

    def tasks(self) -> dict[str, StoredTask]:
        return self.read(tasks.every)

    def cohorts(self) -> dict[str, StoredCohort]:
        return self.read(cohorts.every)

    def task(self, task_id: str) -> StoredTask:
        known = self.tasks()
        if task_id not in known:
            declared = builtin.TASKS.get(task_id)
            hint = (declared and declared.hint) or f"Choose from {listed(known)}."
            raise NotFound(f"There is no task {task_id!r}. {hint}")
        return known[task_id]

    def cohort(self, cohort_id: str) -> StoredCohort:
        known = self.cohorts()
        if cohort_id not in known:
            raise NotFound(f"There is no cohort {cohort_id!r}. Choose from {listed(known)}.")
        return known[cohort_id]

    def reference(self, task_id: str) -> Reference:
        """Kept in memory until its model or its cohort changes."""
        from app.knowledge.reference import Reference  # loads the numerical libraries

        model = self.task(task_id).model
        state = (model.version, self.cohort(model.cohort).revision)
        if (loaded := self._references.get(task_id)) and loaded[0] == state:
            return loaded[1]
        with self._loading:
            if not (loaded := self._references.get(task_id)) or loaded[0] != state:
                others = [
                    item for item in self._references.items() if item[0] in self.tasks().keys() - {task_id}
                ]
                self._references = dict(others[1 - _LOADED_REFERENCES :])
                if loaded:
                    del loaded
                    gc.collect()  # the old matrix sits in a cycle, and should go before the new one comes
                with self.database.reading() as db:
                    loaded = self._references[task_id] = (state, Reference.load(db, task_id))
            return loaded[1]
