"""One knowledge base, through REST, SPARQL, the pages, the commands and Python."""

import io
import json
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from urllib.parse import quote

import pandas as pd

from app.data.atlas import ATLAS
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import Client, as_file, median, medians, once, settle
from ontology.queries import examples
from tests.running import Server, cnskb

Times = Iterator[tuple[str, float]]

HEALTH = "REST: `GET /health`"
LOOKUPS = ("REST: discriminant genes", "REST: a sample", "REST: a gene")
DIAGNOSIS, PANDAS = "REST: diagnosing one sample", "pandas reading that file"
BATCH = "REST: diagnosing 1,000 in one request"
STORING = "REST: storing one sample, until SPARQL sees it"
SLOWEST_EXAMPLE = "SPARQL: the slowest example"


def measure(subject: Subject) -> dict[str, float]:
    times: dict[str, float] = {}
    with Server(subject.folder) as server:
        client = Client(server)
        times["SPARQL: the first answer after a start"] = once(lambda: client.query("ASK {}"))
        settle(server)
        task = subject.task
        gene = next(one["symbol"] for one in client.items(_genes_of(task)) if one["symbol"])
        sample = client.items(f"/api/samples?task={task}&limit=1")[0]["id"]
        for part in (_diagnoses, _reads, _queries, _pages, _jobs):
            times.update(part(client, subject, gene, sample))
    times.update(_commands(subject, gene))
    times.update(_python(subject))
    return times


def _genes_of(task: str) -> str:
    return f"/api/tasks/{task}/discriminant-genes"


def _diagnoses(client: Client, subject: Subject, gene: str, sample: str) -> Times:
    content, path = subject.file("outsider"), f"/api/diagnose?task={subject.task}"
    diagnose = partial(client, path, as_file(content))
    yield "REST: the first diagnosis from a platform", once(diagnose)
    (answer,) = client.items(path, as_file(content))
    assert answer["call"], answer["reason"]
    read = lambda: pd.read_csv(io.BytesIO(content), sep="\t", index_col=0)  # noqa: E731
    yield from zip((DIAGNOSIS, PANDAS), medians(diagnose, read, seconds=2), strict=True)
    yield BATCH, median(partial(client, path, as_file(subject.file(*(f"S{n}" for n in range(1000))))))


def _reads(client: Client, subject: Subject, gene: str, sample: str) -> Times:
    task, numbers = subject.task, count()
    lookups = [
        partial(client, path) for path in (_genes_of(task), f"/api/samples/{sample}", f"/api/genes/{gene}")
    ]
    yield from zip((HEALTH, *LOOKUPS), medians(partial(client, "/health"), *lookups, seconds=2), strict=True)
    for name, path in {
        "tasks": "/api/tasks",
        "100 samples by gene": f"/api/samples?gene={gene}&limit=100",
        "gene search": "/api/genes?q=NEUR",
        "enrichment": f"/api/tasks/{task}/enrichment",
        "survival by a gene": f"/api/tasks/{task if task == 'lab-class' else 'outcome'}/survival"
        "?by=gene&name=NTRK3",
    }.items():
        yield f"REST: {name}", median(partial(client, path))

    content = subject.file("NAME")

    def store() -> None:
        named = content.replace(b"NAME", b"stored %d" % next(numbers), 1)
        (item,) = client.items(f"/api/samples?task={task}", as_file(named))
        assert b"true" in client.query(f"ASK {{ sample:{item['id']} cns:has_important_gene [] }}")

    yield STORING, median(store)
    after_writes = []
    for _ in range(5):
        store()
        after_writes.append([once(lookup) for lookup in lookups])
    for name, laps in zip(LOOKUPS, zip(*after_writes, strict=True), strict=True):
        yield f"{name}, first after a write", statistics.median(laps)
    yield (
        "REST: erasing a stored sample",
        once(lambda: client(f"/api/samples/{quote('stored 0')}", method="DELETE")),
    )
    yield "REST: the export", once(lambda: client("/ontology.owl"))


def _queries(client: Client, subject: Subject, gene: str, sample: str) -> Times:
    laps = [medians(partial(client.query, example.text), seconds=0.05)[0] for example in examples()]
    yield "SPARQL: the median example", statistics.median(laps)
    yield SLOWEST_EXAMPLE, max(laps)


def _pages(client: Client, subject: Subject, gene: str, sample: str) -> Times:
    yield "Page: a task, the first time", once(partial(client, f"/tasks/{subject.task}"))
    for name, path in {
        "a task": f"/tasks/{subject.task}",
        "home": "/",
        "a gene": f"/genes/{gene}",
        "a sample": f"/samples/{sample}",
        "samples": "/samples",
        "search": "/search?q=NEUR",
        "ontology": "/ontology",
        "cohorts": "/cohorts",
    }.items():
        yield f"Page: {name}", median(partial(client, path))


def _jobs(client: Client, subject: Subject, gene: str, sample: str) -> Times:
    def finish(analysis: str) -> None:
        job = json.loads(client(f"/api/tasks/{subject.task}/{analysis}", method="POST"))
        while job["status"] != "done":
            assert job["status"] != "failed", job["error"]
            time.sleep(0.05)
            job = json.loads(client(f"/api/jobs/{job['id']}"))

    if subject.task == ATLAS:  # other methods take many minutes on all its samples
        return
    yield "Job: comparing 15 classifiers", once(partial(finish, "comparison"))
    yield "Job: the minimal panel", once(partial(finish, "panel"))


def _commands(subject: Subject, gene: str) -> Times:
    file = subject.folder.with_name("outsider.tsv")
    file.write_bytes(subject.file("outsider"))
    report, copy = file.with_suffix(".html"), subject.folder.with_suffix(".backup")
    for name, arguments in {
        "evaluate": ("evaluate", subject.task),
        "genes": ("genes", subject.task),
        "gene": ("gene", gene),
        "diagnose": ("diagnose", file, "--task", subject.task),
        "diagnose --report": ("diagnose", file, "--task", subject.task, "--report", report),
        "query": ("query", "samples-with-insm1"),
        "backup": ("backup", copy),
    }.items():
        yield f"`cnskb {name}`", once(partial(cnskb, subject.folder, *arguments))
    copy.unlink()


def _python(subject: Subject) -> Times:
    with KnowledgeBase(Settings(data_dir=subject.folder)) as kb:
        expression = kb.diagnoses.read(subject.folder.with_name("outsider.tsv"))
        diagnose: Callable[..., object] = partial(kb.diagnoses.diagnose, expression, subject.task)
        yield "Python: diagnosing one sample", median(diagnose)
        yield "Python: with an SVM's second opinion", median(partial(diagnose, second_opinions=["svm"]))
