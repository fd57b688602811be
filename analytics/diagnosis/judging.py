"""From findings to a call, or to the reason for making none."""

from collections.abc import Sequence

from analytics.diagnosis.examining import Findings
from analytics.diagnosis.results import Coverage, Diagnosis, Parameters, Refusal

# Of the model's genes, a sample must measure this share, and this many (or four in five of a small panel).
LEAST_COVERAGE, FEWEST_GENES = 0.25, 25
# Shares of a typical reference sample's figures. Another platform blurs a likeness, so the full share is
# asked only of a sample that agrees with the reference as its own arrays do.
LEAST_AGREEMENT = 0.3
LEAST_LIKENESS, LEAST_LIKENESS_AT_HOME = 0.45, 0.8
# Below this, the reference's genes have no typical levels with which a sample could agree.
_USABLE_AGREEMENT = 0.3
# The best class must be more probable than not, and this many times as probable as the next.
LEAST_ODDS = 3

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
    if (
        parameters.agreement > _USABLE_AGREEMENT
        and findings.agreement < LEAST_AGREEMENT * parameters.agreement
    ):
        return "scale", OTHER_SCALE
    best, at_home = int(findings.scores.argmax()), max(findings.agreement, 0) ** 4
    share = LEAST_LIKENESS + (LEAST_LIKENESS_AT_HOME - LEAST_LIKENESS) * at_home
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
