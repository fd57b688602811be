"""The named individuals of the two modules, and the words by which users know them."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SCHEMA_FOLDER = Path(__file__).with_name("schema")


@dataclass(frozen=True, eq=False)
class Term:
    """An individual of the schema: one entry of a TOML file in schema/."""

    id: str
    kind: str
    label: str
    definition: str
    comment: str | None = None
    of: str | None = None
    also: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    matches: list[str] = field(default_factory=list)


def read_schema_file(name: str) -> dict[str, Any]:
    return tomllib.loads((SCHEMA_FOLDER / name).read_text("utf-8"))


def _load(name: str) -> dict[str, Term]:
    kinds = read_schema_file(name)
    return {id: Term(id, kind, **entry) for kind, entries in kinds.items() for id, entry in entries.items()}


TERMS = _load("clinical.toml")
BGO_TERMS = _load("bgo.toml")


def plain(text: str) -> str:
    """Text without the case, spacing, punctuation and spelling in which tables differ."""
    return re.sub(r"[\W_]+", "", text.casefold()).replace("tumor", "tumour")


def is_qualified(text: str) -> bool:
    """Whether a sign changes the meaning: "GBM?" and "WNT-" do not say what "GBM" and "WNT" do."""
    return re.search(r"\?|^\s*-|[-+]\s*$", text) is not None


_BY_NAME = {
    (term.kind, plain(name)): term
    for term in (TERMS | BGO_TERMS).values()
    for name in (term.label, *term.synonyms)
}


def find_term(text: str, *kinds: str) -> Term | None:
    name = "" if is_qualified(text) else plain(text)
    return next((_BY_NAME[kind, name] for kind in kinds if (kind, name) in _BY_NAME), None)
