"""Times cnskb beside its peers: `python -m benchmarks.speed [PART...]`.

Needs 12 GB of memory and the real cohorts in CNSKB_TEST_DATA; `ontology` needs Java too. If CNSKB_SPEED_DIR
names a folder, the knowledge bases are kept there for the next run. docs/performance.md holds the results.
"""

from benchmarks.speed import diagnosis, growth, ontology, reading, service, study
from benchmarks.table import print_parts

if __name__ == "__main__":
    print_parts(
        {
            "diagnosis": diagnosis.beside_pandas,
            "first": growth.first_answers,
            "classes": growth.classes,
            "cohorts": growth.cohorts,
            "queries": ontology.beside_rdflib,
            "formats": diagnosis.formats,
            "study": study.study,
            "reading": reading.readers,
            "ontology": ontology.ontology,
            "publishing": ontology.publishing,
            "service": service.times,
            "load": service.load,
        }
    )
