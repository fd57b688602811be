"""Queues jobs, runs them one at a time, and notices those whose process has died.

Whoever queued a job holds a file lock until it ends. The system frees the lock of a killed process, so an
unfinished job with a free lock was interrupted.
"""

import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.errors import Busy, NotFound
from app.jobs.process import JobProcess
from app.jobs.work import Work
from app.settings import Settings
from app.storage import jobs
from app.storage.database import Database
from app.storage.jobs import Job

INTERRUPTED = (
    "The job was interrupted (stopped, killed or out of memory), and changed nothing. Start it again."
)
POLL_SECONDS = 0.05


class Jobs:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._folder = settings.data_dir / "jobs"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._runner = ThreadPoolExecutor(1)
        self._admitting = threading.Lock()
        self._claimed: dict[str, Work] = {}
        self._process = JobProcess()
        self._sweep()

    def start(self, work: Work | Callable[[Path], Work]) -> Job:
        """Queue the work. A function first gets a private folder for its files, gone when the job ends."""
        limit = self._settings.max_queued_jobs
        with self._admitting:
            if sum(job.status == "queued" for job in self.every()) >= limit:
                raise Busy(
                    f"{limit} jobs are waiting already. Try again later, or raise CNSKB_MAX_QUEUED_JOBS."
                )
            return self._queue(work)

    def start_once(self, work: Work) -> Job:
        """Queue work that must not be refused, unless the same is waiting here already."""
        with self._admitting:
            waiting = (self.get(job_id) for job_id, other in self._claimed.copy().items() if other == work)
            return next((job for job in waiting if job.status == "queued"), None) or self._queue(work)

    def get(self, job_id: str) -> Job:
        self._sweep()
        with self._database.reading() as db:
            if job := jobs.get(db, job_id):
                return job
        raise NotFound(f"There is no job {job_id!r}.")

    def every(self) -> list[Job]:
        self._sweep()
        with self._database.reading() as db:
            return jobs.every(db)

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
        self._process.close()
        self._runner.shutdown()

    def _queue(self, work: Work | Callable[[Path], Work]) -> Job:
        with ExitStack() as claim:
            uploads = claim.enter_context(self._scratch())
            job_id = uploads.name
            ready = work(uploads) if callable(work) else work
            with self._database.writing() as db:
                jobs.add(db, job_id, ready.kind, ready.cohort)
            self._claimed[job_id] = ready
            claim.callback(self._claimed.pop, job_id)
            self._runner.submit(self._run, job_id, ready, claim.pop_all())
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
        """The process records its own success or failure. If it cannot, the next sweep does."""
        with claim:
            with self._database.writing() as db:
                jobs.advance(db, job_id, 0, "Starting")
            self._process.perform(self._database, self._settings, job_id, work, self._folder / job_id)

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
