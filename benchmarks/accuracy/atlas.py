"""The atlas with each study left out in turn, beside peers on the same folds, and on samples outside it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from sklearn.base import BaseEstimator, clone

from analytics.diagnosis.diagnoser import Diagnoser
from analytics.diagnosis.fitting import fit_task
from analytics.diagnosis.results import Diagnosis
from analytics.models.tree import TOP_LEVEL
from analytics.preprocessing.positions import GAP, TOP
from analytics.types import Labels, Mask, Matrix, Vector
from app.data.atlas.cohorts import AtlasCohort, atlas_cohorts, atlas_files
from app.data.atlas.reference import HOST, atlas_tree, tissue_profiles
from app.diagnosis import atlas
from app.knowledge.builtin import ATLAS_PREFIX
from app.knowledge.work.atlas import AtlasFit, fit_atlas
from benchmarks.accuracy import peers
from benchmarks.cohorts import Cohort, check, data_folder, pomeroy, public, soft_tissue_tumours
from benchmarks.table import Table, count, share

GENOME_WIDE = 5000
HELD_OUT = ("kwom", "mascelli", "walsh")
"""No choice of design rests on these studies."""
SUBGROUPS = tuple(f"medulloblastoma-{name}" for name in ("wnt", "shh", "group3", "group4"))
TREE = atlas_tree()

_HEADER = ("Samples", "Called", "Calls right", "No wrong class", "Reach their label")
_PROBABILITY_EDGES = (0, 0.6, 0.8, 0.9, 0.97, 1)


@dataclass(frozen=True)
class Outcomes:
    """Diagnoses beside their labels. A class below a partial label is not judged."""

    diagnoses: Sequence[Diagnosis]
    labels: Labels

    def where(self, kept: Mask) -> Outcomes:
        return Outcomes([self.diagnoses[row] for row in np.flatnonzero(kept)], self.labels[kept])

    def each(self, test: Callable[[tuple[str, ...], tuple[str, ...]], object]) -> Mask:
        pairs = zip(self.diagnoses, self.labels.tolist(), strict=True)
        return np.array([bool(test(one.path, TREE.path(label))) for one, label in pairs], bool)

    @property
    def called(self) -> Mask:
        return self.each(lambda path, truth: path)

    @property
    def right(self) -> Mask:
        return self.each(lambda path, truth: path[:1] == truth[:1])

    @property
    def sound(self) -> Mask:
        return self.each(lambda path, truth: path[: len(truth)] == truth[: len(path)])

    @property
    def reached(self) -> Mask:
        return self.each(lambda path, truth: path[: len(truth)] == truth)

    def row(self, name: str) -> list[str]:
        return [name, *map(share, (self.called, self.right[self.called], self.sound, self.reached))]


@cache
def cohorts() -> list[AtlasCohort]:
    return list(atlas_cohorts(atlas_files(None, data_folder())))


@cache
def fitted() -> tuple[AtlasFit, float]:
    """With the processor time that fitting and evaluating took."""
    read, start = cohorts(), time.process_time()
    return fit_atlas(read, lambda done, step: None), time.process_time() - start


def column(describe: Callable[[AtlasCohort], object]) -> Labels:
    """Something of each sample's cohort."""
    of_cohort = {ATLAS_PREFIX + one.id: describe(one) for one in cohorts()}
    return np.array([of_cohort[cohort.id] for cohort in fitted()[0].reference.data.cohorts])


def counted() -> tuple[Mask, Mask]:
    """The samples of genome-wide cohorts, and of the others. A patient counts once in each class."""
    reference, is_wide = (
        fitted()[0].reference,
        column(lambda one: len(one.expression.features) >= GENOME_WIDE),
    )
    order = np.argsort(~is_wide, kind="stable")
    firsts = order[
        np.unique(np.char.add(reference.whole.groups.astype(str), reference.y)[order], return_index=True)[1]
    ]
    once = np.isin(np.arange(len(order)), firsts)
    return once & is_wide, once & ~is_wide


def left_out_studies() -> Iterator[Table]:
    done, (wide, narrow) = fitted()[0], counted()
    found, widest = Outcomes(done.fit.evaluated, done.reference.labels), done.reference.y
    studies, platforms = column(lambda one: one.study), column(lambda one: one.platform)
    groups = {
        "Genome-wide cohorts": wide,
        "Of those, held out from design": wide & np.isin(studies, HELD_OUT),
        "Cohorts of under 5,000 genes": narrow,
    }
    yield Table(
        "Each study left out", _HEADER, [found.where(rows).row(name) for name, rows in groups.items()]
    )
    for title, values in (("class", widest), ("platform", platforms), ("study", studies)):
        rows = [found.where(wide & (values == one)).row(one) for one in np.unique(values[wide]).tolist()]
        yield Table(f"Genome-wide cohorts, by {title}", _HEADER, rows)

    subgroups, tumours, normal = (
        found.where(wide & rows)
        for rows in (np.isin(found.labels, SUBGROUPS), widest != HOST, widest == HOST)
    )
    given = subgroups.each(lambda path, truth: set(path) & set(SUBGROUPS))
    rows = [
        ["Medulloblastomas given their right subgroup of four", share(subgroups.reached)],
        ["Subgroup calls that are right", share(subgroups.reached[given])],
        ["Tumours called normal brain", share(tumours.each(lambda path, truth: HOST in path))],
        ["Normal brain called a tumour", share(normal.called & ~normal.right)],
    ]
    yield Table("Genome-wide cohorts: subgroups, and normal brain", ("Measure", "Result"), rows)
    yield Table(
        "Probability of `best` at every level",
        ("Stated", "Mean", "Right"),
        list(_calibration(found.where(wide))),
    )


def _calibration(found: Outcomes) -> Iterator[list[str]]:
    pairs = [
        (level.probabilities[level.best], level.best in truth)
        for one, truth in zip(found.diagnoses, map(TREE.path, found.labels.tolist()), strict=True)
        for level in one.levels()
        if level.best and set(level.classes) & set(truth)
    ]
    stated, right = np.array(pairs).T
    for low, high in pairwise(_PROBABILITY_EDGES):
        if (inside := (low < stated) & (stated <= high)).any():
            yield [f"{low} to {high}", f"{stated[inside].mean():.1%}", share(right[inside])]


def beside_peers() -> Iterator[Table]:
    """A peer calls its surest samples, as many as cnskb calls."""
    (done, seconds), wide = fitted(), counted()[0]
    own = Outcomes(done.fit.evaluated, done.reference.labels).where(wide)
    best = np.array([one.best for one in own.diagnoses]) == done.reference.y[wide]
    rows = [["cnskb", share(best), count(~own.right[own.called])]]
    for name in peers.on_the_atlas():
        predicted, sureness, _ = peer_answers(name, TOP_LEVEL)
        right = (predicted == TREE.codes(done.reference.labels))[wide]
        rows.append([name, share(right), count(~right[np.argsort(-sureness[wide])[: own.called.sum()]])])
    yield Table(
        "The top level, on genome-wide cohorts",
        ("Method", "`best` is right", "Errors at one call rate"),
        rows,
    )
    theirs = sum(peer_answers(peers.LOGISTIC, parent)[2] for parent in TREE.levels())
    rows = [["cnskb", f"{seconds:.0f} s"], [f"{peers.LOGISTIC} at each level", f"{theirs:.0f} s"]]
    yield Table("Fitting and evaluating by study", ("Method", "Processor time"), rows)


@cache
def _ranks() -> Matrix:
    """A gap takes its gene's mean."""
    positions = fitted()[0].reference.whole.positions
    ranks = np.where(positions == GAP, np.nan, positions / np.float32(TOP))
    return np.asarray(np.where(np.isnan(ranks), np.nanmean(ranks, axis=0), ranks))


@cache
def peer_answers(name: str, parent: str) -> tuple[Labels, Vector, float]:
    """Each sample's class at one level, its lead over the next, and the processor time that it all took."""
    whole, X, start = fitted()[0].reference.whole, _ranks(), time.process_time()
    codes, studies = TREE.codes(whole.y, parent), np.asarray(whole.studies)
    predicted, sureness = np.full(len(codes), -1), np.zeros(len(codes))
    for study in np.unique(studies[codes >= 0]):
        train, test = (codes >= 0) & (studies != study), (codes >= 0) & (studies == study)
        if len(set(codes[train].tolist())) > 1:
            model: BaseEstimator = clone(peers.on_the_atlas()[name]).fit(X[train], codes[train])
            scores = (model.predict_proba if hasattr(model, "predict_proba") else model.decision_function)(
                X[test]
            )
            predicted[test], sureness[test] = (
                model.classes_[scores.argmax(axis=1)],
                np.diff(np.sort(scores)[:, -2:])[:, 0],
            )
    return predicted, sureness, time.process_time() - start


def left_out_classes() -> Iterator[Table]:
    """The whole atlas is fitted again without each of its widest classes."""
    done, (wide, narrow), rows, everyone = fitted()[0], counted(), [], []
    reference, whole = done.reference, done.reference.whole
    for label in TREE.children():
        rest = reference.y != label
        fit = fit_task(
            whole.X[rest],
            whole.y[rest],
            whole.groups[rest],
            studies=np.asarray(whole.studies)[rest],
            cohorts=np.asarray(whole.cohorts)[rest],
            tree=TREE,
            profiles=tissue_profiles(reference.data.features),
        )
        silent = np.array(
            [one.call is None for one in Diagnoser.of(fit.model.shareable()).diagnose(whole.X[~rest])]
        )
        rows.append([label, share(silent[wide[~rest]]), share(silent[narrow[~rest]])])
        everyone.append((silent[wide[~rest]], silent[narrow[~rest]]))
    rows.append(["All", *(share(np.concatenate(part)) for part in zip(*everyone, strict=True))])
    yield Table("No call on a class that is left out", ("Class", "Genome-wide", "Under 5,000 genes"), rows)


def _diagnose(cohort: Cohort) -> list[Diagnosis]:
    return atlas().diagnose_values(cohort.features, cohort.X)


def outside_the_atlas() -> Iterator[Table]:
    """By the shipped model. A star marks what was held out from design."""
    a, random = pomeroy("A", "tumour_type"), np.random.default_rng(0)
    c = pomeroy("C", "tumour_type").without([*a.samples, "Brain_MD_26"])
    strangers = {
        "Leukaemia (Golub)": public("golub1999_leukemia"),
        "Lymphoma, carcinosarcoma, bile duct (TCGA)*": check("tcga_other_rnaseq"),
        "Colon (Alon)*": public("alon1999_colon"),
        "Kidney (GSE781)": check("kidney_gse781"),
        "Soft-tissue tumours (Nakayama)": soft_tissue_tumours(),
        "Chordoma (OpenPBTA)*": check("chordoma_openpbta"),
        "CNS lymphoma, frozen": check("lymphoma_cns_frozen"),
        "CNS lymphoma, fixed*": check("lymphoma_cns_ffpe"),
        "Schwannoma and nerve, means*": check("schwannoma_means"),
        "PNET, a withdrawn diagnosis (Pomeroy)": a.where(a.y == "pnet"),
        "Gene-centred glioblastoma (Verhaak)*": public("gbm_tcga_verhaak2010"),
        "Chromosome 15 only*": public("mb_rnaseq_25_chr15"),
        "Shuffled values*": replace(c, X=random.permuted(c.X, axis=1)),
    }
    rows = []
    for name, cohort in strangers.items():
        found = _diagnose(cohort)
        hints = sorted({one.resembles for one in found if one.resembles})
        rows.append(
            [
                name,
                count(one.call is None for one in found),
                count(one.resembles for one in found),
                ", ".join(hints),
            ]
        )
    yield Table("Samples that should get no call", ("Samples", "No call", "With a hint", "Hints"), rows)

    mb, gtex = public("mb_gse109401"), check("gtex_brain_1000_genes")
    known = {
        "Medulloblastoma subgroups (GSE109401)*": replace(
            mb, y=np.char.add("medulloblastoma-", np.char.lower(mb.y))
        ),
        "Medulloblastoma, Hu6800 (Pomeroy C)*": c,
        "Four classes, Hu6800 (Pomeroy A)": a.where(a.y != "pnet"),
        "Normal brain, 1,000 genes (GTEx)*": replace(
            gtex, y=np.where(gtex.y == "cerebellum", "normal-cerebellum", "normal-cerebrum")
        ),
    }
    yield Table(
        "Other cohorts of its classes",
        _HEADER,
        [Outcomes(_diagnose(one), one.y).row(name) for name, one in known.items()],
    )
