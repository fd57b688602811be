"""Knowledge that may be shared: no patient, no group of patients by outcome or treatment, and no file name.

Withholding only the small groups would not do, since subtraction gives their counts back.
"""

import re
from collections.abc import Mapping

from ontology.store.lines import TYPE, Line, iri
from ontology.terms import find_term

# Allow-lists. Samples are left out, and so are imported files, which could say anything about anyone.
_OF_A_TASK = ("task:", "comparison:", "panel:")
_SHARED = ("model:", "feature:", "gene:", "term:", "diagnosis:")
KNOWLEDGE_OWNERS = ("module:", "cohort:", *_OF_A_TASK, *_SHARED)
_FINDINGS_OF_GENES_AND_METHODS = {
    iri(f"cns:{kind}")
    for kind in (
        "DiscriminantFinding",
        "Enrichment",
        "ClassNetwork",
        "MethodScore",
        "AgreedGene",
        "GenePanel",
        "Validation",
    )
}
_OUTCOME_OR_TREATMENT = re.compile(
    r"outcome|surviv|vital|prognos|relaps|recur|progress|respon[sd]|remission|resist|refractory|censor"
    r"|treat|therap|chemo|radi[ao]|irradiat|drug|regimen|placebo|resect|surgery|follow.?up"
    r"|(?<![a-z])(os|[pedr]fs|dss|event|dead|death|died|deceased|alive|arm)(?![a-z])|^status$"
)


def without_patients(owned: Mapping[str, list[Line]]) -> dict[str, list[Line]]:
    """The aggregate chunks, and the shared ones that they lead to.

    A gene that only samples mention is left out too, since it would show what mattered for them.
    """
    withheld = {
        owner.removeprefix("task:")
        for owner, lines in owned.items()
        if owner.startswith("task:") and _asks_of_outcome_or_treatment(lines)
    }
    kept = {}
    for owner, lines in owned.items():
        if owner.startswith("module:"):
            kept[owner] = lines
        elif owner.startswith("cohort:"):
            kept[owner] = [line for line in lines if line[1] != iri("dcterms:source")]
        elif owner.startswith(_OF_A_TASK) and owner.partition(":")[2] not in withheld:
            kept[owner] = _without_findings_of_patients(lines)
    shared = {lines[0][0]: owner for owner, lines in owned.items() if owner.startswith(_SHARED)}
    pending = [lines for owner, lines in kept.items() if not owner.startswith("module:")]
    while pending:
        for _, _, value in pending.pop():
            if needed := shared.pop(value, None):
                kept[needed] = owned[needed]
                pending.append(owned[needed])
    return kept


def _asks_of_outcome_or_treatment(task: list[Line]) -> bool:
    """Such a task's classes are groups of patients, whose sizes its fractions would give away."""
    classes = {value for _, predicate, value in task if predicate == iri("cns:has_class")}
    labels = [text[1:-1] for it, predicate, text in task if it in classes and predicate == iri("rdfs:label")]
    # A title is "COLUMN in COHORT".
    titles = [
        text[1:-1].rsplit(" in ", 1)[0] for _, predicate, text in task if predicate == iri("dcterms:title")
    ]
    return any(find_term(label, "VitalStatus", "Chemotherapy") for label in labels) or any(
        _OUTCOME_OR_TREATMENT.search(text.casefold()) for text in (*titles, *labels)
    )


def _without_findings_of_patients(lines: list[Line]) -> list[Line]:
    """A finding's parts lie under its address, and go with it."""
    findings = {value for _, predicate, value in lines if predicate == iri("cns:has_finding")}
    findings -= {
        it for it, predicate, kind in lines if predicate == TYPE and kind in _FINDINGS_OF_GENES_AND_METHODS
    }
    gone = tuple(start for it in findings for start in (it, it.removesuffix(">") + "/"))
    lines = [line for line in lines if not line[0].startswith(gone) and not line[2].startswith(gone)]
    drugs = {it for it, predicate, kind in lines if (predicate, kind) == (TYPE, iri("cns:Chemotherapy"))}
    return [line for line in lines if line[0] not in drugs]
