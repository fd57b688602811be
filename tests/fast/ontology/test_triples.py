"""Facts become triples, and the named queries give them back."""

from dataclasses import replace

from analytics.findings import Findings, Support
from ontology import queries
from ontology.store.graph import Graph
from ontology.vocabulary import CNS, PREFIXES, feature_at
from tests.made_up_facts import (
    AWKWARD,
    GFAP,
    INSM1,
    NTRK3,
    TASK,
    UNMAPPED,
    chunks_of,
    findings,
    model,
    sample,
    task,
)


def column(graph, where):
    return [row["x"] for row in graph.select(f"SELECT DISTINCT ?x {{ {where} }} ORDER BY ?x")]


def test_support_counts_reference_samples_by_their_observed_class():
    both, insm1 = [(INSM1, "up"), (NTRK3, "up")], [(INSM1, "up")]
    reference = [
        sample("a1", AWKWARD, both),
        sample("a2", AWKWARD, both),
        sample("a3", AWKWARD, insm1, best="GBM"),  # misclassified
        sample("a4", AWKWARD, [(GFAP, "up")]),  # one sample is too few
        *(sample(f"b{n}", "GBM", [(INSM1, "down"), (NTRK3, "up")]) for n in range(2)),
        *(sample(f"b{n}", "GBM", [(UNMAPPED, "up")]) for n in range(2, 7)),
        sample("b7", "GBM", insm1),
    ]
    bystanders = [
        *(sample(f"labelled{n}", AWKWARD, [(GFAP, "up")], out_of_fold=False) for n in range(3)),
        *(replace(sample(f"posted{n}", "GBM", insm1, out_of_fold=False), labels={}) for n in range(3)),
        *(replace(sample(f"duplicate{n}", "GBM", insm1), labels={}) for n in range(3)),
    ]
    # NTRK3 is only twice as common inside the class as outside it.
    assert queries.supports(Graph.of(chunks_of(reference + bystanders)), TASK) == [
        Support("GBM", UNMAPPED, "up", 5 / 8, 0),
        Support("GBM", INSM1, "down", 2 / 8, 0),
        Support(AWKWARD, INSM1, "up", 3 / 4, 1 / 8),
    ]


def test_findings_come_back_exactly(awkward_graph):
    assert queries.discriminant_genes(awkward_graph, TASK) == list(findings(AWKWARD).discriminant_genes)
    found = queries.discriminant_for(awkward_graph, "3642")
    assert {(it.task, it.label, it.reliable) for it in found} == {
        (TASK, AWKWARD, True),
        ("fate", "dead", False),
    }
    assert queries.importance_of(awkward_graph, UNMAPPED) == [queries.Importance(TASK, AWKWARD, "down", 1)]
    assert queries.importance_of(awkward_graph, "4916") == [queries.Importance("fate", None, "down", 1)]
    assert queries.samples_with_gene(awkward_graph, UNMAPPED) == {"s1"}
    for id_, rank, weight, feature, reliability in (
        ("s1", 2, 0.5, AWKWARD, "reliable"),
        ("s4", 1, 1.0, NTRK3.name, "unreliable"),
    ):
        (row,) = awkward_graph.select(
            f"SELECT * {{ sample:{id_} cns:has_prediction [ cns:reliability ?reliability ; "
            f"cns:has_evidence [ cns:rank {rank} ; cns:weight ?weight ; cns:about_feature ?feature ] ] }}"
        )
        assert (row["weight"], feature_at(row["feature"]).name) == (weight, feature)
        assert row["reliability"] == reliability
    assert queries.samples_with_gene(awkward_graph, "4916", "fate") == {"s4"}
    assert [queries.samples_with_gene(awkward_graph, "4916", task) for task in (TASK, None)] == [set(), set()]


def test_comparisons_and_panels_keep_their_uncertainty(awkward_graph):
    assert column(awkward_graph, "[] cns:p_against_best ?x ; prov:wasGeneratedBy/cns:chance 0.5e0") == [0.3]
    assert column(awkward_graph, "[] a cns:GenePanel ; cns:interval_low|cns:interval_high ?x") == [0.7, 0.9]
    assert len(column(awkward_graph, "?x a cns:SurvivalTest ; cns:caveat []")) == 2


def test_what_rests_on_a_chance_task_is_marked_and_nothing_else(awkward_graph):
    def kinds(mark):
        of_fate = f'?it cns:in_task task:fate ; cns:reliability "{mark}" ; a ?x .'
        assert (
            column(awkward_graph, f"{of_fate} ?it cns:has_part+/cns:reliability ?m FILTER (?m != '{mark}')")
            == []
        )
        return {kind.removeprefix(CNS) for kind in column(awkward_graph, of_fate) if kind.startswith(CNS)}

    assert kinds("reliable") == {"Enrichment", "ClassNetwork"}
    assert kinds("unreliable") == {
        "Prediction",
        "OutOfFoldPrediction",
        "GeneImportance",
        "DiscriminantFinding",
        "SurvivalTest",
        "TreatmentAssociation",
    }
    labels = column(
        awkward_graph, 'task:fate cns:has_finding [ rdfs:label ?x ; cns:reliability "unreliable" ]'
    )
    assert [label.endswith("(unreliable)") for label in labels] == [True] * 4


def test_times_in_an_unstated_unit_are_not_given_as_months():
    known = task(model())
    tests = tuple(replace(test, unit=None) for test in known.findings.survival)
    graph = Graph.of(chunks_of([replace(known, findings=Findings(survival=tests))]))
    assert column(graph, "[] cns:deaths ?x") == [1, 40]
    assert column(graph, "[] cns:months|cns:median_months ?x") == []


def test_a_chance_task_makes_no_statement_that_cannot_carry_the_mark(awkward_graph):
    for bare in (
        "sample:s4 cns:has_important_gene|cns:has_predicted_class ?x",
        "sample:s4 cns:has_prediction/(cns:has_best_class|cns:has_call|cns:probability) ?x",
        "task:fate cns:has_class/cns:has_discriminant_gene ?x",
    ):
        assert column(awkward_graph, bare) == []


def test_hubs_and_links_are_written_back_to_bgo(awkward_graph):
    assert column(awkward_graph, "[] a bgo:GeneNetwork ; bgo:has_hub/rdfs:label ?x") == ["INSM1"]
    partners = "gene:3642 cns:has_BGO_document/bgo:coexpressed_with/rdfs:label ?x"
    assert column(awkward_graph, partners) == ["NTRK3"]


def test_bgo_holds_only_the_go_terms_in_use(awkward_graph):
    in_use = column(
        awkward_graph, "[] (bgo:annotated_with|cns:about_term)/(bgo:is_a_kind_of|bgo:is_part_of)* ?x"
    )
    assert column(awkward_graph, "?x a bgo:GOTerm") == in_use


def test_an_observed_class_is_kept_apart_from_a_predicted_one():
    graph = Graph.of(chunks_of([sample("s", "too rare", [(GFAP, "up")], best="GBM")]))
    assert column(graph, "sample:s cns:has_observed_class [ a cns:TaskClass ; rdfs:label ?x ]") == [
        "too rare"
    ]
    assert column(graph, "sample:s cns:has_predicted_class ?x")[0].endswith("/GBM")
    assert column(graph, "sample:s cns:has_tumour_type ?x") == []


def test_defined_classes_need_no_reasoner(awkward_graph):
    kinds = "Sample LabelledSample InfantSample EmbryonalTumourSample MedulloblastomaSample MetastaticSample"
    expected = sorted(CNS + kind for kind in (*kinds.split(), "MetastaticMedulloblastomaSample"))
    assert column(awkward_graph, "sample:s1 a ?x") == expected
    assert column(awkward_graph, "?x a cns:SampleWithWithdrawnDiagnosis") == [f"{PREFIXES['sample']}s4"]
