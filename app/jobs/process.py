"""Starts, feeds and ends the process that runs jobs."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

from app.jobs.work import Reply

IDLE_SECONDS = 60


class JobProcess:
    """Starts on demand, and stays a while: loading its libraries takes longer than a small job does."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None
        self._retirement = threading.Timer(IDLE_SECONDS, self._retire)
        self._lock = threading.Lock()
        self._busy = self._closed = False

    def perform(self, *request: object) -> Reply | None:
        """Returns when the job has ended, or with None when the process has."""
        with self._lock:
            if self._closed:
                return None
            self._retirement.cancel()
            if not self._process or self._process.poll() is not None:
                self._stop()
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", self._module, str(os.getpid())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C is for the parent
                )
            requests, replies, self._busy = self._process.stdin, self._process.stdout, True
            assert requests and replies
            with suppress(BrokenPipeError):
                requests.write(pickle.dumps(request))
                requests.flush()
        reply: Reply | None = None
        with suppress(ValueError, EOFError, pickle.UnpicklingError):  # closed or killed meanwhile
            reply = pickle.load(replies)
        with self._lock:
            self._busy = False
            self._retirement = threading.Timer(IDLE_SECONDS, self._retire)
            self._retirement.daemon = True
            self._retirement.start()
        return reply

    def close(self) -> None:
        """Interrupts any job."""
        with self._lock:
            self._closed = True
            self._stop()

    def _retire(self) -> None:
        with self._lock:
            if not self._busy:
                self._stop()

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()
