"""Samples with their clinical attributes, predictions and important genes; and cohorts."""

from analytics.diagnosis.results import Diagnosis
from ontology.clinical import Clinical, class_terms
from ontology.diagnoses import DiagnosisTerm, alterations
from ontology.facts import Cohort, Model, Prediction, Sample
from ontology.triples.clinical import write_clinical
from ontology.triples.genes import mention
from ontology.triples.provenance import reliability
from ontology.triples.writer import Iri, Writer, cns
from ontology.vocabulary import (
    class_iri,
    cohort_iri,
    gene_iri,
    run_iri,
    sample_iri,
    task_iri,
)


def write_cohort(out: Writer, cohort: Cohort) -> None:
    out.add(
        cohort_iri(cohort.id),
        a=cns("Cohort"),
        rdfs__label=cohort.id,
        cohort_study=cohort.study,
        sample_count=cohort.samples,
        feature_count=cohort.features,
        digest=cohort.digest,
        dcterms__source=cohort.source or None,
        dcterms__bibliographicCitation=cohort.source if cohort.published else None,
    )


def write_sample(out: Writer, sample: Sample) -> None:
    node = Iri(sample_iri(sample.id))
    out.add(node, a=cns("Sample"), rdfs__label=sample.name, study=sample.study)
    for cohort in sample.cohorts:
        out.add(node, in_cohort=Iri(cohort_iri(cohort)))
        out.add(cohort_iri(cohort), has_member=node)
    for task, label in sample.labels.items():
        # The task describes its classes too, but not those too small to learn, and not before discovery.
        out.add(node, a=cns("LabelledSample"), has_observed_class=write_class(out, task, label))
    classes = {one.model.task: tuple(one.model.classes) for one in sample.predictions}
    write_clinical(out, sample, Clinical.of_sample(sample.attributes, sample.labels, classes))
    for prediction in sample.predictions:
        _write_prediction(out, node, prediction)


def write_class(out: Writer, task: str, label: str) -> Iri:
    node = Iri(class_iri(task, label))
    out.add(node, a=cns("TaskClass"), rdfs__label=label, class_of=Iri(task_iri(task)))
    out.add(task_iri(task), has_class=node)
    return node


def _write_prediction(out: Writer, sample: Iri, prediction: Prediction) -> None:
    """A node for each level, so that one pattern finds the calls or the genes of them all."""
    model, diagnosis = prediction.model, prediction.diagnosis
    levels = [diagnosis, *(level for level in diagnosis.levels()[1:] if level.refusal != "chance")]
    top = sample.below(model.task, "out-of-fold" if diagnosis.out_of_fold else model.version)
    nodes = [top, *(top.below(f"level-{depth}") for depth in range(2, len(levels) + 1))]
    out.need([model])
    for depth, (node, level) in enumerate(zip(nodes, levels, strict=True), 1):
        _write_level(out, sample, node, model, level)
        out.add(node, level=depth, has_lower_level=nodes[depth : depth + 1])
    if not model.reliable:
        return
    path = diagnosis.path
    classes = [Iri(class_iri(model.task, label)) for label in path]
    called = [term.id for term in class_terms(path, model.task).values() if isinstance(term, DiagnosisTerm)]
    out.add(top, has_class_on_path=classes, has_finest_call=classes[-1:])
    out.add(sample, has_inferred_alteration=[cns(id) for id in sorted(alterations(*called))])
    for arm in (arm for arm in diagnosis.arms if arm.change):
        node = top.below("arm", arm.arm)
        out.add(top, has_inferred_arm_change=node)
        out.add(node, a=cns("ArmChange"), arm=arm.arm, change=arm.change, deviation=float(arm.deviation))


def _write_level(out: Writer, sample: Iri, node: Iri, model: Model, prediction: Diagnosis) -> None:
    """A model that does not beat chance names no class, and gets no triple that cannot carry a warning."""
    task = Iri(task_iri(model.task))
    best, call = (
        Iri(class_iri(model.task, label)) if label is not None and model.reliable else None
        for label in (prediction.best, prediction.call)
    )
    out.add(sample, has_prediction=node, has_predicted_class=call)
    out.add(
        node,
        a=[cns("Prediction"), cns("OutOfFoldPrediction") if prediction.out_of_fold else None],
        in_task=task,
        prov__wasGeneratedBy=Iri(run_iri(model)),
        reliability=reliability(model.reliable),
        has_best_class=best,
        has_call=call,
        probability=prediction.probabilities.get(prediction.best or "") if best else None,
        reason=prediction.reason if model.reliable else "The task's model does not beat chance.",
    )
    for important in prediction.important_genes:
        evidence = node.below(important.rank)
        out.add(node, has_evidence=evidence)
        out.add(
            evidence,
            a=cns("GeneImportance"),
            in_task=task,
            about_class=best,
            about_feature=mention(out, important.as_feature()),
            rank=important.rank,
            weight=float(important.weight),
            direction=important.direction,
        )
        if model.reliable:
            gene = Iri(gene_iri(important.as_feature()))
            out.add(sample, has_important_gene=gene)
            out.add(gene, is_important_gene_of=sample)
        else:
            out.add(evidence, reliability=reliability(model.reliable))
