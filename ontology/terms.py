"""The named individuals of the two modules, and the words by which users know them."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.resources import files

DIAGNOSES = ("TumourType", "TumourSubtype")


@dataclass(frozen=True, eq=False)
class Term:
    """An individual of the schema: one entry of schema/clinical.toml or schema/bgo.toml."""

    id: str
    kind: str
    label: str
    definition: str
    comment: str | None = None
    of: str | None = None
    site: str | None = None
    also: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    short: list[str] = field(default_factory=list)
    matches: list[str] = field(default_factory=list)


def _load(name: str) -> dict[str, Term]:
    kinds = tomllib.loads(files("ontology.schema").joinpath(name).read_text("utf-8"))
    return {id: Term(id, kind, **entry) for kind, entries in kinds.items() for id, entry in entries.items()}


TERMS = _load("clinical.toml")
BGO_TERMS = _load("bgo.toml")


def plain(text: str) -> str:
    """Text without the case, spacing, punctuation and spelling in which tables differ."""
    return re.sub(r"[\W_]+", "", text.casefold()).replace("tumor", "tumour")


_BY_NAME = {(t.kind, plain(name)): t for t in TERMS.values() for name in (t.label, *t.synonyms)}
_BY_SHORT_NAME = {(t.of, plain(name)): t for t in TERMS.values() for name in t.short}


def find_term(text: str, *kinds: str) -> Term | None:
    if re.search(r"\?|^\s*-|[-+]\s*$", text):  # "GBM?" and "WNT-" do not say what "GBM" and "WNT" do
        return None
    name = plain(text)
    return next((_BY_NAME[kind, name] for kind in kinds if (kind, name) in _BY_NAME), None)


def find_subtype(text: str, tumour_type: str) -> Term | None:
    """The subtype that a word such as "classic" or "SHH" means for this type of tumour."""
    return None if re.search(r"\?|[-+]\s*$", text) else _BY_SHORT_NAME.get((tumour_type, plain(text)))


def class_terms(classes: Collection[str]) -> dict[str, Term]:
    """The terms that a task's class names denote.

    "SHH" is also a subgroup of AT/RT, "G3" a grade and "Group 3" anything at all, so such a name
    counts only in a task whose classes are mostly medulloblastoma subtypes.
    """
    found = {name: term for name in classes if (term := find_term(name, *DIAGNOSES, "VitalStatus"))}
    short = {name: term for name in classes if (term := find_subtype(name, "medulloblastoma"))}
    subtypes = {term for term in (found | short).values() if term.of == "medulloblastoma"}
    unknown = [name for name in classes if name not in found and name not in short]
    numbered = any(re.fullmatch(r"(group|grp|g)\d+", plain(name)) for name in unknown)
    grades = {plain(name) for name in short} <= {"g3", "g4"}
    if len(subtypes) >= 2 and len(subtypes) > len(unknown) and not numbered and not grades:
        return found | short
    return found
