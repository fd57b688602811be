"""Every classifier and selector, by name. Nothing heavy is imported until one is made."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from analytics.selection.base import GeneSelector

DEFAULT_CLASSIFIER = "ova-wwknn"
DEFAULT_SELECTOR = "markers"
# What the papers' classifiers select with, unless they are told otherwise.
_PAPERS_SELECTOR = "ova-snr"
# The balanced accuracy that a smaller panel may lose.
PANEL_TOLERANCE = 0.02

_CLASSIFIERS = {
    DEFAULT_CLASSIFIER: "models.ova_wwknn.OvaWwknnClassifier",
    "wwknn": "baselines.weighted_neighbours.Wwknn",
    "layered-wwknn": "baselines.weighted_neighbours.LayeredWwknn",
    "wknn": "baselines.weighted_neighbours.Wknn",
    "knn": "baselines.standard.Knn",
    "svm": "baselines.standard.Svm",
    "mlp": "baselines.standard.Mlp",
    "ecf": "baselines.ecf.Ecf",
    "naive-bayes": "baselines.standard.NaiveBayes",
    "weighted-voting": "baselines.weighted_voting.WeightedVoting",
    "pod": "baselines.pod.Pod",
    "pod-svm": "baselines.pod.PodSvm",
    "pod-mlp": "baselines.pod.PodMlp",
    "pod-som": "baselines.pod.PodSom",
    "newfm": "baselines.newfm.Newfm",
}
_SELECTORS = {
    DEFAULT_SELECTOR: "selection.snr.MarkerSelector",
    _PAPERS_SELECTOR: "selection.snr.OvaSnrSelector",
    "snr": "selection.two_group.SnrSelector",
    "t-test": "selection.two_group.TTestSelector",
    "pairwise-snr": "selection.two_group.PairwiseSnrSelector",
    "bhattacharyya": "selection.two_group.BhattacharyyaSelector",
    "two-phase": "baselines.two_phase.TwoPhaseSelector",
    "hits": "baselines.graph_ranking.HitsSelector",
    "pagerank": "baselines.graph_ranking.PageRankSelector",
}
CLASSIFIERS = tuple(_CLASSIFIERS)
SELECTORS = tuple(_SELECTORS)


def make_selector(name: str = _PAPERS_SELECTOR, **settings: Any) -> GeneSelector:
    """A selector that scores the values as they are given; `n_genes` counts the genes of each list."""
    selector: GeneSelector = _make("selector", name, _SELECTORS, settings)
    return selector


def make_classifier(
    name: str = DEFAULT_CLASSIFIER, *, selector: str | GeneSelector | None = None, **settings: Any
) -> BaseEstimator:
    """A model for values as measured, gaps too: it normalises, selects genes and classifies.

    `n_genes` goes to the selector, and the other settings to the classifier.

    >>> make_classifier("knn", selector="t-test", n_genes=10, k=3)["select"]
    TTestSelector(n_genes=10)
    """
    from sklearn.base import clone

    from analytics.baselines.pipeline import on_measured_values

    if name == DEFAULT_CLASSIFIER:
        if isinstance(selector, str):
            selector = None if selector == DEFAULT_SELECTOR else make_selector(selector)
        return make_bare_classifier(name, selector=selector, **settings)
    select = make_selector(selector) if isinstance(selector, str) else clone(selector or make_selector())
    if "n_genes" in settings:
        select.set_params(n_genes=settings.pop("n_genes"))
    return on_measured_values(select, make_bare_classifier(name, **settings))


def make_bare_classifier(name: str, **settings: Any) -> BaseEstimator:
    """The estimator itself. All but the default expect a few selected genes, scaled to 0..1."""
    return _make("classifier", name, _CLASSIFIERS, settings)


def load(path: str) -> Any:
    """The class or function at a dotted path within this package."""
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"analytics.{module}"), name)


def _make(kind: str, name: str, paths: dict[str, str], settings: dict[str, Any]) -> Any:
    if name not in paths:
        raise ValueError(f"There is no {kind} {name!r}; choose from {', '.join(paths)}")
    estimator = load(paths[name])()
    known = estimator.get_params(deep=False)
    if unknown := [setting for setting in settings if setting not in known]:
        raise ValueError(f"{name} has no setting {unknown[0]!r}; its settings: {', '.join(known) or 'none'}")
    return estimator.set_params(**settings)
