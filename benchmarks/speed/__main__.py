"""Times cnskb beside its peers: `python -m benchmarks.speed [PART...]`.

Needs Java, 12 GB of memory, and the real cohorts in CNSKB_TEST_DATA. docs/performance.md holds the results.
"""

from benchmarks.accuracy import within
from benchmarks.accuracy.table import print_parts
from benchmarks.speed import ontology, reading, service

if __name__ == "__main__":
    print_parts(
        {
            "leave-one-out": within.speed,
            "reading": reading.readers,
            "ontology": ontology.ontology,
            "peers": service.beside_peers,
            "service": service.times,
            "load": service.load,
        }
    )
