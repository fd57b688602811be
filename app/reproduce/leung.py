"""Leung et al.: pairwise against one-versus-rest SNR, judged by clustering."""

from analytics.registry import make_selector
from analytics.selection.clustering_check import ClusteringCheck
from app.reproduce.datasets import Datasets
from app.reproduce.tables import Paper, Row
from app.reproduce.trial import Tally, Trial


def _clustering(datasets: Datasets) -> list[Row]:
    data, rows = datasets.pomeroy("A2" if datasets.has_full_pomeroy else "A"), []
    for label, selector, published in (
        ("One versus rest", make_selector("ova-snr", n_genes=10), ("83% (76/92)", "71% (65/92)")),
        ("Pairwise", make_selector("pairwise-snr", n_genes=5), ("95% (88/92)", "78% (72/92)")),
    ):
        trial = Trial(data, selector)
        for check, figure in zip((ClusteringCheck(), ClusteringCheck("k-means")), published, strict=True):
            agreed = Tally(round(check.fit(trial.selected, data.y).agreement_ * len(data.y)), len(data.y))
            rows.append(Row(f"{label}, {check.method}", figure, str(agreed), str(trial.leak_free(check))))
    return rows


PAPER = Paper(
    "Leung, Chang, Hung and Fung (2006): pairwise SNR",
    notes=(
        "Paper's protocol: 50 genes are chosen on all samples, which are then clustered. Leak-free: "
        "leave-one-out, the left-out sample taking the class of the nearest cluster.",
        "The paper had 92 of Pomeroy's samples; we use the 90 of A2, 60 of them medulloblastomas. It names "
        "no scaling, linkage or distance: ours are 0..1, average and correlation, and each cluster is "
        "paired with a different class.",
    ),
    reduced="Here the 42 samples of the bundled A stand in for A2, on 1,379 of the 7,129 probes. For A2, run "
    "`cnskb fetch pomeroy`, or pass --from DIR.",
    tables={"Table 1: samples in their class's cluster": _clustering},
)
