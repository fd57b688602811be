"""Times cnskb beside its peers: `python -m benchmarks.speed [PART...]`.

Needs Java, 12 GB of memory, and the real cohorts in CNSKB_TEST_DATA. docs/performance.md holds the results.
"""

from benchmarks.speed import leaving_out, ontology, reading, service
from benchmarks.table import print_parts

if __name__ == "__main__":
    print_parts(
        {
            "leave-one-out": leaving_out.beside_scikit_learn,
            "reading": reading.readers,
            "ontology": ontology.ontology,
            "peers": service.beside_peers,
            "service": service.times,
            "load": service.load,
        }
    )
