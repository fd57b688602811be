import io

import openpyxl
import pandas as pd
import pytest

from app.errors import BadInput

MATRIX = "gene,s-1,s-2,s-3,s-4\nTP53,1,2,3,4\nEGFR,5,6,7,8\n"
TABLE = "sample,label,age\ns-4,SHH,9\ns-1,WNT,4.5\ns-3,SHH,\ns-2,WNT,7\n"
LABELS = ["WNT", "WNT", "SHH", "SHH"]

TABLES = {
    "clean": TABLE,
    "semicolons": TABLE.replace(",", ";").replace(".", ","),
    "utf-16": TABLE.replace(",", "\t").encode("utf-16"),
    "title and empty rows": "Our cohort\n\nMade by,Ann\n" + TABLE.replace("\ns-1", "\n,,\ns-1"),
    "case and padding": TABLE.replace("s-", " S-").replace("label", "Label "),
    "respelt by R": TABLE.replace("s-", "s."),
    "file names": TABLE.replace("s-1", "bam/s-1.bam").replace("s-2", "s-2.CEL.gz"),
    "R's write.table": 'label age\n"s-4" SHH 9\n"s-1" WNT 4.5\n"s-3" SHH NA\n"s-2" WNT 7\n',
    "names last": "age,label,array\n9,SHH,s-4\n4.5,WNT,s-1\nNA,SHH,s-3\n7,WNT,s-2\n",
    "a column for each sample": "sample,s-1,s-2,s-3,s-4\nlabel,WNT,WNT,SHH,SHH\nage,4.5,7,,9\n",
    "cBioPortal": "#Sample,Label,Age\n#Sample,Label,Age\n#STRING,STRING,NUMBER\n#1,1,1\n"
    + TABLE.replace("SHH,\n", "SHH,[Not Available]\n"),
    "rows of other samples": TABLE + "s-9,WNT,1\ns-9,SHH,2\n",
}


def column(files, name=None):
    return [cells.get(name or files.labels[0]) for cells in files.expression.attributes.values()]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_rows_are_matched_by_name(cohort, table):
    files = cohort(MATRIX, table)
    assert column(files) == LABELS
    assert column(files, "age") == ["4.5", "7", None, "9"]


def test_a_table_may_be_parquet_headerless_or_a_sheet_beside_the_matrix(cohort, workbook):
    pd.read_csv(io.StringIO(TABLE), index_col=0).to_parquet(parquet := io.BytesIO())
    assert column(cohort(MATRIX, parquet.getvalue())) == LABELS
    assert column(cohort(MATRIX, "s-4,SHH\ns-3,SHH\ns-2,WNT\ns-1,WNT\n")) == LABELS
    matrix, table = (
        [line.split(",") for line in text.splitlines()] for text in (MATRIX + "MYC,1,1,1,1", TABLE)
    )
    book = workbook(values=matrix, clinical=table, about=[["Read me"]])
    assert column(cohort(book, book)) == LABELS


@pytest.mark.parametrize("heading", ["sample", "tumour"])
def test_numbered_samples_are_not_matched_to_row_numbers(cohort, heading):
    files = cohort("gene,X001,X002,X003\nTP53,1,2,3\n", f",{heading},label\n1,3,c\n2,1,a\n3,2,b\n")
    assert column(files) == ["a", "b", "c"]


def test_a_class_merged_down_its_samples_labels_each(cohort, workbook):
    rows = [["sample", "label"], ["s-1", "WNT"], ["s-2"], ["s-3", "SHH"], ["s-4"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(table=[[], *([None, *row] for row in rows)])))
    for cells in ("C3:C4", "C5:C6"):
        book.active.merge_cells(cells)
    book.save(content := io.BytesIO())
    assert column(cohort(MATRIX, content.getvalue())) == LABELS


def test_na_is_no_label_and_the_user_is_told(cohort):
    files = cohort(MATRIX, TABLE.replace("SHH", "NA"))
    assert column(files) == ["WNT", "WNT", None, None]
    assert "NA was read as no label (2 samples)" in files.expression.notes[-1]


def test_names_that_differ_only_in_punctuation_stay_apart(cohort):
    files = cohort("gene,1-11,11-1,a+,a-\nTP53,1,2,3,4\n", "id,label\nA-,z\nA+,y\nX11.1,x\nX1.11,w\n")
    assert column(files) == ["w", "x", "y", "z"]


def test_the_table_decides_which_way_round_the_matrix_is(cohort):
    files = cohort(",f1,f2\ns-1,1,2\ns-2,3,4\ns-3,5,6\ns-4,7,8\n", TABLE)
    assert (files.expression.features, column(files)) == (("f1", "f2"), LABELS)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Group 3|group3|Group 3|GROUP_3.", ["Group 3"] * 4),
        ("ER+|ER-|er +|ER", ["ER+", "ER-", "ER+", "ER"]),
        ("+|-|NA|Unknown", ["+", "-", None, None]),
        ("1|1.0|-1|1.5", ["1", "1", "-1", "1.5"]),
        ("Bénin|Be\u0301nin|None|=1+1", ["Bénin", "Bénin", "None", "=1+1"]),
    ],
)
def test_each_class_has_one_spelling(cohort, written, read):
    rows = "".join(f"s-{number},{label}\n" for number, label in enumerate(written.split("|"), 1))
    assert column(cohort(MATRIX, "sample,label\n" + rows)) == read


def test_a_sample_without_a_row_is_listed_and_unlabelled(cohort):
    files = cohort(MATRIX, TABLE.replace("s-3,SHH,\n", ""))
    assert column(files) == ["WNT", "WNT", None, "SHH"]
    assert "have no label: 's-3'" in files.expression.named_notes[-1]
    assert files.expression.notes == ("Samples that are not in the sample table have no label: 1.",)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (TABLE.replace("s-3", "z-3"), "expression file: 's-3'. Only in the table: 'z-3'"),
        (TABLE.replace("s-", "t"), "do not match"),
        (TABLE + "s-1,SHH,3\n", "duplicate sample names: 's-1'"),
        (TABLE + "S-1,SHH,3\n", "duplicate sample names: 'S-1'"),
        (TABLE.replace("label", "group"), "no column 'label'; its columns are 'group', 'age'"),
        (TABLE.replace("age", "label"), "duplicate column names: 'label'"),
        (TABLE.replace("4.5", "4,5"), "row 's-1' has 4 cells"),
        ("sample label\n" + "".join(f"s-{n} Group {n % 2}\n" for n in range(1, 5)), "put quotes around"),
        (TABLE.split("\n", 1)[1], "no header"),
        ("3 2 1\n# a b\n0 0 1\n", "3 labels but the expression file has 4"),
        ("5 2 1\n# a b\n0 0 1 1\n", "declares 5 samples"),
        ("4 2 1\n# a b\n0 0 1 2\n", "do not fit"),
    ],
)
def test_a_refusal_names_the_table_and_the_cause(cohort, table, reason):
    with pytest.raises(BadInput, match=f"^clinic.csv: .*{reason}"):
        cohort(MATRIX, table)


@pytest.mark.parametrize(
    "cls",
    [
        "# WNT SHH\n0 0 1 1",
        "#SHH WNT\n1 1 0 0",
        "# WNT SHH\n1 1 2 2",
        "# SHH WNT\nWNT wnt SHH SHH",
        "# WNT SHH\nw w s s",
    ],
)
def test_cls_labels_go_by_position_and_are_echoed(cohort, cls):
    files = cohort(MATRIX, "4 2 1\n" + cls)
    assert column(files) == LABELS
    assert "is 'SHH' (2 samples: 's-3', 's-4')" in files.expression.named_notes[0]
    assert not any("s-3" in note for note in files.expression.notes)


def test_labels_may_come_with_the_matrix(cohort):
    files = cohort("sample,TP53,EGFR,MYC,risk\na,1,2,3,0\nb,4,5,6,1\n", None, ["Risk"])
    assert (files.labels, column(files), len(files.expression.features)) == (("risk",), ["0", "1"], 3)
    with pytest.raises(BadInput, match="give a sample table with the column 'label'"):
        cohort(MATRIX, None)


def test_the_patient_column_is_named_or_found(cohort):
    table = "sample,label,Patient ID\ns-1,a,p1\ns-2,a,P1\ns-3,b,p2\ns-4,b,p3\n"
    for files in (cohort(MATRIX, table), cohort(MATRIX, table, patient="patient_id")):
        assert column(files, files.patient) == ["p1", "p1", "p2", "p3"]


def test_a_name_of_marks_alone_is_neither_a_blank_nor_another(cohort):
    matrix = "gene,A,B,..,***,C\nTP53,1,2,3,4,5\n"
    found = cohort(matrix, "sample,label\nA,x\nB,y\n..,z\n,w\nC,x\n").expression.attributes
    assert [cells.get("label") for cells in found.values()] == ["x", "y", "z", None, "x"]


@pytest.mark.parametrize(
    "table", ["sample,label,age\nA,x,3\nB,y,4\n", "sample,label\nA,x\nB,y\n", "2 2 1\n# x y\n0 1\n"]
)
def test_swapped_files_are_named_as_such(cohort, table):
    matrix = "gene,A,B\n" + "".join(f"G{n},{n},2\n" for n in range(50))
    with pytest.raises(BadInput, match="swapped"):
        cohort(table, matrix)
    with pytest.raises(BadInput, match=r"^(?!.*swapped)"):
        cohort(matrix + "G,oops,1\n", table)
