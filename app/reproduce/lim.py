"""Lim, Wang and Lim: a minimal panel by Bhattacharyya distance and NEWFM."""

from functools import partial

from sklearn.preprocessing import minmax_scale

from analytics.baselines.newfm import Newfm
from analytics.registry import make_bare_classifier, make_selector
from analytics.types import Labels, Matrix
from app.reproduce.datasets import Datasets
from app.reproduce.tables import NOT_APPLICABLE, Paper, Row
from app.reproduce.trial import Tally, Trial


def _on_own_samples(X: Matrix, y: Labels, classifier: str = "newfm") -> Tally:
    return Tally(int((make_bare_classifier(classifier).fit(X, y).predict(X) == y).sum()), len(y))


def _panels(name: str, published: str, genes: tuple[str, ...], datasets: Datasets) -> list[Row]:
    data = datasets.cohort(name)
    trial = Trial(data, make_selector("two-phase"))
    ours = f"{_on_own_samples(trial.selected, data.y)}, {trial.selected.shape[1]} genes"
    rows = [Row("Two-phase search", f"{published}, 4 genes", ours, str(trial.leak_free(Newfm())))]
    if set(genes) <= set(data.features):
        theirs = minmax_scale(data.X[:, [data.features.index(gene) for gene in genes]])
        for classifier, figure in (("NEWFM", published), ("SVM", NOT_APPLICABLE)):
            ours = str(_on_own_samples(theirs, data.y, classifier.lower()))
            rows.append(Row(f"The paper's four genes, {classifier}", figure, ours, NOT_APPLICABLE))
    return rows


_LEUKAEMIA_GENES = ("D88270_at", "M21624_at", "X03934_at", "M54995_at")
_COLON_GENES = ("M76378", "R36977", "U10117", "M63391")

PAPER = Paper(
    "Lim, Wang and Lim (2016): Bhattacharyya distance and NEWFM",
    notes=(
        "Paper's protocol: it names no held-out samples, so the panel is found and scored on all of them. "
        "Leak-free: the whole search is repeated with each sample, or colon patient, left out.",
        "The paper gives neither NEWFM's learning rule nor the detail of its search: ours are "
        "reconstructions. Our NEWFM does badly on raw genes that are high in only a few samples, as the "
        "paper's four for leukaemia are; the SVM shows what those genes hold.",
        "The colon data repeat some accessions, and we take the first row of each.",
    ),
    tables={
        "Table 2: leukaemia": partial(_panels, "golub1999_leukemia", "100.0% (72/72)", _LEUKAEMIA_GENES),
        "Table 2: colon": partial(_panels, "alon1999_colon", "95.2% (59/62)", _COLON_GENES),
    },
)
