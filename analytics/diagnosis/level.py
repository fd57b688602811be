"""What evaluation learns about one level of a task: its calibration, and what is typical of its classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.models.assessment import Assessment
from analytics.models.calibration import Calibration, balancing
from analytics.types import Indices, Vector

# One class's typical likeness is not taken to be under this share of the level's.
_LOWEST_TYPICAL = 0.85
_CENTRED_AGREEMENT = 0.15
# For class means that no third study could calibrate. Their scores are cosines, on one scale in any task.
_UNCALIBRATED = Calibration(sharpness=10, lapse=0.05)


@dataclass(frozen=True, kw_only=True)
class Level:
    """`sizes` counts each class's samples. The figures after it were measured out of fold.

    They are each class's sensitivity, and the medians of `Assessment`'s figures: by class among the samples
    that were recognised, and `agreement` over all. `unvalidated` are the classes that did not hold up on a
    study that was left out.
    """

    classes: tuple[str, ...]
    settings: dict[str, str | int | float]
    calibration: Calibration
    sizes: tuple[int, ...]
    sensitivity: tuple[float, ...]
    likeness: tuple[float, ...]
    marker_likeness: tuple[float, ...]
    agreement: float
    beats_chance: bool = True
    unvalidated: tuple[str, ...] = ()

    @classmethod
    def learn(
        cls,
        classes: tuple[str, ...],
        settings: dict[str, str | int | float],
        sizes: Indices,
        assessments: Sequence[Assessment],
        codes: Indices,
        *,
        across_studies: bool = False,
    ) -> Self:
        """From samples that the model had not seen, and their true classes. There may be none.

        Few studies hold any one class, so its own figures `across_studies` would be those of their platforms.
        There all classes share one typical likeness, and a rare class counts for less in the calibration.
        """
        scores = np.reshape([one.scores for one in assessments], (-1, len(classes)))
        right = scores.argmax(axis=1) == codes
        recognised = [right & (codes == code) for code in range(len(classes))]

        def typical(figures: Vector) -> Vector:
            """For each class; the overall median counts as one more of its samples."""
            overall = _median(figures)
            return np.array([np.median([*figures[members], overall]) for members in recognised])

        likenesses = np.array([one.likeness for one in assessments])
        likeness = np.maximum(typical(likenesses), _LOWEST_TYPICAL * _median(likenesses))
        if across_studies:
            likeness[:] = _median(likenesses)
        calibration = _UNCALIBRATED
        if len(codes):
            weights = balancing(codes) ** (0.5 if across_studies else 1)
            shortfalls = _shortfall(likenesses, likeness[scores.argmax(axis=1)])
            calibration = Calibration.fit(scores, codes, weights / weights.mean(), shortfalls)
        return cls(
            classes=classes,
            settings=settings,
            calibration=calibration,
            sizes=tuple(sizes.tolist()),
            sensitivity=_rounded(
                np.sum(recognised, axis=1) / np.maximum(np.bincount(codes, minlength=len(classes)), 1)
            ),
            likeness=_rounded(likeness),
            marker_likeness=_rounded(typical(np.array([one.marker_likeness for one in assessments]))),
            agreement=round(_median(np.array([one.agreement for one in assessments])), 4),
        )

    @property
    def is_centred(self) -> bool:
        """Whether the reference's samples hardly agree with their mean, as after centring each gene."""
        return self.agreement < _CENTRED_AGREEMENT

    def probabilities(self, assessment: Assessment) -> dict[str, float]:
        shortfall = float(_shortfall(assessment.likeness, self.likeness[assessment.best]))
        return dict(
            zip(
                self.classes,
                self.calibration.probabilities(assessment.scores, shortfall).tolist(),
                strict=True,
            )
        )


def _shortfall(likeness: Vector | float, typical: Vector | float) -> Vector:
    return np.asarray(np.clip((typical - likeness) / np.maximum(typical, 1e-9), 0, 1))


def _median(figures: Vector) -> float:
    return float(np.median(figures)) if len(figures) else 0.0


def _rounded(figures: Vector) -> tuple[float, ...]:
    return tuple(figures.round(4).tolist())
