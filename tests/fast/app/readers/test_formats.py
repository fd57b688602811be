"""Formats with rules of their own, on made-up files."""

import pytest

from app.errors import BadInput

GCT = "#1.2\n2\t2\nName\tDescription\tA\tB\nTP53\tna\t1\t2\nEGFR\t\t3\t4\n"
RES = (
    "Description\tAccession\tA\t\tB\n\tscan 1\t\tscan 2\n2\n\tTP53\t1\tP\t2\tA\nreceptor\tEGFR\t3\tM\t4\tP\n"
)
SERIES = """!Series_title\t"A study"
!Sample_title\t"first"\t"second"
!Sample_geo_accession\t"A"\t"B"
!Sample_characteristics_ch1\t"age: 4"\t"subgroup: SHH"
!Sample_characteristics_ch1\t"subgroup: WNT"\t""
!Sample_data_row_count\t"2"\t"2"
!series_matrix_table_begin
"ID_REF"\t"A"\t"B"
"TP53"\t1\t2
"EGFR"\t3\t4
!series_matrix_table_end
"""
FAMILY = """^DATABASE = GeoMiame
^SERIES = GSE1
!Series_title = A study
^PLATFORM = GPL1
#ID = the probe
!platform_table_begin
ID\tGene Title\tGene Symbol
p2\treceptor\tEGFR
p1\t5" end\tTP53
!platform_table_end
^SAMPLE = A
!Sample_title = first
!Sample_characteristics_ch1 = age: 4
!Sample_characteristics_ch1 = subgroup: WNT
!Sample_platform_id = GPL1
#VALUE = signal
!sample_table_begin
ID_REF\tVALUE\tABS_CALL\tDETECTION P-VALUE
p1\t1\tP\t0.01
p2\t3\tA\t0.5
!sample_table_end
^SAMPLE = B
!Sample_characteristics_ch1 = subgroup: SHH
!Sample_platform_id = GPL1
!sample_table_begin
ID_REF\tVALUE
p2\t4
p1\t2
!sample_table_end
"""
DATASET = """^DATASET = GDS1
!dataset_title = A study
^SUBSET = GDS1_1
!subset_description = WNT
!subset_sample_id = A
!subset_type = subgroup
^SUBSET = GDS1_2
!subset_description = SHH
!subset_sample_id = B
!subset_type = subgroup
^DATASET = GDS1
#A = Value for A
!dataset_table_begin
ID_REF\tIDENTIFIER\tA\tB\tGene ID
p1\tTP53\t1\t2\t7157
p2\tEGFR\t3\t4\t1956
!dataset_table_end
"""
ARFF = """% made up
@RELATION tumours
@attribute id string
@attribute 'TP53' REAL
@attribute EGFR numeric
@attribute kind {'a, b',c}
@data
% first
A,1,3,'a, b'
B, 2, 4, ?
"""


@pytest.mark.parametrize(
    "content", [GCT, GCT.replace("\t", ";") + ";;;\n", RES, SERIES, ARFF, FAMILY, DATASET]
)
def test_each_format_gives_the_same_matrix(read, cells, content):
    assert cells(read(content)) == {"A": {"TP53": 1, "EGFR": 3}, "B": {"TP53": 2, "EGFR": 4}}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (GCT.replace("2\t2", "3\t2"), "declares 3 rows but the file has 2"),
        (GCT.replace("2\t2", "1\t2"), "declares 1 rows but the file has 2"),
        (GCT.replace("2\t2", "2\t3"), "declares 3 samples but the file has 2"),
        (GCT.replace("2\t2\n", ""), "second line"),
        (RES.replace("\n2\n", "\n5\n"), "declares 5 rows"),
        (
            SERIES.replace('"EGFR"\t3\t4\n!series_matrix_table_end\n', ""),
            "declares 2 rows but the file has 1",
        ),
        (FAMILY.removesuffix("!sample_table_end\n"), "cut short"),
        (FAMILY.split("^SAMPLE")[0], "no sample's values"),
        (FAMILY.replace("= B", "= A"), "duplicate sample names"),
        (ARFF.split("% first")[0] + "{1 5}", "sparse"),
        (ARFF.split("@data")[0], "no @data"),
    ],
)
def test_a_file_at_odds_with_its_own_header_is_refused(read, content, reason):
    with pytest.raises(BadInput, match=reason):
        read(content)


def test_characteristics_are_read_by_key_not_by_line(read):
    assert read(SERIES).attributes == {
        "A": {"title": "first", "age": "4", "subgroup": "WNT"},
        "B": {"title": "second", "subgroup": "SHH"},
    }


def test_a_series_matrix_labels_its_supplementary_counts_by_title(cohort):
    files = cohort("gene,second,first\nTP53,1,2\n", SERIES, ["subgroup"])
    assert [cells["subgroup"] for cells in files.expression.attributes.values()] == ["SHH", "WNT"]


@pytest.mark.parametrize("content", [FAMILY, DATASET])
def test_soft_labels_its_own_samples_and_those_of_another_file(cohort, content):
    for files in (cohort(content, None, ["subgroup"]), cohort("gene,A,B\nTP53,1,2\n", content, ["subgroup"])):
        assert [cells["subgroup"] for cells in files.expression.attributes.values()] == ["WNT", "SHH"]


def test_the_last_arff_attribute_is_the_class(read):
    assert read(ARFF).attributes == {"A": {"kind": "a, b"}, "B": {}}


@pytest.mark.parametrize(
    ("counts", "expected", "library"),
    [("100\t97\t4", 97, "forward"), ("100\t4\t98", 98, "reverse"), ("100\t52\t49", 100, "unstranded")],
)
def test_star_counts_come_from_the_strand_that_was_sequenced(read, cells, counts, expected, library):
    expression = read(f"N_unmapped\t9\t9\t9\nN_noFeature\t5\t9000\t5\nTP53\t{counts}\n")
    assert cells(expression) == {"upload": {"TP53": expected}}
    assert f"STAR's {library}" in expression.notes[-1]


def test_three_samples_merged_from_star_stay_three(read):
    assert read("gene\tA\tB\tC\nN_unmapped\t7\t8\t9\nTP53\t1\t2\t3\nMYC\t1\t2\t3\n").samples == (
        "A",
        "B",
        "C",
    )
