"""Whether to make a call, and if not, why not. Every threshold of that decision is in `Thresholds`."""

from collections.abc import Iterator
from dataclasses import dataclass

from analytics.diagnosis.level import Level
from analytics.diagnosis.results import Refusal
from analytics.diagnosis.scope import OTHER_TISSUE, Kind, Scope, Screen
from analytics.models.assessment import Assessment, Coverage
from analytics.models.tree import ClassTree
from analytics.percentages import percentages
from analytics.registry import DEFAULT_SELECTOR

type Objection = tuple[Refusal, str]


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """They are stored with a model. The defaults are those of a model of one cohort's samples."""

    coverage: float = 0.25
    """The share of the model's genes that a sample must measure."""
    coverage_below_top: float | None = None
    """The share at lower levels, if it differs."""
    genes: int = 25
    """And their number, or four in five if the model is smaller."""
    agreement: float = 0.35
    """Times the square of the typical agreement, since another platform's is low where the reference's is."""
    usable_correlation: float = 0.3
    """A typical agreement or marker likeness under this is too weak to test a sample against."""
    likeness: float = 0.45
    """The share of the class's typical likeness asked of a sample that does not agree with the reference."""
    likeness_on_same_platform: float = 0.8
    """The share asked at full agreement. Another platform blurs a likeness, and so is asked for less."""
    platform_exponent: float = 4.0
    """The share asked moves between those two with this power of the agreement."""
    agreement_when_centred: float = 0.6
    """Stands for that power in a centred reference, since centring removes a platform's bias."""
    clear_likeness: float = 0.65
    """The least share for a small class, or another selector's genes: their traits may be the cohort's."""
    small_class: int = 5
    likeness_below_top: float | None = None
    """The share asked at lower levels, if it differs: there the sample is known to be of the family."""
    marker_likeness: tuple[float, ...] = (0.65, 0.55)
    """Among two, or three, classes any tissue resembles one by lacking the markers of the others."""
    foreign_agreement: float = 0.95
    """So under this share of the typical agreement, a sample needs those shares of the marker likeness."""
    tissue_correlation: float = 0.3
    """With a profile outside the tree, for the reason to name it."""
    odds: float = 3.0
    """The best class must be more probable than not, and this many times as probable as the next."""
    sensitivity: float = 0.5
    """A class whose own samples are mostly missed has no pattern, and collects those that fit nowhere."""


CENTROID_THRESHOLDS = Thresholds(
    coverage=0.06,
    coverage_below_top=0.03,
    odds=5.0,
    likeness=0.58,
    likeness_on_same_platform=0.58,
    likeness_below_top=0.0,
    marker_likeness=(),
    sensitivity=0.0,
)
"""Class means are freed of platforms, and a class that is mostly missed is `unvalidated`."""

NOT_BETTER_THAN_CHANCE = (
    "On its own reference, this task is not clearly better than guessing, so it labels no sample. "
    "The classes may not differ in expression, or there may be too few samples to show it."
)
_UNRELATED = (
    "The order of this sample's genes is unrelated to that in the reference. It may be a very different "
    "tissue or too sparsely measured; or its values may be centred, or not belong to these genes."
)
_OTHER_KIND: dict[Kind, str] = {
    "abundances": "This sample's values are abundances, but the reference's are centred or log ratios. "
    "Centre the sample as the reference was, or add a reference of abundances.",
    "relative": "This sample's values do not follow the genes' usual abundances, as the reference's do: they "
    "may be centred, z-scores or log ratios. Give intensities, counts or TPM, logged or not.",
}
_NO_SCREEN = Screen()


@dataclass(frozen=True)
class Policy:
    """The rules of one level, in the order in which they are applied."""

    level: Level
    tree: ClassTree
    thresholds: Thresholds
    scope: Scope

    def before_assessing(self, coverage: Coverage) -> Objection | None:
        """Why no class should even be named."""
        if not self.level.beats_chance:
            return "chance", NOT_BETTER_THAN_CHANCE
        if self.lacks_genes(coverage):
            return "coverage", (
                f"Only {coverage.model_genes_measured} of the model's {coverage.model_genes} genes were "
                "measured, "
                "which is too few. Give the whole transcriptome, with genes named by symbol, Entrez or "
                "Ensembl "
                "id, or as in the reference."
            )
        return None

    def lacks_genes(self, coverage: Coverage) -> bool:
        genes, limits = coverage.model_genes, self.thresholds
        share = limits.coverage if self._is_top else limits.coverage_below_top or limits.coverage
        return coverage.model_genes_measured < max(share * genes, min(limits.genes, 0.8 * genes), 1)

    def objection(
        self, found: Assessment, probabilities: dict[str, float], screen: Screen = _NO_SCREEN
    ) -> Objection | None:
        return self.before_assessing(found.coverage) or next(
            self._objections(found, probabilities, screen), None
        )

    def least_likeness(self, code: int, agreement: float) -> float:
        level, limits = self.level, self.thresholds
        if limits.likeness_below_top is not None and not self._is_top:
            return limits.likeness_below_top * level.likeness[code]
        same_platform = (
            limits.agreement_when_centred
            if level.is_centred
            else max(agreement, 0) ** limits.platform_exponent
        )
        share = limits.likeness + (limits.likeness_on_same_platform - limits.likeness) * same_platform
        if level.sizes[code] < limits.small_class or self._has_other_selector:
            share = max(share, limits.clear_likeness)
        return share * level.likeness[code]

    def resemblance(self, found: Assessment) -> str | None:
        """The tissue outside the tree that the sample is clearly like."""
        tissue = found.other_tissue
        return tissue[0] if tissue and tissue[1] >= self.thresholds.tissue_correlation else None

    def _objections(
        self, found: Assessment, probabilities: dict[str, float], screen: Screen
    ) -> Iterator[Objection]:
        level, limits, best = self.level, self.thresholds, self.level.classes[found.best]
        kind = self.scope.kind or ("relative" if level.is_centred else "abundances")
        if screen.kind and screen.kind != kind:
            yield "scale", _OTHER_KIND[screen.kind]
        if (
            level.agreement > limits.usable_correlation
            and found.agreement < limits.agreement * level.agreement**2
        ):
            yield "unfamiliar", _UNRELATED
        if self.scope.excludes(screen, best):
            yield self._out_of_scope(screen, best)
        if (
            found.other_tissue
            or found.likeness < self.least_likeness(found.best, found.agreement)
            or self._lacks_markers(found)
        ):
            yield self._mostly_host(found) or self._unlike_all(found, screen)
        if found.coverage.model_genes < limits.genes and self._has_other_selector and self._is_foreign(found):
            yield (
                "unfamiliar",
                (
                    "This sample differs from the reference as a whole, and the "
                    f"{found.coverage.model_genes} genes "
                    "of this task's selector are too few to tell what it is. Refit the task with "
                    f"{DEFAULT_SELECTOR}."
                ),
            )
        (_, first), (runner_up, second) = sorted(probabilities.items(), key=lambda item: -item[1])[:2]
        if not self._stands_out(first, second):
            shown = percentages(self._stands_out, first, second)
            yield self._mostly_host(found) or (
                "uncertain",
                (
                    f"No class is probable enough: {best} has {shown[0]} and {runner_up} {shown[1]}. "
                    f"A call needs over 50%, and {limits.odds:g} times the probability of the next class."
                ),
            )
        if (sensitivity := level.sensitivity[found.best]) < limits.sensitivity:
            yield (
                "uncertain",
                (
                    f"The most probable class is {best}, but this task recognises only {sensitivity:.0%} "
                    "of its "
                    "reference's own samples of that class, so it does not call it."
                ),
            )
        if best in level.unvalidated:
            yield (
                "unvalidated",
                (
                    f"This sample resembles {best}, which is not called: that class has not held up on a "
                    "study "
                    "that was left out, as when only one study holds it. A validation on another cohort "
                    "can support it."
                ),
            )

    def _out_of_scope(self, screen: Screen, best: str) -> Objection:
        held = " or ".join(self.scope.classes[best])
        return "unfamiliar" if screen.seen == OTHER_TISSUE else "inapplicable", (
            f"This sample is outside what this task's reference holds. The atlas sees {screen.seen} in it, "
            f"and {held} in the samples of {best}, the nearest class.{_hint(screen.resembles)}"
        )

    def _unlike_all(self, found: Assessment, screen: Screen) -> Objection:
        hint = _hint(self.resemblance(found) or screen.resembles)
        *others, last = self.tree.omits or [""]
        return "unfamiliar", (
            f"This sample is outside the classes that the reference knows ({', '.join(self.level.classes)}): "
            "it resembles none of them."
            + (hint or " It may be another kind of tissue, a mixture, or poorly measured.")
            + (f" The reference does not know {', '.join(others)} or {last}." if others else "")
        )

    def _mostly_host(self, found: Assessment) -> Objection | None:
        host = self.tree.host
        if found.other_tissue or host not in self.level.classes:
            return None
        if found.host_likeness < self.least_likeness(self.level.classes.index(host), found.agreement):
            return None
        return "uncertain", (
            f"This sample is much like {host}, yet not clearly free of tumour. It may have a low share of "
            "tumour, as at the edge of one that infiltrates."
        )

    def _stands_out(self, first: float, second: float) -> bool:
        return first > 0.5 and first >= self.thresholds.odds * second

    def _lacks_markers(self, found: Assessment) -> bool:
        shares = dict(enumerate(self.thresholds.marker_likeness, 2))
        share, typical = shares.get(len(self.level.classes)), self.level.marker_likeness[found.best]
        if not share or typical <= self.thresholds.usable_correlation:
            return False
        return self._is_foreign(found) and found.marker_likeness < share * typical

    def _is_foreign(self, found: Assessment) -> bool:
        typical, limits = self.level.agreement, self.thresholds
        return typical > limits.usable_correlation and found.agreement < limits.foreign_agreement * typical

    @property
    def _is_top(self) -> bool:
        return not self.tree.parents[self.level.classes[0]]

    @property
    def _has_other_selector(self) -> bool:
        return self.level.settings.get("selector", DEFAULT_SELECTOR) != DEFAULT_SELECTOR


def _hint(tissue: str | None) -> str:
    return f" As a hint only, it is most like {tissue}." if tissue else ""
