"""From findings to a call, or to the reason for making none."""

from collections.abc import Sequence

from analytics.diagnosis.examining import Findings
from analytics.diagnosis.results import Coverage, Diagnosis, Parameters, Refusal

# Of the model's genes, a sample must measure this share, and this many (or four in five of a small panel).
LEAST_COVERAGE, FEWEST_GENES = 0.25, 25
# A share of the typical agreement, squared: where the reference's own is low, another platform's is lower
# still. Below the usable one, the genes have no typical levels with which a sample could agree.
LEAST_AGREEMENT, _USABLE_AGREEMENT = 0.35, 0.3
# Shares of the class's typical likeness. Another platform blurs a likeness, so the higher share is asked
# only as far as a sample agrees with the reference as a whole. Centring removes a platform's bias.
LEAST_LIKENESS, LEAST_LIKENESS_AT_HOME, _AT_HOME_WHEN_CENTRED = 0.45, 0.8, 0.6
# The best class must be more probable than not, and this many times as probable as the next.
LEAST_ODDS = 3
# A class whose own samples are mostly missed has no pattern of its own, and collects those that fit nowhere.
LEAST_SENSITIVITY = 0.5

NOT_BETTER_THAN_CHANCE = (
    "On its own reference, this task is not clearly better than guessing, so it labels no sample. "
    "The classes may not differ in expression, or there may be too few samples to show it."
)
OTHER_SCALE = (
    "The order of this sample's genes is unrelated to that in the reference. Its values may be centred or "
    "log ratios where the reference's are abundances, or the genes' names may not belong to the values."
)


def judge(
    findings: Findings,
    coverage: Coverage,
    classes: Sequence[str],
    parameters: Parameters,
    duplicate_of: int | None = None,
) -> Diagnosis:
    probabilities = dict(
        zip(classes, parameters.calibration.probabilities(findings.scores).tolist(), strict=True)
    )
    best = classes[int(findings.scores.argmax())]
    refusal, reason = (
        _prior_objection(coverage, parameters)
        or _strangeness(findings, classes, parameters)
        or _doubt(probabilities)
        or _weak_class(best, parameters.sensitivity[classes.index(best)])
        or (None, None)
    )
    return Diagnosis(
        best=best,
        call=None if refusal else best,
        reason=reason,
        refusal=refusal,
        probabilities=probabilities,
        important_genes=findings.important_genes,
        genes_against=findings.genes_against,
        neighbours=findings.neighbours,
        coverage=coverage,
        duplicate_of=duplicate_of,
    )


def unexamined(coverage: Coverage, parameters: Parameters) -> Diagnosis | None:
    """The answer for a sample of which no class should even be named; None for any other."""
    if objection := _prior_objection(coverage, parameters):
        return Diagnosis(None, None, objection[1], objection[0], {}, (), (), (), coverage, None)
    return None


def _prior_objection(coverage: Coverage, parameters: Parameters) -> tuple[Refusal, str] | None:
    if not parameters.beats_chance:
        return "chance", NOT_BETTER_THAN_CHANCE
    measured, genes = coverage.model_genes_measured, coverage.model_genes
    if measured < max(LEAST_COVERAGE * genes, min(FEWEST_GENES, 0.8 * genes)):
        return "coverage", (
            f"Only {measured} of the model's {genes} genes were measured, which is too few. Give the whole "
            "transcriptome, with genes named by symbol, Entrez or Ensembl id, or as in the reference."
        )
    return None


def _strangeness(
    findings: Findings, classes: Sequence[str], parameters: Parameters
) -> tuple[Refusal, str] | None:
    if parameters.is_centred:
        at_home = _AT_HOME_WHEN_CENTRED
    elif (
        parameters.agreement > _USABLE_AGREEMENT
        and findings.agreement < LEAST_AGREEMENT * parameters.agreement**2
    ):
        return "scale", OTHER_SCALE
    else:
        at_home = max(findings.agreement, 0) ** 4
    best, share = (
        int(findings.scores.argmax()),
        LEAST_LIKENESS + (LEAST_LIKENESS_AT_HOME - LEAST_LIKENESS) * at_home,
    )
    if findings.likeness < share * parameters.likeness[best]:
        return "unfamiliar", (
            f"This sample resembles none of the classes that the reference knows ({', '.join(classes)}). "
            f"It is least unlike {classes[best]}, but may be another kind of tissue, a mixture, "
            "or poorly measured."
        )
    return None


def _doubt(probabilities: dict[str, float]) -> tuple[Refusal, str] | None:
    (best, first), (runner_up, second) = sorted(probabilities.items(), key=lambda item: -item[1])[:2]
    if first < max(0.5, LEAST_ODDS * second):
        return "uncertain", (
            f"No class is probable enough: {best} has {first:.0%} and {runner_up} {second:.0%}. "
            f"A call needs over 50%, and {LEAST_ODDS} times the probability of the next class."
        )
    return None


def _weak_class(best: str, sensitivity: float) -> tuple[Refusal, str] | None:
    if sensitivity < LEAST_SENSITIVITY:
        return "uncertain", (
            f"The most probable class is {best}, but this task recognises only {sensitivity:.0%} of its "
            "reference's own samples of that class, so it does not call it."
        )
    return None
