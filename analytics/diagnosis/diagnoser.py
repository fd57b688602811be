"""Diagnoses new samples from a labelled reference."""

import numpy as np
from scipy.special import softmax

from analytics.classifiers.ova_wwknn import OvaWwknnClassifier
from analytics.diagnosis.results import Coverage, Diagnosis, GeneEvidence, Neighbour, Parameters
from analytics.normalisation.ranks import RankNormaliser, rank_positions
from analytics.registry import make_selector
from analytics.types import Labels, Matrix


class Diagnoser:
    def __init__(self, X: Matrix, y: Labels, parameters: Parameters, groups: Labels | None = None) -> None:
        self._X, self._y, self._parameters = X, y, parameters

    def normalised(self, Q: Matrix) -> Matrix:
        return RankNormaliser().fit(self._X).transform(Q)

    def diagnose(self, Q: Matrix) -> list[Diagnosis]:
        return [self._one(query) for query in Q]

    def _one(self, query: Matrix) -> Diagnosis:
        shared = np.flatnonzero(~np.isnan(query))
        coverage = Coverage(len(shared), len(query), len(shared), len(query))
        if not self._parameters.beats_chance:
            reason = "This task does not beat chance."
            return Diagnosis(None, None, reason, "chance", {}, (), (), (), coverage, None)
        if len(shared) < 0.1 * len(query):
            reason = "Too few of the model's genes were measured."
            return Diagnosis(None, None, reason, "coverage", {}, (), (), (), coverage, None)
        same = (rank_positions(self._X[:, shared]) == rank_positions(query[None, shared])).all(axis=1)
        twin = int(same.argmax()) if same.any() else None
        return explain(self._X, self._y, np.flatnonzero(~same), query[None], self._parameters, twin)[0]


def explain(
    X: Matrix, y: Labels, rows: Labels, Q: Matrix, parameters: Parameters, twin: int | None = None
) -> list[Diagnosis]:
    shared = np.flatnonzero(~np.isnan(Q).all(axis=0))
    model = OvaWwknnClassifier(selector=make_selector(str(parameters.settings["selector"])))
    model.fit(X[rows][:, shared], y[rows])
    points = model.bare_.space_.transform(model.normaliser_.transform(Q[:, shared])[:, model.columns_])
    votes = model.bare_.neighbourhoods_.vote(points)
    best = votes.margins.argmax(axis=1)
    parts, columns = votes.contributions(best), shared[model.columns_]
    coverage = Coverage(len(shared), X.shape[1], len(columns), len(columns))
    diagnoses = []
    for i, code in enumerate(best):
        weights, name = votes.weights[i, code], str(model.classes_[code])
        genes = [
            (
                GeneEvidence(int(columns[j]), float(weights[j]), "up" if points[i, j] > 0 else "down"),
                parts[i, j],
            )
            for j in np.argsort(-weights)
        ]
        distances = model.bare_.neighbourhoods_.distances(points[i : i + 1], weights[None])[0]
        diagnoses.append(
            Diagnosis(
                name,
                name if parameters.beats_chance else None,
                None if parameters.beats_chance else "This task does not beat chance.",
                None if parameters.beats_chance else "chance",
                dict(zip(map(str, model.classes_), softmax(3 * votes.margins[i]).tolist(), strict=True)),
                tuple(gene for gene, part in genes if part > 0)[:10],
                tuple(gene for gene, part in genes if part < 0)[:5],
                tuple(Neighbour(int(rows[j]), float(distances[j])) for j in np.argsort(distances)[:5]),
                coverage,
                twin,
            )
        )
    return diagnoses
