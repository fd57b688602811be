"""Knowledge with nothing in it about any one patient."""

from collections.abc import Mapping

from ontology.store.lines import TYPE, Line, iri

SMALLEST_GROUP = 5

_AGGREGATES = ("module:", "cohort:", "task:", "comparison:", "panel:")
_SHARED = ("model:", "feature:", "gene:", "term:")
# An allow-list: samples are left out, and so are imported files, which could say anything about anyone.
KNOWLEDGE_OWNERS = _AGGREGATES + _SHARED


def without_patients(owned: Mapping[str, list[Line]]) -> dict[str, list[Line]]:
    """The aggregate chunks, and the shared ones that they lead to.

    A gene that only samples mention is left out too, since it would show what mattered for them.
    """
    kept = {
        owner: _without_small_groups(lines) for owner, lines in owned.items() if owner.startswith(_AGGREGATES)
    }
    shared = {lines[0][0]: owner for owner, lines in owned.items() if owner.startswith(_SHARED)}
    pending = [lines for owner, lines in kept.items() if not owner.startswith("module:")]
    while pending:
        for _, _, value in pending.pop():
            if owner := shared.pop(value, None):
                kept[owner] = owned[owner]
                pending.append(owned[owner])
    return kept


def _without_small_groups(lines: list[Line]) -> list[Line]:
    """Drops counts of a few patients, with their parts; and curves, whose steps are single deaths."""
    patients, deaths = _counts(lines, "cns:patients"), _counts(lines, "cns:deaths")
    nodes = {subject for subject, count in patients.items() if count < SMALLEST_GROUP}
    nodes.update(line[0] for line in lines if line[1:] == (TYPE, iri("cns:SurvivalPoint")))
    withheld = {
        (group, iri(figure))
        for group, died in deaths.items()
        if min(died, patients[group] - died) < SMALLEST_GROUP
        for figure in ("cns:deaths", "cns:median_months")
    }
    parts = [(whole, part) for whole, predicate, part in lines if predicate == iri("cns:has_part")]
    nodes.update([part for whole, part in parts if whole in nodes])
    return [line for line in lines if nodes.isdisjoint(line[::2]) and line[:2] not in withheld]


def _counts(lines: list[Line], name: str) -> dict[str, int]:
    return {
        subject: int(value.split('"')[1]) for subject, predicate, value in lines if predicate == iri(name)
    }
