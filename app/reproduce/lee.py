"""Lee and Lee: POD alone, and with a classifier on top."""

from functools import partial

from analytics.preprocessing.folds import stratified_folds
from analytics.registry import make_bare_classifier, make_selector
from analytics.types import Fold, Labels
from app.reproduce.datasets import Datasets
from app.reproduce.tables import Paper, Row
from app.reproduce.trial import Trial


def _hundred_trials(y: Labels, patients: Labels | None) -> list[Fold]:
    return [fold for seed in range(10) for fold in stratified_folds(y, patients, n_folds=10, seed=seed)]


def _accuracies(name: str, classes: tuple[str, str], percents: list[int], datasets: Datasets) -> list[Row]:
    trial = Trial(datasets.cohort(name), make_selector("snr", n_genes=10), _hundred_trials, scaled=False)
    models = {f"POD, {label} mode": make_bare_classifier("pod", signature=label) for label in classes}
    models |= {f"POD and {top}": make_bare_classifier(f"pod-{top.lower()}") for top in ("MLP", "SOM", "SVM")}
    return [
        Row(label, f"{percent}%", trial.paper_protocol(model).percent, trial.leak_free(model).percent)
        for (label, model), percent in zip(models.items(), percents, strict=True)
    ]


PAPER = Paper(
    "Lee and Lee (2012): extended POD",
    notes=(
        "Paper's protocol: ten genes are chosen on all samples, then 100 trials hold out a tenth (the paper "
        "ran 5 on the liver). Leak-free: genes are chosen inside each trial, and a patient's two colon "
        "samples stay together.",
        'Our text of the paper has lost its digit "1", so its figures are given to a whole percent.',
        "Our liver data are a reduced copy, 85 genes x 179 samples against 5,520 x 181. That reduction came "
        "before our folds. Our leukaemias are 25 AML and 47 ALL; the paper says 48 AML and 25 ALL.",
    ),
    tables={
        "Table 1: liver": partial(_accuracies, "chen2002_liver", ("HCC", "Liver"), [95, 96, 96, 97, 96]),
        "Table 2: colon": partial(_accuracies, "alon1999_colon", ("tumour", "normal"), [82, 86, 86, 80, 87]),
        "Table 3: leukaemia": partial(
            _accuracies, "golub1999_leukemia", ("AML", "ALL"), [86, 97, 97, 98, 95]
        ),
    },
)
