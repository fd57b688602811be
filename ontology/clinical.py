"""Clinical attributes, read from the columns of a sample table under their usual names.

Nothing is guessed: a time needs its unit, in the column's name or in the value, and a status coded
0 and 1 needs a column whose name says what 1 means. Other columns stay name and value pairs.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self

from ontology.terms import DIAGNOSES, TERMS, Term, class_terms, find_subtype, find_term, plain

_class_terms = lru_cache(maxsize=256)(class_terms)

_MONTHS_IN = {"d": 12 / 365.25, "w": 12 * 7 / 365.25, "m": 1.0, "y": 12.0}
_UNIT = r"(?P<unit>days?|d|weeks?|wks?|months?|mos?|years?|yrs?|y)"
_DURATION = re.compile(rf"(?P<number>\d+(\.\d+)?|\d+,\d{{1,2}})\s*{_UNIT}?", re.ASCII)
_OLDEST_MONTHS = 125 * 12

# Column names, as `column_name` spells them
_COLUMNS = {
    "diagnosis": r"(tumour|cancer)type|diagnosis|disease(state)?|histolog(y|icaltype)|pathology|detail"
    r"|(tumour|molecular|histological)?sub(type|group)",
    "sex": r"sex|gender",
    "age_months": rf"age(at(diagnosis|dx|surgery))?(in)?{_UNIT}?",
    "followup_months": rf"(followup|os|(overall)?survival)(time)?(in)?{_UNIT}?",
    "status": r"(vital|os|(overall)?survival)?status|outcome",
    "died": r"dead|death|died|deceased|osevent",
    "lived": r"alive",
    "chang_t": r"changt(stage)?|tstage",
    "chang_m": r"changm(stage)?|mstage",
    "chang": r"chang(stage)?",
    "chemotherapy": r"chemo(therapy)?(regimen)?|drugs?|regimen|treatment",
}
_TRUTH = {
    "1": True,
    "1.0": True,
    "yes": True,
    "true": True,
    "0": False,
    "0.0": False,
    "no": False,
    "false": False,
}


@dataclass(frozen=True)
class Clinical:
    """What a table says of one sample. Values other than times are ids of `ontology.terms`."""

    tumour_type: str | None = None
    subtypes: tuple[str, ...] = ()
    sex: str | None = None
    age_months: float | None = None
    status: Literal["alive", "dead"] | None = None
    followup_months: float | None = None
    chang_t: str | None = None
    chang_m: str | None = None
    chemotherapy: tuple[str, ...] = ()  # unknown drugs keep their own name, in lower case
    other: dict[str, str] = field(default_factory=dict)  # the columns that were not understood

    @property
    def histology(self) -> str | None:
        return next((id for id in self.subtypes if "Histology" in TERMS[id].also), None)

    @property
    def age_range(self) -> str | None:
        if self.age_months is None:
            return None
        return "infant" if self.age_months < 3 * 12 else "child" if self.age_months < 18 * 12 else "adult"

    @classmethod
    def of_sample(
        cls, attributes: Mapping[str, str], labels: Mapping[str, str], classes: Mapping[str, tuple[str, ...]]
    ) -> Self:
        """`labels` and `classes` go by task: the other classes may tell what a label means."""
        terms = (_class_terms(classes.get(task) or (label,)).get(label) for task, label in labels.items())
        return cls.from_attributes(attributes, filter(None, terms))

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, str], observed: Iterable[Term] = ()) -> Self:
        """Reads the columns, and the terms that the sample's labels denote. A contradiction is left out."""
        cells = {column: text.strip() for column, text in attributes.items() if text.strip()}
        observed = list(observed)
        readings = {column: _read(column, text) for column, text in cells.items()}
        stated = [*readings.values(), *map(_stated_by, observed)]
        values = {}
        for name in {name for reading in stated for name in reading} - {"subtype"}:
            candidates = {reading[name] for reading in stated if name in reading}
            if len(candidates) == 1:
                values[name] = candidates.pop()

        tumour_type = values.get("tumour_type")
        for column, text in cells.items():
            if (
                tumour_type
                and _meaning(column)[0] == "diagnosis"
                and (term := find_subtype(text, tumour_type))
            ):
                readings[column] = _stated_by(term)
                stated.append(readings[column])
        subtypes = {reading["subtype"] for reading in stated if "subtype" in reading}
        return cls(
            **values,
            subtypes=tuple(sorted(id for id in subtypes if TERMS[id].of in (None, tumour_type))),
            other={
                column: cells[column]
                for column, reading in readings.items()
                if not reading or not reading.keys() - {"subtype"} <= values.keys()
            },
        )


def column_name(column: str) -> str:
    """A heading as `plain` spells it, without the suffix that GEO adds."""
    return plain(column.removesuffix(":ch1"))


def holds_follow_up(column: str) -> bool:
    return _meaning(column)[0] == "followup_months"


@lru_cache(maxsize=4096)
def _meaning(column: str) -> tuple[str | None, str | None]:
    """The attribute that a column holds, and the unit in its name."""
    for attribute, pattern in _COLUMNS.items():
        if match := re.fullmatch(pattern, column_name(column)):
            return attribute, match.groupdict().get("unit")
    return None, None


@lru_cache(maxsize=4096)
def _read(column: str, text: str) -> Mapping[str, Any]:
    """The fields of `Clinical` that one cell gives."""
    attribute, unit = _meaning(column)
    found: dict[str, Any] = {}
    match attribute:
        case "diagnosis":
            return _stated_by(term) if (term := find_term(text, *DIAGNOSES)) else {}
        case "sex":
            found["sex"] = _id(text, "Sex")
        case "status":
            found["status"] = _id(text, "VitalStatus")
        case "died" | "lived":
            if (truth := _TRUTH.get(text.lower())) is not None:
                found["status"] = "dead" if truth == (attribute == "died") else "alive"
        case "age_months" | "followup_months":
            found[attribute] = _months(text, unit)
        case "chang_t":
            found["chang_t"] = _id(f"T{text.lstrip('Tt')}", "ChangTStage")
        case "chang_m":
            found["chang_m"] = _id(f"M{text.lstrip('Mm')}", "ChangMStage")
        case "chang":
            if stages := re.fullmatch(r"(t\d[ab]?)(m\d)", plain(text)):
                found = {"chang_t": _id(stages[1], "ChangTStage"), "chang_m": _id(stages[2], "ChangMStage")}
        case "chemotherapy":
            found["chemotherapy"] = _drugs(text)
    return {name: value for name, value in found.items() if value is not None}


def _stated_by(term: Term) -> dict[str, str]:
    if term.kind == "TumourSubtype":
        return {"subtype": term.id} | ({"tumour_type": term.of} if term.of else {})
    return {"tumour_type" if term.kind == "TumourType" else "status": term.id}


def _id(text: str, kind: str) -> str | None:
    return term.id if (term := find_term(text, kind)) else None


def _months(text: str, column_unit: str | None) -> float | None:
    match = _DURATION.fullmatch(text.lower())
    if not match or not (unit := match["unit"] or column_unit):
        return None
    months = round(float(match["number"].replace(",", ".")) * _MONTHS_IN[unit[0]], 4)
    return months if months <= _OLDEST_MONTHS else None


def _drugs(text: str) -> tuple[str, ...] | None:
    """A list of drugs. "yes" or "surgery" is not one, so at least one name must be a known drug."""
    names = [name.strip() for name in re.split(r"[|,;+/]|\band\b", text.lower()) if name.strip()]
    ids = [_id(name, "Chemotherapy") for name in names]
    return tuple(sorted({id or name for id, name in zip(ids, names, strict=True)})) if any(ids) else None
