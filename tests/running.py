"""The real command and the real server, as the tests start them."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "app.cli.main"]


def environment(data_dir, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CNSKB_")}
    return inherited | {
        f"CNSKB_{name.upper()}": str(value) for name, value in {"data_dir": data_dir, **settings}.items()
    }


def cnskb(data_dir, *arguments, fails=False, **settings):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(data_dir, **settings),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert bool(result.returncode) == fails, result.stderr
    assert "Traceback" not in result.stderr
    assert "nexpected" not in result.stderr
    return result


class Server:
    """`cnskb serve` on a free loopback port. `http` is a client for it; settings go by their names."""

    def __init__(self, data_dir, **settings):
        self.data_dir = Path(data_dir)
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*COMMAND, "serve", "--port", "0"],
            env=environment(data_dir, **settings),
            stdout=self._log,
            stderr=self._log,
        )
        deadline = time.monotonic() + 120
        while not (ready := re.search(r"ready at http://\S+:(\d+)", self.log)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"The server did not start: {self.log}")
            time.sleep(0.02)
        self.url = f"http://127.0.0.1:{ready[1]}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.http.get("/health").raise_for_status()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def items(self, path, **parameters):
        return self.http.get(path, params=parameters or None).raise_for_status().json()["items"]

    def select(self, query):
        answer = self.http.post("/sparql", data={"query": query}).raise_for_status().json()
        return [{name: term["value"] for name, term in row.items()} for row in answer["results"]["bindings"]]

    def finished(self, response):
        """The job that this response accepted, once it has ended."""
        assert response.status_code == 202, response.text
        deadline = time.monotonic() + 300
        while (job := self.http.get(f"/api/jobs/{response.json()['id']}").json())["status"] in (
            "queued",
            "running",
        ):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return job

    def settle(self):
        """Waits for every job: a request waits only so long for the refits that it starts."""
        deadline = time.monotonic() + 300
        while any(job["finished_at"] is None for job in self.items("/api/jobs")):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)
