"""The hierarchy of diagnoses, which is ours joined to MONDO's, and the names by which users know them."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import combinations

from analytics.features import Direction, Feature
from ontology.terms import SCHEMA_FOLDER, Term, is_qualified, plain, read_schema_file

ATLAS_TASK = "cns"
MONDO_FILE = SCHEMA_FOLDER / "mondo.json.xz"

_SHORTEST_MONDO_NAME = 8
_LONGEST_NAME = 200
_SPELLINGS = {
    "pediatric": "paediatric",
    "mutated": "mutant",
    "idhwt": "idhwildtype",
    "h3k28": "h3k27",
    "h3g35": "h3g34",
    "mutantand": "mutant",
    "wildtypeand": "wildtype",
    "neoplasm": "tumour",
}
_NO_FINER = re.compile(r"[,\s(]+(nos|nec|(cns )?(who )?grade (iv|i{1,3}|[1-4]))\)?$", re.IGNORECASE)
_ABBREVIATED = re.compile(r"([^()]*)\(([^()]*)\)")


@dataclass(frozen=True, eq=False)
class DiagnosisTerm(Term):
    """An entry of schema/diagnoses.toml, which explains the fields, or a term of MONDO."""

    parents: list[str] = field(default_factory=list)
    short: list[str] = field(default_factory=list)
    atlas: str | None = None
    site: str | None = None
    alterations: list[str] = field(default_factory=list)

    @property
    def owner(self) -> str:
        return f"diagnosis:{self.id}"

    @property
    def class_name(self) -> str:
        return "".join(word[0].upper() + word[1:] for word in self.id.split("_")) + "Diagnosis"

    @property
    def withdrawn(self) -> bool:
        return "WithdrawnDiagnosis" in self.also


_FILE = read_schema_file("diagnoses.toml")
_OURS = {
    id: DiagnosisTerm(id, kind, **entry)
    for kind in ("Diagnosis", "TumourType", "TumourSubtype")
    for id, entry in _FILE[kind].items()
}
ATLAS_CLASSES = {term.atlas: id for id, term in _OURS.items() if term.atlas}


@cache
def diagnoses() -> dict[str, DiagnosisTerm]:
    """All that can be named, by id."""
    mondo = json.loads(lzma.decompress(MONDO_FILE.read_bytes()))
    ours = {curie: id for id, term in _OURS.items() for curie in term.matches}
    ids = {curie: ours.get(curie) or _id(entry["label"]) for curie, entry in mondo.items()}
    terms = dict(_OURS)
    for curie, entry in mondo.items():
        id, label = ids[curie], entry["label"]
        definition = (entry["definition"] or f"What MONDO calls {label}").removesuffix(".") + "."
        term = _OURS.get(id) or DiagnosisTerm(id, "Diagnosis", label, definition, matches=[curie])
        names = dict.fromkeys([*term.synonyms, label, *entry["synonyms"]])
        terms[id] = replace(
            term,
            synonyms=[name for name in names if name != term.label],
            parents=[ids[parent] for parent in entry["parents"]],
        )
    for id, parents in _FILE["parents"].items():
        terms[id] = replace(terms[id], parents=parents)
    # Nothing lies below a withdrawn diagnosis, or it would count as withdrawn too.
    for id, term in terms.items():
        if any(terms[parent].withdrawn for parent in term.parents):
            lifted = (terms[it].parents if terms[it].withdrawn else [it] for it in term.parents)
            terms[id] = replace(term, parents=sorted({it for parents in lifted for it in parents}))
    return terms


@cache
def built_in() -> frozenset[str]:
    """The diagnoses of the schema. Any other is in the graph only while it is in use."""
    return implied(*_OURS)


@lru_cache(maxsize=4096)
def implied(*ids: str) -> frozenset[str]:
    """These diagnoses, and all above them."""
    return frozenset(ids).union(*(implied(parent) for id in ids for parent in diagnoses()[id].parents))


def finest(ids: Collection[str]) -> list[str]:
    return sorted(id for id in ids if not any(id in implied(other) for other in ids if other != id))


def tumour_types(*ids: str) -> list[str]:
    """The finest that these diagnoses imply. More than one is a contradiction."""
    return finest([id for id in implied(*ids) if diagnoses()[id].kind == "TumourType"])


def alterations(*ids: str) -> set[str]:
    """Those that a tumour must have, to have these diagnoses."""
    return {alteration for id in implied(*ids) for alteration in diagnoses()[id].alterations}


def established_markers(atlas_class: str) -> list[tuple[Feature, Direction]]:
    """The genes by which the field tells a class of the atlas from the others of its level."""
    markers = _FILE["markers"].get(ATLAS_CLASSES.get(atlas_class), {})
    return [
        (Feature(symbol, str(entrez), symbol), direction)
        for direction, genes in markers.items()
        for symbol, entrez in genes.items()
    ]


def without_contradictions(ids: Iterable[str]) -> set[str]:
    """A sample has one tumour type, and lies on one branch of the atlas."""
    stated = set(ids)
    return stated.difference(*(pair for pair in combinations(sorted(stated), 2) if _contradict(*pair)))


@lru_cache(maxsize=4096)
def _contradict(*ids: str) -> bool:
    in_atlas = [id for id in implied(*ids) if diagnoses()[id].atlas]
    return len(tumour_types(*ids)) > 1 or len(finest(in_atlas)) > 1


@lru_cache(maxsize=4096)
def find_diagnosis(text: str) -> DiagnosisTerm | None:
    """By a whole name or synonym: a part of one, as in "not glioma", could mean anything."""
    if len(text) > _LONGEST_NAME or is_qualified(text):
        return None
    found = (_by_name().get(_key(wording)) for wording in _wordings(text.strip()))
    return next((diagnoses()[id] for id in found if id), None)


def find_subtype(text: str, tumour_type: str) -> DiagnosisTerm | None:
    """The subtype that a word such as "classic" or "SHH" means for this type of tumour."""
    return None if is_qualified(text) else _by_short_name().get((tumour_type, plain(text)))


def class_diagnoses(classes: Collection[str]) -> dict[str, DiagnosisTerm]:
    """The diagnoses that a column's values name.

    "SHH" is a subgroup of two tumours, "G3" also a grade and "Group 3" anything at all, so such a name counts
    only where most values are histologies or subgroups of one tumour type.
    """
    found = {name: term for name in classes if (term := find_diagnosis(name))}
    for tumour_type in sorted({tumour_type for tumour_type, _ in _by_short_name()}):
        short = {name: term for name in classes if (term := find_subtype(name, tumour_type)) and term.also}
        subtypes = {term for term in (found | short).values() if tumour_type in implied(*term.parents)}
        unknown = [name for name in classes if name not in found and name not in short]
        numbered = any(re.fullmatch(r"(group|grp|g)\d+", plain(name)) for name in unknown)
        grades = all(re.fullmatch(r"g\d", plain(name)) for name in short)
        if len(subtypes) >= 2 and len(subtypes) > len(unknown) and not numbered and not grades:
            return found | short
    return found


def _id(label: str) -> str:
    british = label.replace("tumor", "tumour").replace("pediatric", "paediatric")
    return "_".join(re.findall(r"[A-Za-z0-9]+", british))


def _key(name: str) -> str:
    key = plain(name)
    for other, usual in _SPELLINGS.items():
        key = key.replace(other, usual)
    return key.removesuffix("s")


def _wordings(text: str) -> Iterator[str]:
    """As written, then with its qualifier first, and then without an ending that makes it no other tumour."""
    yield text
    head, _, qualifier = text.partition(",")
    yield qualifier + head
    if ending := _NO_FINER.search(text):
        yield from _wordings(text[: ending.start()])
    elif abbreviated := _ABBREVIATED.fullmatch(text):
        long, short = map(find_diagnosis, abbreviated.groups())
        if long and short and short.id in implied(long.id):
            yield long.label


@cache
def _by_name() -> dict[str, str]:
    """A name has the meaning that the first of these sources gives it, and none if that gives it two."""
    every = diagnoses().values()
    sources = (
        [(name, term.id) for term in _OURS.values() for name in (term.label, *term.synonyms)],
        list(_FILE["names"].items()),
        [(term.label, term.id) for term in every],
        [(name, it.id) for it in every for name in it.synonyms if len(name) >= _SHORTEST_MONDO_NAME],
        list(ATLAS_CLASSES.items()),
    )
    names: dict[str, set[str]] = {}
    for source in reversed(sources):
        meanings = defaultdict(set)
        for name, id in source:
            head, _, qualifier = name.partition(",")
            for wording in {name, qualifier + head}:
                meanings[_key(wording)].add(id)
        names |= meanings
    return {key: ids.pop() for key, ids in names.items() if len(ids) == 1}


@cache
def _by_short_name() -> dict[tuple[str, str], DiagnosisTerm]:
    return {
        (tumour_types(id)[0], plain(name)): diagnoses()[id]
        for id, term in _OURS.items()
        for name in term.short
    }
