"""Plain tables as people and programs save them."""

import bz2
import gzip
import io
import lzma
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from app.errors import BadInput
from app.readers.expression import expression_from_mapping
from app.tables import tsv_lines

CLEAN = "gene,A,B\nTP53,1.5,20\nEGFR,-3,4.25\nMYC,1200,0\n"
A, B = {"TP53": 1.5, "EGFR": -3, "MYC": 1200}, {"TP53": 20, "EGFR": 4.25, "MYC": 0}
TABS = CLEAN.replace(",", "\t")

TWO_SAMPLES = {
    "clean": CLEAN,
    "tabs": TABS,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "bom": "\ufeff" + CLEAN,
    "utf-16": TABS.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + TABS).encode("utf-16-be"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": TABS.replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'gene,A,B\nTP53,"1,5",20\nEGFR,-3,"4,25"\nMYC,1200,0',
    "thousands commas": TABS.replace("1200", "1,200"),
    "thousands points": TABS.replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": TABS.replace("1200", "1\u202f200"),
    "invisible characters": CLEAN.replace("4.25", "\x1b[1m4.25\u200b"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "Excel's separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "R's write.table": '"A" "B"\n"TP53" 1.5 20\n"EGFR" -3 4.25\n"MYC" 1200 0\n',
    "R's write.table through Excel": "A,B,\nTP53,1.5,20\nEGFR,-3,4.25\nMYC,1200,0\n",
    "R's row numbers": '"","gene","A","B"\n"1","TP53",1.5,20\n"2","EGFR",-3,4.25\n"3","MYC",1200,0\n',
    "aligned with spaces": "        A     B\nTP53  1.5    20\nEGFR   -3  4.25\nMYC  1200     0\n",
    "padding": CLEAN.replace(",", " , "),
    "title": "Tumours of 2024, normalised\n\n" + CLEAN,
    "export details": "Exported by,Ann,\nSamples,2,\nVersion,1.5,\n,,\n" + CLEAN,
    "long comment": "# a remark, with commas, too\n" * 70 + TABS,
    "commented header": "#" + TABS,
    "group row above": ",Tumour,Tumour\n" + CLEAN,
    "units row": CLEAN.replace("B\n", "B\n,TPM,TPM\n"),
    "class and age rows": CLEAN.replace("B\n", "B\nclass,WNT,SHH\nage,4,11\n"),
    "empty rows": CLEAN.replace("\nEGFR", "\n\n,,\n  \nEGFR") + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "left margin": ",,\n" + "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "total row and footnote": CLEAN + "Total,1198.5,24.25\nValues are normalised\n",
    "annotations": "gene,Entrez ID,chr,start,length,Description,A,B,mean\n"
    'TP53,7157,17,7661779,2512,"p53, ""the guardian""",1.5,20,10.75\n'
    'EGFR,1956,7,55019017,9905,"two\nlines",-3,4.25,0.6\nMYC,4609,8,127735434,3721,,1200,0,600\n',
    "stray quote": 'gene\tnote\tA\tB\nTP53\t"5 prime\t1.5\t20\nEGFR\tx\t-3\t4.25\nMYC\t3"\t1200\t0\n',
    "probes with symbols": "probe,symbol,A,B\np1,TP53,1.5,20\np2,EGFR,-3,4.25\np3,MYC,1200,0\n",
    "genes last": "B,A,gene\n20,1.5,TP53\n4.25,-3,EGFR\n0,1200,MYC\n",
    "two measures each": "gene,A_counts,A_TPM,B_counts,B_TPM\n"
    "TP53,9,1.5,9,20\nEGFR,8,-3,8,4.25\nMYC,7,1200,7,0\n",
    "detection p-values": "gene,A,A.Detection Pval,B,B.Detection Pval\n"
    "TP53,1.5,0.1,20,0\nEGFR,-3,0.2,4.25,0\nMYC,1200,0,0,0.9\n",
    "samples in rows": "sample,TP53,EGFR,MYC\nA,1.5,-3,1200\nB,20,4.25,0\n",
    "transposed with its corner": "gene,TP53,EGFR,MYC\nA,1.5,-3,1200\nB,20,4.25,0\n",
    "samples in rows with attributes": "id,age,TP53,EGFR,MYC,label\nA,4,1.5,-3,1200,0\nB,9,20,4.25,0,1\n",
    "long": "sample,gene,value\nA,TP53,1.5\nA,EGFR,-3\nA,MYC,1200\nB,TP53,20\nB,EGFR,4.25\nB,MYC,0\n",
    "melted": "gene,variable,value\n" + "".join(f"{g},A,{A[g]}\n{g},B,{B[g]}\n" for g in A),
    "pandas with two header rows": "group,WNT,SHH\nsample,A,B\ngene,,\n" + CLEAN.partition("\n")[2],
    "forty rows of gaps first": CLEAN.replace("B\n", "B\n" + "".join(f"G{n},NA,NA\n" for n in range(40))),
    "repeated gene": CLEAN.replace("1.5,20", "1.5,2") + " TP53 ,NA,20\n",
}
ONE_SAMPLE = {
    "no header": "TP53\t1.5\nEGFR\t-3\nMYC\t1200",
    "no header, commas": "TP53, 1.5\nEGFR, -3\nMYC, 1200",
    "no header, decimal comma": "TP53 1,5\nEGFR -3\nMYC 1200",
    "no header, semicolons": "TP53;1,5\nEGFR;-3\nMYC;1200",
    "no header, first value missing": "NF1,NA\nTP53,1.5\nEGFR,-3\nMYC,1200",
    "no header, first value empty": "NF1,\nTP53,1.5\nEGFR,-3\nMYC,1200",
    "no header, a title": "My sample\nTP53,1.5\nEGFR,-3\nMYC,1200",
    "colons": "TP53: 1.5\nEGFR: -3\nMYC: 1200",
    "equals signs": "TP53=1.5\nEGFR=-3\nMYC=1200",
    "tabs and spaces": "TP53\t1.5\nEGFR  -3\nMYC\t1200",
    "code fence": "```\nTP53\t1.5\nEGFR\t-3\nMYC\t1200\n```",
    "value column": "Gene Symbol,Expression\nTP53,1.5\nEGFR,-3\nMYC,1200",
    "unnamed column": "gene,\nTP53,1.5\nEGFR,-3\nMYC,1200",
    "several measures": "gene,counts,FPKM,TPM,log2(TPM+1)\nTP53,1,2,1.5,3\nEGFR,1,2,-3,3\nMYC,1,2,1200,3",
    "a measure and a stranger": "gene,exons,TPM\nTP53,11,1.5\nEGFR,28,-3\nMYC,3,1200",
    "StringTie": "Gene ID\tGene Name\tReference\tStrand\tStart\tEnd\tCoverage\tFPKM\tTPM\n"
    + "".join(f"STRG.{len(g) + v}\t{g}\t1\t+\t5\t9\t0.1\t0.2\t{v}\n" for g, v in A.items()),
    "one row": "TP53,EGFR,MYC\n1.5,-3,1200",
    "one row, a gap first": "NF1,TP53,EGFR,MYC\n,1.5,-3,1200",
    "one row, an error first": "NF1,TP53,EGFR,MYC\n#VALUE!,1.5,-3,1200",
}
REFUSED = {
    "": "empty",
    "gene,A,B\n": "no rows of values",
    "TP53\nEGFR\n": "no column of numbers",
    "1.5\n2.5\n": "no column names the genes",
    "left,right\n15,20\n3,4\n7,9\n": "no column names the genes",
    "TP53,1,20\nEGFR,3,4\n": "no header",
    "gene,A,A\nTP53,1,2\nEGFR,3,4\n": "duplicate sample names: 'A'",
    "gene,A,,B\nTP53,1,2,3\nEGFR,3,4,5\n": "number 2 has values but no name",
    CLEAN + "NF1,7\n": "row 'NF1' has 2 cells, not 3",
    CLEAN + "NF1,7,5,3\n": "row 'NF1' has 4 cells, not 3",
    CLEAN.replace("4.25", "high"): "'high' in row 'EGFR', column 'B', is not a number",
    "gene,A,B\nTP53,1,<LOD\nEGFR,2,<LOD\nMYC,3,4\n": "'<LOD' in row 'TP53'",
    "ID,A\nTP53,1,5\nEGFR,4,25\nMYC,7,1\n": "commas within numbers",
    '{"TP53": 1.5, "EGFR": 3}': "JSON",
    "".join(f'"{line}"\n' for line in CLEAN.split()): "all in one cell",
    CLEAN + CLEAN: "'A' in row 'gene'",
    "TP53,about 5\nEGFR,3\nMYC,4\n": "'about 5' in row 'TP53'",
    "TP53,EGFR,MYC\nabout 5,3,4\n": "'about 5'",
    CLEAN.replace("20\n", "Inf\n"): "'TP53' in 'B' is infinite",
    TABS.replace("1.5", "1,5"): "one decimal mark",
    "gene\tA\nTP53\t1,234\nEGFR\t12\n": "'1,234' in row 'TP53', column 'A', is ambiguous",
    "gene;A\nTP53;1.234\nEGFR;12\n": "'1.234' in row 'TP53', column 'A', is ambiguous",
    "gene,baseMean,log2FoldChange,pvalue,padj\nTP53,1,2,0.1,0.2\nMYC,3,4,0.1,0.2\n": "differential",
    "".join(f"G{n % 20},{n}\n" for n in range(60)): "every gene appears 3 times",
    gzip.compress(CLEAN.encode())[:-12]: "cut short",
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "old .* workbook",
    b"<!doctype html><html>": "web page",
    bytes(range(256)) * 9: "not text",
}


@pytest.mark.parametrize("content", TWO_SAMPLES.values(), ids=TWO_SAMPLES)
def test_a_table_gives_the_clean_result(read, cells, content):
    assert cells(read(content)) == {"A": A, "B": B}


@pytest.mark.parametrize("content", ONE_SAMPLE.values(), ids=ONE_SAMPLE)
def test_a_pasted_sample_is_named_after_its_file(read, cells, content):
    assert cells(read(content, name="C:\\data\\biopsy 7.tsv.gz")) == {"biopsy 7": A}


@pytest.mark.parametrize(("content", "reason"), REFUSED.items(), ids=REFUSED.values())
def test_a_refusal_names_the_file_and_the_cause(read, content, reason):
    with pytest.raises(BadInput, match=f"^mine.csv: .*{reason}"):
        read(content, name="mine.csv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("names", ["Søren Peña", "5µg 37°C", "O\u2019Neil Größe", "è ï", "Müller€ B", "É Ÿ"])
@pytest.mark.parametrize("rows", [2, 300])
def test_western_names_come_out_right(read, names, encoding, rows):
    text = f"gene {names}\n".replace(" ", ";") + "".join(f"G{row};1;2\n" for row in range(rows))
    assert read(text.encode(encoding)).samples == tuple(names.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_other_scripts_come_out_right(read, encoding):
    names = ("肿瘤一", "Опухоль", "ورم", "℃✅№")
    assert read(f"gene,{','.join(names)}\nTP53,1,2,3,4\n".encode(encoding)).samples == names


@pytest.mark.parametrize("corner", ["gene", "", "Gen"])
def test_numbered_samples_are_a_header(read, corner):
    rows = "".join(f"G{row},{row}.5,0.25\n" for row in range(12))
    assert read(f"{corner},101,102\n{rows}").samples == ("101", "102")


@pytest.mark.parametrize("header", ["", "entrez,upload\n", ",upload\n", "upload\n"])
def test_entrez_ids_are_names_not_values(read, cells, header):
    assert cells(read(header + "7157,15\n1956,3\n")) == {"upload": {"7157": 15, "1956": 3}}


def test_samples_named_like_genes_or_headings_stay_samples(read):
    rows = "".join(f"clone{row},{row % 7},{row % 5}\n" for row in range(40))
    assert read("gene,C2,C3\n" + rows).samples == ("C2", "C3")
    assert read("Name,Case,Norm\n" + rows).samples == ("Case", "Norm")


def test_identifiers_under_an_unknown_heading_are_not_a_sample(read):
    rows = "".join(f"G{row},{7000 + 3 * row},{row % 9}.{row}\n" for row in range(100))
    assert read("gene,LL,A\n" + rows).samples == ("A",)


def test_many_cells_settle_what_a_comma_is(read):
    counts = [7, 950, *range(1000, 30000, 1111)]
    assert read("".join(f"G{n}\t{n:,}\n" for n in counts)).values.tolist() == [counts]
    decimals = read("".join(f"G{n}\t{n:,}\n" for n in counts[2:]))
    assert decimals.values.tolist() == [[n / 1000 for n in counts[2:]]]
    with pytest.raises(BadInput, match="ambiguous"):
        read("".join(f"G{n}\t{n:,}\n" for n in counts).replace(",", "."))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "#VALUE!", "#DIV/0!", "null", " - ", "None"])
def test_a_marked_cell_is_a_gap(read, cells, gap):
    assert cells(read(CLEAN.replace("1.5", gap)))["A"] == {"EGFR": -3, "MYC": 1200}


def test_the_logarithm_of_zero_stays_the_lowest_value(read):
    assert read(CLEAN.replace("1.5", "-Inf")).values[0].tolist() == [-4, -3, 1200]


@pytest.mark.parametrize("date", ["1-Mar", "Sep-02", "2024-03-01", "01/03/2024", "01. Mrz", "45352"])
def test_excel_dates_are_reported_and_never_guessed(read, date):
    genes = ("MARCH1", "SEPT2", "DEC1", "OCT4", "MAX", "NKX2-1", "HLA-A", "SEP15", "MARC1", "APR3")
    expression = read("".join(f"{name}\t1\n" for name in (*genes, date)))
    assert expression.features == genes
    assert f"dates were left out, as a date can stand for several genes: '{date}'" in expression.notes[0]


def test_a_file_of_many_blocks_is_read_whole(read):
    values = np.random.default_rng(0).normal(size=(9000, 30)).round(5)
    values[-1, -1] = np.nan
    table = pd.DataFrame(values, [f"G{row}" for row in range(9000)], [f"S{column}" for column in range(30)])
    np.testing.assert_array_equal(read(table.T.to_csv()).values, values.T)
    table.insert(0, "Description", 'one; "two"\nthree')
    np.testing.assert_array_equal(read(table.to_csv(sep=";", decimal=",").encode("utf-16")).values, values.T)


def test_a_workbook_is_read_from_its_sheet_of_values(read, cells, workbook):
    rows = [[None, *row] for row in (["gene", "A", "B"], *([g, A[g], B[g]] for g in A))]
    rows += [[None, datetime(2024, 9, 2), 1, 2], [None, "NF1", "#VALUE!", None]]
    positions = [["gene", "chr", "start", "end"], *([f"G{n}", 1, n, n] for n in range(30))]
    expression = read(workbook(about=[["Read me"]], genes=positions, data=[[], [None, "Title"], *rows]))
    assert cells(expression) == {"A": A, "B": B}
    assert "'data'" in expression.named_notes[0]
    assert "2024-09-02" in expression.notes[1]
    with pytest.raises(BadInput, match="several sheets could be the matrix: 'first', 'second'"):
        read(workbook(first=rows, second=rows))


def test_one_heading_like_a_measure_hides_no_sample(read):
    expression = read("probe,raw,logged,noise\nTP53,1.5,2,3\nMYC,4,5,6\n")
    assert (expression.samples, expression.notes) == (("raw", "logged", "noise"), ())


def test_our_own_downloads_lose_their_guard_against_formulas(cohort):
    matrix = "".join(tsv_lines([["gene", "=1+1", "'a"], ["@x", 1, 2], ["TP53", -3, 4]]))
    table = "".join(tsv_lines([["sample", "label"], ["=1+1", "-ve"], ["'a", "+ve"]]))
    expression = cohort(matrix, table).expression
    assert expression.features == ("@x", "TP53")
    assert expression.attributes == {"=1+1": {"label": "-ve"}, "'a": {"label": "+ve"}}


def test_a_column_that_is_left_out_is_named(read):
    assert "not read as samples: 'Length'" in read(",Length,A\nTP53,900,1.5\nMYC,800,2\n").named_notes[0]


def test_samples_in_rows_may_have_decimal_names(read):
    assert read(",TP53,EGFR,MYC\n1.1,5,6,7\n1.2,8,9,1\n").samples == ("1.1", "1.2")


@pytest.mark.parametrize(
    "arrange",
    [
        lambda table: table,
        lambda table: table.T,
        lambda table: table.rename_axis("gene").reset_index(),
        lambda table: table.T.rename_axis("sample").assign(label=["x", "y"]),
        lambda table: table.astype(str).assign(length=[900, 800, 700]),
    ],
)
def test_parquet_either_way_round(read, cells, arrange):
    arrange(pd.DataFrame({"A": A, "B": B})).to_parquet(content := io.BytesIO(), row_group_size=2)
    expression = read(content.getvalue())
    assert cells(expression) == {"A": A, "B": B}
    assert expression.values.flags.c_contiguous


def test_a_mapping_follows_the_same_rules(cells):
    expression = expression_from_mapping(" A ", A | {" MYC": 7, "NF1": None, "__no_feature": 9, "2-Sep": 1})
    assert cells(expression) == {"A": A}
    for values, reason in [({}, "no values"), ({"TP53": 10**400}, "numbers"), ({"\ud800": 1}, "text")]:
        with pytest.raises(BadInput, match=reason):
            expression_from_mapping("A", values)
