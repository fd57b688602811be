"""Measures the diagnosis against its targets, beside peers: `python -m benchmarks.accuracy [PART...]`.

CNSKB_TEST_DATA must name the folder of real cohorts. docs/accuracy.md holds the results.
"""

from benchmarks.accuracy import across, calibration, within
from benchmarks.table import print_parts

if __name__ == "__main__":
    print_parts(
        {
            "platforms": across.platforms,
            "refusals": across.refusals,
            "subtasks": across.subtasks,
            "cohorts": within.cohorts,
            "calibration": calibration.reliability,
            "drivers": within.drivers,
            "shuffled": within.shuffled_labels,
        }
    )
