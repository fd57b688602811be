import random

import numpy as np
import pytest

from app.data.bundled import pomeroy_b
from app.data.tables import read_table
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.genes.map_files import read_map
from app.genes.maps import GeneMaps
from app.genes.matching import Matcher
from app.genes.platforms import obstacle, with_genes
from app.genes.species import is_mouse
from app.readers.assembly import joined
from app.readers.limits import DEFAULT_LIMITS
from app.readers.request import Expression

HUMAN = read_table("gene-names")["symbol"][:12_000]
MOUSE = read_table("mouse-symbols")["symbol"]
CHIPS = """GPL80 GPL91 GPL8300 GPL96 GPL97 GPL570_GPL16311 GPL13667 GPL6244_GPL18401 GPL11532 GPL16686 GPL5175
GPL17586 GPL6947 GPL10558 GPL4133 GPL6480 GPL13497 GPL16699""".split()  # noqa: SIM905


def sample(features, values=None, name="one", **attributes):
    values = np.arange(len(features)) * 100.0 if values is None else np.array(values, float)
    return Expression((name,), tuple(map(str, features)), values[None], {name: attributes})


def genes_of(expression):
    return load_catalogue().resolve(expression.features)


@pytest.fixture
def no_maps(tmp_path):
    return GeneMaps(tmp_path / "data")


@pytest.mark.parametrize("chip", CHIPS)
def test_each_chip_is_recognised(real_data, read_r, fetched_maps, no_maps, chip):
    table = read_r(real_data / "platforms" / f"{chip}.rda")["gpl"].dropna().convert_dtypes().astype(str)
    table = table[~table["ID"].str.contains("|", regex=False)].drop_duplicates("ID", keep=False)
    probes, published = sample(table["ID"]), list(map(load_catalogue().find, table["gene"]))
    found = genes_of(with_genes(probes, fetched_maps))
    agreeing = [ours == theirs for ours, theirs in zip(found, published, strict=True) if theirs]
    assert np.mean(agreeing) > 0.95
    if chip != "GPL80":  # whose probes are named after accessions
        assert genes_of(probes).count(None) > 0.99 * len(found)
        assert "cnskb fetch platforms" in with_genes(probes, no_maps).notes[0]
        assert "cnskb fetch platforms" in obstacle(probes.features, HUMAN)
        assert obstacle(probes.features, probes.features) is None
        assert not no_maps.data_dir.exists()


def test_probes_are_known_as_r_writes_them_and_match_themselves(fetched_maps):
    mapped = with_genes(sample(["X1007_s_at", "X206502_s_at", "AFFX.BioB.5_at"]), fetched_maps)
    assert mapped.features == ("X1007_s_at [DDR1]", "X206502_s_at [INSM1]", "AFFX.BioB.5_at")
    assert with_genes(mapped, fetched_maps).features == mapped.features
    aligned = Matcher(["INSM1", "X206502_s_at"], load_catalogue()).align(mapped.features, mapped.values)
    assert aligned.tolist() == [[100, 100]]


@pytest.mark.parametrize("pattern", ["{}", "{}_at"])
def test_entrez_ids_are_not_taken_for_probes(fetched_maps, pattern):
    ids = sorted(set(filter(None, load_catalogue().resolve(pomeroy_b().features))), key=int)
    for some in (ids, ids[300:600]):
        assert genes_of(with_genes(sample([pattern.format(id_) for id_ in some]), fetched_maps)) == some


@pytest.mark.parametrize("rows", [2000, 20_000, 54_675, 60_660])
def test_row_numbers_are_not_taken_for_agilent_features(fetched_maps, rows):
    read = with_genes(sample(range(1, rows + 1)), fetched_maps)
    assert (any(genes_of(read)), read.notes) == (False, ())


def test_geo_may_declare_a_numbered_chip(fetched_maps):
    part = sample(range(12, 3000), platform="GPL4133")
    assert with_genes(part, fetched_maps).features[0] == "12 [APOBEC3B]"


def test_probes_without_a_gene_do_not_pass_for_entrez_ids():
    assert load_catalogue().resolve(["12 [APOBEC3B]", "3642"]) == ["9582", None]


@pytest.mark.parametrize("scale", [np.array, lambda tpm: np.log2(np.add(tpm, 1))])
def test_transcripts_are_summed(fetched_maps, scale):
    ids = ["ENST00000373020.9", "ENST00000612152", "ENST00000373031.5", "ENST99999999999"]
    read = with_genes(sample(ids, scale([300, 20, 0, 7])), fetched_maps)
    assert read.features == ("ENSG00000000003", "ENSG00000000005")
    assert read.values[0] == pytest.approx([320, 0])
    assert "left out: 1 of 4" in read.notes[-1]


def test_each_file_of_a_batch_has_its_own_map(fetched_maps):
    batch = joined([sample(["206502_s_at"], [1]), sample(["ENST00000373020"], [50], "two")], DEFAULT_LIMITS)
    parts = with_genes(batch, fetched_maps).by_platform()
    assert [part.features for part in parts] == [("206502_s_at [INSM1]",), ("ENSG00000000003",)]


@pytest.mark.parametrize(
    "text",
    [
        "spot1,INSM1\nspot2,TP53\nspot3,TP53\nspot3,MYC\n",
        "gene\tprobe\n3642\tspot1\n7157\tspot2\n",
        "^PLATFORM = GPL1\n#ID = a spot\n!platform_table_begin\nID\tRow\tGene Symbol\n"
        "spot1\t1\tINSM1 /// MIR4640\nspot2\t1\tTP53\nspot3\t1\t---\n!platform_table_end\n",
        "ID\tgene_assignment\nspot1\tNM_002196 // INSM1 // insulinoma 1\nspot2\tX // TP53 /// Y // TP53\n",
    ],
)
def test_a_users_own_map(tmp_path, no_maps, text):
    (tmp_path / "map.txt").write_text(text)
    no_maps.own.put("spots", read_map(tmp_path / "map.txt"))
    read = with_genes(sample(["spot1", "spot2", "spot3"]), no_maps)
    assert read.features == ("spot1 [INSM1]", "spot2 [TP53]", "spot3")


def test_a_users_numbered_map_is_kept_from_other_numbered_files(no_maps):
    no_maps.own.put("panel", {str(number + 1): gene for number, gene in enumerate(HUMAN[:100])})
    assert all(genes_of(with_genes(sample(range(1, 101)), no_maps)))
    assert not any(genes_of(with_genes(sample(range(1, 201)), no_maps)))


def test_what_is_no_map_is_refused(tmp_path, no_maps):
    (tmp_path / "prices.csv").write_text("item,price\ncarrots,0.5\nonions,0.8\n")
    with pytest.raises(BadInput, match="no map to genes"):
        read_map(tmp_path / "prices.csv")
    with pytest.raises(BadInput, match="map's name"):
        no_maps.own.put("../record", {"a": "INSM1"})


@pytest.mark.parametrize("case", [str, str.upper, str.lower, str.capitalize])
@pytest.mark.parametrize("count", [200, 10_000])
def test_the_species_is_told_by_the_genes_and_not_by_their_case(case, count):
    assert is_mouse([case(name) for name in random.Random(0).sample(MOUSE, count)])
    assert not is_mouse([case(name) for name in random.Random(0).sample(HUMAN, count)])


def test_mouse_genes_get_no_call_from_a_human_reference(no_maps):
    ids = [f"ENSMUSG{number:011}.2" for number in range(50)]
    assert "mouse" in obstacle(MOUSE, HUMAN) == obstacle(ids, HUMAN)
    assert obstacle(MOUSE, MOUSE) is None
    assert "are mouse genes" in with_genes(sample(MOUSE), no_maps).notes[0]
    assert "read as human" in with_genes(sample([name.capitalize() for name in HUMAN]), no_maps).notes[0]
    assert with_genes(sample(HUMAN), no_maps).notes == ()
