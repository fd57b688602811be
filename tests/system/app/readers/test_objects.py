"""R files and AnnData, as R and anndata wrote them (see files/), and tables in memory."""

import gzip
import io
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from app.errors import BadInput, TooLarge
from app.genes.catalogue import load_catalogue
from app.readers.expression import expression_from_object
from app.readers.limits import Limits
from app.readers.sources import anndata, isolated, opening, r

FILES = Path(__file__).with_name("files")
VALUES = {"A": {"TP53": 1.5, "EGFR": -3, "MYC": 1200}, "B": {"TP53": 20, "EGFR": 4.25, "MYC": 0}}
CLINIC = {"A": {"label": "WNT", "age": "4"}, "B": {"age": "11"}}
FRAME = pd.DataFrame(VALUES)


def content(name):
    return (FILES / name).read_bytes()


def changed(name, change):
    with h5py.File(file := io.BytesIO(gzip.decompress(content(name))), "r+") as root:
        change(root)
    return file.getvalue()


@pytest.fixture
def in_process(monkeypatch):
    """Spares each file the start of a process."""

    def parse(parser, file, limits):
        file.seek(0)
        return {"r": r, "anndata": anndata}[parser].parse(file, limits)

    monkeypatch.setattr(opening, "parse_isolated", parse)


@pytest.mark.parametrize("name", ["matrix.rds", "turned.rds", "frame.rds", "tximport.rds"])
def test_an_r_table_either_way_round(in_process, read, cells, name):
    assert cells(read(content(name))) == VALUES


@pytest.mark.parametrize("name", ["dense.h5ad.gz", "layers.h5ad.gz", "scaled.h5ad.gz"])
def test_anndata_gives_values_that_can_be_ranked_and_its_obs(in_process, read, cells, name):
    expression = read(content(name))
    assert (cells(expression), expression.attributes) == (VALUES, CLINIC)


@pytest.mark.parametrize("name", ["workspace.RData", "csr.h5ad.gz"])
def test_a_file_comes_back_whole_from_its_process(read, cells, name):
    expression = read(content(name))
    assert (cells(expression), expression.attributes) == (VALUES, CLINIC)


@pytest.mark.parametrize("name", ["clinic.rds", "dense.h5ad.gz"])
def test_either_can_be_the_sample_table(in_process, cohort, name):
    assert cohort("gene,B,A\nTP53,1,2\n", content(name)).expression.attributes == CLINIC


def link(root):
    root["uns/other"] = h5py.ExternalLink("other.h5", "/")


def stored_outside(root):
    del root["X"]
    root.create_dataset("X", (2, 3), "f8", external=[("other.bin", 0, 48)])


def vast(root):
    del root["X"]
    root.create_dataset("X", (10**6, 10**6), "f8", chunks=(10, 10))


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (content("two.RData"), "several objects could be the matrix: 'values', 'copy'"),
        (content("function.rds"), "no matrix"),
        (changed("dense.h5ad.gz", link), "links to data elsewhere"),
        (changed("dense.h5ad.gz", stored_outside), "links to data elsewhere"),
        (changed("dense.h5ad.gz", vast), "limit of 750,000,000 cells"),
        (changed("dense.h5ad.gz", lambda root: root.move("obs", "est_counts")), "kallisto"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(in_process, read, file, reason):
    with pytest.raises((BadInput, TooLarge), match=reason):
        read(file)


def test_sparse_indices_past_the_matrix_are_never_followed(read):
    def spoil(root):
        root["X/indices"][0] = 10**9

    with pytest.raises(BadInput, match="HDF5 file is damaged"):
        read(changed("csr.h5ad.gz", spoil))


@pytest.mark.skipif(isolated.sys.platform != "linux", reason="only Linux enforces a cap on a process's data")
def test_a_few_bytes_that_stand_for_gigabytes_meet_the_cap_on_memory(read):
    with pytest.raises(TooLarge, match="bytes of memory"):
        read(content("vast.rds"))


def test_a_parser_is_stopped_at_the_limit_on_time(read, monkeypatch):
    monkeypatch.setattr(isolated, "_BASE_SECONDS", 0)
    with pytest.raises(TooLarge, match="limit of 0 s"):
        read(content("matrix.rds"))


@pytest.mark.filterwarnings("ignore:Tag not implemented")
def test_a_damaged_r_file_is_read_or_refused(read, monkeypatch):
    """What the parser makes of a damaged file must not trip the steps after it."""

    def parse(_, file, limits):
        file.seek(0)
        try:
            return r.parse(file, limits)
        except Exception:
            raise BadInput("damaged") from None

    monkeypatch.setattr(opening, "parse_isolated", parse)
    random, outcomes = np.random.default_rng(0), set()
    for name in ("matrix.rds", "tximport.rds", "clinic.rds") * 60:
        data = np.frombuffer(gzip.decompress(content(name)), np.uint8).copy()
        data[random.integers(len(data))] = random.integers(128)
        with suppress(BadInput, TooLarge):
            expression = read(data.tobytes())
            outcomes.add(
                expression.values.shape == (len(set(expression.samples)), len(set(expression.features)))
            )
    assert outcomes == {True}


def from_object(data, **options):
    return expression_from_object(data, dtype=float, is_gene=load_catalogue().is_gene, **options)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.T,
        FRAME.rename_axis("gene").reset_index(),
        FRAME.T.rename_axis("sample").reset_index().assign(label=["x", None]),
        FRAME.astype(str).assign(length=[900, 800, 700]),
        FRAME.astype("Float64").reindex(["TP53", "EGFR", "MYC", "NF1"]),
        FRAME.set_axis(pd.MultiIndex.from_arrays([["x", "x"], ["A", "B"]]), axis=1),
        FRAME.set_index(pd.Index(["p1", "p2", "p3"], name="probe"), append=True),
        FRAME.rename_axis("gene").reset_index().melt("gene").sample(frac=1, random_state=0),
    ],
)
def test_a_data_frame_follows_the_rules_of_a_file(cells, frame):
    before = frame.copy()
    assert cells(from_object(frame)) == VALUES
    assert frame.equals(before)


def test_a_series_is_one_sample(cells):
    assert cells(from_object(FRAME["B"])) == {"B": VALUES["B"]}


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_matrix, sparse.csc_array])
def test_an_anndata_object_is_known_by_its_attributes(cells, matrix):
    data = SimpleNamespace(X=matrix(FRAME.T.to_numpy()), obs=pd.DataFrame(CLINIC).T, var=FRAME.iloc[:, :0])
    expression = from_object(data)
    assert (cells(expression), expression.attributes) == (VALUES, CLINIC)
    with pytest.raises(TooLarge):
        from_object(data, limits=Limits(cells=5))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (np.ones((2, 2)), "^the ndarray: .* give a path"),
        (pd.DataFrame(), "no values"),
        (FRAME.reset_index(drop=True).add_prefix("tumour "), "no column names the genes"),
        (FRAME.astype(object).replace(20, "high"), "'high' in row 1, column 'B'"),
    ],
)
def test_an_object_that_cannot_be_read(data, reason):
    with pytest.raises(BadInput, match=reason):
        from_object(data)
