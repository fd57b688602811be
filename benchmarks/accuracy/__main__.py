"""Measures the diagnosis against its targets, beside peers: `python -m benchmarks.accuracy [PART...]`.

CNSKB_TEST_DATA must name the folder of real cohorts. docs/accuracy.md holds the results.
"""

from benchmarks.accuracy import across, atlas, calibration, within
from benchmarks.table import print_parts

if __name__ == "__main__":
    print_parts(
        {
            "atlas": atlas.left_out_studies,
            "peers": atlas.beside_peers,
            "classes": atlas.left_out_classes,
            "outside": atlas.outside_the_atlas,
            "platforms": across.platforms,
            "refusals": across.refusals,
            "subtasks": across.subtasks,
            "cohorts": within.cohorts,
            "calibration": calibration.reliability,
            "drivers": within.drivers,
            "shuffled": within.shuffled_labels,
        }
    )
