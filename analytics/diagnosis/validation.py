"""Measures diagnoses against labels: those made out of fold, and those of a new cohort."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from analytics.diagnosis.results import Diagnosis
from analytics.evaluation.chance import beats_chance, shuffled_p
from analytics.evaluation.metrics import metrics, wilson_interval
from analytics.evaluation.performance import ClassCalls, Evaluation, Metrics
from analytics.models.tree import ClassTree
from analytics.types import Indices, Labels, Mask

# A class holds up if so many of its samples were tested, if it was the most probable for this share of
# them, and if this share of its calls were right.
_TESTED, _SENSITIVITY, _PRECISION = 3, 0.5, 0.7

type _Paths = list[tuple[tuple[str, ...], tuple[str, ...]]]


def held_up(codes: Indices, best: Indices, called: Mask, n_classes: int) -> list[int]:
    """The classes of a level that were recognised in samples of another study."""
    right = codes == best
    tested, recognised, calls, right_calls = (
        np.bincount(part, minlength=n_classes)
        for part in (codes, codes[right], best[called], best[called & right])
    )
    enough = (tested >= _TESTED) & (recognised >= _SENSITIVITY * tested) & (right_calls > 0)
    return np.flatnonzero(enough & (right_calls >= _PRECISION * calls)).tolist()


def often_wrong(diagnoses: Sequence[Diagnosis], y: Labels, tree: ClassTree) -> set[str]:
    """The classes whose calls do not hold up once those on samples from other branches of the tree count."""
    called, found = _counts(_paths(diagnoses, y, tree))
    return {label for label, calls in called.items() if found[label] < _PRECISION * calls}


def _paths(diagnoses: Sequence[Diagnosis], y: Labels, tree: ClassTree) -> _Paths:
    """Each sample's called path and its true one. A class below a partial label is not judged."""
    pairs = zip(diagnoses, map(tree.path, y.tolist()), strict=True)
    return [(truth if one.path[: len(truth)] == truth else one.path, truth) for one, truth in pairs]


def _counts(paths: _Paths) -> tuple[Counter[str], Counter[str]]:
    """Each class's calls, and those of them that are right."""
    return (
        Counter(label for judged, _ in paths for label in judged),
        Counter(label for judged, truth in paths for label in judged if label in truth),
    )


def validate(
    diagnoses: Sequence[Diagnosis], labels: Labels, patients: Indices, tree: ClassTree, protocol: str
) -> tuple[Evaluation, tuple[str, ...]]:
    """The measures, and the classes that held up. Some label must be of the tree; others count as unknown."""
    is_known = np.isin(labels, list(tree.parents))
    known = [one for one, kept in zip(diagnoses, is_known, strict=True) if kept]
    y, top = labels[is_known], tree.children()
    codes, best = tree.codes(y), np.array([top.index(one.best) if one.best else -1 for one in known])
    probabilities = np.array([[one.probabilities.get(label, 1 / len(top)) for label in top] for one in known])
    measured = metrics(np.array(top)[codes], np.array([*top, ""])[best], probabilities, top)
    p = shuffled_p(codes, best, patients[is_known])
    unknown = [one for one, kept in zip(diagnoses, is_known, strict=True) if not kept]
    evaluation = evaluate(
        measured, known, y, np.zeros(len(y)), tree, protocol, p, beats_chance(p, codes, best), unknown
    )

    supported = []
    for parent, classes in tree.levels().items():
        asked = [
            (code, classes.index(level.best), level.refusal in (None, "unvalidated"))
            for one, code in zip(known, tree.codes(y, parent).tolist(), strict=True)
            for level in one.levels()
            if code >= 0 and level.best and (level.level or "") == parent
        ]
        truth, chosen, called = np.array(asked, np.intp).reshape(-1, 3).T
        supported += [classes[code] for code in held_up(truth, chosen, called > 0, len(classes))]
    return evaluation, tuple(supported)


def evaluate(
    measured: Metrics,
    diagnoses: Sequence[Diagnosis],
    y: Labels,
    studies: Labels,
    tree: ClassTree,
    protocol: str,
    permutation_p: float,
    beats_chance: bool,
    unknown: Sequence[Diagnosis] = (),
) -> Evaluation:
    """Adds the calls to the measures of `best`."""
    called, found = _counts(paths := _paths(diagnoses, y, tree))
    wrong_paths = sum(not set(judged) <= set(truth) for judged, truth in paths)
    finest = sum(judged == truth for judged, truth in paths)
    samples, studies_of = Counter[str](), defaultdict(set)
    for (_, truth), study in zip(paths, studies.tolist(), strict=True):
        samples.update(truth)
        for step in truth:
            studies_of[step].add(study)

    def calls(label: str) -> ClassCalls:
        precision = found[label] / called[label] if called[label] else None
        interval = wilson_interval(precision or 0, called[label])
        return ClassCalls(
            samples[label], len(studies_of[label]), found[label], called[label], precision, interval
        )

    n_calls, n_right = (sum(counts[label] for label in tree.children()) for counts in (called, found))
    return Evaluation(
        **vars(measured),
        protocol=protocol,
        call_rate=n_calls / len(y),
        call_rate_interval=wilson_interval(n_calls / len(y), len(y)),
        call_accuracy=n_right / n_calls if n_calls else None,
        call_accuracy_interval=wilson_interval(n_right / n_calls, n_calls) if n_calls else None,
        permutation_p=permutation_p,
        beats_chance=beats_chance,
        path_accuracy=1 - wrong_paths / len(y),
        finest_rate=finest / len(y),
        calls={label: calls(label) for label in tree.parents},
        unknown_samples=len(unknown),
        unknown_called=sum(one.call is not None for one in unknown),
    )
