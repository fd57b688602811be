"""Sample tables' columns as clinical terms."""

import pytest

from app.data.bundled import pomeroy_clinical
from ontology.clinical import Clinical
from ontology.terms import class_terms


def test_every_cell_of_the_published_table_is_understood():
    samples = {name: Clinical.from_attributes(cells) for name, cells in pomeroy_clinical().items()}
    assert len(samples) == 99
    assert [name for name, sample in samples.items() if sample.other or not sample.tumour_type] == []
    assert [sample.subtypes for sample in samples.values() if sample.tumour_type == "glioma"] == [
        ("malignant_glioma",)
    ] * 10
    drugs = ("cisplatin", "cyclophosphamide", "etoposide", "vincristine")
    assert samples["Brain_MD_1"] == Clinical(
        "medulloblastoma", ("classic",), "male", 8, "dead", 11, "T4", "M1", drugs
    )


@pytest.mark.parametrize(
    ("cells", "understood"),
    [
        ({"Age (years)": "2,5"}, {"age_months": 30}),
        ({"age": "18 mo"}, {"age_months": 18}),
        ({"Gender:ch1": " F "}, {"sex": "female"}),
        ({"OS_STATUS": "1:DECEASED", "OS_MONTHS": "12.5"}, {"status": "dead", "followup_months": 12.5}),
        ({"os_event": "0"}, {"status": "alive"}),
        ({"Chang stage": "T3b M2"}, {"chang_t": "T3b", "chang_m": "M2"}),
        ({"diagnosis": "GBM"}, {"tumour_type": "glioma", "subtypes": ("glioblastoma",)}),
        ({"Tumor type": "MB", "subgroup": "SHH"}, {"tumour_type": "medulloblastoma", "subtypes": ("SHH",)}),
        ({"chemo": "VP-16 + Temodal"}, {"chemotherapy": ("etoposide", "temodal")}),
    ],
)
def test_columns_under_their_usual_names(cells, understood):
    assert Clinical.from_attributes(cells) == Clinical(**understood)


@pytest.mark.parametrize(
    "cells",
    [
        {"age": "7"},
        {"age_years": "999"},
        {"status": "1"},
        {"diagnosis": "GBM?"},
        {"subgroup": "SHH"},
        {"treatment": "yes"},
        {"sex": "M", "gender": "F"},
    ],
)
def test_nothing_is_guessed(cells):
    assert Clinical.from_attributes(cells) == Clinical(other=cells)


@pytest.mark.parametrize(
    ("months", "expected"), [(35.9, "infant"), (36, "child"), (215.9, "child"), (216, "adult")]
)
def test_age_ranges(months, expected):
    assert Clinical(age_months=months).age_range == expected


def test_a_class_name_denotes_a_term_only_among_its_like():
    assert {term.id for term in class_terms(["WNT", "SHH", "G3"]).values()} == {"WNT", "SHH", "Group3"}
    assert class_terms(["TYR", "SHH", "MYC"]) == {}
    assert class_terms(["G2", "G3", "G4"]) == {}
