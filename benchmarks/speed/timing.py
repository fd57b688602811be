"""Clocks, a memory gauge, and a client that adds next to nothing to a request."""

import http.client
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx
import psutil

from tests.running import Server

Body = tuple[bytes, str]

COMPARED = ("Work", "Time", "Beside", "Ratio")


def once(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def medians(*works: Callable[[], object], seconds: float = 0.5) -> list[float]:
    """After one call each, they take turns, so that all meet the same load."""
    first = [once(work) for work in works]
    if sum(first) > 10:
        return first
    laps: list[list[float]] = []
    while not laps or sum(map(sum, laps)) < seconds:
        laps.append([once(work) for work in works])
    return [statistics.median(column) for column in zip(*laps, strict=True)]


def median(work: Callable[[], object]) -> float:
    return medians(work)[0]


def processor_times(*works: Callable[[], object], repeats: int = 1, laps: int = 3) -> list[float]:
    """Of this process and all that it started, which other load disturbs little. The works take turns."""

    def lap(work: Callable[[], object]) -> float:
        before = _used(psutil.Process())
        for _ in range(repeats):
            work()
        return (_used(psutil.Process()) - before) / repeats

    return [statistics.median(its) for its in zip(*([*map(lap, works)] for _ in range(laps)), strict=True)]


def costs(
    commands: Sequence[Sequence[object]], environment: Mapping[str, str], laps: int = 3
) -> list[tuple[float, int]]:
    """Each command's median processor time, and its peak memory in bytes. They take turns."""

    def cost(command: Sequence[object]) -> tuple[float, int]:
        arguments, peak, before = list(map(str, command)), 0, sum(os.times()[2:4])
        with subprocess.Popen(arguments, env=environment, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, memory(process.pid))
                time.sleep(0.05)
        if process.returncode:
            raise SystemExit(f"{arguments} failed.")
        return sum(os.times()[2:4]) - before, peak

    found = zip(*([*map(cost, commands)] for _ in range(laps)), strict=True)
    return [statistics.median_low(its) for its in found]


def beside(work: str, seconds: float, other: float) -> list[str]:
    """A row under `COMPARED`."""
    return [work, shown(seconds), shown(other), f"{seconds / other:.1f}"]


def shown(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return (
        f"{value:.0f} {unit}" if value >= 10 else f"{value:.1f} {unit}" if value >= 1 else f"{value:.2f} ms"
    )


def settle(server: Server) -> None:
    """Waits until a server that has just started, and its workers, have done their loading."""
    process, before = psutil.Process(server.process.pid), -1.0
    while (now := _used(process)) - before > 0.02:
        before = now
        time.sleep(0.5)


def _used(process: psutil.Process) -> float:
    """Processor seconds, with those of all that it started, running or ended."""
    return float(sum(sum(one.cpu_times()[:4]) for one in (process, *process.children(recursive=True))))


def memory(pid: int) -> int:
    """Resident bytes of a process and all that it started."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for one in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += one.memory_info().rss
    return total


def as_file(content: bytes) -> Body:
    request = httpx.Request("POST", "/", files={"file": ("samples.tsv", content)})
    return request.read(), request.headers["content-type"]


class Client:
    def __init__(self, server: Server) -> None:
        self._address = server.url.removeprefix("http://")
        self._connection = http.client.HTTPConnection(self._address, timeout=600)
        self._used = time.monotonic()

    def send(self, method: str, path: str, body: Body | None = None) -> tuple[int, bytes]:
        if time.monotonic() - self._used > 2:  # the server closes an idle connection
            self._connection.close()
        self._connection.request(method, path, *((body[0], {"Content-Type": body[1]}) if body else ()))
        response = self._connection.getresponse()
        answer, self._used = response.read(), time.monotonic()
        return response.status, answer

    def __call__(self, path: str, body: Body | None = None, method: str | None = None) -> bytes:
        status, answer = self.send(method or ("POST" if body else "GET"), path, body)
        if status >= 400:
            raise RuntimeError(f"{path}: {status} {answer[:300]!r}")
        return answer

    def items(self, path: str, body: Body | None = None) -> Any:
        return json.loads(self(path, body))["items"]

    def query(self, text: str) -> bytes:
        return self("/sparql", (text.encode(), "application/sparql-query"))
