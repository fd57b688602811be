"""Real files, with values checked against a plain split of their lines or against pandas."""

import gzip

import numpy as np
import pandas as pd
import pytest
import rdata

from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.readers.cohort import read_cohort
from app.readers.expression import read_expression

# file: format, shape, the lines that hold values, the column of names, the columns of values
READ = {
    "formats/all_aml_train.gct": ("GCT 1.2", (38, 7129), np.s_[3:], 0, np.s_[2:]),
    "formats/all_aml_test.gct": ("GCT 1.2", (35, 7129), np.s_[3:], 0, np.s_[2:]),
    "formats/all_aml_train.res": ("RES", (38, 7129), np.s_[3:], 1, np.s_[2:78:2]),
    "formats/test_l1000.gct": ("GCT 1.3", (377, 978), np.s_[38:], 7, np.s_[12:]),
    "formats/GSE51280_series_matrix.txt.gz": ("GEO series matrix", (24, 123), np.s_[-124:-1], 0, np.s_[1:]),
    "formats/cbioportal_data_expression_median.txt": ("cBioPortal", (526, 6), np.s_[1:], 0, np.s_[2:]),
    "formats/featurecounts.txt": ("featureCounts", (8, 20), np.s_[2:], 0, np.s_[6:]),
    "formats/gdc_star_counts.tsv.gz": ("GDC", (1, 96), np.s_[6:], 0, np.s_[6:7]),
    "formats/htseq.txt": ("HTSeq", (1, 57773), np.s_[:-5], 0, np.s_[1:]),
    "formats/nanostring.csv": ("table", (14, 39), np.s_[1:], 0, np.s_[3:]),
    "formats/quant.sf": ("Salmon", (1, 14), np.s_[1:], 0, np.s_[3:4]),
    "formats/rsem.genes.results.gz": ("RSEM", (1, 58288), np.s_[1:], 0, np.s_[5:6]),
    "formats/star_ReadsPerGene.out.tab": ("STAR", (1, 57773), np.s_[4:], 0, np.s_[2:3]),
    "pomeroy/Dataset_A_multiple_tumor_samples.gct": ("GCT 1.2", (42, 7129), np.s_[3:], 0, np.s_[2:]),
    "pomeroy/Dataset_A_MAS5.txt": ("RES", (42, 7129), np.s_[2:], 1, np.s_[2:86:2]),
}
REFUSED = {
    "GSE99709_series_matrix.txt.gz": "no rows",
    "Leukemia.cls": "CLS file",
    "all_aml_train.cls": "CLS file",
    "all_aml_test.cls": "CLS file",
    "cbioportal_data_clinical_patients.txt": "sample table",
    "cbioportal_data_clinical_samples.txt": "sample table",
}


def read(path):
    return read_expression(path, dtype=float, is_gene=load_catalogue().is_gene)


@pytest.mark.parametrize("name", READ)
def test_shape_names_and_values(real_data, name):
    kind, shape, lines, names, columns = READ[name]
    with (gzip.open if name.endswith(".gz") else open)(real_data / name, "rt") as file:
        rows = [
            line.split("," if name.endswith(".csv") else "\t") for line in file.read().splitlines()[lines]
        ]
    expression = read(real_data / name)
    assert (expression.format, expression.values.shape) == (kind, shape)
    assert expression.features == tuple(row[names] for row in rows)
    expected = [
        [np.nan if cell in ("", "NA", "null") else float(cell) for cell in row[columns]] for row in rows
    ]
    np.testing.assert_array_equal(expression.values.T, expected)


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(real_data, name):
    with pytest.raises(BadInput, match=REFUSED[name]):
        read(real_data / "formats" / name)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_pomeroy_c(real_data, suffix):
    expected = pd.read_csv(real_data / "pomeroy/Dataset_C_MD_outcome2.csv", skiprows=2, index_col=0).iloc[
        :, 1:
    ]
    expression = read(real_data / f"pomeroy/Dataset_C_MD_outcome2.{suffix}")
    assert (expression.samples, expression.features) == (tuple(expected.columns), tuple(expected.index))
    np.testing.assert_array_equal(expression.values, expected.T)


@pytest.mark.parametrize(
    "name",
    [
        "long_with_age.tsv",
        "long_two_measures.tsv",
        "r2_export.txt",
        "firehose_two_headers.txt",
        "T1.genes.results",
    ],
)
def test_other_layouts_give_the_clean_samples(real_data, name):
    clean, expression = read(real_data / "faults/clean.tsv"), read(real_data / "faults" / name)
    count, scale = 1 if name.startswith("T1") else 3, 1e6 if name.startswith("firehose") else 1
    assert (expression.samples, expression.features) == (clean.samples[:count], clean.features)
    np.testing.assert_allclose(expression.values * scale, clean.values[:count], rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "kind", "shape", "feature", "attribute"),
    [
        ("GSE1297.rda", "ExpressionSet", (16, 22283), "1007_s_at", "Group"),
        ("SE.rda", "SummarizedExperiment", (40, 21363), "ENSG00000227232", "sex"),
    ],
)
def test_bioconductor(real_data, name, kind, shape, feature, attribute):
    expression = read(real_data / "atlas" / name)
    assert (expression.format, expression.values.shape, expression.features[0]) == (kind, shape, feature)
    assert all(attribute in cells for cells in expression.attributes.values())


def test_no_sample_of_a_mixed_cohort_passes_for_an_annotation(real_data):
    path = real_data / "atlas/raw_counts_pbta_subset_km_euclidean_0_matrix.rds"
    assert len(read(path).samples) == rdata.read_rds(path).shape[1]


def test_arff(real_data):
    path = real_data / "formats/02_SRBCT.arff"
    expected = pd.read_csv(path, comment="@", header=None, quotechar="'")
    expression = read(path)
    np.testing.assert_allclose(expression.values, expected.iloc[:, :2308], rtol=1e-12)
    assert [cell for cells in expression.attributes.values() for cell in cells.values()] == list(
        expected[2308]
    )


def test_every_cohort(real_data):
    folders = sorted((real_data / "cohorts").iterdir())
    assert folders
    for folder in folders:
        matrix, table = folder / "expression.tsv.gz", folder / "samples.tsv"
        expression = read_cohort(matrix, table, labels=["label"], is_gene=load_catalogue().is_gene).expression
        expected = pd.read_csv(matrix, sep="\t", dtype={"gene": str}).groupby("gene", sort=False).max()
        assert (expression.samples, expression.features) == (tuple(expected.columns), tuple(expected.index))
        np.testing.assert_allclose(expression.values, expected.T, rtol=1e-6)
        labels = pd.read_csv(table, sep="\t", index_col=0)["label"].dropna().to_dict()
        assert {s: cells["label"] for s, cells in expression.attributes.items() if "label" in cells} == labels


@pytest.mark.parametrize(
    ("matrix", "table", "label", "first"),
    [
        ("all_aml_train.gct", "all_aml_train.cls", "class", "ALL"),
        ("all_aml_test.gct", "all_aml_test.cls", "class", "ALL"),
        ("GSE51280_series_matrix.txt.gz", None, "pam50_call", "Basal"),
        ("test_l1000.gct", None, "bead_batch", "b19"),
        (
            "cbioportal_data_expression_median.txt",
            "cbioportal_data_clinical_samples.txt",
            "SUBTYPE",
            "Luminal A",
        ),
        (
            "cbioportal_data_expression_median.txt",
            "cbioportal_data_clinical_patients.txt",
            "OS_STATUS",
            "0:LIVING",
        ),
    ],
)
def test_labels(real_data, matrix, table, label, first):
    folder = real_data / "formats"
    expression = read_cohort(folder / matrix, table and folder / table, labels=[label]).expression
    assert expression.attributes[expression.samples[0]][label] == first


def test_cls_with_named_labels(real_data, cohort):
    matrix = f"gene,{','.join(f's{n}' for n in range(48))}\nTP53{',1' * 48}\n"
    attributes = cohort(matrix, (real_data / "formats/Leukemia.cls").read_bytes()).expression.attributes
    assert [cells["label"] for cells in attributes.values()] == ["ALL"] * 24 + ["AML"] * 24
