import pandas as pd
import pytest
from scipy import stats

from app.discovery.survival import survival_by
from app.readers.cohort import read_cohort
from tests.fast.app.discovery.test_follow_up import evidence_of


@pytest.mark.parametrize("name", ["gbm_sturm2012", "glioma_freije2004", "nutt2003_glioma"])
def test_real_tables_give_the_curves_of_scipy(real_data, name):
    path = real_data / "cohorts" / name / "samples.tsv"
    table = pd.read_csv(path, sep="\t")
    matrix = real_data / "cohorts" / name / "expression.tsv.gz"
    rows = read_cohort(matrix, path, labels=["label"]).expression.attributes.values()
    (test,) = survival_by(evidence_of(list(rows)), "attribute", "class")
    table = table.dropna(subset=["survival", "status"])
    expected = stats.ecdf(stats.CensoredData.right_censored(table.survival, table.status == 0)).sf
    assert [point.survival for point in test.groups[0].curve[1:]] == pytest.approx(expected.probabilities)
    assert test.unit is None
    assert "'status', 1 is read as a death" in test.caveat


def test_cbioportals_table_gives_months(real_data):
    folder = real_data / "formats"
    files = folder / "cbioportal_data_expression_median.txt", folder / "cbioportal_data_clinical_patients.txt"
    rows = read_cohort(*files, labels=["OS_STATUS"]).expression.attributes.values()
    (test,) = survival_by(evidence_of(list(rows)), "attribute", "class")
    assert test.unit == "months"
    assert test.groups[0].deaths == sum(row.get("OS_STATUS") == "1:DECEASED" for row in rows) > 0
