"""Diagnoses samples from any platform: down the tree, a level at a time, for as long as it is sure."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Protocol, Self

import numpy as np

from analytics.diagnosis.abstention import Policy
from analytics.diagnosis.checks import Arms, Checks
from analytics.diagnosis.model import NEIGHBOURS, Parameters, Reference, TaskModel, neighbour_model
from analytics.diagnosis.results import Diagnosis, ImportantGene, Neighbour
from analytics.diagnosis.scope import Kind, Screen, kinds_of_values
from analytics.features import Feature, named_columns
from analytics.models.assessment import Assessment, WeightedGenes
from analytics.models.centroid import CentroidModel, KnownSamples, Samples
from analytics.models.neighbours import NeighbourModel
from analytics.models.tree import TOP_LEVEL
from analytics.preprocessing.duplicates import same_array
from analytics.preprocessing.positions import GAP, Positions, rank_positions
from analytics.types import Indices, Labels, Matrix, Vector

# A sample that lacks more of the model's genes gets a model of its own, on the genes that it has.
_MOST_GAPS = 0.4
_MODELS_KEPT = 4
# The least agreement, and share of the model's genes, at which the atlas's view of a sample is worth having.
# A call needs more of both.
_READABLE, _READABLE_SHARE = 0.12, 0.03


class ReferenceSource(Protocol):
    """A reference that need not be in memory: the whole is asked for only on rare occasions."""

    def values(self, row: int) -> Vector | None: ...

    def whole(self) -> Reference: ...


class Diagnoser:
    """May be shared between threads.

    >>> from analytics.diagnosis.fitting import fit_task
    >>> y = np.repeat(["a", "b"], 10)
    >>> X = np.random.default_rng(0).normal(size=(20, 100)) + 4 * np.kron(np.eye(2), np.ones((10, 50)))
    >>> Diagnoser(X, y, fit_task(X, y).parameters).diagnose(np.arange(100.0)[None])[0].call
    'b'
    """

    def __init__(self, X: Matrix, y: Labels, parameters: Parameters, groups: Labels | None = None) -> None:
        """On the samples of one cohort, with what `fit_task` learned from them."""
        if parameters.method != NEIGHBOURS:
            raise ValueError(
                "A task of several cohorts is diagnosed by its model: use Diagnoser.of(fit.model)."
            )
        reference = Reference(np.asarray(X), np.asarray(y).astype(str), groups)
        features, samples = named_columns(X, reference.X.shape[1], None), list(map(str, range(len(y))))
        self._use(TaskModel.of_neighbours(reference, parameters, features, samples), reference)

    @classmethod
    def of(cls, model: TaskModel, source: ReferenceSource | None = None) -> Self:
        """On a fitted model. Without a `source`, duplicates go unnoticed and no genes are selected anew."""
        diagnoser = cls.__new__(cls)
        diagnoser._use(model, source)
        return diagnoser

    def _use(self, model: TaskModel, source: ReferenceSource | None) -> None:
        self.model, self._source = model, source
        self._known = None if model.known is None else KnownSamples(model.known)
        means, checks = model.classifier, model.checks
        self._arms = Arms(means, checks.arms) if checks and isinstance(means, CentroidModel) else None
        # The cache must not refer to this object: a cycle would keep an old reference in memory.
        self._reselected = lru_cache(_MODELS_KEPT)(partial(_reselected, model.parameters, source))

    def diagnose(self, Q: Matrix, screens: Sequence[Screen] = ()) -> list[Diagnosis]:
        """Q has the model's columns, with NaN for what was not measured. `screens` are the atlas's."""
        Q, model = np.asarray(Q), self.model
        twins: dict[int, int] = {}
        if isinstance(classifier := model.classifier, CentroidModel):
            if model.is_atlas:  # it judges likeness itself, and needs only the kind of the values
                samples, kinds = _with_kinds(classifier, Q)
                screens = list(map(Screen, kinds))
            else:
                samples = classifier.prepare_values(Q)

            def assess(parent: str, rows: Indices) -> list[Assessment]:
                found = classifier.assess(parent, samples.rows(rows), self._known)
                if parent == TOP_LEVEL:
                    twins.update(self._twins(Q, found))
                return found
        else:
            known = classifier[TOP_LEVEL].gene_counts > 0
            positions = rank_positions(Q if known.all() else np.where(known, Q, np.nan))

            def assess(parent: str, rows: Indices) -> list[Assessment]:
                return self._among_neighbours(classifier[parent], parent, Q, positions, rows, twins)

        diagnoses = descend(model, model.parameters, np.arange(len(Q)), assess, screens)
        for row, twin in twins.items():
            diagnoses[row] = replace(
                diagnoses[row], duplicate_of=Neighbour(model.samples[twin], 0.0, row=twin)
            )
        if isinstance(classifier, CentroidModel) and model.checks and self._arms:
            return _with_checks(classifier, model.checks, self._arms, samples, diagnoses)
        return diagnoses

    def screen(self, Q: Matrix) -> list[Screen]:
        """What this model, the atlas, sees in samples that another task is to judge."""
        classifier, policy = self.model.classifier, self.model.parameters.policy(TOP_LEVEL)
        assert isinstance(classifier, CentroidModel)
        samples, kinds = _with_kinds(classifier, Q)
        found = classifier.assess(TOP_LEVEL, samples, explain=False)
        return list(map(partial(_screen, policy), found, kinds, strict=True))

    def _among_neighbours(
        self,
        usual: NeighbourModel,
        parent: str,
        Q: Matrix,
        positions: Positions,
        rows: Indices,
        twins: dict[int, int],
    ) -> list[Assessment]:
        """A duplicate is found at the top level, and is left out of the model at every level."""
        policy, coverages = self.model.parameters.policy(parent), usual.coverage(positions[rows])
        by_genes = defaultdict(list)
        for row, coverage in zip(rows.tolist(), coverages, strict=True):
            is_sparse = coverage.model_genes_measured < (1 - _MOST_GAPS) * coverage.model_genes
            anew = is_sparse and self._source and not policy.before_assessing(coverage)
            by_genes[(positions[row] != GAP).tobytes() if anew else b""].append(row)
        found: dict[int, Assessment] = {}
        for genes, alike in by_genes.items():
            assessed = (self._reselected(parent, genes, None) if genes else usual).assess(positions[alike])
            if parent == TOP_LEVEL:
                twins.update((alike[place], twin) for place, twin in self._twins(Q[alike], assessed).items())
            found.update(zip(alike, assessed, strict=True))
            for row in twins.keys() & set(alike):
                (found[row],) = self._reselected(parent, genes, twins[row]).assess(positions[[row]])
        return [
            replace(found[row], coverage=coverage)
            for row, coverage in zip(rows.tolist(), coverages, strict=True)
        ]

    def _twins(self, Q: Matrix, assessed: Sequence[Assessment]) -> dict[int, int]:
        """The reference's row that each sample repeats, if any."""
        nearest = {row: found.neighbours[0][0] for row, found in enumerate(assessed) if found.neighbours}
        values = {row: self._source.values(near) for row, near in nearest.items()} if self._source else {}
        return {
            row: nearest[row] for row, its in values.items() if its is not None and same_array(its, Q[row])
        }


def descend(
    model: TaskModel,
    parameters: Parameters,
    rows: Indices,
    assess: Callable[[str, Indices], Sequence[Assessment]],
    screens: Sequence[Screen] = (),
    *,
    out_of_fold: bool = False,
) -> list[Diagnosis]:
    """Each row's diagnosis under these `parameters`. A level is asked of the rows whose call leads to it."""
    levels: dict[int, list[Diagnosis]] = defaultdict(list)
    waiting: dict[str, list[int]] = defaultdict(list, {TOP_LEVEL: rows.tolist()})
    for parent in parameters.levels:
        if not waiting[parent]:
            continue
        policy = parameters.policy(parent)
        for row, found in zip(waiting[parent], assess(parent, np.array(waiting[parent])), strict=True):
            screen = screens[row] if screens and not parent else Screen()
            levels[row].append(diagnosis := at_level(model, policy, found, screen, out_of_fold=out_of_fold))
            if diagnosis.call:
                waiting[diagnosis.call].append(row)
    return [_joined(levels[row]) for row in rows.tolist()]


def _with_checks(
    classifier: CentroidModel, checks: Checks, arms: Arms, samples: Samples, diagnoses: list[Diagnosis]
) -> list[Diagnosis]:
    """Markers and arms, for the samples whose values can be compared with the reference's."""

    def with_markers(level: Diagnosis, point: Vector) -> Diagnosis:
        compared = sorted(level.probabilities, key=lambda label: -level.probabilities[label])[:2]
        return replace(level, markers=checks.of_markers(classifier, point, compared))

    return [
        replace(
            with_markers(one, point),
            arms=its_arms,
            subtasks=tuple(with_markers(level, point) for level in one.subtasks),
        )
        if one.refusal in (None, "uncertain", "unvalidated")
        else one
        for one, point, its_arms in zip(diagnoses, samples.points, arms.of(samples.points), strict=True)
    ]


def at_level(
    model: TaskModel, policy: Policy, found: Assessment, screen: Screen, *, out_of_fold: bool
) -> Diagnosis:
    """A task that does not beat chance names no class, except for its own samples, whose genes it studies."""
    level = policy.level
    blank = Diagnosis(
        level=policy.tree.parents[level.classes[0]] or None,
        classes=level.classes,
        coverage=found.coverage,
        out_of_fold=out_of_fold,
    )
    objection = policy.before_assessing(found.coverage)
    if objection and (not out_of_fold or policy.lacks_genes(found.coverage)):
        return replace(blank, refusal=objection[0], reason=objection[1])
    probabilities, best = level.probabilities(found), level.classes[found.best]
    refusal, reason = policy.objection(found, probabilities, screen) or (None, None)
    return replace(
        blank,
        best=best,
        call=None if refusal else best,
        reason=reason,
        refusal=refusal,
        path=() if refusal else policy.tree.path(best),
        diagnosis=None if refusal else best,
        probabilities=probabilities,
        important_genes=_named(model.features, found.genes_for),
        genes_against=_named(model.features, found.genes_against),
        neighbours=tuple(
            Neighbour(model.samples[row], distance, row=row) for row, distance in found.neighbours
        ),
        resembles=(policy.resemblance(found) or screen.resembles) if refusal == "unfamiliar" else None,
    )


def _joined(levels: Sequence[Diagnosis]) -> Diagnosis:
    path = tuple(level.call for level in levels if level.call)
    return replace(levels[0], path=path, diagnosis=path[-1] if path else None, subtasks=tuple(levels[1:]))


def _named(features: Sequence[Feature], genes: WeightedGenes) -> tuple[ImportantGene, ...]:
    return tuple(
        ImportantGene(one.name, one.symbol, one.gene, rank, weight, "up" if is_high else "down", column)
        for rank, (column, weight, is_high) in enumerate(genes, 1)
        for one in [features[column]]
    )


def _with_kinds(atlas: CentroidModel, Q: Matrix) -> tuple[Samples, list[Kind | None]]:
    """What `prepare_values` gives, and the kind of each sample's values, from one ranking."""
    samples = atlas.prepare(atlas.deviations(positions := rank_positions(Q)))
    return samples, kinds_of_values(positions, samples.agreement, atlas.scale.typical)


def _screen(policy: Policy, found: Assessment, kind: Kind | None) -> Screen:
    too_few = found.coverage.model_genes_measured < _READABLE_SHARE * found.coverage.model_genes
    if kind == "relative" or found.agreement < _READABLE or too_few:
        return Screen(kind)
    resembles = policy.resemblance(found)
    likeness = {
        label: 0.0 if resembles else float(score) / policy.least_likeness(code, found.agreement)
        for code, (label, score) in enumerate(zip(policy.level.classes, found.scores, strict=True))
    }
    return Screen(kind, likeness, resembles)


def _reselected(
    parameters: Parameters, source: ReferenceSource | None, parent: str, genes: bytes, without: int | None
) -> NeighbourModel:
    assert source
    return neighbour_model(
        source.whole(), parameters, parent, np.frombuffer(genes, bool) if genes else None, without
    )
