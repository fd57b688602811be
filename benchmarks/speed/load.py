"""32 clients for a minute, with a job and a runaway query going."""

import json
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import psutil

from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import Client, as_file, memory, once, settle
from ontology.queries import examples
from tests.running import Server

CLIENTS, SECONDS = 32, 60
_SHARES = {"discriminant genes": 5, "a gene": 4, "a sample": 4, "SPARQL": 3, "diagnosing": 3, "storing": 1}
_RUNAWAY = b"SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }", "application/sparql-query"


@dataclass(frozen=True)
class Load:
    seconds: dict[str, list[float]]  # of each request, by its kind
    errors: list[str]
    stored: int
    lost: int
    server_memory: list[int]  # the peak of each quarter
    all_memory: list[int]  # with the query workers and the job


def under_load(subject: Subject) -> Load:
    content = subject.file("NAME")
    laps: dict[str, list[float]] = {kind: [] for kind in _SHARES}
    errors: list[str] = []
    stored: list[str] = []

    def use(number: int) -> None:
        client, dice = Client(server), random.Random(number)

        def store() -> None:
            named = content.replace(b"NAME", dice.randbytes(8).hex().encode() + b"x", 1)
            stored.append(client.items("/api/samples", as_file(named))[0]["id"])

        actions: dict[str, Callable[[], object]] = {
            "discriminant genes": partial(client, "/api/tasks/tumour-type/discriminant-genes"),
            "a gene": partial(client, "/api/genes/INSM1"),
            "a sample": partial(client, "/api/samples/Brain_MD_12"),
            "SPARQL": lambda: client.query(dice.choice(queries)),
            "diagnosing": partial(client, "/api/diagnose", as_file(content)),
            "storing": store,
        }
        while time.monotonic() < end:
            (kind,) = dice.choices(list(_SHARES), list(_SHARES.values()))
            try:
                laps[kind].append(once(actions[kind]))
            except (RuntimeError, OSError) as error:
                errors.append(str(error))

    def run_away() -> None:
        while time.monotonic() < end:
            status, answer = Client(server).send("POST", "/sparql", _RUNAWAY)
            if not json.loads(answer).get("detail") or status == 500:
                errors.append(f"The runaway query got {status}")

    def keep_a_job_going() -> None:
        while time.monotonic() < end:
            job = server.finished(server.http.post("/api/tasks/tumour-type/comparison"))
            errors.extend(filter(None, [job["error"]]))

    queries = [example.text for example in examples()]
    with Server(subject.folder) as server, ThreadPoolExecutor(CLIENTS + 2) as pool:
        settle(server)
        Client(server)("/api/diagnose", as_file(content))
        end = time.monotonic() + SECONDS
        running = [pool.submit(use, number) for number in range(CLIENTS)]
        running += [pool.submit(run_away), pool.submit(keep_a_job_going)]
        gauged = []
        while time.monotonic() < end:
            gauged.append((psutil.Process(server.process.pid).memory_info().rss, memory(server.process.pid)))
            time.sleep(0.5)
        for one in running:
            one.result()
        server.kill()
    with Server(subject.folder) as restarted:
        found = restarted.select("SELECT DISTINCT ?s { ?s cns:has_important_gene [] }")
    lost = set(stored) - {row["s"].rpartition("/")[2] for row in found}
    peaks = np.array([quarter.max(axis=0) for quarter in np.array_split(gauged, 4)])
    return Load(laps, errors, len(stored), len(lost), *peaks.T.tolist())
