"""The process that runs jobs. It reads its orders from standard input, and ends when that pipe closes."""

import os
import pickle
import shutil
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue

from app.errors import UserError, explain
from app.jobs.cluster import parallel
from app.jobs.work import Report, StaleInput, Work
from app.settings import Settings
from app.storage import jobs
from app.storage.database import Database

REPORT_EVERY_SECONDS = 0.25
NICENESS = 5  # requests come first

Orders = SimpleQueue[tuple[Database, Settings, str, Work, Path]]


def perform(database: Database, settings: Settings, job_id: str, work: Work, uploads: Path) -> None:
    report = _reporter(database, job_id)
    while True:
        with parallel(settings.dask_scheduler, settings.workers or os.cpu_count() or 1):
            commit = work.compute(database, settings, report)
        shutil.rmtree(uploads, ignore_errors=True)
        with suppress(StaleInput), database.changing() as db:
            jobs.finish(db, job_id, commit(db))
            return


def _reporter(database: Database, job_id: str) -> Report:
    last_step, last_time = "", 0.0

    def report(fraction: float, step: str) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time > REPORT_EVERY_SECONDS:
            last_step, last_time = step, time.monotonic()
            with database.writing() as db:
                jobs.advance(db, job_id, round(min(fraction, 0.99), 3), step)

    return report


def _serve(orders: Orders, replies: int) -> None:
    while True:
        database, settings, job_id, work, uploads = orders.get()
        # If the failure cannot be recorded either, the job will show as interrupted.
        with closing(database), suppress(UserError):
            try:
                perform(database, settings, job_id, work, uploads)
            except Exception as error:
                shutil.rmtree(uploads, ignore_errors=True)  # first, in case the disk is full
                with database.writing() as db:
                    jobs.fail(db, job_id, str(explain(error)))
        os.write(replies, b".")


def main() -> None:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no reply
    if sys.platform != "win32":
        os.nice(NICENESS)
    orders = Orders()

    def listen() -> None:
        """The pipe closes when the parent ends, however it does."""
        try:
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    _serve(orders, replies)


if __name__ == "__main__":
    main()
