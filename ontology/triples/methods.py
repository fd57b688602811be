"""Comparisons of methods on a task, and its smallest gene panel."""

from ontology.facts import TaskComparison, TaskPanel
from ontology.triples.genes import mention
from ontology.triples.provenance import Analysis
from ontology.triples.writer import Iri, Writer
from ontology.vocabulary import gene_iri


def write_comparison(out: Writer, comparison: TaskComparison) -> None:
    methods = [name for result in comparison.results for name in (result.classifier, result.selector)]
    analysis = Analysis.of_model(out, comparison.model).then(
        "comparison", "Comparison", comparison.protocol, methods
    )
    out.add(analysis.activity, chance=comparison.chance)
    for result in comparison.results:
        analysis.marked(reliable=True).finding(
            "MethodScore",
            ("comparison", result.classifier, result.selector),
            f"{result.classifier} with {result.selector}",
            classifier=result.classifier,
            selector=result.selector,
            accuracy=result.accuracy,
            balanced_accuracy=result.balanced_accuracy,
            interval_low=result.interval[0],
            interval_high=result.interval[1],
            p_against_best=result.p_against_best,
        )
    for number, agreed in enumerate(comparison.agreed, 1):
        analysis.finding(
            "AgreedGene",
            ("agreed", number),
            f"{agreed.feature.symbol or agreed.feature.name} chosen by {len(agreed.selectors)} selectors",
            about_feature=mention(out, agreed.feature),
            about_gene=Iri(gene_iri(agreed.feature)),
            selector=agreed.selectors,
        )


def write_panel(out: Writer, panel: TaskPanel) -> None:
    analysis = Analysis.of_model(out, panel.model).then(
        "panel-search", "PanelSearch", panel.protocol, [panel.selector]
    )
    analysis = analysis.marked(reliable=panel.reliable)
    node = analysis.finding(
        "GenePanel",
        ("panel",),
        f"gene panel for {panel.task}",
        about_feature=[mention(out, feature) for feature in panel.features],
        about_gene=[Iri(gene_iri(feature)) for feature in panel.features],
        selector=panel.selector,
        panel_size=len(panel.features),
        balanced_accuracy=panel.balanced_accuracy,
        full_balanced_accuracy=panel.full_balanced_accuracy,
        interval_low=panel.interval and panel.interval[0],
        interval_high=panel.interval and panel.interval[1],
    )
    for point in panel.curve:
        analysis.part(
            "PanelPoint",
            node,
            point.size,
            panel_size=point.size,
            balanced_accuracy=point.balanced_accuracy,
            interval_low=point.interval[0],
            interval_high=point.interval[1],
        )
