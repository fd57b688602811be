"""What grows with the knowledge base, beside the same work on a small one."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from benchmarks.speed import subjects
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import COMPARED, Client, as_file, beside, costs, processor_times, settle
from benchmarks.table import Table
from tests.made_up import MadeUp
from tests.running import COMMAND, Server, environment


def first_answers() -> Iterator[Table]:
    for make, task in ((subjects.atlas, "cns"), (partial(subjects.generated, 10_000), "tumour-type")):
        ours, usual = _first_answers(large := make()), _first_answers(subjects.installed(task))
        rows = [beside(work, ours[work], usual[work]) for work in ours]
        yield Table(
            f"{large.name}: the first answer after a start, beside the same as installed", COMPARED, rows
        )


def classes() -> Iterator[Table]:
    installed, seconds = subjects.installed(), {}
    for count in (5, 50, 200):
        with subjects.copy_of(installed) as folder:
            command = [*COMMAND, "add", "lab", *subjects.cohort_arguments(folder.parent, 600, count)]
            ((seconds[count], _),) = costs([command], environment(folder, workers=1), laps=1)
    rows = [beside(f"{count} classes", seconds[count], seconds[5]) for count in (50, 200)]
    yield Table("Adding 600 samples, beside five classes", COMPARED, rows)


def cohorts() -> Iterator[Table]:
    """Each time after a write, since a page's figures are otherwise remembered."""
    times = []
    with subjects.copy_of(subjects.installed()) as folder, TemporaryDirectory() as scratch:
        files = MadeUp().written(Path(scratch))
        for added in (range(1), range(1, 50)):
            with KnowledgeBase(Settings(data_dir=folder, workers=1)) as kb:
                for number in added:
                    assert not kb.jobs.wait(kb.cohorts.add(f"lab{number}", *files, "kind").id).error
                with Server(folder) as server:
                    settle(server)
                    pages = [partial(_after_a_write, kb, Client(server), path) for path in ("/", "/cohorts")]
                    times.append(processor_times(*pages, repeats=10))
    rows = [beside(*row) for row in zip(("The home page", "The page of cohorts"), *times[::-1], strict=True)]
    yield Table("With 50 cohorts and their tasks, beside one", COMPARED, rows)


def _after_a_write(kb: KnowledgeBase, client: Client, path: str) -> None:
    with kb.database.changing():
        pass
    client(path)


def _first_answers(subject: Subject) -> dict[str, float]:
    """The server's processor time from being ready until it answers, which includes its own warming up."""
    with KnowledgeBase(Settings(data_dir=subject.folder)) as kb:
        gene = next(one.symbol for one in kb.discovery.discriminant_genes(subject.task) if one.symbol)
    seconds = {}
    for work, request in {
        "a diagnosis": (f"/api/diagnose?task={subject.task}", as_file(subject.file("outsider"))),
        "a gene's page": (f"/genes/{gene}", None),
        "a task's page": (f"/tasks/{subject.task}", None),
    }.items():
        with Server(subject.folder) as server:
            process = psutil.Process(server.process.pid)
            before = sum(process.cpu_times()[:2])
            Client(server)(*request)
            seconds[work] = sum(process.cpu_times()[:2]) - before
    return seconds
