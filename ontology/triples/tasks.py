"""A task, its classes, and what was discovered about them."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from analytics.evaluation.performance import Validation
from analytics.features import Feature
from analytics.findings import CONTRASTS, DiscriminantGene, Enrichment, Network, SurvivalTest, Treatment
from ontology.clinical import class_terms
from ontology.diagnoses import ATLAS_TASK, established_markers
from ontology.facts import Annotations, Task
from ontology.triples.clinical import drug, term_node
from ontology.triples.genes import mention
from ontology.triples.provenance import Analysis, reliability
from ontology.triples.samples import write_class
from ontology.triples.writer import Iri, Writer, bgo, cns
from ontology.vocabulary import bgo_gene_iri, class_iri, cohort_iri, gene_iri, task_iri, term_iri

_CURVE_POINTS = 25
# A link carries its FDR; a bare statement about two genes cannot, so it needs a low one.
_MAX_COEXPRESSION_FDR = 0.25


def write_task(out: Writer, task: Task, annotations: Annotations) -> None:
    node, analysis = Iri(task_iri(task.id)), Analysis.of_model(out, task.model)
    out.add(
        node,
        a=cns("Task"),
        rdfs__label=task.id,
        dcterms__title=task.title,
        has_reference=[Iri(cohort_iri(id)) for id in task.model.reference],
        has_current_run=analysis.activity,
        reliability=reliability(task.model.reliable),
    )
    out.add_named_values(node, "has_metric", task.metrics)
    _write_classes(out, task)
    if task.id == ATLAS_TASK:
        _write_established_markers(out, task, annotations)
    for validation in task.validations:
        _write_validation(analysis.marked(reliable=True), validation)

    _write_discriminant_genes(analysis, task.findings.discriminant_genes)
    # These need only the observed labels: enrichment takes no gene from a model that does not beat chance.
    of_labels = analysis.marked(reliable=True)
    for network in task.findings.networks:
        _write_network(of_labels, network)
    for enrichment in task.findings.enrichment:
        _write_enrichment(of_labels, enrichment, annotations)
    for number, test in enumerate(task.findings.survival, 1):
        _write_survival(analysis.marked(reliable=test.reliable), number, test)
    for number, treatment in enumerate(task.findings.treatments, 1):
        _write_treatment(analysis, number, treatment)


def _write_classes(out: Writer, task: Task) -> None:
    parents = task.parents or dict.fromkeys(task.classes, "")
    for parent in dict.fromkeys(parents.values()):
        level = [label for label, above in parents.items() if above == parent]
        terms = class_terms(level, task.id)
        for label in level:
            out.add(
                write_class(out, task.id, label),
                dcterms__title=task.names.get(label),
                has_parent_class=Iri(class_iri(task.id, parent)) if parent else None,
                denotes=term_node(out, terms[label]) if label in terms else None,
            )


def _write_established_markers(out: Writer, task: Task, annotations: Annotations) -> None:
    """No analysis made these, so they have no provenance but the mark "curated"."""
    for label in task.parents:
        for marker, direction in established_markers(label):
            gene, about = annotations.gene(marker.gene or ""), Iri(class_iri(task.id, label))
            out.need([gene])
            out.add(about, has_established_marker=Iri(gene_iri(marker)))
            out.add(
                Iri(task_iri(task.id)).below("marker", label, gene.entrez),
                a=cns("EstablishedMarker"),
                rdfs__label=f"{gene.symbol} {direction} in {label} (curated)",
                in_task=Iri(task_iri(task.id)),
                about_class=about,
                about_gene=Iri(gene_iri(marker)),
                direction=direction,
                basis="curated",
            )


def _write_validation(analysis: Analysis, validation: Validation) -> None:
    """It rests on the cohort's own labels, so it is reliable whatever the model is."""
    measured = validation.evaluation
    node = analysis.finding(
        "Validation",
        ("imported-validation" if validation.imported else "validation", validation.cohort, validation.label),
        f"{analysis.model.task} on {validation.cohort}",
        validated_on=None if validation.imported else Iri(cohort_iri(validation.cohort)),
        label_column=validation.label,
        samples_scored=measured.samples,
        accuracy=measured.accuracy,
        balanced_accuracy=measured.balanced_accuracy,
        interval_low=measured.balanced_accuracy_interval[0],
        interval_high=measured.balanced_accuracy_interval[1],
    )
    names = ("accuracy", "balanced_accuracy", "auc", "brier", "call_rate", "call_accuracy")
    analysis.out.add_named_values(node, "has_measure", {name: getattr(measured, name) for name in names})


def _write_discriminant_genes(analysis: Analysis, genes: Sequence[DiscriminantGene]) -> None:
    ranks: Counter[str] = Counter()
    for found in genes:
        ranks[found.label] += 1
        label, gene = _class(analysis, found.label), Iri(gene_iri(found.as_feature()))
        analysis.finding(
            "DiscriminantFinding",
            ("discriminant", found.label, ranks[found.label]),
            f"{found.symbol or found.feature} {found.direction} in {found.label}",
            about_class=label,
            about_feature=mention(analysis.out, found.as_feature()),
            about_gene=gene,
            rank=ranks[found.label],
            direction=found.direction,
            compared_within=found.compared_within,
            studies=found.studies,
            studies_agreeing=found.studies_agreeing,
            **{
                name: getattr(found, name) for name in ("support", "support_outside", *CONTRASTS, "stability")
            },
        )
        if analysis.reliable:  # a bare triple has nowhere to say that it is not
            analysis.out.add(gene, a=cns("DiscriminantGene"), is_discriminant_for=label)
            analysis.out.add(label, has_discriminant_gene=gene)


def _write_enrichment(analysis: Analysis, found: Enrichment, annotations: Annotations) -> None:
    analysis.out.need([annotations.term(found.term), *map(annotations.gene, found.genes)])
    analysis.finding(
        "Enrichment",
        ("enrichment", found.label, found.term),
        f"{found.name} in {found.label}",
        about_class=_class(analysis, found.label),
        about_term=Iri(term_iri(found.term)),
        about_gene=[Iri(gene_iri(entrez)) for entrez in found.genes],
        class_genes=found.class_genes,
        term_genes=found.term_genes,
        background_genes=found.background_genes,
        fold_enrichment=found.fold_enrichment,
        p_value=found.p_value,
        fdr=found.fdr,
    )


def _write_survival(analysis: Analysis, number: int, test: SurvivalTest) -> None:
    node = analysis.finding(
        "SurvivalTest",
        ("survival", number),
        f"survival by {test.name}",
        grouped_by=test.by,
        grouping=test.name,
        endpoint=test.endpoint,
        adjusted_for=test.adjusted_for,
        about_feature=test.feature and mention(analysis.out, test.feature),
        about_gene=test.feature and Iri(gene_iri(test.feature)),
        logrank_statistic=test.statistic,
        p_value=test.p_value,
        fdr=test.fdr,
        caveat=test.caveat,
    )
    in_months = test.unit == "months"  # times in an unknown unit could not be compared with any others
    for place, group in enumerate(test.groups, 1):
        part = analysis.part(
            "SurvivalGroup",
            node,
            place,
            group_name=group.name,
            patients=group.patients,
            deaths=group.deaths,
            median_months=group.median if in_months else None,
        )
        curve = group.curve if in_months else ()
        stride = ceil(len(curve) / _CURVE_POINTS) or 1
        for step, point in enumerate(curve[::-stride][::-1], 1):  # from the end, to keep the last
            analysis.part(
                "SurvivalPoint",
                part,
                step,
                months=point.time,
                survival=point.survival,
                at_risk=point.at_risk,
            )


def _write_treatment(analysis: Analysis, number: int, treatment: Treatment) -> None:
    node = analysis.finding(
        "TreatmentAssociation",
        ("treatment", number),
        " + ".join(treatment.drugs),
        about_drug=[drug(analysis.out, name) for name in treatment.drugs],
        treatment_kind="regimen" if treatment.regimen else "drug",
        p_value=treatment.p_value,
    )
    for group in treatment.groups:
        exposure = "with" if group.treated else "without"
        part = analysis.part(
            "TreatmentGroup",
            node,
            f"{exposure}-{group.status}",
            exposure=exposure,
            about_status=cns(group.status),
            patients=group.patients,
        )
        for place, count in enumerate(group.genes, 1):
            analysis.part(
                "GeneCount",
                part,
                place,
                about_feature=mention(analysis.out, count.feature),
                direction=count.direction,
                patients=count.patients,
            )


def _write_network(analysis: Analysis, network: Network) -> None:
    out = analysis.out
    node = analysis.finding(
        "ClassNetwork",
        ("network", network.label),
        f"co-expression in {network.label}",
        about_class=_class(analysis, network.label),
    )
    out.add(node, a=bgo("GeneNetwork"), bgo__has_hub=_documents(*(hub.feature for hub in network.hubs)))
    for rank, hub in enumerate(network.hubs, 1):
        analysis.part(
            "NetworkHub",
            node,
            f"hub-{rank}",
            about_feature=mention(out, hub.feature),
            rank=rank,
            hub_score=hub.score,
        )
    for number, edge in enumerate(network.edges, 1):
        ends = _documents(edge.source, edge.target)
        link = analysis.part(
            "Coexpression",
            node,
            f"link-{number}",
            about_feature=[mention(out, edge.source), mention(out, edge.target)],
            correlation=edge.correlation,
            fdr=edge.fdr,
        )
        if len(set(ends)) == 2:
            out.add(node, bgo__has_link=link)
            out.add(link, a=bgo("NetworkLink"), bgo__connects=ends, bgo__strength=edge.correlation)
            if edge.fdr <= _MAX_COEXPRESSION_FDR:
                out.add(ends[0], bgo__coexpressed_with=ends[1])
                out.add(ends[1], bgo__coexpressed_with=ends[0])


def _class(analysis: Analysis, label: str) -> Iri:
    return Iri(class_iri(analysis.model.task, label))


def _documents(*features: Feature) -> list[Iri]:
    return [Iri(bgo_gene_iri(feature.gene)) for feature in features if feature.gene]
