import pickle
import random

import numpy as np
import pytest

from app.data.bundled import pomeroy_b
from app.genes.catalogue import is_control, load_catalogue
from app.genes.gene_sets import gene_sets

INSM1 = "3642"


@pytest.fixture(scope="module")
def catalogue():
    return load_catalogue()


@pytest.fixture(scope="module")
def real_ids(catalogue):
    return sorted(set(filter(None, catalogue.resolve(pomeroy_b().features))), key=int)


@pytest.mark.parametrize(
    "name",
    [
        *("INSM1", "insm1", " Insm1 ", "IA-1", "IA.1", "M93119_at", "M93119", "NM_002196", "NM_002196.3"),
        *("3642", "3642.0", "3642_at", "GeneID:3642", "HGNC:6090", "LOC3642"),
        *("ENSG00000173404", "ENSG00000173404.5", "ENSG00000173404_at", "ENSG00000173404.5_PAR_Y"),
        *("INSM1|3642", "?|3642", "INSM1 (3642)", "ENSG00000173404.5|INSM1", "INSM1_ENSG00000173404"),
    ],
)
def test_every_spelling_of_a_gene(catalogue, name):
    assert catalogue.resolve([name]) == [INSM1]


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        *[("X06617_at", "RPS11"), ("U05012_s_at", "NTRK3"), ("X86693_at", "SPARCL1"), ("U45955_at", "GPM6B")],
        *[("U63842_at", "NEUROG1"), ("X67951_at", "PRDX1"), ("X53331_at", "MGP"), ("X65724_at", "NDP")],
        *[("HLA.A", "HLA-A"), ("NKX2.1", "NKX2-1"), ("C9ORF72", "C9orf72"), ("BC018149", "IL15")],
        ("SEPT2", "SEPTIN2"),  # a former symbol, and an alias of SEPTIN6
        ("MARS", "MARS1"),  # a former symbol, and an alias of SLA2
        ("MET", "MET"),  # official, and an alias of RNMT and SLTM
        *[("M13241_at", "MYCN"), ("M19720_rna2_at", "MYCL"), ("HG2796.HT2904_at", "NCAM1")],
        ("84241", "ELAVL3"),  # a retired id
        ("C11orf95", "ZFTA"),
        ("SLC9A3R1", "NHERF1"),  # renamed in 2023
        ("HBD", "HBD"),  # NCBI gives this symbol to two genes
    ],
)
def test_known_names(catalogue, name, symbol):
    assert catalogue.symbol(catalogue.find(name)) == symbol


@pytest.mark.parametrize(
    "name",
    [
        *("", "1-Mar", "AFFX-HUMGAPDH/M33197_5_at", "HG3549-HT3751_at", "1007_s_at", "DDR1 /// MIR4640"),
        "p40",  # an alias of many genes
        "M93119.1",  # Ensembl's way to name a gene after the clone that it lies on
        "L08835_rna2_s_at",  # DMPK, on a record that is filed under SIX5
        "9" * 5000,
    ],
    ids=lambda name: name[:20],
)
def test_names_of_no_one_gene(catalogue, name):
    assert catalogue.resolve(["INSM1", name]) == [INSM1, None]
    assert catalogue.find(name) is None


@pytest.mark.parametrize("pattern", ["{}", "{}_at", "X{}", "X{}_at"])
def test_entrez_ids_resolve_as_a_platform(catalogue, real_ids, pattern):
    assert catalogue.resolve([pattern.format(gene) for gene in real_ids]) == real_ids


@pytest.mark.parametrize("pattern", ["{}", "{}_at", "X{}", "V{}", "g{}", "f{}", "P{}"])
@pytest.mark.parametrize(
    "rows", [range(1, 4), range(200), range(1, 2001), range(5000, 6500), range(1, 20001)]
)
def test_row_numbers_are_not_genes(catalogue, pattern, rows):
    assert not any(catalogue.resolve([pattern.format(row) for row in rows]))


def test_filtered_row_numbers_are_not_genes(catalogue):
    assert not any(catalogue.resolve([str(row) for row in random.Random(0).sample(range(1, 7130), 300)]))


def test_a_symbol_counts_among_unknown_names(catalogue):
    assert all(catalogue.resolve(["F2", "F5", "F7"]))
    assert catalogue.resolve(["INSM1", *(f"g{row}" for row in range(100))]) == [INSM1] + [None] * 100


def test_a_number_is_found_but_is_no_proof_of_a_gene(catalogue):
    assert (catalogue.find(INSM1), catalogue.is_gene(INSM1), catalogue.is_gene("INSM1")) == (
        INSM1,
        False,
        True,
    )


def test_chromosome_arms(catalogue):
    arms = [catalogue.arm(catalogue.find(name)) for name in ("MYCN", "CIC", "ATRX", "MT-CO1")]
    assert arms == ["2p", "19q", "Xq", None]


def test_controls():
    assert all(map(is_control, ["AFFX-BioB-5_at", "AFFX.BioB.5_at", "hum_alu_at", "ERCC-00002"]))
    assert not any(map(is_control, ["AFF1", "ERCC1"]))


def test_search_puts_the_exact_match_first(catalogue):
    assert [catalogue.symbol(gene) for gene in catalogue.search("ntrk3", 2)] == ["NTRK3", "NTRK3-AS1"]
    assert "IL9" in map(catalogue.symbol, catalogue.search("p40", 30))
    assert INSM1 in catalogue.search("insm transcriptional", 5)
    assert catalogue.search("  ", 5) == []


def test_a_gene_and_its_terms(catalogue):
    gene = catalogue.gene(INSM1)
    assert (gene.hgnc, gene.ensembl, gene.products) == ("HGNC:6090", ("ENSG00000173404",), ("Q01101",))
    assert catalogue.functions.evidence(INSM1)["GO:0005634"] == ("IBA", "ISS")
    terms, waiting = {}, list(gene.terms)
    while waiting:
        term = catalogue.term(waiting.pop())
        terms[term.id] = term
        waiting += set(term.parents) - terms.keys()
    assert terms["GO:0008150"].name == "biological_process"
    assert {term.namespace for term in terms.values()} >= {"reactome", "hallmark", "cellular_component"}
    assert all(term.name and term.definition for term in terms.values())


def test_a_gene_is_in_the_sets_of_its_terms_ancestors(catalogue):
    go, pathways = gene_sets(catalogue.functions)
    genes = np.array([int(INSM1), 5, 10**9])
    assert go.among(genes).sum(axis=1)[1:].tolist() == [0, 0]
    names = {go.names[column] for column in go.among(genes).indices}
    assert {"neuron differentiation", "neurogenesis", "nervous system development"} <= names
    assert {pathways.ids[column] for column in pathways.among(genes).indices} == {
        term for term in catalogue.gene(INSM1).terms if not term.startswith("GO:")
    }


def test_it_travels_to_another_process_by_reference(catalogue):
    assert pickle.loads(pickle.dumps(catalogue)) is catalogue
