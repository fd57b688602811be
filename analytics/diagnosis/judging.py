"""From findings to a call, or to the reason for making none."""

from collections.abc import Sequence

from analytics.diagnosis.examining import Findings
from analytics.diagnosis.results import Coverage, Diagnosis, Parameters, Refusal
from analytics.percentages import percentages
from analytics.registry import DEFAULT_SELECTOR

# Of the model's genes, a sample must measure this share, and this many (or four in five of a small panel).
LEAST_COVERAGE, FEWEST_GENES = 0.25, 25
# A share of the typical agreement, squared: where the reference's own is low, another platform's is lower
# still.
LEAST_AGREEMENT = 0.35
# A correlation that is typically lower than this sets no standard.
_USABLE = 0.3
# Shares of the class's typical likeness. Another platform blurs a likeness, so the higher share is asked
# only as far as a sample agrees with the reference as a whole. Centring removes a platform's bias.
LEAST_LIKENESS, LEAST_LIKENESS_AT_HOME, _AT_HOME_WHEN_CENTRED = 0.45, 0.8, 0.6
# So few samples cannot show which of their traits are the class's, so a blurred likeness is not enough.
# Nor is it on another selector's genes, which were not chosen to survive a change of platform.
_SMALL_CLASS, LEAST_CLEAR_LIKENESS = 5, 0.65
# By number of classes: shares of the typical marker likeness, asked below this share of the agreement.
LEAST_MARKER_LIKENESS, _FOREIGN = {2: 0.65, 3: 0.55}, 0.95
# The best class must be more probable than not, and this many times as probable as the next.
LEAST_ODDS = 3
# A class whose own samples are mostly missed has no pattern of its own, and collects those that fit nowhere.
LEAST_SENSITIVITY = 0.5

NOT_BETTER_THAN_CHANCE = (
    "On its own reference, this task is not clearly better than guessing, so it labels no sample. "
    "The classes may not differ in expression, or there may be too few samples to show it."
)
_UNRELATED = (
    "The order of this sample's genes is unrelated to that in the reference. It may be a very different "
    "tissue or too sparsely measured; or its values may be centred, or not belong to these genes."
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
        or _too_few_to_tell(findings, coverage, parameters)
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
    usual, best = parameters.agreement, int(findings.scores.argmax())
    if usual > _USABLE and findings.agreement < LEAST_AGREEMENT * usual**2:
        return "unfamiliar", _UNRELATED
    at_home = _AT_HOME_WHEN_CENTRED if parameters.is_centred else max(findings.agreement, 0) ** 4
    share = LEAST_LIKENESS + (LEAST_LIKENESS_AT_HOME - LEAST_LIKENESS) * at_home
    if parameters.sizes[best] < _SMALL_CLASS or not parameters.has_default_selector:
        share = max(share, LEAST_CLEAR_LIKENESS)
    if findings.likeness < share * parameters.likeness[best] or _lacks_markers(findings, best, parameters):
        return "unfamiliar", (
            f"This sample resembles none of the classes that the reference knows ({', '.join(classes)}). "
            f"It is least unlike {classes[best]}, but may be another kind of tissue, a mixture, "
            "or poorly measured."
        )
    return None


def _too_few_to_tell(
    findings: Findings, coverage: Coverage, parameters: Parameters
) -> tuple[Refusal, str] | None:
    """On a handful of chosen genes, any tissue resembles some class by chance."""
    is_small = coverage.model_genes < FEWEST_GENES and not parameters.has_default_selector
    if is_small and _is_foreign(findings, parameters):
        return "unfamiliar", (
            f"This sample differs from the reference as a whole, and the {coverage.model_genes} genes of "
            f"this task's selector are too few to tell what it is. Refit the task with {DEFAULT_SELECTOR}."
        )
    return None


def _is_foreign(findings: Findings, parameters: Parameters) -> bool:
    return parameters.agreement > _USABLE and findings.agreement < _FOREIGN * parameters.agreement


def _lacks_markers(findings: Findings, best: int, parameters: Parameters) -> bool:
    """Among two or three classes, any foreign tissue resembles one by lacking the markers of the others."""
    share, typical = LEAST_MARKER_LIKENESS.get(len(findings.scores)), parameters.marker_likeness[best]
    if not share or typical <= _USABLE:
        return False
    return _is_foreign(findings, parameters) and findings.marker_likeness < share * typical


def _stands_out(first: float, second: float) -> bool:
    return first > 0.5 and first >= LEAST_ODDS * second


def _doubt(probabilities: dict[str, float]) -> tuple[Refusal, str] | None:
    (best, first), (runner_up, second) = sorted(probabilities.items(), key=lambda item: -item[1])[:2]
    if not _stands_out(first, second):
        shown = percentages(_stands_out, first, second)
        return "uncertain", (
            f"No class is probable enough: {best} has {shown[0]} and {runner_up} {shown[1]}. "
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
