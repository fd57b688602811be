"""Learns class means from cohorts on different platforms, most of which hold one class.

A plain mean would be the class plus its cohorts' platforms. So, for each gene, the mean of each class in
each cohort is taken as a sum of random effects: one for each class on its path, and one for the cohort.
Cohorts whose steady genes lie alike share a platform, and so most of their effect. The class means are the
best linear predictions of the class effects alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from analytics.models.centroid import CentroidModel
from analytics.models.tree import ClassTree
from analytics.preprocessing.percentiles import PercentileScale, moments
from analytics.preprocessing.positions import Positions
from analytics.types import Indices, Labels, Mask, Matrix, Vector

# The effects' variances, as multiples of a gene's variance within a class: of a widest class, of a lower
# one, of a platform, of a cohort on it, and of a class in one cohort. A partial label hides a lower class.
_WIDEST, _LOWER, _PLATFORM, _COHORT, _CELL, _PARTIAL = 0.5, 0.25, 0.7, 0.2, 0.1, 0.15
# A gene's spread counts its variance between platforms thrice, since a new platform may differ more, and
# is held up by the mean over all genes: dividing by a small spread would magnify a platform's bias.
_BETWEEN, _FLOOR = 3.0, 1.5
# A cohort's variances count half as much at this many degrees of freedom as those of a very large cohort.
_HALF_WEIGHT = 20
_DIRECTIONS, _DIRECTIONS_OF_A_COHORT, _GENES_FOR_DIRECTIONS, _SAMPLES_FOR_DIRECTIONS = 30, 15, 3000, 600

FEWEST_PATIENTS = 5
"""A direction, or a class of a shareable model, rests on this many patients at least."""


@dataclass(frozen=True)
class Profiles:
    """Mean profiles of tissues outside the tree, as positions. `of_host` marks regions of the host tissue."""

    names: tuple[str, ...]
    positions: Positions
    of_host: Mask


@dataclass(frozen=True)
class _Cohort:
    """What a cohort's samples come to. Values are deviations from the typical percentiles, 0 for a gap."""

    labels: Labels
    sizes: Indices
    means: Matrix  # of each label
    measured: Mask
    variances: Vector  # within labels
    weight: float
    directions: Matrix


class CentroidTrainer:
    """Ranks the samples once, and fits a model on any of them. `cohorts` names each row's cohort."""

    def __init__(
        self,
        positions: Positions,
        labels: Labels,
        cohorts: Labels,
        tree: ClassTree,
        profiles: Profiles | None = None,
    ) -> None:
        self._labels, self._tree, self._profiles = labels, tree, profiles
        self._cohorts = np.unique(cohorts, return_inverse=True)[1]
        self._scale = scale = PercentileScale.fit(positions, self._by_cohort(np.arange(len(labels))))
        self._deviations = scale.percentiles(positions) - scale.typical
        self._other_tissues = (
            scale.percentiles(profiles.positions) - scale.typical
            if profiles
            else np.empty((0, positions.shape[1]), np.float32)
        )
        self._summaries: dict[bytes, _Cohort] = {}

    def deviations(self, model: CentroidModel, rows: Indices) -> Matrix:
        """What `model.deviations` gives for these samples."""
        return np.asarray(self._deviations[rows] / model.spread)

    def fit(self, rows: Indices) -> CentroidModel:
        cohorts = [self._summary(members) for members in self._by_cohort(rows)]
        tree = self._tree.holding(self._labels[rows].tolist())
        measured = np.array([cohort.measured for cohort in cohorts])
        membership = np.array(
            [
                np.isin(list(tree.parents), tree.path(label))
                for one in cohorts
                for label in one.labels.tolist()
            ]
        )
        cohort_of = np.repeat(np.arange(len(cohorts)), [len(one.labels) for one in cohorts])
        likeness = self._platform_covariance(cohorts, measured)
        means, offsets = _effects(tree, cohorts, membership, cohort_of, likeness)

        # Ten cohorts on one chip say less about other chips than ten on different ones.
        correlation = likeness / np.sqrt(np.outer(np.diag(likeness), np.diag(likeness)) + 1e-12)
        novelty = 1 / np.sqrt(np.maximum(np.square(np.maximum(correlation, 0)).sum(axis=1), 1)).astype(
            np.float32
        )
        offsets = (
            offsets - (offsets * measured).sum(axis=0) / np.maximum(measured.sum(axis=0), 1)
        ) * measured
        weights = np.array([one.weight for one in cohorts], np.float32)
        variance = weights @ [one.variances for one in cohorts] / (weights @ measured + 1e-9)
        variance += _BETWEEN * (novelty @ np.square(offsets)) / (novelty @ measured + 1e-9)
        spread = np.sqrt(variance + _FLOOR * variance.mean() + 1e-9)

        means /= spread
        large = np.array([one.sizes.sum() >= FEWEST_PATIENTS for one in cohorts])
        platforms = (offsets * np.sqrt(novelty / novelty.sum())[:, None] / spread)[large]
        weights *= measured.mean(axis=1, dtype=np.float32)
        within = [
            one.directions * np.sqrt(weight / (weights.sum() + 1e-9))
            for one, weight in zip(cohorts, weights, strict=True)
        ]
        model = CentroidModel(
            tree=tree,
            scale=self._scale,
            spread=spread,
            means=means,
            measured=membership.T.astype(np.float32) @ measured[cohort_of] > 0,
            measured_share=measured.mean(axis=0, dtype=np.float32),
            shared_directions=_leading(np.vstack([np.vstack(within) / spread, platforms]), means.std(axis=0)),
            platform_directions=platforms,
            profiles=self._other_tissues / spread,
            host_profiles=self._profiles.of_host if self._profiles else np.empty(0, bool),
            profile_names=self._profiles.names if self._profiles else (),
        )
        corrected = replace(model, profiles=np.nan_to_num(model.without_platform(model.profiles)))
        return replace(corrected, platform_directions=_without_purity(corrected))

    def _by_cohort(self, rows: Indices) -> list[Indices]:
        return [rows[self._cohorts[rows] == cohort] for cohort in np.unique(self._cohorts[rows])]

    def _summary(self, rows: Indices) -> _Cohort:
        if (key := rows.tobytes()) not in self._summaries:
            self._summaries[key] = _summarise(self._deviations[rows], self._labels[rows])
        return self._summaries[key]

    def _platform_covariance(self, cohorts: list[_Cohort], measured: Mask) -> Matrix:
        """Between cohorts, on the steady genes, with a mean variance of 1."""
        steady = np.flatnonzero(self._scale.steady)
        shared = measured.take(steady, axis=1).astype(np.float32)
        profiles = np.array([one.means.take(steady, axis=1).mean(axis=0) for one in cohorts])
        profiles = (profiles - profiles.sum(axis=0) / np.maximum(shared.sum(axis=0), 1)) * shared
        values, axes = np.linalg.eigh(
            (profiles @ profiles.T / np.maximum(shared @ shared.T, 1)).astype(float)
        )
        covariance = axes * np.maximum(values, 0) @ axes.T
        return np.asarray(covariance / (np.diag(covariance).mean() + 1e-12))


def _summarise(X: Matrix, y: Labels) -> _Cohort:
    labels, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    overall, _, measured = moments(X)
    X = np.where(np.isnan(X), overall, X)
    means = np.array([X[codes == code].mean(axis=0) for code in range(len(labels))])
    X -= means[codes]
    freedom = len(X) - len(labels)
    some = X[:: len(X) // _SAMPLES_FOR_DIRECTIONS + 1]
    axes = np.linalg.eigh(some @ some.T)[1][:, ::-1][
        :, : min(len(X) // FEWEST_PATIENTS, _DIRECTIONS_OF_A_COHORT)
    ]
    return _Cohort(
        labels,
        sizes,
        means,
        measured,
        variances=np.square(X).sum(axis=0) / max(freedom, 1),
        weight=freedom / (freedom + _HALF_WEIGHT),
        directions=axes.T @ some / np.sqrt(max(freedom, 1) * len(some) / len(X), dtype=np.float32),
    )


def _effects(
    tree: ClassTree, cohorts: list[_Cohort], membership: Mask, cohort_of: Indices, platforms: Matrix
) -> tuple[Matrix, Matrix]:
    """The finest classes' means and the cohorts' offsets. `membership` is cells x classes on their paths."""
    classes, inner = list(tree.parents), set(tree.parents.values())
    paths = np.array([np.isin(classes, tree.path(label)) for label in classes if label not in inner])
    of_class = np.array([_LOWER if parent else _WIDEST for parent in tree.parents.values()])
    # A cell is one label in one cohort. The large constant leaves each gene's own level free.
    with_finest = paths * of_class @ membership.T + 100
    with_cohort = (_PLATFORM * platforms + _COHORT * np.eye(len(cohorts)))[:, cohort_of]
    own = _CELL + np.concatenate(
        [1 / one.sizes + _PARTIAL * np.isin(one.labels, list(inner)) for one in cohorts]
    )
    covariance = membership * of_class @ membership.T + 100 + with_cohort[cohort_of] + np.diag(own)

    # Genes that the same cohorts measure share one system of equations.
    measured = np.array([one.measured for one in cohorts])
    order = np.lexsort(np.packbits(measured, axis=0))
    measured, cells = measured[:, order], np.vstack([one.means for one in cohorts]).T[order]
    edges = np.flatnonzero(
        np.concatenate([[True], (measured[:, 1:] != measured[:, :-1]).any(axis=0), [True]])
    )
    solved = np.zeros(cells.shape)
    for start, end in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        seen = np.flatnonzero(measured[cohort_of, start])
        solved[start:end, seen] = np.linalg.solve(covariance[seen][:, seen], cells[start:end, seen].T).T
    effects = (
        (solved @ np.vstack([with_finest, with_cohort]).T).astype(np.float32)[np.argsort(order)].T.copy()
    )
    return effects[: len(paths)], effects[len(paths) :]


def _without_purity(model: CentroidModel) -> Matrix:
    """The platforms' directions, less the way from tumour to host tissue.

    A cohort's offset holds its tumours' purity too. Removing that from a sample of the same platform would
    take host tissue out of it, and make a normal brain look like a tumour.
    """
    is_host = np.array([model.tree.host in model.tree.path(label) for label in model.finest])
    if is_host.all() or not is_host.any():
        return model.platform_directions
    hosts = [
        part.mean(axis=0) for part in (model.means[is_host], model.profiles[model.host_profiles]) if len(part)
    ]
    ways = np.array(hosts) - model.means[~is_host].mean(axis=0)
    weighted = ways * np.square(ways).sum(axis=0)
    shares = np.linalg.lstsq(weighted @ ways.T, weighted @ model.platform_directions.T)[0]
    return np.asarray(model.platform_directions - shares.T @ ways)


def _leading(directions: Matrix, contrast: Vector) -> Matrix:
    """The principal components of these directions, on the genes in which classes differ most."""
    some = directions.take(np.argsort(-contrast, kind="stable")[:_GENES_FOR_DIRECTIONS], axis=1)
    return np.asarray(np.linalg.eigh(some @ some.T)[1][:, ::-1][:, :_DIRECTIONS].T @ directions)
