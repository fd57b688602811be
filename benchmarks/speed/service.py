"""The service's times at each size, and its targets."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import features, peers, subjects
from benchmarks.speed.features import BATCH, DIAGNOSIS, HEALTH, LOOKUPS, PANDAS, SLOWEST_EXAMPLE, STORING
from benchmarks.speed.load import CLIENTS, SECONDS, under_load
from benchmarks.speed.timing import shown
from benchmarks.table import Table

SIZES = (1000, 10_000)


def times(sizes: Sequence[int] = SIZES) -> Iterator[Table]:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        made = [subjects.bundled(scratch), subjects.real(scratch)]
        made += [subjects.generated(scratch, size) for size in sizes]
        measured = [features.measure(subject) for subject in made]
    header = [subject.name for subject in made]
    yield Table(
        "Times",
        ["Work", *header],
        [
            ["`cnskb fetch` or `cnskb add`", *(shown(subject.adding_seconds) for subject in made)],
            *([name, *(shown(one[name]) for one in measured)] for name in measured[0]),
        ],
    )
    ratios = {
        "The slowest of the three lookups, over `/health`": [
            max(one[name] for name in LOOKUPS) / one[HEALTH] for one in measured
        ],
        "A diagnosis, over pandas reading its file": [one[DIAGNOSIS] / one[PANDAS] for one in measured],
        "1,000 requests, over one with 1,000 samples": [
            1000 * one[DIAGNOSIS] / one[BATCH] for one in measured
        ],
        "Storing, over the same on the bundled data": [
            one[STORING] / measured[0][STORING] for one in measured
        ],
    }
    smallest = made[2].adding_seconds if sizes else None
    yield Table(
        "Ratios",
        ["Ratio", *header],
        [
            *([name, *(f"{ratio:.1f}" for ratio in row)] for name, row in ratios.items()),
            ["The slowest example query", *(shown(one[SLOWEST_EXAMPLE]) for one in measured)],
            [
                "Adding, over the smallest",
                "-",
                "-",
                *(f"{one.adding_seconds / smallest:.1f}" for one in made[2:]),
            ],
            [
                "Peak memory in adding, over the float32 matrix",
                "-",
                "-",
                *(
                    f"{one.adding_bytes / (4 * subjects.GENES * size):.1f}"
                    for one, size in zip(made[2:], sizes, strict=True)
                ),
            ],
        ],
    )


def beside_peers() -> Iterator[Table]:
    with TemporaryDirectory() as folder:
        importing, first, later = peers.starts(Path(folder))
        ratio = peers.rdflib_ratio(subjects.bundled(Path(folder)))
    yield Table(
        "Starting, and SPARQL",
        ["Work", "Result"],
        [
            ["Importing the dependencies", shown(importing)],
            ["Ready to serve, on the first start", shown(first)],
            ["Ready to serve, on a later start", shown(later)],
            ["The examples: rdflib in process, over cnskb by HTTP, in the median", f"{ratio:.1f}"],
        ],
    )


def load() -> Iterator[Table]:
    with TemporaryDirectory() as folder:
        found = under_load(subjects.real(Path(folder)))
    yield Table(
        f"{CLIENTS} clients for {SECONDS} s",
        ["Measure", "Result"],
        [
            ["Requests", f"{sum(map(len, found.seconds.values())):,}"],
            ["Errors", "; ".join([str(len(found.errors)), *dict.fromkeys(found.errors)])],
            ["Stored samples lost, after `kill -9`", f"{found.lost} of {found.stored}"],
            *(
                [f"Median and slowest: {kind}", f"{shown(statistics.median(laps))}, {shown(max(laps))}"]
                for kind, laps in found.seconds.items()
            ),
            ["The server's memory by quarter, MB", _megabytes(found.server_memory)],
            ["With the query workers and the job, MB", _megabytes(found.all_memory)],
        ],
    )


def _megabytes(sizes: list[int]) -> str:
    return ", ".join(f"{size / 2**20:.0f}" for size in sizes)
