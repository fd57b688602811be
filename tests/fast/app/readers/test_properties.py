"""Whatever is written is read back; whatever is given gets a result or a refusal."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.errors import BadInput, TooLarge

suffixes = st.text("abXé肿 ,;\"'/=<.-_1", max_size=5).map(lambda text: " ".join(text.split()))
numbers = st.floats(-1e9, 1e9).map(lambda value: value or 0.0) | st.integers(0, 99999).map(float)


@st.composite
def tables(draw):
    samples = [f"S{n}x{suffix}" for n, suffix in enumerate(draw(st.lists(suffixes, min_size=1, max_size=4)))]
    genes = [f"ENSG{n:011}" for n in range(draw(st.integers(2, 8)))]
    values = draw(arrays(float, (len(genes), len(samples)), elements=numbers | st.just(np.nan)))
    values[0] = 0.0625
    return pd.DataFrame(values, genes, samples)


def assert_same(expression, table):
    assert (expression.samples, expression.features) == (tuple(table.columns), tuple(table.index))
    np.testing.assert_allclose(expression.values, table.T, rtol=1e-14)


@settings(max_examples=150)
@given(
    tables(),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "NA"]),
    st.booleans(),
    st.booleans(),
)
def test_text_round_trip(read, table, marks, encoding, newline, gap, transposed, packed):
    written = table.T.rename_axis("sample") if transposed else table.rename_axis("gene")
    text = written.to_csv(sep=marks[0], decimal=marks[1], na_rep=gap, lineterminator=newline)
    assert_same(read(gzip.compress(text.encode(encoding)) if packed else text.encode(encoding)), table)


@settings(max_examples=20)
@given(tables(), st.sampled_from([pd.DataFrame.to_parquet, pd.DataFrame.to_excel]), st.booleans())
def test_binary_round_trip(read, table, write, transposed):
    write(table.T if transposed else table, content := io.BytesIO())
    assert_same(read(content.getvalue()), table)


STARTS = [
    "",
    "#1.2\n",
    "#1.3\n1\t1\t1\t1\n",
    "!Series_title\n",
    "@relation a\n",
    "^SAMPLE = A\n!sample_table_begin\nID_REF\tVALUE\n",
    "^DATASET = A\n!dataset_table_begin\n",
    "sample\tgene\tvalue\n",
    "#H:hugo\t",
    "Description\tAccession\t",
    "2 2 1\n#",
]
PIECES = [
    *("\t", "\t", ",", ";", " ", "\n", "\n", "\n", '"', "'", "#", "\0", "²", "٣"),
    *(
        "1",
        "2",
        "0.5",
        "1,234",
        "1e999",
        "-inf",
        "NA",
        "gene",
        "sample",
        "label",
        "TP53",
        "A",
        "B",
        "TPM",
        "Total",
    ),
    *("\n!sample_table_end\n", "\n^SAMPLE = B\n", "ENST00000269305", "A_TPM", "pvalue"),
    *("N_unmapped", "@attribute a numeric\n", "@attribute c {a}\n", "@data\n", "!Sample_geo_accession"),
]
soups = st.builds(
    str.__add__, st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
)
packings = st.sampled_from([b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15", b"\xff\xfe", b"BZh"])
contents = soups | st.builds(bytes.__add__, packings, st.binary())


def assert_sound(expression):
    assert expression.values.shape == (len(set(expression.samples)), len(set(expression.features)))
    assert expression.values.size
    assert not np.isinf(expression.values).any()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(contents)
def test_any_content_is_read_or_refused(read, cohort, content):
    with suppress(BadInput):
        assert_sound(read(content))
    with suppress(BadInput):
        assert_sound(cohort("gene,A,B\nTP53,1,2\n", content).expression)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_excel])
def test_a_damaged_binary_file_is_read_or_refused(read, write):
    write(pd.DataFrame({"A": [1.5, 2], "B": [3, 4]}, ["TP53", "EGFR"]), whole := io.BytesIO())
    random = np.random.default_rng(0)
    for _ in range(150):
        content = np.frombuffer(whole.getvalue(), np.uint8).copy()
        content[random.integers(len(content))] = random.integers(256)
        with suppress(BadInput, TooLarge):
            assert_sound(read(content.tobytes()))
