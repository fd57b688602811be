import numpy as np
import pytest

from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher

NAN = np.nan


def aligned(reference, sample):
    values = np.array([list(sample.values())], dtype=float)
    return Matcher(reference, load_catalogue()).align(list(sample), values)[0].tolist()


@pytest.mark.parametrize(
    "names",
    [
        ("INSM1", "HLA-A"),
        ("insm1", "HLA.A"),
        ("3642", "3105"),
        ("3642_at", "3105_at"),
        ("ENSG00000173404.5", "ENSG00000206503_at"),
    ],
)
def test_any_name_finds_its_gene(names):
    assert aligned(["HLA-A", "M93119_at"], dict(zip(names, (1, 2), strict=True))) == [2, 1]


def test_a_feature_of_the_same_name_wins_then_the_official_symbol():
    sample = {"M93119_at": 1, "INSM1": 2, "IA-1": 3, "TP53": 4}
    assert aligned(["M93119_at", "ENSG00000173404"], sample) == [1, 2]


def test_several_features_of_a_gene_give_the_highest_measured():
    assert aligned(["INSM1"], {"M93119_at": 5, "ENSG00000173404": NAN, "IA-1": 7, "TP53": 9}) == [7]


def test_unknown_features_match_by_name_alone():
    found = aligned(["spot-1", "spot-2", "TP53"], {"SPOT.1": 1, "spot-3": 2})
    assert found == pytest.approx([1, NAN, NAN], nan_ok=True)
