"""Queues jobs, runs them one at a time, and notices those whose process has died.

Whoever queued a job holds a file lock until it ends. The system frees the lock of a killed process, so an
unfinished job with a free lock was interrupted.

What a job says of a user's file may name samples. So it stays in the memory of the process that was asked,
and only until the next erasure.
"""

import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from app.errors import Busy, NotFound, UserError
from app.jobs.process import JobProcess
from app.jobs.work import Reply, Work
from app.settings import Settings
from app.storage import jobs
from app.storage.database import Connection, Database, erasures
from app.storage.jobs import Job

INTERRUPTED = (
    "The job was interrupted (stopped, killed or out of memory), and changed nothing. Start it again."
)
REFUSED = (
    "The files were refused. The reason was not stored, as it may name samples: send them again to see it."
)
POLL_SECONDS = 0.05
_REPLIES_KEPT = 100


class Jobs:
    def __init__(self, database: Database, settings: Settings, worker: str) -> None:
        """`worker` names the module that the jobs' process runs."""
        self._database, self._settings = database, settings
        self._folder = settings.data_dir / "jobs"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._runner = ThreadPoolExecutor(1)
        self._admitting = threading.Lock()
        self._claimed: dict[str, Work] = {}
        self._process = JobProcess(worker)
        self._runs: dict[str, Future[None]] = {}
        self._replies: dict[str, tuple[int, Reply]] = {}  # with the number of erasures before each
        self._sweep()

    def start(self, work: Work | Callable[[Path], Work]) -> Job:
        """Queue the work. A function first gets a private folder for its files, gone when the job ends."""
        limit = self._settings.max_queued_jobs
        with self._admitting:
            if sum(job.status == "queued" for job in self.unfinished()) >= limit:
                raise Busy(
                    f"{limit} jobs are waiting already. Try again later, or raise CNSKB_MAX_QUEUED_JOBS."
                )
            return self._queue(work)

    def start_once(self, work: Work) -> Job:
        """Queue work that must not be refused, unless the same is waiting here already."""
        with self._admitting:
            same = {job_id for job_id, other in self._claimed.copy().items() if other == work}
            waiting = (job for job in self.unfinished() if job.id in same and job.status == "queued")
            return next(waiting, None) or self._queue(work)

    def when_done(self, job_id: str, then: Callable[[], object]) -> None:
        """Calls `then` once a job that was queued here has succeeded, which it may have already."""

        def follow(_: object = None) -> None:
            with suppress(UserError):  # the job was removed, or the record is closed
                if self.get(job_id, details=False).status == "done":
                    then()

        if run := self._runs.get(job_id):
            run.add_done_callback(follow)
        else:
            follow()

    def get(self, job_id: str, *, details: bool = True) -> Job:
        """`details` are for those who may add data."""
        self._sweep()
        with self._database.reading() as db:
            if not (job := jobs.get(db, job_id)):
                raise NotFound(f"There is no job {job_id!r}.")
        return self._with_details([job])[0] if details else job

    def every(self, *, details: bool = False) -> list[Job]:
        self._sweep()
        with self._database.reading() as db:
            found = jobs.every(db)
        return self._with_details(found) if details else found

    def unfinished(self) -> list[Job]:
        self._sweep()
        with self._database.reading() as db:
            return jobs.unfinished(db)

    def delete(self, job_id: str) -> None:
        """Remove a finished job from the list, or cancel one that has not finished."""

        def remove(db: Connection) -> None:
            if not (job := jobs.get(db, job_id)):
                raise NotFound(f"There is no job {job_id!r}.")
            if job.finished:
                jobs.remove(db, job_id)
            else:
                jobs.cancel(db, job_id, "The job was cancelled, and changed nothing.")

        self._database.erase(f"job:{job_id}", remove)

    def wait(
        self, job_id: str, *, seconds: float = float("inf"), watch: Callable[[Job], None] | None = None
    ) -> Job:
        deadline = time.monotonic() + seconds
        while not (job := self.get(job_id)).finished and time.monotonic() < deadline:
            if watch:
                watch(job)
            time.sleep(POLL_SECONDS)
        return job

    def close(self) -> None:
        """Waits for the jobs that were queued here."""
        try:
            self._runner.shutdown()
        finally:
            self._process.close()

    def interrupt(self) -> None:
        """Ends the jobs that were queued here as failed, and any that come after."""
        self._process.close()

    def _with_details(self, found: list[Job]) -> list[Job]:
        for job in found:
            if job.status == "done" and (run := self._runs.get(job.id)):
                run.exception()  # waits for the reply, which follows the commit at once
        with self._database.reading() as db:
            erased = erasures(db)
        replies = {id_: reply for id_, (before, reply) in self._replies.copy().items() if before == erased}
        return [
            replace(job, notes=reply.notes, error=job.error and reply.error)
            if (reply := replies.get(job.id)) and job.error in (None, REFUSED)
            else job
            for job in found
        ]

    def _queue(self, work: Work | Callable[[Path], Work]) -> Job:
        with ExitStack() as claim:
            uploads = claim.enter_context(self._scratch())
            job_id = uploads.name
            ready = work(uploads) if callable(work) else work
            with self._database.writing() as db:
                jobs.add(db, job_id, ready.kind, ready.cohort, ready.tasks)
            self._claimed[job_id] = ready
            claim.callback(self._claimed.pop, job_id)
            run = self._runs[job_id] = self._runner.submit(self._run, job_id, ready, claim.pop_all())
            run.add_done_callback(lambda _: self._runs.pop(job_id))
        return self.get(job_id)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A private folder for uploads. If this process is killed, the next one removes it."""
        folder = self._folder / secrets.token_hex(8)
        with ExitStack() as undo:
            undo.callback(self._lock_path(folder.name).unlink, missing_ok=True)
            undo.enter_context(self._lock(folder.name))
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir()
            yield folder

    def _run(self, job_id: str, work: Work, claim: ExitStack) -> None:
        """The worker records a success. A failure that cannot be recorded here is found by the next sweep."""
        with claim, suppress(UserError):
            uploads = self._folder / job_id
            with self._database.writing() as db:
                if not jobs.advance(db, job_id, 0, "Starting"):
                    return
            reply = self._process.perform(self._database, self._settings, job_id, work, uploads)
            shutil.rmtree(uploads, ignore_errors=True)  # first, in case the disk is full
            reply = reply or Reply(error=INTERRUPTED)
            with self._database.writing() as db:
                if work.reads_users_files:
                    kept = list(self._replies.items())[-_REPLIES_KEPT:]
                    self._replies = dict([*kept, (job_id, (erasures(db), reply))])
                if reply.error:
                    jobs.fail(
                        db, job_id, REFUSED if work.reads_users_files and reply.refusal else reply.error
                    )

    def _sweep(self) -> None:
        with self._database.reading() as db:
            unfinished = {job.id for job in jobs.unfinished(db)}
        with_files = {path.name for path in self._folder.iterdir() if path.is_dir()}
        for job_id in (unfinished | with_files).difference(self._claimed.copy()):
            with suppress(Timeout):
                with self._lock(job_id):
                    shutil.rmtree(self._folder / job_id, ignore_errors=True)
                    with self._database.writing() as db:
                        jobs.fail(db, job_id, INTERRUPTED)
                self._lock_path(job_id).unlink(missing_ok=True)

    def _lock_path(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.lock"

    def _lock(self, job_id: str) -> FileLock:
        return FileLock(self._lock_path(job_id), blocking=False, thread_local=False, mode=0o600)
