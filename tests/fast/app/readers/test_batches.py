"""Many files, folders and zips."""

import gzip
import io
import zipfile

import pytest

from app.errors import BadInput, TooLarge
from app.genes.catalogue import load_catalogue
from app.readers.batch import check_is_expression, read_batch
from app.readers.cohort import read_cohort
from app.readers.files import Upload
from app.readers.limits import Limits


def salmon(tpm):
    return f"Name\tLength\tEffectiveLength\tTPM\tNumReads\nENST00000269305.9\t900\t700\t{tpm}\t5\n"


def counts(value, header=""):
    return f"{header}TP53\t{value}\nEGFR\t3\nMYC\t4\n"


LAYOUTS = {
    "a file for each": {"S10.tsv.gz": gzip.compress(counts(2).encode()), "S2.counts.txt": counts(1)},
    "Salmon": {
        "S10/quant.sf": salmon(2),
        "S2/quant.sf": salmon(1),
        "S2/cmd_info.json": "{}",
        "S2/aux_info/ambig_info.tsv": "UniqueCount\tAmbigCount\n1\t2\n",
        "S2/libParams/flenDist.txt": "0.1\t0.2\n",
    },
    "a tool's folder in each sample's": {"S2/salmon/quant.sf": salmon(1), "S10/salmon/quant.sf": salmon(2)},
    "a table beside a tool's result": {"S2/quant.genes.sf": counts(1), "S2/S10.tsv": counts(2)},
    "one file name": {"S2/counts.txt": counts(1), "S10/counts.txt": counts(2)},
    "one header": {"S2.tsv": counts(1, "gene\ttumour\n"), "S10.tsv": counts(2, "gene\ttumour\n")},
    "named by headers": {"a.tsv": counts(1, "gene\tS2\n"), "b.tsv": counts(2, "gene\tS10\n")},
    "RSEM": {
        "S2.genes.results": counts(1),
        "S2.isoforms.results": salmon(7),
        "S2.stat/S2.cnt": "1 2\n",
        "S10.genes.results": counts(2),
    },
    "clutter": {
        "S2.tsv": counts(1),
        "S10.tsv": counts(2),
        "README.txt": "Ask Ann",
        "notes.txt": "Sequenced in May\n",
        "samples.csv": "sample,label,depth\nS2,a,30\nS10,b,41\n",
        ".DS_Store": b"\0\1",
        "__MACOSX/._S2.tsv": b"\0\5",
    },
}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return Upload(content, "run.zip")


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path

    return write


def dropped(files):
    """As a browser sends a folder."""
    return [
        Upload(io.BytesIO(text.encode() if isinstance(text, str) else text), f"run/{name}")
        for name, text in files.items()
    ]


def read(sources, **options):
    return read_batch(sources, is_gene=load_catalogue().is_gene, **options)


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_each_sample_is_named_and_read_once(folder, files):
    for source in (folder(files), zipped(files)):
        batch = read(source)
        assert (batch.samples, batch.values[:, 0].tolist()) == (("S2", "S10"), [1, 2])
        assert not any(name in note for note in batch.notes for name in ("S2", "samples.csv"))
    batch = read(dropped(files))
    assert dict(zip(batch.samples, batch.values[:, 0], strict=True)) == {"S2": 1, "S10": 2}


def test_one_result_is_named_after_its_folder(folder):
    assert read(folder(LAYOUTS["Salmon"]) / "S2" / "quant.sf").samples == ("S2",)


def test_passed_over_files_are_named_to_whoever_asked(folder):
    assert "passed over: 'notes.txt', 'samples.csv'" in read(folder(LAYOUTS["clutter"])).named_notes[-1]


def test_each_sample_keeps_the_features_of_its_own_file(folder):
    root = folder({"a.tsv": counts(1), "b/quant.sf": salmon(2), "c.tsv": counts(3)})
    batch = read(root)
    for row, path in enumerate(["a.tsv", "b/quant.sf", "c.tsv"]):
        alone, part = read(root / path), batch.by_platform()[row]
        for same in (part, batch.only(row)):
            assert (same.samples, same.features) == (alone.samples, alone.features)
            assert same.values.tolist() == alone.values.tolist()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.tsv": counts(1), "b.tsv": counts("high", "gene\tb\n")}, "^b.tsv: 'high'"),
        ({"a.tsv": counts(1), "b.tsv": ""}, "^b.tsv: it is empty"),
        ({"a.tsv": "gene,A,B\nTP53,1,2\n", "b.tsv": "gene,B,C\nTP53,1,2\n"}, "'B'. .* 'a.tsv', 'b.tsv'"),
        ({"figure.png": "x"}, "holds no expression file"),
        ({"a.xls": b"\xd0\xcf\x11\xe0"}, "save it as xlsx"),
    ],
)
def test_a_faulty_file_refuses_the_batch_by_name(folder, files, reason):
    for source in (folder(files), zipped(files)):
        with pytest.raises(BadInput, match=reason):
            read(source)


def test_a_file_that_was_given_by_itself_is_never_passed_over(folder):
    root = folder(LAYOUTS["clutter"])
    with pytest.raises(BadInput, match=r"^notes.txt: it is not expression data"):
        read([root / "S2.tsv", root / "notes.txt"])


def test_names_can_be_given_or_changed():
    same = [Upload(io.BytesIO(salmon(n).encode()), "quant.sf") for n in (1, 2)]
    with pytest.raises(BadInput, match="would share a name"):
        read(same)
    assert read(same, names=["x", " y "]).samples == ("x", "y")
    files = zipped({"a.csv": "sample,age,TP53,MYC,EGFR\nA,4,1,2,3\nB,5,1,2,3\n"})
    assert read(files, names=["B=C"]).attributes == {"A": {"age": "4"}, "C": {"age": "5"}}
    for names, reason in [
        (["x"], "do not fit"),
        (["Z=x", "A=y"], "do not fit"),
        (["B=A"], "share"),
        (["B="], "empty"),
    ]:
        with pytest.raises(BadInput, match=reason):
            read(files, names=names)


def test_the_limits_hold_for_the_batch_as_a_whole():
    with pytest.raises(TooLarge, match="limit of 5 cells"):
        read(zipped({"a": counts(1), "b": counts(2)}), limits=Limits(cells=5))
    long = "# remark\n" * 1000 + counts(1)
    for content in (long, gzip.compress(long.encode())):
        with pytest.raises(TooLarge, match="unpacks to more"):
            read(zipped({"a": content, "b": content}), limits=Limits(unpacked_bytes=15_000))


def test_a_folder_that_links_to_itself_is_read_once(folder):
    root = folder({"a.tsv": counts(1)})
    (root / "again").symlink_to(root)
    assert read(root).samples == ("a",)


def test_a_cohort_from_a_folder(folder, cells):
    root = folder(LAYOUTS["clutter"] | {"S10.tsv": counts(2) + "NF1\t9\n"})
    cohort = read_cohort(root, root / "samples.csv", labels=["label"]).expression
    assert cells(cohort) == {
        "S2": {"TP53": 1, "EGFR": 3, "MYC": 4},
        "S10": {"TP53": 2, "EGFR": 3, "MYC": 4, "NF1": 9},
    }
    assert (cohort.attributes["S10"]["label"], cohort.parts) == ("b", ())
    with pytest.raises(BadInput, match="name their genes differently"):
        read_cohort(folder({"S2.tsv": salmon(1)}), root / "samples.csv", labels=["label"])


@pytest.mark.parametrize(
    ("names", "reference", "is_expression"),
    [
        (["TP53", "MYC", "mine"], [], True),
        (["7157", "4609", "1956"], [], True),
        (["ILMN_1343291", "ILMN_1343295"], [], True),
        ([str(7892501 + n) for n in range(1000)], [], True),
        (["clone a", "clone b"], ["clone a", "clone b", "clone c"], True),
        (["apples", "pears", "plums", "bread", "milk", "butter", "CAT"], ["TP53"], False),
    ],
)
def test_a_list_of_other_things_is_not_expression(read_rows, names, reference, is_expression):
    expression = read_rows(names)
    if is_expression:
        check_is_expression(expression, reference, load_catalogue().resolve)
    else:
        with pytest.raises(BadInput, match="not expression data"):
            check_is_expression(expression, reference, load_catalogue().resolve)


@pytest.fixture
def read_rows():
    return lambda names: read(dropped({"a.tsv": "id\tA\n" + "".join(f"{name}\t1.5\n" for name in names)}))
