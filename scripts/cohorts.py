"""The reduced Pomeroy cohorts, and the example sample."""

import numpy as np
import pandas as pd

from app.data.bundled import pomeroy_clinical
from app.data.tables import FOLDER
from scripts.packages import Sources

# The benchmark copy of A names its columns by class only.
_CLASS_OF_HEADER = {
    "MD": "medulloblastoma",
    "Mglio": "malignant-glioma",
    "Rhab": "rhabdoid",
    "Ncer": "normal-cerebellum",
    "PNET": "pnet",
}


def cohort_a(sources: Sources) -> pd.DataFrame:
    table = pd.read_csv(sources.pomeroy_a, sep="\t", index_col=0)
    clinical = pd.read_csv(FOLDER / "pomeroy-clinical.tsv", sep="\t")
    in_a = clinical.dropna(subset="column_in_a").sort_values("column_in_a")
    classes = [_CLASS_OF_HEADER[header.partition(".")[0]] for header in table.columns]
    assert classes == in_a["tumour_type"].tolist(), "the columns are not in the clinical table's order"
    assert (table % 1 == 0).all(axis=None), "storing integers would round the values"
    return table.astype(int).set_axis(in_a["sample"], axis="columns").rename_axis("probe")


def cohort_b(sources: Sources) -> pd.DataFrame:
    samples = pd.read_csv(sources.b_samples, sep="\t", names=["name", "histology"])
    clinical = pomeroy_clinical()
    initials = [clinical[name]["histology"][0].upper() for name in samples["name"]]
    assert initials == samples["histology"].tolist(), "B's labels disagree with the clinical table"
    probes = pd.read_csv(sources.b_probes, sep="\t", usecols=["Name"])["Name"]
    table = pd.read_csv(sources.b_values, sep="\t", names=samples["name"])
    return table.set_axis(probes.rename("probe"))


def example_sample(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """A clear case: of B's tumours that are not in A, the one most like A's medulloblastomas."""
    likeness = np.log2(b).corrwith(np.log2(a.filter(like="_MD_")).median(axis="columns"))
    name = likeness.drop(a.columns, errors="ignore").idxmax()
    print(f"The example is {name}")
    return b[[name]].set_axis(["example"], axis="columns")
