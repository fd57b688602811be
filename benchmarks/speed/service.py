"""The service's times at each size, and under load."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.speed import features, subjects
from benchmarks.speed.features import BATCH, DIAGNOSIS, HEALTH, LOOKUPS, PANDAS, SLOWEST_EXAMPLE, STORING
from benchmarks.speed.load import CLIENTS, SECONDS, under_load
from benchmarks.speed.timing import shown
from benchmarks.table import Table

SIZES = (1000, 10_000)


def times(sizes: Sequence[int] = SIZES) -> Iterator[Table]:
    made, measured = (
        [subjects.installed("tumour-type"), subjects.atlas(), *map(subjects.generated, sizes)],
        [],
    )
    for subject in made:
        with subjects.copy_of(subject) as folder:
            measured.append(features.measure(replace(subject, folder=folder)))
    header = [subject.name for subject in made]
    yield Table(
        "Times",
        ["Work", *header],
        [[name, *(shown(one.get(name)) for one in measured)] for name in measured[0]],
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
    yield Table(
        "Ratios",
        ["Ratio", *header],
        [
            *([name, *(f"{ratio:.1f}" for ratio in row)] for name, row in ratios.items()),
            ["The slowest example query", *(shown(one[SLOWEST_EXAMPLE]) for one in measured)],
        ],
    )


def load() -> Iterator[Table]:
    with subjects.copy_of(subject := subjects.installed()) as folder:
        found = under_load(replace(subject, folder=folder))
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
