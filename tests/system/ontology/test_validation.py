"""SHACL shapes, and HermiT."""

import re
from collections import defaultdict

import pytest

from ontology.exchange.exporting import export
from ontology.exchange.reasoning import hermit, logical_problems
from ontology.exchange.validation import validate
from ontology.vocabulary import CNS, PREFIXES, class_iri, gene_iri, sample_iri


@pytest.fixture
def without_java(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def added(chunks, *triples):
    return [*chunks, ("import:x", "".join(f"<{s}> <{p}> <{o}> .\n" for s, p, o in triples))]


def test_real_and_awkward_knowledge_conform(real_chunks, awkward_chunks, without_java):
    report = validate((dict(real_chunks) | dict(awkward_chunks)).items())
    assert report.valid, str(report)
    assert "Consistency: not checked. Install Java" in str(report)


def test_shapes_name_the_resource_and_the_fault(awkward_chunks, without_java):
    whole = [chunk for chunk in awkward_chunks if chunk[0] != "gene:2670"]
    report = validate(
        added(whole, (gene_iri("4916"), f"{CNS}is_discriminant_for", class_iri("fate", "dead")))
    )
    assert not report.valid
    assert f"{sample_iri('s2')}, cns:has_important_gene: Value does not have class cns:Gene" in str(report)
    assert "does not beat chance has an unmarked discriminant gene" in str(report)


def test_an_inconsistency_is_found(awkward_chunks, program):
    program("java")
    report = validate(added(awkward_chunks, (f"{CNS}male", f"{PREFIXES['owl']}sameAs", f"{CNS}female")))
    assert (report.valid, report.violations) == (False, [])
    assert "inconsistent" in str(report)


def test_an_unsatisfiable_class_is_named(awkward_chunks, program):
    program("java")
    schema = [chunk for chunk in awkward_chunks if chunk[0].startswith("module:")]
    document = export(added(schema, (f"{CNS}AdultSample", f"{PREFIXES['rdfs']}subClassOf", f"{CNS}Gene")))
    assert logical_problems(document) == ["The class cns:AdultSample can have no member."]


@pytest.fixture(scope="module")
def inferred(real_export, program):
    """HermiT's classes, members and relations for the default export."""
    program("java")
    run = hermit(real_export, "--classify", "--classifyIs", "--classifyPVs", "--unsatisfiable")
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


def test_no_class_is_unsatisfiable(inferred):
    assert re.findall(r"^\t(.*)", inferred, flags=re.MULTILINE) == ["owl:Nothing"]
    # HermiT's time for each individual grows with the square of the number of classes.
    assert len(set(re.findall(r"^SubClassOf\( (\S+)", inferred, flags=re.MULTILINE))) < 200


def test_the_graph_has_the_members_that_hermit_infers(inferred, bundled_kb):
    def pairs(axiom):
        return re.findall(rf"^{axiom}\( <(\S+)> <(\S+)> \)", inferred, flags=re.MULTILINE)

    below = defaultdict(set)
    for part, whole in pairs("SubClassOf") + pairs("Type"):
        below[whole].add(part)
    individuals = {individual for individual, _ in pairs("Type")}

    def members(kind):
        return (below[kind] & individuals).union(*map(members, below[kind] - individuals))

    select = bundled_kb.graph.select
    defined = [row["kind"] for row in select("SELECT ?kind { ?kind owl:equivalentClass [] }")]
    for kind in (*defined, *(CNS + name for name in ("Sample", "Gene", "ClinicalAttribute"))):
        assert {row["it"] for row in select(f"SELECT ?it {{ ?it a <{kind}> }}")} == members(kind) != set()
    assert len(defined) == 10


def test_the_graph_has_the_inverses_that_hermit_infers(inferred, bundled_kb):
    known = dict(re.findall(r"^<(\S+)> \(known instances: (.*)\| possible", inferred, flags=re.MULTILINE))
    select = bundled_kb.graph.select
    relations = select(
        "SELECT ?it { { ?it owl:inverseOf|^owl:inverseOf [] } UNION { ?it a owl:SymmetricProperty } }"
    )
    for relation in (row["it"] for row in relations):
        stated = {tuple(row.values()) for row in select(f"SELECT ?a ?b {{ ?a <{relation}> ?b }}")}
        assert stated == set(re.findall(r"\(<(\S+)>, <(\S+?)>\)", known[relation])) != set()
    assert len(relations) == 17
