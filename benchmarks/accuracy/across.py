"""Samples of other studies and platforms, each diagnosed alone as the service would."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from analytics.diagnosis.fitting import fit_task
from analytics.diagnosis.model import Reference
from analytics.diagnosis.results import Diagnosis
from analytics.diagnosis.scope import Scope
from analytics.evaluation.metrics import balanced_accuracy
from analytics.types import Labels, Mask
from app.diagnosis import AnyPlatformDiagnoser, atlas
from app.genes.catalogue import load_catalogue
from benchmarks.accuracy import peers
from benchmarks.cohorts import Cohort, northcott, pomeroy, public
from benchmarks.table import Table, count, share

REFERENCES = {"bundled": "bundled A", "full": "A"}
_SVM = "Linear SVM on ranks"


class Task:
    def __init__(self, reference: Cohort) -> None:
        X, y, features = reference.X, reference.y, load_catalogue().features(reference.features)
        scope = Scope.of(atlas().screen(reference.features, X), y)
        self.reference, self.fit = (
            reference,
            fit_task(X, y, reference.patients, features=features, scope=scope),
        )
        self._diagnoser = AnyPlatformDiagnoser(self.fit.model, Reference(X, y, reference.patients))

    def diagnose(self, cohort: Cohort) -> list[Diagnosis]:
        return self._diagnoser.diagnose_values(cohort.features, cohort.X)

    def best(self, cohort: Cohort) -> Labels:
        return np.array([one.best for one in self.diagnose(cohort)])

    def calls(self, cohort: Cohort) -> Labels:
        """An empty text for no call."""
        return np.array([one.call or "" for one in self.diagnose(cohort)])

    def peer(self, name: str, cohort: Cohort) -> Labels:
        aligned = self._diagnoser.align(cohort.features, cohort.X)
        shared = ~np.isnan(aligned).any(axis=0)
        model = peers.across_platforms()[name].fit(self.reference.X[:, shared], self.reference.y)
        return np.asarray(model.predict(aligned[:, shared]))


@cache
def tumour_type(reference: str) -> Task:
    return Task(pomeroy(REFERENCES[reference], "tumour_type"))


def cns_cohorts() -> dict[str, Cohort]:
    in_a = [*pomeroy("A", "tumour_type").samples, "Brain_MD_26"]  # The last is A's Brain_PNET_7.
    return {
        "AT/RT": public("atrt_johann2016").all_of_class("rhabdoid"),
        "Sturm*": public("gbm_sturm2012").all_of_class("glioma"),
        "Freije": public("glioma_freije2004").all_of_class("glioma"),
        "Northcott": northcott().all_of_class("medulloblastoma"),
        "GSE109401*": public("mb_gse109401").all_of_class("medulloblastoma"),
        "OpenPBTA": public("mb_openpbta_rnaseq_20").all_of_class("medulloblastoma"),
        "Pomeroy C": pomeroy("C", "tumour_type").without(in_a),
    }


def platforms() -> Iterator[Table]:
    """The mean and the total are over the seven cohorts of the targets; two more stand beside them."""
    seven = cns_cohorts()
    cohorts = seven | {
        "Nutt*": public("nutt2003_glioma").all_of_class("glioma"),
        "Pomeroy B": pomeroy("B", "tumour_type"),
    }

    def row(name: str, outcomes: list[Mask], summary: Callable[[list[Mask]], str]) -> list[str]:
        counts = list(map(count, outcomes))
        return [name, *counts[: len(seven)], summary(outcomes[: len(seven)]), *counts[len(seven) :]]

    best, calls = [], []
    for name in REFERENCES:
        task = tumour_type(name)
        methods = {"cnskb": task.best} | {peer: partial(task.peer, peer) for peer in peers.across_platforms()}
        for method, predict in methods.items():
            best.append(row(f"{method}, {name}", [predict(c) == c.y for c in cohorts.values()], _mean))
        made = [(task.calls(cohort), cohort.y) for cohort in cohorts.values()]
        calls.append(row(f"Called, {name}", [one != "" for one, _ in made], _total))
        calls.append(row(f"Calls right, {name}", [(one == y)[one != ""] for one, y in made], _total))
    others = list(cohorts)[len(seven) :]
    yield Table("`best` is right (* held out from design)", ["Reference A", *seven, "Mean", *others], best)
    yield Table("Calls", ["Reference A", *seven, "Total", *others], calls)


def _mean(outcomes: list[Mask]) -> str:
    return f"{np.mean([one.mean() for one in outcomes]):.1%}"


def _total(outcomes: list[Mask]) -> str:
    return share(np.concatenate(outcomes))


def refusals() -> Iterator[Table]:
    random, lambert = np.random.default_rng(0), public("pa_lambert2013")
    cerebella = lambert.y == "Normal cerebellum"
    strangers = {
        "Leukaemia (Golub)": [public("golub1999_leukemia")],
        "Shuffled values": [replace(c, X=random.permuted(c.X, axis=1)) for c in cns_cohorts().values()],
        "Chromosome 15 only": [public("mb_rnaseq_25_chr15")],
        "Colon (Alon)": [public("alon1999_colon")],
        "Gene-centred (Verhaak)": [public("gbm_tcga_verhaak2010")],
        "Sturm, Freije and Northcott, centred": [_centred(c) for c in _logged_cohorts()],
    }
    tasks = [tumour_type(name) for name in REFERENCES]
    rows = [[name, *(share(_uncalled(task, some)) for task in tasks)] for name, some in strangers.items()]
    own, outside = zip(*map(_left_out_classes, tasks), strict=True)
    rows += [[f"A's {name}, left out", *(count(of[name]) for of in own)] for name in own[0]]
    rows.append(["A's classes left out, in all", *(share(np.concatenate([*of.values()])) for of in own)])
    rows.append(["The CNS cohorts, their class left out", *map(share, outside)])
    yield Table("No call is made (no peer abstains)", ["Samples", *REFERENCES], rows)

    astrocytomas, normal = lambert.where(~cerebella), lambert.where(cerebella)
    rows = []
    for name, task in zip(REFERENCES, tasks, strict=True):
        for method, tumours, healthy in (
            ("cnskb", task.calls(astrocytomas), task.calls(normal)),
            (_SVM, task.peer(_SVM, astrocytomas), task.peer(_SVM, normal)),
        ):
            wrong = ~np.isin(tumours, ["glioma", ""]), ~np.isin(healthy, ["normal-cerebellum", ""])
            rows.append([f"{method}, {name}", count(tumours == "glioma"), *map(count, wrong)])
    header = [
        "Reference A",
        "Astrocytomas called glioma",
        "Called anything else",
        "Cerebella called a tumour",
    ]
    yield Table("Lambert's benign tumours and normal cerebella", header, rows)

    verhaak, gliomas = Task(public("gbm_tcga_verhaak2010")), _logged_cohorts()[:2]
    rows = [
        ["Its own, out of fold", share(one.call is None for one in verhaak.fit.diagnoses)],
        ["Sturm and Freije, centred", share(_uncalled(verhaak, [_centred(c) for c in gliomas]))],
        ["Sturm and Freije, as measured", share(_uncalled(verhaak, gliomas))],
    ]
    yield Table("A gene-centred reference (Verhaak)", ["Samples", "No call"], rows)

    others = {"Leukaemia (Golub)": public("golub1999_leukemia"), "Colon (Alon)": public("alon1999_colon")}
    brain = [*cns_cohorts().values(), lambert]
    rows = [[name, share(_uncalled(Task(reference), brain))] for name, reference in others.items()]
    yield Table(
        "Two classes of another tissue as the reference", ["Reference", "No call on brain samples"], rows
    )


def subtasks() -> Iterator[Table]:
    subgroup = Task(northcott().labelled())
    cohorts = [public("mb_gse109401"), public("mb_openpbta_rnaseq_20")]
    y = np.concatenate([cohort.y for cohort in cohorts])
    answers = {"cnskb, best": np.concatenate([subgroup.best(cohort) for cohort in cohorts])}
    for peer in peers.across_platforms():
        answers[peer] = np.concatenate([subgroup.peer(peer, cohort) for cohort in cohorts])
    rows = [[method, count(predictions == y)] for method, predictions in answers.items()]
    calls = np.concatenate([subgroup.calls(cohort) for cohort in cohorts])
    rows.append(["cnskb, calls", count((calls == y)[calls != ""])])
    yield Table("Subgroups, from Northcott to GSE109401* and OpenPBTA", ["Method", "Right"], rows)

    histology, c = Task(pomeroy("B", "histology")), pomeroy("C", "histology")
    new = c.without(histology.reference.samples)
    best, known = histology.best(new), northcott().labelled()
    desmoplastic, called, shh = (
        histology.best(known) == "desmoplastic",
        histology.calls(known),
        known.y == "SHH",
    )
    rows = [
        ["Balanced accuracy within B", f"{histology.fit.evaluation.balanced_accuracy:.3f}"],
        ["Right on C's samples outside B", count(best == new.y)],
        ["Balanced accuracy on those", f"{balanced_accuracy(new.y, best):.3f}"],
        ["Northcott's SHH with `best` desmoplastic", count(desmoplastic[shh])],
        ["Northcott's others with `best` desmoplastic", count(desmoplastic[~shh])],
        ["Northcott's reported as SHH-like that are SHH", count(shh[called == "desmoplastic"])],
        ["Northcott's reported as not SHH-like that are not", count(~shh[called == "classic"])],
    ]
    yield Table("Histology", ["Measure", "Result"], rows)

    tasks = {f"tumour-type, {name}": tumour_type(name) for name in REFERENCES}
    tasks |= {"histology": histology, "subgroup": subgroup}
    tasks |= {f"outcome, {name}": Task(pomeroy(name, "status").labelled()) for name in "BC"}
    header = ["Task", "Balanced accuracy", "95% interval", "AUC", "Brier", "Permutation p", "Beats chance"]
    yield Table(
        "The built-in tasks, out of fold", header, [[name, *_summary(one)] for name, one in tasks.items()]
    )


def _summary(task: Task) -> list[str]:
    found = task.fit.evaluation
    interval = "{:.2f} to {:.2f}".format(*found.balanced_accuracy_interval)
    figures = (f"{figure:.3f}" for figure in (found.auc, found.brier, found.permutation_p))
    return [f"{found.balanced_accuracy:.3f}", interval, *figures, "yes" if found.beats_chance else "no"]


def _left_out_classes(task: Task) -> tuple[dict[str, Labels], Labels]:
    """Whether no call is made on each class's own samples, and on other studies', by a task without it."""
    own, outside, reference = {}, [], task.reference
    for name in np.unique(reference.y).tolist():
        rest = Task(reference.where(reference.y != name))
        own[name] = _uncalled(rest, [reference.where(reference.y == name)])
        outside += [_uncalled(rest, [cohort]) for cohort in cns_cohorts().values() if cohort.y[0] == name]
    return own, np.concatenate(outside)


def _uncalled(task: Task, cohorts: Sequence[Cohort]) -> Labels:
    return np.concatenate([task.calls(cohort) == "" for cohort in cohorts])


def _logged_cohorts() -> list[Cohort]:
    return [public("gbm_sturm2012"), public("glioma_freije2004"), northcott()]


def _centred(cohort: Cohort) -> Cohort:
    return replace(cohort, X=cohort.X - cohort.X.mean(axis=0))
