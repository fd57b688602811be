from collections import Counter

import numpy as np
import pandas as pd
import pytest

from app.data.atlas import clinical
from app.data.atlas.cohorts import CLASSES


def values(cohort):
    return pd.DataFrame(cohort.expression.values, cohort.expression.samples, cohort.expression.features)


def described(cohort):
    return pd.DataFrame(cohort.expression.attributes).T


def test_every_labelled_sample_has_values_and_a_class_of_the_tree(atlas):
    samples = pd.concat(map(described, atlas.values()))
    assert (len(atlas), len(samples)) == (27, 1966)
    assert set(samples["diagnosis"]) <= set(pd.read_csv(CLASSES, sep="\t")["class"])
    assert all(np.isfinite(cohort.expression.values).all() for cohort in atlas.values())


def test_values_and_clinical_data_belong_to_the_same_samples(atlas):
    for name in ("freije", "sturm", "johann", "gtex"):
        y_gene, sex = values(atlas[name])["RPS4Y1"], described(atlas[name])["sex"]
        assert y_gene[sex == "male"].quantile(0.25) > y_gene[sex == "female"].quantile(0.75)


def test_probes_become_genes(atlas):
    gfap = values(atlas["griesinger"])["GFAP"].groupby(described(atlas["griesinger"])["diagnosis"])
    assert gfap.median().idxmin() == "medulloblastoma"
    assert "DDR1" in atlas["blalock"].expression.features  # its probes also match a microRNA within it


@pytest.mark.parametrize(
    ("first", "second", "shared"), [("donson", "griesinger", 22), ("cavalli", "northcott", 42)]
)
def test_a_tumour_in_two_files_is_one_patient_of_one_study(atlas, first, second, shared):
    one, other = atlas[first], atlas[second]
    patients = described(one)["patient"], described(other)["patient"]
    both = sorted(set(patients[0]) & set(patients[1]))
    assert (one.study, len(both)) == (other.study, shared)
    x, y = (
        values(its).groupby(names).mean().loc[both] for its, names in zip((one, other), patients, strict=True)
    )
    x, y = (x - x.mean()).align(y - y.mean(), join="inner", axis="columns")
    likeness = np.corrcoef(x, y)[:shared, shared:]
    assert likeness.argmax(axis=1).tolist() == list(range(shared))


def test_recorded_alterations_agree_with_the_classes(atlas):
    samples = pd.concat(map(described, atlas.values()), ignore_index=True)
    assert Counter(samples["diagnosis"][samples["h3_k27"] == "mutant"]) == {"midline-glioma-h3-k27": 118}
    assert set(samples["diagnosis"][samples["1p19q"] == "codeleted"]) == {"oligodendroglioma"}
    assert described(atlas["mascelli"])["age_years"].astype(float).max() < 18


def test_clinical_cells_get_plain_names_and_units():
    cells = {"OS_days": "730.5", "OS_status": "DECEASED", "reported_gender": "Unknown", "race": "Asian"}
    assert clinical.attributes("pbta-polya", "DMG, H3 K28", cells) == {
        "os_months": "24",
        "status": "dead",
        "h3_k27": "mutant",
        "h3_g34": "wildtype",
    }
