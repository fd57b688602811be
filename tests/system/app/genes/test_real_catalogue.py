import gzip

import pytest

from app.genes.catalogue import load_catalogue


@pytest.mark.parametrize(
    ("cohort", "least", "most"),
    [
        *[("golub1999_leukemia", 0.72, 1), ("atrt_johann2016", 0.98, 1), ("mb_northcott2011", 0.99, 1)],
        *[("khan2001_srbct", 0, 0), ("chen2002_liver", 0, 0), ("armstrong2002_leukemia", 0, 0)],
    ],
)
def test_the_share_of_a_real_platform_that_resolves(real_data, cohort, least, most):
    with gzip.open(real_data / "cohorts" / cohort / "expression.tsv.gz", "rt") as lines:
        genes = load_catalogue().resolve([line.partition("\t")[0] for line in lines][1:])
    assert least <= 1 - genes.count(None) / len(genes) <= most
