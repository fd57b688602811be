"""Clinical attributes, read from the columns of a sample table under their usual names.

Nothing is guessed: a time needs its unit, in the column's name or in the value, and a status coded
0 and 1 needs a column whose name says what 1 means. Other columns stay name and value pairs.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self

from ontology import diagnoses
from ontology.diagnoses import ATLAS_CLASSES, ATLAS_TASK, DiagnosisTerm, find_diagnosis, find_subtype
from ontology.terms import TERMS, Term, find_term, is_qualified, plain

_MONTHS_IN = {"d": 12 / 365.25, "w": 12 * 7 / 365.25, "m": 1.0, "y": 12.0}
_UNIT = r"(?P<unit>days?|d|weeks?|wks?|months?|mos?|years?|yrs?|y)"
_DURATION = re.compile(rf"(?P<number>\d+(\.\d+)?|\d+,\d{{1,2}})\s*{_UNIT}?", re.ASCII)
_OLDEST_MONTHS = 125 * 12

# Column names, as `column_name` spells them
_COLUMNS = {
    "diagnosis": r"(tumour|cancer)(type(detailed)?|group|entity)|disease(state)?|histolog(y|icaltype)|detail"
    r"|(integrated|harmoni[sz]ed|primary|final|who|pathology|(histo|patho)logical)?diagnosis|pathology"
    r"|(tumour|molecular|histological)?sub(type|group)",
    "patient": r"(patient|subject|donor|participant)(id|identifier)?",
    "grade": r"(cns)?(who|tumour|(neoplasm)?histologic(al)?)?grade",
    "sites": r"(tumour|primary|anatomic(al)?)?(site|location)|(cns|brain)region",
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
# A column of each alteration. One that asks less, as IDH1 does of IDH, can show it but cannot rule it out.
_ALTERATION_COLUMNS = {
    "H3_K27_alteration": r"h3k2[78]m?|(?P<part>(h33|h3f3a)k2[78]m?)",
    "H3_G34_mutation": r"(h3|h33|h3f3a)g3[45](rv|(?P<part>[rv]))?",
    "IDH_mutation": r"idh(12|(?P<part>[12](r132h)?))?",
    "codeletion_1p19q": r"(codel(etion)?|chr|x)?1p19q",
    "BRAF_alteration": r"braf",
    "BRAF_V600E": r"brafv600e",
    "BRAF_fusion": r"braffusion|(?P<part>kiaa1549braf(fusion)?)",
}
_OF_ALTERATION = r"(?P<what>mut(ation|ant|ated)?|alter(ation|ed)|codel(etion|eted)?)?(?P<status>status)?"
_OF_HISTONE = re.compile(rf"(histone)?(h3|h33|h3f3a){_OF_ALTERATION}")
_PRESENT = re.compile(r"mut(ant|ated|ation)?|pos(itive)?|altered|present|detected")
_ABSENT = re.compile(
    r"(idh|h3)?(wt|wildtype)|neg(ative)?|absent|notdetected|intact|no[nt]?codel(eted|etion)?"
)
_TRUTH = dict.fromkeys(("1", "1.0", "yes", "true"), True) | dict.fromkeys(("0", "0.0", "no", "false"), False)
_GRADE = re.compile(r"(?:cns)?(?:who)?(?:grade|g)?([1-4]|i{1,3}|iv)")
_SIDE = re.compile(r"^\s*(left|right|bilateral)\s+", re.IGNORECASE)
# Several columns may add to these. Any other field has one value, on which they must agree.
_SETS = ("recorded", "alterations", "absent_alterations", "sites")


@dataclass(frozen=True)
class Clinical:
    """What a table says of one sample. Values other than times are ids of the schema's terms."""

    recorded: tuple[str, ...] = ()  # the diagnoses that it names
    sex: str | None = None
    age_months: float | None = None
    status: Literal["alive", "dead"] | None = None
    followup_months: float | None = None
    chang_t: str | None = None
    chang_m: str | None = None
    chemotherapy: tuple[str, ...] = ()  # unknown drugs keep their own name, in lower case
    grade: str | None = None
    sites: tuple[str, ...] = ()
    alterations: tuple[str, ...] = ()
    absent_alterations: tuple[str, ...] = ()
    other: dict[str, str] = field(default_factory=dict)  # the columns that were not understood

    @property
    def diagnoses(self) -> list[str]:
        """With all above them. A withdrawn diagnosis gives way to one that says what the tumour is today."""
        terms = diagnoses.diagnoses()
        finest = diagnoses.finest(self.recorded)
        return sorted(diagnoses.implied(*([id for id in finest if not terms[id].withdrawn] or finest)))

    @property
    def tumour_type(self) -> str | None:
        return next(iter(diagnoses.tumour_types(*self.recorded)), None)

    @property
    def subtypes(self) -> tuple[str, ...]:
        return tuple(id for id in self.diagnoses if diagnoses.diagnoses()[id].kind == "TumourSubtype")

    @property
    def histology(self) -> str | None:
        return next((id for id in self.subtypes if "Histology" in diagnoses.diagnoses()[id].also), None)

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
        terms = (_label_term(label, classes.get(task, ()), task) for task, label in labels.items())
        return cls.from_attributes(attributes, filter(None, terms))

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, str], observed: Iterable[Term] = ()) -> Self:
        """Reads the columns, and the terms that the sample's labels denote. A contradiction is left out."""
        cells = {column: text.strip() for column, text in attributes.items() if text.strip()}
        readings = {column: _read(column, text) for column, text in cells.items()}
        labelled = [_stated_by(term) for term in observed]
        types = diagnoses.tumour_types(*_joined([*readings.values(), *labelled], "recorded"))
        for column, text in cells.items():
            if len(types) == 1 and attribute_in(column) == "diagnosis":
                readings[column] = _stated_by(find_subtype(text, types[0]) or find_diagnosis(text))
        values = _agreed([*readings.values(), *labelled])

        def is_kept(reading: Mapping[str, Any]) -> bool:
            return bool(reading) and all(
                set(value) <= set(values[name]) if name in _SETS else name in values
                for name, value in reading.items()
            )

        return cls(
            **values, other={column: cells[column] for column in cells if not is_kept(readings[column])}
        )


def class_terms(classes: Collection[str], task: str | None = None) -> dict[str, Term]:
    """The terms that a task's class names denote. The atlas's "glioblastoma" is the IDH-wildtype one."""
    terms: dict[str, Term] = {name: term for name in classes if (term := find_term(name, "VitalStatus"))}
    terms |= diagnoses.class_diagnoses(classes)
    if task == ATLAS_TASK:
        terms |= {
            name: diagnoses.diagnoses()[ATLAS_CLASSES[name]] for name in classes if name in ATLAS_CLASSES
        }
    return terms


def column_name(column: str) -> str:
    """A heading as `plain` spells it, without the suffix that GEO adds."""
    return plain(column.removesuffix(":ch1"))


def attribute_in(column: str) -> str | None:
    """What a column holds, by its name: a key of `_COLUMNS`, or "alterations"."""
    return _meaning(column)[0]


def holds_follow_up(column: str) -> bool:
    return attribute_in(column) == "followup_months"


def lacks_unit(column: str, text: str) -> bool:
    match = _DURATION.fullmatch(text.strip().lower())
    return bool(match and not match["unit"] and not _meaning(column)[1])


@lru_cache(maxsize=4096)
def _label_term(label: str, classes: tuple[str, ...], task: str) -> Term | None:
    return class_terms({*classes, label}, task).get(label)


@lru_cache(maxsize=4096)
def _meaning(column: str) -> tuple[str | None, str | None]:
    """The attribute that a column holds, and the unit in its name."""
    name = column_name(column)
    for attribute, pattern in _COLUMNS.items():
        if match := re.fullmatch(pattern, name):
            return attribute, match.groupdict().get("unit")
    return "alterations" if _alteration_asked(name) or _OF_HISTONE.fullmatch(name) else None, None


@lru_cache(maxsize=4096)
def _read(column: str, text: str) -> Mapping[str, Any]:
    """The fields of `Clinical` that one cell gives."""
    attribute, unit = _meaning(column)
    found: dict[str, Any] = {}
    match attribute:
        case "diagnosis":
            return _stated_by(find_diagnosis(text))
        case "alterations":
            parts = [_alterations(column_name(column), part) for part in re.split(r" and |;", text)]
            return (
                {name: tuple(_joined(parts, name)) for part in parts for name in part} if all(parts) else {}
            )
        case "grade":
            if not is_qualified(text) and (grade := _GRADE.fullmatch(plain(text.removesuffix(".0")))):
                found["grade"] = _id(f"grade {grade[1]}", "Grade")
        case "sites":
            sites = [_id(_SIDE.sub("", name), "BrainRegion") for name in re.split(r"[;|]", text)]
            found["sites"] = tuple(sites) if all(sites) else None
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


def _stated_by(term: Term | None) -> dict[str, Any]:
    if term is None:
        return {}
    return {"recorded": (term.id,)} if isinstance(term, DiagnosisTerm) else {"status": term.id}


def _joined(readings: Iterable[Mapping[str, Any]], name: str) -> set[str]:
    return {id for reading in readings for id in reading.get(name, ())}


def _agreed(readings: Collection[Mapping[str, Any]]) -> dict[str, Any]:
    values = {}
    for name in {name for reading in readings for name in reading}.difference(_SETS):
        if len(candidates := {reading[name] for reading in readings if name in reading}) == 1:
            values[name] = candidates.pop()
    sets = {name: _joined(readings, name) for name in _SETS}
    sets["recorded"] = diagnoses.without_contradictions(sets["recorded"])
    present, absent = (
        sets["alterations"] | diagnoses.alterations(*sets["recorded"]),
        sets["absent_alterations"],
    )
    present |= {wider for id in present if (wider := TERMS[id].of)}
    sets["alterations"] = {id for id in present if absent.isdisjoint((id, TERMS[id].of))}
    sets["absent_alterations"] = absent - present
    return values | {name: tuple(sorted(ids)) for name, ids in sets.items()}


def _alteration_asked(name: str) -> tuple[str, re.Match[str]] | None:
    for id, pattern in _ALTERATION_COLUMNS.items():
        if match := re.fullmatch(rf"(?:{pattern}){_OF_ALTERATION}", name):
            return id, match
    return None


def _alterations(name: str, text: str) -> dict[str, tuple[str, ...]]:
    asked = _alteration_asked(name)
    gene = asked[0].partition("_")[0] if asked else "H3"
    if not plain(text) or is_qualified(text):
        return {}
    term = find_term(text, "MolecularAlteration") or find_term(f"{gene} {text}", "MolecularAlteration")
    if term and (not asked or asked[0] in (term.id, term.of)):
        return {"alterations": (term.id,)}
    if not asked:
        return {}
    id, heading = asked
    truth = None if heading["status"] and not heading["what"] else _TRUTH.get(text.lower())
    if truth or _PRESENT.fullmatch(plain(text)):
        return {"alterations": (id,)}
    if (truth is False or _ABSENT.fullmatch(plain(text))) and not heading.groupdict().get("part"):
        return {"absent_alterations": (id,)}
    return {}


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
