"""The process that runs jobs: requests come on standard input, and replies go to standard output."""

import os
import pickle
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil

from app.errors import BadInput, Conflict, TooLarge, explain
from app.jobs.cluster import parallel
from app.jobs.work import Reply, Report, Result, StaleInput, Work
from app.settings import Settings
from app.storage import jobs
from app.storage.database import Connection, Database

REPORT_EVERY_SECONDS = 0.25
NICENESS = 5  # requests come first

Compute = Callable[[Any, Database, Settings, Report], Result]


def serve(compute: Compute) -> None:
    """Runs until the parent, whose process id is the first argument, ends in whatever way."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no reply
    if sys.platform != "win32":
        os.nice(NICENESS)
    # No thread may wait on standard input: on Windows, that can hang the import of a numerical library.
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_perform(compute, *pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def _end_with(parent: int) -> None:
    try:
        psutil.Process(parent).wait()
    finally:
        os._exit(1)


def _perform(
    compute: Compute, database: Database, settings: Settings, job_id: str, work: Work, uploads: Path
) -> Reply:
    report = _reporter(database, job_id)
    try:
        with closing(database):
            while True:
                with parallel(settings.dask_scheduler, settings.workers or os.cpu_count() or 1):
                    result = compute(work, database, settings, report)
                shutil.rmtree(uploads, ignore_errors=True)
                with suppress(StaleInput), database.changing() as db:
                    _advance(db, job_id, 1, "Saving")
                    jobs.finish(db, job_id, result.commit(db))
                    return Reply(result.notes)
    except Exception as error:
        explained = explain(error)
        return Reply(error=str(explained), refusal=isinstance(error, BadInput | TooLarge))


def _reporter(database: Database, job_id: str) -> Report:
    last_step, last_time = "", 0.0

    def report(fraction: float, step: str) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time > REPORT_EVERY_SECONDS:
            last_step, last_time = step, time.monotonic()
            with database.writing() as db:
                _advance(db, job_id, fraction, step)

    return report


def _advance(db: Connection, job_id: str, fraction: float, step: str) -> None:
    if not jobs.advance(db, job_id, round(min(fraction, 0.99), 3), step):
        raise Conflict("The job has been cancelled.")
