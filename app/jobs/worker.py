"""The process of one job. It reads its orders from standard input, and ends when that pipe closes."""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from app.cluster import parallel
from app.errors import explain
from app.jobs.work import Overtaken, Report, Work
from app.record import jobs
from app.record.database import Record
from app.settings import Settings

REPORT_EVERY_SECONDS = 0.25
NICENESS = 5  # requests come first


def perform(record: Record, settings: Settings, job_id: str, work: Work, uploads: Path) -> None:
    report = _reporter(record, job_id)
    while True:
        with parallel(settings.dask_scheduler, settings.workers or os.cpu_count() or 1):
            commit = work.compute(record, settings, report)
        shutil.rmtree(uploads, ignore_errors=True)
        with suppress(Overtaken), record.changing() as db:
            jobs.finish(db, job_id, commit(db))
            return


def _reporter(record: Record, job_id: str) -> Report:
    last_step, last_time = "", 0.0

    def report(fraction: float, step: str) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time > REPORT_EVERY_SECONDS:
            last_step, last_time = step, time.monotonic()
            with record.writing() as db:
                jobs.advance(db, job_id, round(min(fraction, 0.99), 3), step)

    return report


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # with joblib's workers
    os._exit(1)


def main() -> None:
    record, settings, job_id, work, uploads = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(NICENESS)
    try:
        perform(record, settings, job_id, work, uploads)
    except Exception as error:
        shutil.rmtree(uploads, ignore_errors=True)  # first, in case the disk is full
        with record.writing() as db:
            jobs.fail(db, job_id, str(explain(error)))


if __name__ == "__main__":
    main()
