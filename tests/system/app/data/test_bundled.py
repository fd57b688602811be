from collections import Counter

import numpy as np
import pytest

from app.data.bundled import EXAMPLE, pomeroy_a, pomeroy_b, pomeroy_clinical
from app.data.downloads import fetch_pomeroy
from app.data.tables import FOLDER
from app.readers.expression import read_expression


def test_a_has_five_classes_and_b_two_histologies():
    clinical, a, b = pomeroy_clinical(), pomeroy_a(), pomeroy_b()
    assert len(clinical) == 99
    assert (a.values.shape, b.values.shape) == ((42, 1379), (34, 5893))
    assert sorted(Counter(clinical[name]["tumour_type"] for name in a.samples).values()) == [4, 8, 10, 10, 10]
    assert Counter(clinical[name]["histology"] for name in b.samples) == {"classic": 25, "desmoplastic": 9}
    assert sum("status" in clinical[name] for name in b.samples) == 31


def test_the_example_is_a_sample_of_b_that_is_not_in_a():
    example, b = read_expression(EXAMPLE), pomeroy_b()
    assert (example.samples, example.features) == (("example",), b.features)
    (row,) = np.flatnonzero((b.values == example.values).all(axis=1))
    assert b.samples[row] not in pomeroy_a().samples


def test_the_files_stay_under_nine_megabytes():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.*") if ".py" not in path.suffix) < 9_000_000


def test_each_column_of_reduced_a_is_the_published_array_of_that_name(real_data):
    reduced, (full, _) = pomeroy_a(), fetch_pomeroy(real_data)
    assert reduced.samples == full.samples
    published = full.values[:, [full.features.index(probe) for probe in reduced.features]]
    assert reduced.values == pytest.approx(published.clip(10, 16_000))
