"""Measures the diagnosis against its targets, beside peers: `python -m benchmarks.accuracy [PART...]`.

CNSKB_TEST_DATA must name the folder of real cohorts. docs/accuracy.md holds the results.
"""

import sys
from collections.abc import Callable, Iterator

from benchmarks.accuracy import across, calibration, within
from benchmarks.accuracy.table import Table

PARTS: dict[str, Callable[[], Iterator[Table]]] = {
    "platforms": across.platforms,
    "refusals": across.refusals,
    "subtasks": across.subtasks,
    "cohorts": within.cohorts,
    "calibration": calibration.reliability,
    "drivers": within.drivers,
    "shuffled": within.shuffled_labels,
    "speed": within.speed,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {min(unknown)!r}; choose from {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        for table in PARTS[part]():
            print(table, end="\n\n", flush=True)
