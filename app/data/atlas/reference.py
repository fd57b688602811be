"""What the atlas is fitted with besides its cohorts: the class tree, and the profiles of other tissues."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analytics.features import Feature
from analytics.models.centroid_fit import Profiles
from analytics.models.tree import ClassTree
from analytics.preprocessing.positions import rank_positions
from app.data.tables import read_table, split_columns

HOST = "normal-brain"
OMITS = ("meningioma", "schwannoma", "metastases")
"""Common in the CNS, but no samples of them could be had."""
BRAIN_REGION = "brain region"
"""Ends the name of each profile of brain without tumour."""


def atlas_tree() -> ClassTree:
    table = split_columns(Path(__file__).with_name("classes.tsv").read_bytes())
    parents, names = (dict(zip(table["class"], table[column], strict=True)) for column in ("parent", "name"))
    return ClassTree(parents, names, HOST, OMITS)


def atlas_names() -> tuple[Sequence[str], Sequence[str]]:
    """Of the samples that the shipped model was fitted to, and of their patients."""
    table = split_columns(Path(__file__).with_name("samples.tsv").read_bytes())
    return table["sample"], table["patient"]


def tissue_profiles(features: Sequence[Feature]) -> Profiles:
    """On these genes. A column's heading is its source's name for it, a colon, and the kind of tissue."""
    table = read_table("tissue-profiles")
    row_of = {gene: row for row, gene in enumerate(table.pop("entrez"))}
    values = np.array(
        [[float(cell or "nan") for cell in (*column, "")] for column in table.values()], np.float32
    )
    names = tuple(heading.partition(":")[2] for heading in table)
    positions = rank_positions(values[:, [row_of.get(feature.gene or "", -1) for feature in features]])
    return Profiles(names, positions, np.array([name == BRAIN_REGION for name in names]))
