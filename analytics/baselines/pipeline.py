"""The steps that take values as measured to what the papers' classifiers expect."""

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from analytics.preprocessing.ranks import RankNormaliser
from analytics.selection.base import GeneSelector


def on_selected_genes(selector: GeneSelector | str, classifier: BaseEstimator | str) -> Pipeline:
    """Selects genes, scales each to 0..1 and classifies. Either end may be "passthrough"."""
    return Pipeline([("select", selector), ("scale", MinMaxScaler(clip=True)), ("classify", classifier)])


def on_measured_values(selector: GeneSelector, classifier: BaseEstimator) -> Pipeline:
    """The same, after putting each sample on one scale and filling its gaps."""
    return Pipeline([("normalise", RankNormaliser()), *on_selected_genes(selector, classifier).steps])
