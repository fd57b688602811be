"""OVA-WWKNN on class means, for a reference of several cohorts. It holds no sample's values.

For a sample x at one level of the tree, in units of each gene's spread:

1. Remove the platform's effect from x, as far as its steady genes show it.
2. Set each finest class l against the rest r: the level's other classes and, at the top, other tissues.
   Among the genes that x measures, take those of highest and of lowest signal-to-noise ratio
   z = (m_l - m_r) / noise, and weigh each by a power of |z|. That is l's signature d.
3. Damp the directions that say nothing of l: those shared within classes, those of platforms, and those in
   which the rest differ among themselves. A sarcoma then gains nothing by not being neural.
4. Compare x - m_r with d. A class scores as the best of the finest classes below it, whose gene weights
   become the sample's own.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from analytics.models.assessment import (
    GENES_AGAINST,
    IMPORTANT_GENES,
    Assessment,
    Coverage,
    NearestRows,
    WeightedGenes,
    heaviest_genes,
    nearest_rows,
)
from analytics.models.tree import TOP_LEVEL, ClassTree
from analytics.preprocessing.percentiles import PercentileScale, by_measured_genes
from analytics.preprocessing.positions import Positions, rank_positions
from analytics.types import Indices, Mask, Matrix, Vector

# Genes that are up in a signature, and again down.
_SIGNATURE_GENES = 400
# A gene's weight is this power of its ratio. A higher one leans on the few genes that a platform may miss.
_WEIGHT_EXPONENT = 0.25
# How far the variance among the rest adds to a gene's noise.
_REST_NOISE = 0.2
# At the top, other tissues make up this share of the rest, and one of the host's regions counts six times.
_OTHER_TISSUES, _HOST_REGION = 0.5, 6.0
# The strength of a direction: of the rest's variation at the top and below it, and of another level's class.
_REST_AT_TOP, _REST_BELOW, _ELSEWHERE = 2.0, 1.0, 0.1
# A direction is halved where its variance is this many times a gene's.
_RIDGE = 2.0
# For each steady gene: what holds back the estimate of a sample's platform.
_PLATFORM_RIDGE = 0.003
# A tumour holds host tissue, but not the reverse. So the host's score loses much of the best tumour's, and a
# tumour's a little of the host's: reactive tissue has some of any tumour's signature.
_TUMOUR_AGAINST_HOST, _HOST_AGAINST_TUMOUR = 2.5, 0.25
# An old or noisy platform weakens every signature as much as it weakens the sample's agreement with the
# typical percentiles. It takes thousands of genes to show that, and no more than half is made up for.
_GENES_FOR_AGREEMENT, _LEAST_AGREEMENT = 2000, 0.5
# The share of the genes, those that differ most between tissues, on which a sample is compared with them.
_TISSUE_GENES = 0.2
_PLATFORMS_KEPT, _SIGNATURES_KEPT = 32, 16


@dataclass(frozen=True, eq=False)
class CentroidModel:
    """Matrices have a column for each gene, and hold deviations from its typical percentile, in spreads.

    `means` has a row for each finest class, and `measured` for each class, in the tree's order: a class
    that was seen only on a panel has no mean for the other genes. `measured_share` is the share of the
    cohorts that measure a gene. `profiles` are other tissues, named in `profile_names`, and
    `host_profiles` marks those that are regions of the host tissue.
    """

    tree: ClassTree
    scale: PercentileScale
    spread: Vector
    means: Matrix
    measured: Mask
    measured_share: Vector
    shared_directions: Matrix
    platform_directions: Matrix
    profiles: Matrix
    host_profiles: Mask
    profile_names: tuple[str, ...] = field(default=())

    @cached_property
    def finest(self) -> tuple[str, ...]:
        inner = set(self.tree.parents.values())
        return tuple(label for label in self.tree.parents if label not in inner)

    def deviations(self, positions: Positions) -> Matrix:
        """Samples as the model's own matrices have them, before step 1. NaN is a gap."""
        return (self.scale.percentiles(positions) - self.scale.typical) / self.spread

    def percentiles(self, deviations: Matrix, columns: int | list[int]) -> Matrix:
        """These columns' deviations as percentiles from 0 to 1, which they may overshoot."""
        return np.asarray(deviations * self.spread[columns] + self.scale.typical[columns])

    def without_platform(self, deviations: Matrix) -> Matrix:
        corrected = np.empty_like(deviations)
        for measured, rows in by_measured_genes(~np.isnan(deviations)):
            steady = np.flatnonzero(measured & self.scale.steady)
            directions = self.platform_directions.take(steady, axis=1)
            ridge = (
                _PLATFORM_RIDGE
                * max(len(steady), _GENES_FOR_AGREEMENT)
                * np.eye(len(directions), dtype=np.float32)
            )
            some = deviations[rows]
            seen = directions @ (some.take(steady, axis=1) - self._centre[steady]).T
            corrected[rows] = (
                some - np.linalg.solve(directions @ directions.T + ridge, seen).T @ self.platform_directions
            )
        return corrected

    def prepare_values(self, X: Matrix) -> Samples:
        """From values as measured."""
        return self.prepare(self.deviations(rank_positions(X)))

    def prepare(self, deviations: Matrix) -> Samples:
        agreement = np.empty(len(deviations))
        for measured, rows in by_measured_genes(~np.isnan(deviations)):
            typical = self.scale.typical[measured]
            values = deviations[rows].compress(measured, axis=1) * self.spread[measured] + typical
            agreement[rows] = _correlations(values, typical[None])[:, 0]
        return Samples(self.without_platform(deviations), agreement)

    def assess(
        self,
        parent: str,
        samples: Samples,
        known: KnownSamples | None = None,
        *,
        explain: bool = True,
    ) -> list[Assessment]:
        """At the level below `parent`. Neighbours are named among the `known` samples, if given."""
        assessments: dict[int, Assessment] = {}
        for measured, rows in by_measured_genes(~np.isnan(samples.points)):
            level = self._levels(parent, measured.tobytes())
            assessments.update(
                zip(rows.tolist(), level.assess(samples.rows(rows), known, explain), strict=True)
            )
        return [assessments[row] for row in range(len(samples.points))]

    @cached_property
    def by_gene(self) -> Matrix:
        """The shared directions, means and profiles with a row for each gene, which is quick to pick from."""
        return np.ascontiguousarray(np.vstack([self.shared_directions, self.means, self.profiles]).T)

    @cached_property
    def tissue_genes(self) -> Mask:
        variances = self.profiles.var(axis=0)
        return np.asarray(variances >= np.quantile(variances, 1 - _TISSUE_GENES))

    @cached_property
    def _centre(self) -> Vector:
        return np.asarray(self.means.mean(axis=0))

    @cached_property
    def _levels(self) -> Callable[[str, bytes], _Level]:
        # A copy, since a cache that referred to its own model would keep an old one in memory.
        model = replace(self)
        contrasts = lru_cache(None)(partial(_contrasts, model))
        return lru_cache(_PLATFORMS_KEPT)(
            lambda parent, measured: _Level(model, parent, contrasts(parent), np.frombuffer(measured, bool))
        )


@dataclass(frozen=True)
class Samples:
    """Samples after step 1, each with its correlation with the typical percentiles."""

    points: Matrix
    agreement: Vector

    def rows(self, rows: Indices) -> Samples:
        return self if len(rows) == len(self.points) else Samples(self.points[rows], self.agreement[rows])


class KnownSamples:
    """The `rows` of the reference's `points` that may be named as neighbours; by default all."""

    def __init__(self, points: Matrix, rows: Indices | None = None) -> None:
        among = self._rows = np.arange(len(points)) if rows is None else rows

        # Picking their genes costs many times what comparing one sample with them does.
        @lru_cache(_SIGNATURES_KEPT)
        def under(signature: _Signature) -> tuple[Matrix, Vector]:
            others = signature.weighted(points)[among]
            others[np.isnan(others)] = 0
            return others, np.square(others).sum(axis=1)

        self._under = under

    def nearest(self, signature: _Signature, points: Matrix) -> Iterator[NearestRows]:
        """Under the signature's weights. Where a known sample has a gap, it counts as the rest."""
        others, lengths = self._under(signature)
        points = signature.weighted(points)
        squares = np.square(points).sum(axis=1)[:, None] + lengths
        return nearest_rows(self._rows, (squares - 2 * points @ others.T) / len(signature.genes))


@dataclass(frozen=True)
class _Contrast:
    """Class `code` of a level against the rest, which are rows of the model's means and then its profiles."""

    code: int
    finest: Indices
    rest: Vector
    noise: Vector
    ratios: Matrix  # z, for each finest class; 0 where the class or the rest was never measured
    strengths: Vector  # of each mean and profile, as a direction to damp
    model_genes: Indices


def _contrasts(model: CentroidModel, parent: str) -> list[_Contrast]:
    tree, is_top = model.tree, parent == TOP_LEVEL
    classes, codes = tree.children(parent), tree.codes(np.array(model.finest), parent)
    known = np.vstack([model.means, model.profiles]) if is_top else model.means
    shares = np.where(codes >= 0, 1 / np.bincount(codes + 1)[codes + 1], 0)
    weights = np.array([np.where(codes == code, 0, shares) for code in range(len(classes))]) / max(
        len(classes) - 1, 1
    )
    if len(known) > len(codes):
        others = np.array(
            [np.where(model.host_profiles, _HOST_REGION * (label != tree.host), 1) for label in classes]
        )
        weights = np.hstack(
            [weights * (1 - _OTHER_TISSUES), others * (_OTHER_TISSUES / others.sum(axis=1, keepdims=True))]
        )
    weights = weights.astype(np.float32)
    rests = weights @ known
    noises = np.sqrt(1 + _REST_NOISE * np.maximum(weights @ np.square(known) - np.square(rests), 0))
    strengths = (_REST_AT_TOP if is_top else _REST_BELOW) * np.sqrt(weights)
    strengths[:, np.flatnonzero(codes < 0)] = _ELSEWHERE
    measured = model.measured[[list(tree.parents).index(label) for label in classes]]
    measured &= measured.sum(axis=0) > 1
    contrasts = []
    for code, (rest, noise) in enumerate(zip(rests, noises, strict=True)):
        finest = np.flatnonzero(codes == code)
        ratios = (model.means[finest] - rest) * (measured[code] / noise)
        genes = [_extremes(z) for z in ratios * np.sqrt(model.measured_share)]
        contrasts.append(_Contrast(code, finest, rest, noise, ratios, strengths[code], np.concatenate(genes)))
    return contrasts


def _extremes(ratios: Vector) -> Indices:
    """The columns of the highest and the lowest, among those that are not 0."""
    columns = np.flatnonzero(ratios)
    if len(columns) <= 2 * _SIGNATURE_GENES:
        return columns
    order = np.argpartition(ratios[columns], [_SIGNATURE_GENES, -_SIGNATURE_GENES])
    return np.asarray(np.sort(columns[np.concatenate([order[:_SIGNATURE_GENES], order[-_SIGNATURE_GENES:]])]))


class _Signature:
    """Steps 2 and 3 for one finest class, on the genes of one platform."""

    def __init__(self, model: CentroidModel, contrast: _Contrast, ratios: Vector, genes: Indices) -> None:
        self.code, self.genes, self._rest = contrast.code, genes, contrast.rest[genes]
        ratios, noise = ratios[genes], contrast.noise[genes]
        self._difference = ratios * noise
        weights = np.abs(ratios) ** _WEIGHT_EXPONENT / noise
        self._weights = weights = weights / np.sqrt(np.square(weights).mean())

        shared, spread = len(model.shared_directions), model.spread[genes]
        directions = model.by_gene[genes, : shared + len(contrast.strengths)]
        directions[:, shared:] = (directions[:, shared:] - self._rest[:, None]) * contrast.strengths
        # A sample's overall level, and how far it follows the typical percentiles, are the platform's doing.
        levels = [1 / spread, self._rest + model.scale.typical[genes] / spread]
        self._directions = directions = np.column_stack([directions, *levels]) * weights[:, None]
        self._inverse = np.linalg.inv(directions.T @ directions + _RIDGE * np.eye(directions.shape[1]))
        signature = self._difference * weights
        damped = signature - directions @ (self._inverse @ (signature @ directions)).astype(np.float32)
        self._length = np.sqrt(max(float(damped @ signature), 1e-12))
        self._filter = damped * weights / np.float32(self._length)

    def compare(self, points: Matrix) -> tuple[Vector, Vector]:
        """How much of the signature each sample has (0 for the rest, 1 for the class), and their cosine."""
        away = points.take(self.genes, axis=1) - self._rest
        along = away @ self._filter
        away *= self._weights
        loadings = away @ self._directions
        squares = np.square(away).sum(axis=1) - (loadings @ self._inverse * loadings).sum(axis=1)
        return along / self._length, along / np.sqrt(np.maximum(squares, 1e-12))

    def genes_of(self, points: Matrix) -> Iterator[tuple[WeightedGenes, WeightedGenes]]:
        """For and against. A gene's part in the answer is its weight, times how far past halfway x lies."""
        past_halfway = points.take(self.genes, axis=1) - self._rest - self._difference / 2
        parts = past_halfway * np.where(self._filter * self._difference > 0, self._filter, 0)
        parts /= np.abs(parts).sum(axis=1, keepdims=True) + 1e-12
        return zip(
            heaviest_genes(self.genes, parts, past_halfway > 0, IMPORTANT_GENES),
            heaviest_genes(self.genes, -parts, past_halfway > 0, GENES_AGAINST),
            strict=True,
        )

    def weighted(self, points: Matrix) -> Matrix:
        """Its genes, as far as they lie from the rest, under its weights."""
        return np.asarray((points.take(self.genes, axis=1) - self._rest) * self._weights)


class _Level:
    """A level's signatures on the genes of one platform."""

    def __init__(self, model: CentroidModel, parent: str, contrasts: list[_Contrast], measured: Mask) -> None:
        classes = model.tree.children(parent)
        self._n_classes, self._is_top = len(classes), parent == TOP_LEVEL
        self._host = classes.index(model.tree.host) if model.tree.host in classes else None
        preference = measured * np.sqrt(model.measured_share)
        self._signatures = [
            _Signature(model, contrast, ratios, genes)
            for contrast in contrasts
            for ratios in contrast.ratios
            if len(genes := _extremes(ratios * preference))
        ]
        genes = np.unique(np.concatenate([contrast.model_genes for contrast in contrasts]))
        self._coverage = Coverage(int(measured.sum()), len(measured), int(measured[genes].sum()), len(genes))
        self._tissues = (
            _Tissues(model, measured) if self._is_top and model.profile_names and measured.any() else None
        )

    def assess(self, samples: Samples, known: KnownSamples | None, explain: bool) -> list[Assessment]:
        points = samples.points
        scores = np.full((len(points), self._n_classes), -np.inf)
        nearest = np.full(scores.shape, -1)
        for place, signature in enumerate(self._signatures):
            share, cosine = signature.compare(points)
            # At the top its amount matters too, since other tissues have a trace of each signature.
            score = np.sign(share) * np.sqrt(share * cosine) if self._is_top else cosine
            better = score > scores[:, signature.code]
            scores[better, signature.code], nearest[better, signature.code] = score[better], place

        trust = self._coverage.shared / (self._coverage.shared + _GENES_FOR_AGREEMENT)
        gain = np.maximum(trust * samples.agreement + 1 - trust, _LEAST_AGREEMENT)[:, None]
        scores /= gain if self._is_top else np.sqrt(gain)
        host = np.zeros(len(points))
        if self._host is not None:
            host, tumour = (
                scores[:, self._host].copy(),
                np.delete(scores, self._host, axis=1).max(axis=1, initial=0),
            )
            scores -= _HOST_AGAINST_TUMOUR * np.maximum(host, 0)[:, None]
            scores[:, self._host] = host - _TUMOUR_AGAINST_HOST * tumour
        tissues = self._tissues.nearest(points) if self._tissues else [None] * len(points)
        found = [
            Assessment(
                its,
                self._coverage,
                agreement,
                max(float(its.max()), 0.0),
                host_likeness=likeness,
                other_tissue=tissue,
            )
            for its, agreement, likeness, tissue in zip(
                scores, samples.agreement.tolist(), host.tolist(), tissues, strict=True
            )
        ]
        chosen = nearest[np.arange(len(points)), scores.argmax(axis=1)]
        for place in set(chosen.tolist()) - {-1} if explain else ():
            signature, rows = self._signatures[place], np.flatnonzero(chosen == place)
            near = known.nearest(signature, points[rows]) if known else [()] * len(rows)
            for row, (genes_for, against), its in zip(
                rows, signature.genes_of(points[rows]), near, strict=True
            ):
                found[row] = replace(found[row], genes_for=genes_for, genes_against=against, neighbours=its)
        return found


class _Tissues:
    """The class means and the other tissues, on a platform's genes that differ most between tissues."""

    def __init__(self, model: CentroidModel, measured: Mask) -> None:
        self._genes = np.flatnonzero(measured & model.tissue_genes)
        profiles = model.profiles.take(self._genes, axis=1)
        self._centre = profiles.mean(axis=0)
        self._known = np.vstack([profiles, model.means.take(self._genes, axis=1)]) - self._centre
        self._names = {
            place: name
            for place, name in enumerate(model.profile_names)
            if not (model.tree.host and model.host_profiles[place])
        }

    def nearest(self, points: Matrix) -> list[tuple[str, float] | None]:
        """For each sample, the tissue outside the tree that it is more like than any class or host tissue."""
        correlations = _correlations(points.take(self._genes, axis=1) - self._centre, self._known)
        nearest = zip(correlations.argmax(axis=1).tolist(), correlations.max(axis=1).tolist(), strict=True)
        return [(self._names[place], value) if place in self._names else None for place, value in nearest]


def _correlations(one: Matrix, other: Matrix) -> Matrix:
    """Of each row of one with each row of the other."""
    one, other = (X - X.sum(axis=1, keepdims=True) / max(X.shape[1], 1) for X in (one, other))
    lengths = np.outer(np.linalg.norm(one, axis=1), np.linalg.norm(other, axis=1))
    return np.asarray(one @ other.T / (lengths + 1e-12))
