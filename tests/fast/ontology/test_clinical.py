"""Sample tables' columns as clinical terms."""

import pytest

from app.data.bundled import pomeroy_clinical
from ontology.clinical import Clinical, class_terms
from ontology.notes import clinical_notes


def test_every_cell_of_the_published_table_is_understood():
    samples = {name: Clinical.from_attributes(cells) for name, cells in pomeroy_clinical().items()}
    assert len(samples) == 99
    assert [name for name, sample in samples.items() if sample.other or not sample.tumour_type] == []
    assert [sample.subtypes for sample in samples.values() if sample.tumour_type == "glioma"] == [
        ("malignant_glioma",)
    ] * 10
    drugs = ("cisplatin", "cyclophosphamide", "etoposide", "vincristine")
    assert samples["Brain_MD_1"] == Clinical(
        ("classic", "medulloblastoma"), "male", 8, "dead", 11, "T4", "M1", drugs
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
        ({"diagnosis": "GBM"}, {"recorded": ("glioblastoma",)}),
        ({"Tumor type": "MB", "subgroup": "SHH"}, {"recorded": ("SHH", "medulloblastoma")}),
        ({"diagnosis": "AT/RT", "subgroup": "SHH"}, {"recorded": ("ATRT", "ATRT_SHH")}),
        ({"WHO grade": "IV", "grade": "G4"}, {"grade": "grade_4"}),
        ({"Location": "Left Thalamus;Brain Stem- Pons"}, {"sites": ("pons", "thalamus")}),
        ({"H3F3A": "K27M"}, {"alterations": ("H3_K27_alteration",)}),
        ({"h3_g34": "wildtype"}, {"absent_alterations": ("H3_G34_mutation",)}),
        (
            {"IDH1 mutation": "1", "1p/19q": "non-codel"},
            {"alterations": ("IDH_mutation",), "absent_alterations": ("codeletion_1p19q",)},
        ),
        ({"BRAF status": "fusion"}, {"alterations": ("BRAF_alteration", "BRAF_fusion")}),
        (
            {"diagnosis": "IDHmut-codel"},
            {
                "recorded": ("oligodendroglioma_IDH_mutant",),
                "alterations": ("IDH_mutation", "codeletion_1p19q"),
            },
        ),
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
        {"diagnosis": "GBM", "histology": "ependymoma"},
        {"diagnosis": "MB, WNT", "subgroup": "MB, group 4"},
        {"grade": "high"},
        {"site": "Boston"},
        {"IDH status": "1"},
        {"IDH1 R132H": "negative"},
        {"idh": "-"},
        {"BRAF": "wildtype", "BRAF V600E": "positive"},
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
    assert class_terms(["TYR", "SHH", "MYC"])["SHH"].id == "ATRT_SHH"
    assert class_terms(["brain", "kidney"]) == {}
    assert class_terms(["G2", "G3", "G4"]) == {}


def test_a_pineoblastoma_is_no_withdrawn_diagnosis_though_it_was_counted_a_pnet():
    sample = Clinical.from_attributes({"tumour_type": "PNET", "detail": "pineoblastoma"})
    assert sample.tumour_type == "pnet"
    assert {"pineoblastoma", "embryonal", "pnet"}.intersection(sample.diagnoses) == {
        "pineoblastoma",
        "embryonal",
    }


def test_only_in_the_atlas_does_glioblastoma_claim_an_idh_status():
    finest = {
        task: Clinical.of_sample({}, {task: "glioblastoma"}, {task: ("glioma", "ependymoma")}).recorded
        for task in ("cns", "mine")
    }
    assert finest == {"cns": ("glioblastoma_IDH_wildtype",), "mine": ("glioblastoma",)}


def test_the_notes_say_what_was_linked_and_what_was_not():
    rows = [("GBM", "7", "pons", "a"), ("GBM", "2", "Boston", "b"), ("odd", "", "", "a")]
    table = [dict(zip(("label", "Age", "site", "batch"), row, strict=True)) for row in rows]
    linked, unlinked, age, site = clinical_notes(table, ["label", "batch"])
    assert linked.endswith(": 'GBM' to glioblastoma (MONDO:0018177).")
    assert "no diagnosis: 'odd'." in unlinked
    assert "'Age' does not state its unit" in age
    assert "age_years" in age
    assert site.endswith(": 'Boston'.")
    assert clinical_notes([{"Age": "7 years", "sex": "F"}], ["sex"]) == []
